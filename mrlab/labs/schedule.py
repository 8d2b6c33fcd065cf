"""A schedule fixes one history: its sizes, its faults, and a seed for everything else."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from mrlab.display import short
from mrlab.errors import MrlabError

_SIZE = re.compile(r"([a-z_]+)=(\d{1,9})")
_FAULT = re.compile(r"([a-z-]+)@([a-z_-]+)#(\d{1,4})(?:/(\d{1,4})s)?")


@dataclass(frozen=True, repr=False)
class AimedFault:
    """A fault of some `kind`, the `nth` time (from 1) that the moment `at` comes.

    A fault at a random time would rarely hit the short moments at which bugs show.
    """

    kind: str
    at: str
    nth: int
    seconds: int = 0  # how long it lasts, if it is of a kind that ends

    def __repr__(self) -> str:
        return f"{self.kind}@{self.at}#{self.nth}" + (f"/{self.seconds}s" if self.seconds else "")


@dataclass(frozen=True)
class Schedule:
    stage: str
    seed: int
    sizes: Mapping[str, int]
    faults: tuple[AimedFault, ...] = ()

    def __str__(self) -> str:
        sizes = (f"{name}={size}" for name, size in self.sizes.items())
        return " ".join([self.stage, f"seed={self.seed}", *sizes, *map(repr, self.faults)])

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        stage, *words = str(text).split() or [""]
        sizes, faults = {}, []
        for word in words:
            if size := _SIZE.fullmatch(word):
                sizes[size[1]] = int(size[2])
            elif fault := _FAULT.fullmatch(word):
                faults.append(AimedFault(fault[1], fault[2], int(fault[3]), int(fault[4] or 0)))
            else:
                raise not_a_schedule(text, f"{word} should look like maps=2 or cut@map-end#1/20s.")
        return cls(stage, sizes.pop("seed", 0), sizes, tuple(faults))


def not_a_schedule(text: object, why: str) -> MrlabError:
    return MrlabError(f"{short(text, 150)} is not a schedule of this lab. {why}")


class Aim:
    """While a schedule plays, this counts its moments and says which faults are due."""

    def __init__(self, schedule: Schedule) -> None:
        self._faults, self._seen = schedule.faults, Counter[str]()

    def due(self, moment: str) -> list[AimedFault]:
        self._seen[moment] += 1
        return [f for f in self._faults if f.at == moment and f.nth == self._seen[moment]]

    def missed(self) -> list[AimedFault]:
        """The faults whose moment has not come."""
        return [fault for fault in self._faults if not 0 < fault.nth <= self._seen[fault.at]]

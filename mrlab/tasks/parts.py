"""A finished task's output, read back; and a piece of such output as the next job's split."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from mrlab.contract import Pair
from mrlab.inputs.source import OnUnreadable, Split, refuse
from mrlab.outputs.folder import OutputFolder


class Part(NamedTuple):
    folder: OutputFolder
    number: int
    checksum: int | None  # of a file that the user could have replaced

    def read(self) -> Iterator[Pair]:
        return self.folder.read(self.number, self.checksum)


@dataclass(eq=False)
class PartsSplit(Split):
    label: str
    records: int
    size: int
    pieces: list[tuple[Part, int, int]]  # each with where to start and stop
    uses: list[Any]  # the user's classes that the pairs name

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        return chain.from_iterable(islice(part.read(), *ends) for part, *ends in self.pieces)

"""What a notebook may use while it is graded."""

import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from mrlab.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Limits:
    timeout: float = 30  # seconds for each cell
    memory: float = 2048  # MB for the kernel and its workers together, which start at about 400
    max_output: float = 5  # MB that one cell may print or display

    def changed(self, changes: Mapping[str, object]) -> "Limits":
        """These limits, with each of `changes` that is not None."""
        limits = asdict(self)
        for name, value in changes.items():
            if name not in limits:
                raise InputError(
                    f"There is no limit called {name!r}, only {', '.join(limits)}."
                    + did_you_mean(name, limits)
                )
            if value is None:
                continue
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise InputError(f"The {name} limit must be a number above 0, not {value!r}.")
            limits[name] = value
        return Limits(**{name: float(value) for name, value in limits.items()})


@dataclass(frozen=True)
class Deadline:
    """A time by which a whole notebook must be graded, whatever its cells do.

    Half of the time is set aside for the tests, in equal parts. So cells that never end can use
    up the other half, but cannot take the marks of the tests that follow them.
    """

    at: float = math.inf  # by time.time(), which every process shares
    seconds: float = math.inf  # how far off it was at first
    tests: int = 0

    @classmethod
    def after(cls, seconds: float, tests: int) -> "Deadline":
        return cls(time.time() + seconds, seconds, tests)

    @property
    def left(self) -> float:
        return self.at - time.time()

    @property
    def for_each_test(self) -> float:
        return self.seconds / 2 / max(1, self.tests)

    def allows(self, tests_after: int) -> float:
        """The seconds that a cell may take now, if this many tests are still to follow it."""
        if self.at == math.inf:
            return math.inf
        fair_share = self.left / (tests_after + 1)
        return max(fair_share, self.left - tests_after * self.for_each_test)

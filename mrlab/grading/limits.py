"""What a notebook may use while it is graded."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from mrlab.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Limits:
    timeout: float = 30  # seconds for each cell
    memory: float = 2048  # MB for the kernel and its workers together, which start at about 400
    max_output: float = 5  # MB that one cell may print or display

    def but(self, changes: dict[str, Any]) -> "Limits":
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

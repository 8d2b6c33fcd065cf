"""Checks on the numbers that describe a simulation."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError, whole_number


def amount(name: str, value: Any, *, positive: bool = False, most: float = math.inf) -> float:
    real = isinstance(value, numbers.Real) and math.isfinite(value)
    if not real or not 0 <= value <= most or (positive and value == 0):
        wanted = (
            f"from 0 to {most:g}" if most < math.inf else "above 0" if positive else "0 or more"
        )
        raise JobError(f"{name} must be a number, {wanted}, but it is {short(value)}.")
    return float(value)


def amounts(name: str, values: Any, count: int, *, positive: bool = False) -> tuple[float, ...]:
    """`count` numbers, or none at all."""
    listed = list(values) if isinstance(values, Iterable) else [values]
    if len(listed) not in (0, count):
        raise JobError(f"{name} must be a list of {count:,} numbers, but it has {len(listed):,}.")
    return tuple(amount(f"Each of {name}", value, positive=positive) for value in listed)


def how_many(name: str, value: Any, *, least: int, most: int) -> int:
    count = whole_number(name, value, least=least, error=JobError)
    if count > most:
        raise JobError(f"{name} is {count:,}, but at most {most:,} can be simulated. Use fewer.")
    return count

"""When two executions gave the same answer.

Outputs are compared as bags of pairs, since nothing orders partitions. To be counted and sent
between processes, each key and value is first frozen: a container becomes a tuple that starts
with its kind, so `[1, 2]` is `("list", 1, 2)`.
"""

import datetime
import math
import re
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import repeat
from typing import Any

from mrlab.display import clip

ATOMS: frozenset[type[Any]] = frozenset({str, int, bool, bytes, type(None)})
_VALUES = (Decimal, Fraction, complex, datetime.date, datetime.time, datetime.timedelta)
_TOLERANCE = 1e-10


class Verdict(Enum):
    SAME = "same"
    REORDERED = "the same items in another order"
    DIFFERENT = "different"


def freeze(value: Any, inside: tuple[int, ...] = ()) -> Any:
    if type(value) in ATOMS:
        return value
    if isinstance(value, float):
        return float(value) if value == value else ("name", "nan")
    if type(value) is tuple and ATOMS.issuperset(map(type, value)):  # most keys, quickly
        return ("tuple", *value)
    if id(value) in inside:
        return ("name", "...")
    inside += (id(value),)
    if isinstance(value, tuple):
        return ("tuple", *[freeze(item, inside) for item in value])
    if isinstance(value, list | deque):
        return ("list", *[freeze(item, inside) for item in value])
    if isinstance(value, dict | Mapping):
        entries = [("entry", freeze(k, inside), freeze(v, inside)) for k, v in value.items()]
        return ("dict", *sorted(entries, key=lambda entry: repr(entry[1])))
    if isinstance(value, set | frozenset):
        return ("set", *sorted((freeze(item, inside) for item in value), key=repr))
    return _freeze_object(value, inside)


def _freeze_object(value: Any, inside: tuple[int, ...]) -> Any:
    if isinstance(value, Enum):
        return ("name", str(value))
    if isinstance(value, _VALUES):
        return value
    for base in ATOMS:
        if isinstance(value, base):  # a subclass, which another process may not know
            return base(value)
    if hasattr(value, "__qualname__"):  # a class or a function
        return ("name", value.__qualname__)
    for method in ("to_dict", "tolist"):  # pandas; NumPy
        if type(value).__module__.startswith(("numpy", "pandas")) and hasattr(value, method):
            plain = getattr(value, method)()
            return freeze(float(plain) if type(plain) is type(value) else plain, inside)
    state = getattr(value, "__dict__", None) or value.__reduce_ex__(2)[1:3]
    return ("object", type(value).__name__, freeze(state, inside))


def show(frozen: Any, width: int = 70) -> str:
    """A frozen value as Python would write the original, cut to `width`."""
    if not isinstance(frozen, tuple):
        return clip(repr(frozen), width)
    kind = frozen[0]
    if kind in ("name", "object"):
        state = f"({show(frozen[2])})" if kind == "object" else ""
        return clip(frozen[1] + state, width)
    items = [show(item, width) for item in frozen[1 : width // 2]]
    if kind == "entry":
        return ": ".join(items)
    if kind == "set" and not items:
        return "set()"
    opening, closing = {"tuple": ("(", ")"), "list": ("[", "]")}.get(kind, ("{", "}"))
    comma = "," if kind == "tuple" and len(items) == 1 else ""
    return clip(opening + ", ".join(items) + comma + closing, width)


def compare(
    first: list[Any], second: list[Any], *, exactly: bool = False, slack: float = 0
) -> Verdict:
    """Whether two frozen outputs agree, except for the last digits of floats and `slack` more."""
    left, right = _left_over(first, second)
    if not left and not right:
        return Verdict.SAME
    if exactly or len(left) != len(right):
        return Verdict.DIFFERENT
    if _close(_lined_up(left), _lined_up(right), slack):
        return Verdict.SAME
    left, right = ([(key, _unordered(value)) for key, value in side] for side in (left, right))
    if _close(_lined_up(left), _lined_up(right), slack):
        return Verdict.REORDERED
    return Verdict.DIFFERENT


def differing(first: list[Any], second: list[Any]) -> tuple[list[Any], list[Any]]:
    """The pairs that only the first output has, and those that only the second has."""
    left, right = _left_over(first, second)
    return sorted(left, key=repr), sorted(right, key=repr)


def _left_over(first: list[Any], second: list[Any]) -> tuple[list[Any], list[Any]]:
    if first == second:
        return [], []
    left, right = Counter(first), Counter(second)
    return list((left - right).elements()), list((right - left).elements())


def _lined_up(items: Any) -> tuple[Any, ...]:
    """Sorted so that an item and its near twin get the same place in their two lists."""

    def rank(item: Any) -> tuple[str, list[float]]:
        numbers: list[float] = []
        return repr(_skeleton(item, numbers)), numbers

    return tuple(sorted(items, key=rank))


def _skeleton(frozen: Any, numbers: list[float]) -> Any:
    if isinstance(frozen, tuple):
        return [_skeleton(item, numbers) for item in frozen]
    if isinstance(frozen, float):
        numbers.append(float(f"{frozen:.7g}"))
    elif isinstance(frozen, int):
        numbers.append(frozen)
    else:
        return frozen
    return 0


def _close(a: Any, b: Any, slack: float = 0) -> bool:
    if a == b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_close, a, b, repeat(slack)))
    if {type(a), type(b)} in ({float}, {float, int}, {Decimal}):
        with suppress(OverflowError):  # an integer that no float is near
            return math.isclose(a, b, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE + slack)
    return False


def a_rounding_apart(first: list[Any], second: list[Any]) -> bool:
    """Whether the outputs differ only as 2.67 and 2.68 do: by one in the last decimal place."""

    def near(a: Any, b: Any) -> bool:
        if isinstance(a, tuple) and isinstance(b, tuple):
            return len(a) == len(b) and all(map(near, a, b))
        if isinstance(a, float) and isinstance(b, float) and not _close(a, b):
            places = next((n for n in range(1, 10) if (round(a, n), round(b, n)) == (a, b)), 99)
            return abs(a - b) < min(1.5 * 10**-places, 0.05 * abs(a))
        return _close(a, b)

    left, right = _left_over(first, second)
    return near(_lined_up(left), _lined_up(right))


def _unordered(frozen: Any) -> Any:
    """The value with the order of its collections forgotten."""
    if isinstance(frozen, str):  # as ", ".join(values) makes
        return ("words", *sorted(re.findall(r"\w+|\W", frozen)))
    if not isinstance(frozen, tuple) or frozen[0] == "name":
        return frozen
    kind, *items = frozen
    if kind == "entry":
        return (kind, items[0], _unordered(items[1]))
    # ("Ada", 36) is a row, in which position has a meaning. (3, 1, 2) may be just some items.
    alike = len({item[0] if isinstance(item, tuple) else type(item) for item in items}) == 1
    if kind == "list" or (kind == "tuple" and alike):
        # Only the collection's own order is forgiven, not that of the fields of its items.
        return (kind, *_lined_up(_unordered(i) if _holds_list(i) else i for i in items))
    return (kind, *map(_unordered, items))


def _holds_list(frozen: Any) -> bool:
    return isinstance(frozen, tuple) and (frozen[0] == "list" or any(map(_holds_list, frozen)))


def coarsen(value: Any, floats: list[float]) -> Any:
    """The value with its floats cut to 24 bits or so, which makes sums exact in any order.

    The floats that it meets are added to `floats`.
    """
    if isinstance(value, float) and math.isfinite(value):
        floats.append(float(value))
        grid = 2.0 ** max(-1000, min(math.frexp(value)[1] - 24, -8))
        return value - math.remainder(value, grid)
    if type(value) in (tuple, list):
        return type(value)(coarsen(item, floats) for item in value)
    if type(value) is dict:
        return {key: coarsen(item, floats) for key, item in value.items()}
    return value

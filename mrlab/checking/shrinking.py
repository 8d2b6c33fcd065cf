"""Cut an input down to the least that still shows a fault."""

import pickle
import time
from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

from mrlab.checking.plans import Record
from mrlab.shipping import dumps

T = TypeVar("T")

_LONG_LINE = 60  # characters. Data with no longer line stays as the user wrote it.
_MOST_TRIES = 500
_MOST_SECONDS = 10.0  # only a slow job gets this far


def shrink(
    records: list[Record], shows: Callable[[list[Record]], bool], *, trim: bool
) -> tuple[list[Record], bool]:
    """Fewer records for which `shows` still holds, and whether words were cut from long lines."""
    tries, deadline = 0, time.monotonic() + _MOST_SECONDS

    def still(candidate: list[Record]) -> bool:
        nonlocal tries
        tries += 1
        return tries <= _MOST_TRIES and time.monotonic() < deadline and shows(candidate)

    few = fewest(records, still)
    # That can end at two records, or a long one, where a short one would do alone.
    if len(records) <= 40:
        alone = ([record] for record in sorted(records, key=len))
        few = next((one for one in alone if one == few or still(one)), few)
    trimmed = few
    if trim and any(map(_is_long_line, records)):
        for i in range(len(few)):
            trimmed = _fewest_words(trimmed, i, still)
    if trimmed != few:
        return fewest(trimmed, still), True
    return few, False


def fewest(items: list[T], still: Callable[[list[T]], bool]) -> list[T]:
    """Drop halves, then quarters, and so on down to single items, while the fault remains."""
    size = len(items) // 2
    while size:
        for stop in range(len(items), 0, -size):  # from the end, to keep the user's first records
            rest = items[: max(0, stop - size)] + items[stop:]
            if rest and still(rest):
                items = rest
        size = min(size // 2, len(items) // 2)
    if len(items) <= 6:  # few enough to try every smaller choice
        smaller = (list(c) for n in range(1, len(items)) for c in combinations(items, n))
        return next(filter(still, smaller), items)
    return items


def _is_long_line(record: Record) -> bool:
    _, value = pickle.loads(record)
    return isinstance(value, str) and len(value) > _LONG_LINE


def _fewest_words(
    records: list[Record], i: int, still: Callable[[list[Record]], bool]
) -> list[Record]:
    key, line = pickle.loads(records[i])
    if not isinstance(line, str):
        return records

    def having(words: list[str]) -> list[Record]:
        return [*records[:i], dumps((key, " ".join(words))), *records[i + 1 :]]

    words = line.split(" ")
    fewer = fewest(words, lambda some: still(having(some)))
    return having(fewer) if len(fewer) < len(words) else records

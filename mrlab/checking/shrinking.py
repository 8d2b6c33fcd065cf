"""Cut an input down to the least that still shows a fault."""

import pickle
import time
from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

import cloudpickle

from mrlab.checking.plans import Record

T = TypeVar("T")

LONG_LINE = 60  # characters. A shorter line stays as the user wrote it.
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

    few = _fewest(records, still)
    # Dropping records one by one can end at two where some other record would do alone.
    if len(few) > 1 and len(records) <= 40:
        few = next(([record] for record in records if still([record])), few)
    trimmed = few
    for i in range(len(few) if trim else 0):
        trimmed = _fewest_words(trimmed, i, still)
    if trimmed != few:
        return _fewest(trimmed, still), True
    return few, False


def _fewest(items: list[T], still: Callable[[list[T]], bool]) -> list[T]:
    """Drop halves, then quarters, and so on down to single items, while the fault remains."""
    size = len(items) // 2
    while size:
        start = 0
        while start < len(items) and len(items) > size:
            rest = items[:start] + items[start + size :]
            if still(rest):
                items = rest
            else:
                start += size
        size = min(size // 2 or int(size > 1), len(items) // 2)
    if len(items) <= 6:  # few enough to try every smaller choice
        smaller = (list(c) for n in range(1, len(items)) for c in combinations(items, n))
        return next(filter(still, smaller), items)
    return items


def _fewest_words(
    records: list[Record], i: int, still: Callable[[list[Record]], bool]
) -> list[Record]:
    key, line = pickle.loads(records[i])
    if not isinstance(line, str) or len(line) <= LONG_LINE:
        return records

    def having(words: list[str]) -> list[Record]:
        return [*records[:i], cloudpickle.dumps((key, " ".join(words))), *records[i + 1 :]]

    words = line.split(" ")
    fewer = _fewest(words, lambda some: still(having(some)))
    return having(fewer) if len(fewer) < len(words) else records

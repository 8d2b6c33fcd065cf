"""Sorted runs on disk. A run is a series of pickled blocks, each some keys with their values.

Blocks are small, so that a reducer can merge many runs while holding one block of each.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, NamedTuple

from mrlab import keys
from mrlab.job import Job, sort_order
from mrlab.shipping import dumps

Entry = tuple[Any, list[Any]]

BLOCK_BYTES = 2**20  # in memory, roughly
BLOCK_KEYS = 512
KEY_BYTES = 200  # a dict slot, a list and a short key


class Segment(NamedTuple):
    """A sorted run of one partition's pairs, at a place in a file."""

    offset: int
    size: int
    records: int
    keys: int


def weight(value: Any, depth: int = 3) -> int:
    """Roughly the bytes that a value takes in memory.

    It sets when to spill, and so what the combiner sees. `sys.getsizeof` would make the counters
    differ between versions of Python.
    """
    if isinstance(value, str | bytes):
        return 56 + len(value)
    if isinstance(value, int) and -5 <= value <= 256:
        return 8  # Python shares these
    if isinstance(value, tuple | list | set | frozenset | dict) and value and depth:
        if isinstance(value, set | frozenset):
            return 200 + 100 * len(value)
        items = value.items() if isinstance(value, dict) else value
        first = [weight(item, depth - 1) for item, _ in zip(items, range(8), strict=False)]
        return 64 + len(value) * sum(first) // len(first)
    if depth and isinstance(fields := getattr(value, "__dict__", None), dict):
        return weight(fields, depth)
    return 40 + getattr(value, "nbytes", 0)


def in_memory(segment: Segment) -> int:
    """Roughly the bytes that a segment would take once loaded."""
    return 4 * segment.size + 8 * segment.records + KEY_BYTES * segment.keys


def sorted_keys(job: Job, unsorted: Iterable[Any]) -> list[Any]:
    unsorted = list(unsorted)
    if not job.sort_key and not job.group_key and keys.are_simple(unsorted):
        with suppress(TypeError):
            return sorted(unsorted)  # much quicker, and the same order whenever it works
    return sorted(unsorted, key=sort_order(job))


def write_run(file: IO[bytes], entries: Iterable[Entry]) -> Segment:
    offset, records, distinct = file.tell(), 0, 0
    for block, pairs in _blocks(entries):
        # As two lists, which pickle faster than a tuple for each key.
        file.write(dumps(([key for key, _ in block], [values for _, values in block])))
        records += pairs
        distinct += len(block)
    return Segment(offset, file.tell() - offset, records, distinct)


def _blocks(entries: Iterable[Entry]) -> Iterator[tuple[list[Entry], int]]:
    """Blocks, each with its number of pairs. A key with many values spans several."""
    block: list[Entry] = []
    pairs = room = 0
    for entry in entries:
        key, values = entry
        if not block:
            # Blocks grow with the first value's size in mind, and end early if keys are many.
            room = max(1, BLOCK_BYTES // weight(values[0]))
        if len(values) > room:
            if block:
                yield block, pairs
            for start in range(0, len(values), room):
                yield [(key, values[start : start + room])], min(room, len(values) - start)
            block, pairs = [], 0
            continue
        block.append(entry)
        pairs += len(values)
        if pairs >= room or len(block) >= BLOCK_KEYS:
            yield block, pairs
            block, pairs = [], 0
    if block:
        yield block, pairs


def read_run(file: IO[bytes], segment: Segment) -> Iterator[Entry]:
    """Many runs can be read from one open file at once, since each remembers its own place."""
    return chain.from_iterable(_read_blocks(file, segment))


def _read_blocks(file: IO[bytes], segment: Segment) -> Iterator[Iterator[Entry]]:
    position, end = segment.offset, segment.offset + segment.size
    while position < end:
        file.seek(position)
        block_keys, value_lists = pickle.load(file)
        position = file.tell()
        yield zip(block_keys, value_lists, strict=True)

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


class SpillBlock(NamedTuple):
    """Some entries as two lists, which are quicker to make and to pickle than a tuple for each."""

    keys: list[Any]
    values: list[list[Any]]

    @classmethod
    def of(cls, entries: list[Entry]) -> "SpillBlock":
        return cls([key for key, _ in entries], [values for _, values in entries])

    def entries(self) -> Iterator[Entry]:
        return zip(self.keys, self.values, strict=True)

    def pairs(self) -> int:
        return sum(map(len, self.values))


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


def write_run(file: IO[bytes], blocks: Iterable[SpillBlock]) -> Segment:
    offset, records, distinct = file.tell(), 0, 0
    for block in chain.from_iterable(map(_small_enough, blocks)):
        file.write(dumps(tuple(block)))
        records += block.pairs()
        distinct += len(block.keys)
    return Segment(offset, file.tell() - offset, records, distinct)


def _small_enough(block: SpillBlock) -> Iterable[SpillBlock]:
    if 0 < len(block.keys) <= BLOCK_KEYS and block.pairs() <= _room_for(block.values[0]):
        return [block]
    return in_blocks(block.entries())


def _room_for(values: list[Any]) -> int:
    """How many pairs make a block, if they are all like the first."""
    return max(1, BLOCK_BYTES // weight(values[0]))


def in_blocks(entries: Iterable[Entry]) -> Iterator[SpillBlock]:
    """A key with many values spans several blocks."""
    some: list[Entry] = []
    pairs = room = 0
    for key, values in entries:
        if some and (pairs + len(values) > room or len(some) == BLOCK_KEYS):
            yield SpillBlock.of(some)
            some, pairs = [], 0
        if not some:
            room = _room_for(values)
        if len(values) > room:
            for start in range(0, len(values), room):
                yield SpillBlock([key], [values[start : start + room]])
        else:
            some.append((key, values))
            pairs += len(values)
    if some:
        yield SpillBlock.of(some)


def read_run(file: IO[bytes], segment: Segment) -> Iterator[Entry]:
    """Many runs can be read from one open file at once, since each remembers its own place."""
    return chain.from_iterable(_read_blocks(file, segment))


def _read_blocks(file: IO[bytes], segment: Segment) -> Iterator[Iterator[Entry]]:
    position, end = segment.offset, segment.offset + segment.size
    while position < end:
        file.seek(position)
        block = SpillBlock(*pickle.load(file))
        position = file.tell()
        yield block.entries()

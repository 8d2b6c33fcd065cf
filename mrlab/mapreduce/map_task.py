"""A map task (the paper's 3.1, steps 3 and 4). Its output stays on its worker's own disk."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import chain, islice
from types import GeneratorType
from typing import IO, Any, Protocol

from mrlab import keys
from mrlab.contract import Function, Pair, as_pair, close, combined_values, items_from, set_up
from mrlab.job import Job, partition_of
from mrlab.mapreduce.spills import (
    BLOCK_KEYS,
    KEY_BYTES,
    Entry,
    Segment,
    sorted_keys,
    weight,
    write_run,
)
from mrlab.shipping.copying import FIXED, as_emitted

Buffer = dict[Any, list[Any]]  # each key's values, in the order emitted

_LONGEST_BATCH = 8192


class Watcher(Protocol):
    """Is shown the pairs on their way, and changes none of them."""

    def weighed(self, pair: Pair) -> None: ...
    def spilling(self, buffer: Buffer) -> AbstractContextManager[None]: ...
    def sorted(self, partition: int, entries: list[Entry]) -> Iterable[Entry]: ...
    def combined(self, entries: list[Entry]) -> list[Entry]: ...


def map_records(mapper: Function, records: Iterable[Pair]) -> Iterator[Any]:
    """Step 3: pass each record of the split to the mapper. These are the pairs that it emits."""

    def calls() -> Iterator[Iterable[Any]]:
        for key, value in records:
            result = mapper(key, value)
            yield result if type(result) is GeneratorType else items_from(result, "mapper")
        yield close(mapper, "mapper")

    return chain.from_iterable(calls())


def spill(
    job: Job, pairs: Iterator[Any], file: IO[bytes], memory: int, watcher: Watcher
) -> list[list[Segment]]:
    """Step 4: write the pairs to disk, a buffer at a time. Return where each region lies."""
    regions: list[list[Segment]] = [[] for _ in range(job.partitions)]
    for buffer in fill_buffers(pairs, memory, watcher):
        with watcher.spilling(buffer):
            for r, members in partition(job, buffer):
                blocks = take(buffer, sorted_keys(job, members))
                combined = combine(job, map(partial(watcher.sorted, r), blocks))
                entries = chain.from_iterable(map(watcher.combined, combined))
                regions[r].append(write_run(file, entries))
    return regions


def fill_buffers(pairs: Iterator[Any], memory: int, watcher: Watcher) -> Iterator[Buffer]:
    buffer: Buffer = {}
    batch, held = 4, 0
    # Weighing each pair would cost more than the mapper does. One a batch is near enough.
    while last := _add_to(buffer, islice(pairs, batch)):
        watcher.weighed(last)
        each, each_key = weight(last[1]), KEY_BYTES + weight(last[0])
        held += batch * each
        if held + len(buffer) * each_key >= memory:
            yield buffer
            buffer.clear()
            held = 0
        batch = max(1, min(2 * batch, _LONGEST_BATCH, memory // (16 * (each + each_key))))
    yield buffer


def _add_to(buffer: Buffer, pairs: Iterator[Any]) -> Pair | None:
    """The loop that every pair goes through. Returns the last of them."""
    pair = fixed = None
    try:
        for pair in pairs:
            if type(pair) is not tuple:
                pair = as_pair(pair, "mapper")
            key, value = pair
            if value is not fixed:  # a word count's 1 is looked at only once
                if type(value) in FIXED:
                    fixed = value
                else:
                    value = as_emitted(value)
            values = buffer.get(key)  # quicker than a defaultdict
            if values is None:
                buffer[key] = [value]
            else:
                values.append(value)
    except (TypeError, ValueError) as error:
        if error.__traceback__ and not error.__traceback__.tb_next:  # not from the mapper
            keys.encode(as_pair(pair, "mapper")[0])  # these two say what is wrong
        raise
    return pair


def partition(job: Job, buffer: Buffer) -> list[tuple[int, list[Any]]]:
    """Section 4.1: the keys for each reducer. Each key is asked about once, not each pair."""
    members: list[list[Any]] = [[] for _ in range(job.partitions)]
    for key, r in zip(buffer, _partitions_of(job, buffer), strict=True):
        members[r].append(key)
    return [(r, its_keys) for r, its_keys in enumerate(members) if its_keys]


def _partitions_of(job: Job, buffer: Buffer) -> list[int]:
    if job.partitioner is None:
        with suppress(TypeError, UnicodeError):  # the same answer, and quicker, if all are text
            return [hashed % job.partitions for hashed in keys.hash_texts(buffer)]
    return [partition_of(job, key) for key in buffer]


def take(buffer: Buffer, in_order: list[Any]) -> Iterator[list[Entry]]:
    """Empty the buffer a few keys at a time, so that they stay in the processor's cache."""
    for start in range(0, len(in_order), BLOCK_KEYS):
        some = in_order[start : start + BLOCK_KEYS]
        yield list(zip(some, map(buffer.pop, some), strict=True))


def combine(job: Job, blocks: Iterable[Iterable[Entry]]) -> Iterator[list[Entry]]:
    """Section 4.3: merge some of each key's values before they cross the network."""
    if job.combiner is None:
        yield from map(list, blocks)
    elif hasattr(combiner := set_up(job.combiner), "combine_run"):
        # A Streaming program, which takes all the keys at once.
        yield combiner.combine_run(list(chain.from_iterable(blocks)))
    else:
        for block in blocks:
            yield [
                (k, left) for k, values in block if (left := combined_values(combiner, k, values))
            ]

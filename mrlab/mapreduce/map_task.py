"""A map task (the paper's 3.1, steps 3 and 4). Its output stays on its worker's own disk."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableSequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import chain, islice
from types import GeneratorType
from typing import IO, Any, Protocol

from mrlab import keys
from mrlab.contract import Function, Pair, as_pair, combined_values, items_from, set_up
from mrlab.job import Job, partition_of
from mrlab.mapreduce.spills import (
    BLOCK_KEYS,
    KEY_BYTES,
    Entry,
    Segment,
    SpillBlock,
    sorted_keys,
    weight,
    write_run,
)
from mrlab.shipping.copying import FIXED, as_emitted

Buffer = defaultdict[Any, list[Any]]  # each key's values, in the order emitted

_LONGEST_BATCH = 8192


class InHand(Protocol):
    """The record that a task is on, and its number, for when it fails (the paper's 4.6)."""

    gasp: MutableSequence[int]
    record: Any


class Watcher(Protocol):
    """Is shown the pairs on their way, and changes none of them."""

    def weighed(self, pair: Pair) -> None: ...
    def spilling(self, buffer: Buffer) -> AbstractContextManager[None]: ...
    def sorted(self, partition: int, block: SpillBlock) -> SpillBlock: ...
    def combining(self, block: SpillBlock) -> Iterable[Entry]: ...
    def writing(self, block: SpillBlock) -> SpillBlock: ...


def map_records(
    mapper: Function, numbered: Iterable[tuple[int, Pair]], in_hand: InHand
) -> Iterator[Iterable[Any]]:
    """Step 3: pass each record to the mapper. For each, these are the pairs that it emits."""
    gasp = in_hand.gasp
    for gasp[0], in_hand.record in numbered:
        key, value = in_hand.record
        result = mapper(key, value)
        yield result if type(result) is GeneratorType else items_from(result, "mapper")


def spill(
    job: Job, pairs: Iterator[Any], file: IO[bytes], memory: int, watcher: Watcher
) -> list[list[Segment]]:
    """Step 4: write the pairs to disk, a buffer at a time. Return where each region lies."""
    regions: list[list[Segment]] = [[] for _ in range(job.partitions)]
    for buffer in fill_buffers(pairs, memory, watcher):
        with watcher.spilling(buffer):
            for r, members in partition(job, buffer):
                blocks = take(buffer, sorted_keys(job, members))
                blocks = map(partial(watcher.sorted, r), blocks)
                if job.combiner:
                    blocks = combine(job.combiner, map(watcher.combining, blocks))
                regions[r].append(write_run(file, map(watcher.writing, blocks)))
    return regions


def fill_buffers(pairs: Iterator[Any], memory: int, watcher: Watcher) -> Iterator[Buffer]:
    buffer: Buffer = defaultdict(list)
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
                if type(value) is tuple:  # `as_emitted` written out, to save a call for most joins
                    for part in value:
                        if type(part) is not str and type(part) not in FIXED:
                            value = as_emitted(value)
                            break
                elif type(value) in FIXED:
                    fixed = value
                else:
                    value = as_emitted(value)
            buffer[key].append(value)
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


def take(buffer: Buffer, in_order: list[Any]) -> Iterator[SpillBlock]:
    """Empty the buffer a few keys at a time, so that they stay in the processor's cache."""
    for start in range(0, len(in_order), BLOCK_KEYS):
        some = in_order[start : start + BLOCK_KEYS]
        yield SpillBlock(some, list(map(buffer.pop, some)))


def combine(combiner: Function, blocks: Iterable[Iterable[Entry]]) -> Iterator[SpillBlock]:
    """Section 4.3: merge some of each key's values before they cross the network."""
    combiner = set_up(combiner)
    if hasattr(combiner, "combine_run"):  # a Streaming program, which takes all the keys at once
        yield SpillBlock.of(combiner.combine_run(list(chain.from_iterable(blocks))))
        return
    for entries in blocks:
        yield SpillBlock.of(
            [(k, left) for k, values in entries if (left := combined_values(combiner, k, values))]
        )

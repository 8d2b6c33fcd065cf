"""A reducer's sort: merge the sorted runs from all the map tasks, and group them by key."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import IO, Any

from mrlab import keys
from mrlab.job import Job, group_of, sort_order
from mrlab.tasks.orders import Segment
from mrlab.tasks.spills import BLOCK_BYTES, Entry, in_memory, read_run, sorted_keys, write_run


def groups(
    job: Job, file: IO[bytes], runs: list[Segment], memory: int
) -> Iterator[Iterable[Entry]]:
    """For each call of the reducer, its entries. Values stay in (map task, emission) order."""
    if sum(map(in_memory, runs)) <= memory:
        merged = _merge_in_memory(file, runs)
        in_order = sorted_keys(job, merged)
        entries: Iterator[Entry] = zip(in_order, map(merged.pop, in_order), strict=True)
        if not job.group_key and keys.are_simple(in_order):
            return zip(entries)  # each key has just one entry, which is a group by itself
    else:
        entries = _merge_from_disk(job, file, runs, fan_in=max(2, memory // (2 * BLOCK_BYTES)))
    return map(itemgetter(1), groupby(entries, lambda entry: keys.order(group_of(job, entry[0]))))


def _merge_in_memory(file: IO[bytes], runs: list[Segment]) -> dict[Any, list[Any]]:
    merged: dict[Any, list[Any]] = {}
    for key, values in chain.from_iterable(read_run(file, run) for run in runs):
        if key in merged:
            merged[key] += values
        else:
            merged[key] = values
    return merged


def _merge_from_disk(
    job: Job, file: IO[bytes], runs: list[Segment], fan_in: int
) -> Iterator[Entry]:
    """Hold one block of each run. If even that is too much, merge the runs in rounds."""
    order = sort_order(job)

    def merge(some: list[Segment]) -> Iterator[Entry]:
        return heapq.merge(
            *(read_run(file, run) for run in some), key=lambda entry: order(entry[0])
        )

    while len(runs) > fan_in:
        with open(file.name, "ab") as end:
            runs = [
                write_run(end, merge(runs[i : i + fan_in])) for i in range(0, len(runs), fan_in)
            ]
    return merge(runs)

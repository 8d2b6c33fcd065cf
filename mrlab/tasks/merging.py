"""A reducer's sort: merge the sorted runs from all the map tasks, and group them by key."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import IO, Any

from mrlab.job import Job, sort_order
from mrlab.tasks.orders import Segment
from mrlab.tasks.spills import BLOCK_BYTES, Entry, in_memory, read_run, sorted_keys, write_run


def groups(
    job: Job, file: IO[bytes], runs: list[Segment], memory: int
) -> Iterator[Iterable[Entry]]:
    """For each call of the reducer, its entries. Values stay in (map task, emission) order."""
    if sum(map(in_memory, runs)) <= memory:
        entries = _merge_in_memory(job, file, runs)
        if not job.group_key:
            return zip(entries)  # each key has just one entry, which is a group by itself
    else:
        entries = _merge_from_disk(job, file, runs, fan_in=max(2, memory // (2 * BLOCK_BYTES)))
    group_key = job.group_key
    same = (lambda entry: group_key(entry[0])) if group_key else itemgetter(0)
    return map(itemgetter(1), groupby(entries, same))


def _merge_in_memory(job: Job, file: IO[bytes], runs: list[Segment]) -> Iterator[Entry]:
    merged: dict[Any, list[Any]] = {}
    for key, values in chain.from_iterable(read_run(file, run) for run in runs):
        if key in merged:
            merged[key] += values
        else:
            merged[key] = values
    in_order = sorted_keys(job, merged)
    return zip(in_order, map(merged.pop, in_order), strict=True)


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

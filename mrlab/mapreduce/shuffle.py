"""The shuffle, as one reducer sees it (the paper's 3.1, step 5): copy, merge, and group by key."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, repeat
from typing import IO, Any, NamedTuple

from mrlab import keys
from mrlab.job import Job, group_of, sort_order
from mrlab.mapreduce.spills import (
    BLOCK_BYTES,
    Entry,
    Segment,
    in_blocks,
    in_memory,
    read_run,
    sorted_keys,
    write_run,
)

_REQUEST_BYTES = 8 * 2**20


class MapRegion(NamedTuple):
    """One map task's output for one reducer, and the worker whose disk it is on."""

    holder: str  # an address that the back end understands
    file: str
    segments: list[Segment]


Piece = tuple[str, int, int]  # a file under the worker's folder, an offset and a size
Fetch = Callable[[str, list[Piece]], bytes]  # from a holder
Group = tuple[Entry, Iterable[Entry]]  # for one call of the reducer: its first entry, and the rest


def copy(regions: list[MapRegion], fetch: Fetch, file: IO[bytes]) -> None:
    """Copy this reducer's region of every map task's output into one file, in task order."""
    wanted: dict[str, list[tuple[Piece, int]]] = defaultdict(list)  # with its place in the file
    segments = ((region, segment) for region in regions for segment in region.segments)
    for (region, segment), run in zip(segments, runs_in_copy(regions), strict=True):
        for start in range(0, segment.size, _REQUEST_BYTES):
            piece = region.file, segment.offset + start, min(_REQUEST_BYTES, segment.size - start)
            wanted[region.holder].append((piece, run.offset + start))
    for holder, pieces in wanted.items():
        for request in _requests(pieces):
            data = memoryview(fetch(holder, [piece for piece, _ in request]))
            for (_, _, size), place in request:
                file.seek(place)
                file.write(data[:size])
                data = data[size:]


def runs_in_copy(regions: list[MapRegion]) -> list[Segment]:
    runs, place = [], 0
    for segment in (segment for region in regions for segment in region.segments):
        runs.append(segment._replace(offset=place))
        place += segment.size
    return runs


def _requests(pieces: list[tuple[Piece, int]]) -> Iterator[list[tuple[Piece, int]]]:
    """Small pieces from one worker go in one request."""
    request, size = [], 0
    for piece, place in pieces:
        request.append((piece, place))
        size += piece[2]
        if size >= _REQUEST_BYTES:
            yield request
            request, size = [], 0
    if request:
        yield request


def merge(job: Job, file: IO[bytes], runs: list[Segment], memory: int) -> Iterator[Group]:
    """Sort by key, so that each key's values come together, in (map task, emission) order."""
    if sum(map(in_memory, runs)) > memory:  # the paper's "external sort"
        entries = _merge_from_disk(job, file, runs, fan_in=max(2, memory // (2 * BLOCK_BYTES)))
        return _groups(job, entries)
    merged = _merge_in_memory(file, runs)
    in_order = sorted_keys(job, merged)
    entries = zip(in_order, map(merged.pop, in_order), strict=True)
    if not job.group_key and keys.are_simple(in_order):
        return zip(entries, repeat(()))  # each key has just one entry, which is a group by itself
    return _groups(job, entries)


def _groups(job: Job, entries: Iterable[Entry]) -> Iterator[Group]:
    for _, members in groupby(entries, lambda entry: keys.order(group_of(job, entry[0]))):
        yield next(members), members  # noqa: B031 - what is left of it


def _merge_in_memory(file: IO[bytes], runs: list[Segment]) -> dict[Any, list[Any]]:
    merged: dict[Any, list[Any]] = {}
    for key, values in chain.from_iterable(read_run(file, run) for run in runs):
        if (so_far := merged.setdefault(key, values)) is not values:
            so_far += values
    return merged


def _merge_from_disk(
    job: Job, file: IO[bytes], runs: list[Segment], fan_in: int
) -> Iterator[Entry]:
    """Hold one block of each run. If even that is too much, merge the runs in rounds."""
    order = sort_order(job)

    def merged(some: list[Segment]) -> Iterator[Entry]:
        return heapq.merge(*(read_run(file, run) for run in some), key=lambda e: order(e[0]))

    while len(runs) > fan_in:
        with open(file.name, "ab") as end:
            rounds = (runs[i : i + fan_in] for i in range(0, len(runs), fan_in))
            runs = [write_run(end, in_blocks(merged(some))) for some in rounds]
    return merged(runs)

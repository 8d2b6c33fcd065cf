"""The job that the lab's workers run: a real word count, by `mrlab.reference`."""

from collections.abc import Iterator
from functools import cache

from mrlab import reference
from mrlab.contract import Pair
from mrlab.job import Job

# Every split has a word for every reducer, so a reducer that misses any map gives a wrong count.
_LINES = [
    "the map runs on a worker and the output stays there",
    "a worker can die and the output dies with it",
    "the reduce reads a region from each map and adds it up",
    "a slow worker and a dead worker look the same",
]


def _mapper(number: int, line: str) -> Iterator[Pair]:
    for word in line.split():
        yield word, 1


def _reducer(word: str, counts: Iterator[int]) -> Iterator[Pair]:
    yield word, sum(counts)


def _job(reduces: int) -> Job:
    return Job(_mapper, _reducer, partitions=reduces)


def _split(index: int) -> list[Pair]:
    return list(enumerate([*_LINES, _LINES[index % len(_LINES)]], start=1))


Region = tuple[Pair, ...]


@cache
def map_output(index: int, reduces: int) -> list[Region]:
    job = _job(reduces)
    regions = reference.partition(job, reference.map_task(job, _split(index)))
    return [tuple(region) for region in regions]


@cache
def reduce_output(received: Region, reduces: int) -> dict[str, int]:
    job = _job(reduces)
    return dict(reference.reduce_task(job, reference.sort(job, received)))


@cache
def right_answer(maps: int, reduces: int) -> list[dict[str, int]]:
    """For each reducer, its part of what the whole job gives with no workers at all."""
    job = _job(reduces)
    output = reference.run(job, [record for index in range(maps) for record in _split(index)])
    return [dict(part) for part in reference.partition(job, output)]

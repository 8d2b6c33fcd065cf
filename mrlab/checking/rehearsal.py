"""A job run in this process, with the splits and the counts that real workers would give.

Starting workers costs more than all the rest of grading a notebook, so `expect` starts them only
to inject faults.
"""

from dataclasses import dataclass
from typing import Any

from mrlab import reference
from mrlab.contract import Pair
from mrlab.inputs.memory import MemorySource
from mrlab.inputs.source import Source, Split
from mrlab.job import Job
from mrlab.shipping import pack


@dataclass(frozen=True)
class Rehearsal:
    output: list[Pair]
    maps: int
    emitted: int  # pairs, before the combiner
    received: list[list[Pair]]  # by each reducer


def rehearse(job: Job, splits: list[Split]) -> Rehearsal:
    shipment = pack(job, splits)
    maps = shipment.call_here(_map_task, splits)
    emitted = sum(count for count, _ in maps)
    if job.reducer is None:
        return Rehearsal([pair for _, pairs in maps for pair in pairs], len(maps), emitted, [])
    received = reference.shuffle([regions for _, regions in maps])
    output = [pair for pairs in shipment.call_here(_reduce_task, received) for pair in pairs]
    return Rehearsal(output, len(maps), emitted, received)


def output_of(jobs: list[Job], source: Source) -> list[Pair]:
    output = rehearse(jobs[0], source.split()).output
    return output_of(jobs[1:], MemorySource(output)) if jobs[1:] else output


def _map_task(job: Job, split: Split) -> tuple[int, list[Any]]:
    pairs = reference.map_task(job, split.read())
    if job.reducer is None:
        return len(pairs), pairs
    return len(pairs), [reference.combine(job, part) for part in reference.partition(job, pairs)]


def _reduce_task(job: Job, pairs: list[Pair]) -> list[Pair]:
    return reference.reduce_task(job, reference.sort(job, pairs))

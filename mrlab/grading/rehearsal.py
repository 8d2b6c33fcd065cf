"""A job run in this process, with the splits and the counts that real workers would give.

Starting workers costs more than all the rest of grading a notebook, so `expect` starts them only
to inject faults.
"""

import pickle
from dataclasses import dataclass
from typing import Any

import cloudpickle

from mrlab import reference
from mrlab.contract import Pair
from mrlab.inputs import Source
from mrlab.job import Job
from mrlab.tasks.shipping import pack, unpack


@dataclass(frozen=True)
class Rehearsal:
    output: list[Pair]
    maps: int
    emitted: int  # pairs, before the combiner
    received: list[list[Pair]]  # by each reducer


def rehearse(job: Job, source: Source) -> Rehearsal:
    packed = pack(job)  # each task unpacks its own copy, as it would on a worker
    splits = source.split()
    emitted = [reference.map_task(unpack(packed), split.read()) for split in splits]
    count = sum(map(len, emitted))
    if job.reducer is None:
        return Rehearsal([pair for task in emitted for pair in task], len(splits), count, [])
    received = reference.shuffle([_regions(unpack(packed), pairs) for pairs in emitted])
    output = []
    for pairs in received:
        own = unpack(packed)
        output += reference.reduce_task(own, reference.sort(own, _copied(pairs)))
    return Rehearsal(output, len(splits), count, received)


def _regions(job: Job, pairs: list[Pair]) -> list[list[Pair]]:
    return [reference.combine(job, region) for region in reference.partition(job, pairs)]


def _copied(pairs: list[Pair]) -> Any:
    return pickle.loads(cloudpickle.dumps(pairs))

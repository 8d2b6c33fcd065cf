"""A Streaming job run stage by stage in this process, so that a homework test needs no workers."""

from dataclasses import dataclass
from typing import Any

from mrlab import reference
from mrlab.contract import Pair
from mrlab.inputs.convert import as_source
from mrlab.job import Job
from mrlab.mapreduce.map_task import combine
from mrlab.mapreduce.spills import sorted_keys
from mrlab.streaming.building import prepare


@dataclass(frozen=True)
class PartFiles:
    contents: list[bytes]
    shuffled: int  # lines


def part_files(data: Any, **options: Any) -> PartFiles:
    """What `streaming.run` would write. A program that fails is not tried again."""
    ready = prepare(data, **options)
    job, encoded = ready.job, ready.folder("unused").encoded
    splits = as_source(ready.data).split(options.get("splits"))
    emitted = [reference.map_task(job, split.read()) for split in splits]
    if job.reducer is None:
        return PartFiles([b"".join(encoded(pairs)) for pairs in emitted], 0)
    sent = [[_combined(job, region) for region in reference.partition(job, e)] for e in emitted]
    received = [pairs for pairs in reference.shuffle(sent) if pairs or not ready.madoop]
    outputs = (reference.reduce_task(job, reference.sort(job, pairs)) for pairs in received)
    return PartFiles([b"".join(encoded(pairs)) for pairs in outputs], sum(map(len, received)))


def _combined(job: Job, region: list[Pair]) -> list[Pair]:
    """The engine's combine, since the reference's would start the program once for each key."""
    if not (job.combiner and region):
        return region
    keys: dict[str, list[str]] = {}
    for key, value in region:
        keys.setdefault(key, []).append(value)
    blocks = combine(job.combiner, [[(key, keys[key]) for key in sorted_keys(job, keys)]])
    return [(key, value) for block in blocks for key, values in block.entries() for value in values]

"""Ready partitioners: `Job(mapper, reducer, partitioner=partitioners.ranges(["h", "o", "v"]))`.

Hashing scatters keys. Ranges keep them in order from one reducer to the next, so that the whole
output is sorted, and not only each part.
"""

import bisect
import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from mrlab import keys, reference
from mrlab.display import short
from mrlab.errors import JobError, whole_number
from mrlab.inputs.convert import as_source
from mrlab.inputs.source import ignore
from mrlab.job import Job
from mrlab.keys import hash_partition
from mrlab.shipping import pack
from mrlab.tasks.printing import catching_prints

__all__ = ["hash_partition", "ranges", "sampled"]


def ranges(
    cuts: Iterable[Any], *, key: Callable[[Any], Any] | None = None
) -> Callable[[Any, int], int]:
    """A partitioner that starts a new partition at each cut. `key` picks what is compared.

    >>> by_letter = ranges(["h", "o", "v"], key=str.lower)
    >>> [by_letter(word, 4) for word in ["apple", "is", "Orange", "zebra"]]
    [0, 1, 2, 3]
    """
    cuts = tuple(cuts)
    for before, after in pairwise(cuts):
        if keys.order(before) > keys.order(after):
            raise JobError(
                f"The cuts must ascend, but {before!r} comes before {after!r}. Sort them."
            )
    return _Ranges(cuts, key)


def sampled(job: Job, data: Any, *, size: int = 2_000, seed: int = 0) -> Job:
    """A copy of `job` whose whole output is in key order, in partitions of about equal size.

    This is the sampling pass of the paper's sort (5.3): the mapper runs here, on `size` random
    records, and its keys give the cuts for `ranges`.
    """
    if job.reducer is None:
        raise JobError("A map-only job has no shuffle, so it cannot be sorted. Give it a reducer.")
    records = _sample(data, whole_number("size", size, least=1, error=JobError), seed)
    key = job.sort_key or job.group_key
    if job.group_key and job.sort_key:
        raise JobError(
            "With both a sort_key and a group_key, sampled ranges could cut a group in two. "
            "Choose cuts between groups yourself, with partitioners.ranges(cuts, key=...)."
        )
    with catching_prints():
        [seen] = pack(job, [records]).call_here(_sorted_keys, [records])
    cuts = [seen[len(seen) * r // job.partitions] for r in range(1, job.partitions)] if seen else []
    return replace(job, partitioner=ranges(cuts, key=key))


def _sorted_keys(job: Job, records: list[Any]) -> list[Any]:
    key = job.sort_key or job.group_key or (lambda key: key)
    return sorted((key(k) for k, _ in reference.map_task(job, records)), key=keys.order)


def _sample(data: Any, size: int, seed: int) -> list[tuple[Any, Any]]:
    splits = as_source(data).split()
    step = max(1, sum(split.records for split in splits) // size)
    rng, records = random.Random(seed), []
    for split in splits:
        # Random strides: a fixed one could fall in step with a pattern in the data.
        stream = split.read(ignore)
        while record := next(islice(stream, rng.randrange(2 * step - 1), None), None):
            records.append(record)
    return records


class _Ranges:
    def __init__(self, cuts: tuple[Any, ...], key: Callable[[Any], Any] | None) -> None:
        self.cuts, self.key = cuts, key
        self._ranks = [keys.order(cut) for cut in cuts]

    def __call__(self, key: Any, partitions: int) -> int:
        if partitions <= len(self.cuts):
            needed = len(self.cuts) + 1
            raise JobError(
                f"The partitioner's cuts make {needed} ranges, but the job has "
                f"partitions={partitions}. Set partitions={needed}."
            )
        return bisect.bisect_right(self._ranks, keys.order(self.key(key) if self.key else key))

    def explain(self, partition: int) -> str:
        low = f"from {short(self.cuts[partition - 1])}" if partition else ""
        high = f"below {short(self.cuts[partition])}" if partition < len(self.cuts) else ""
        return f"in the range {', '.join(filter(None, [low, high])) or 'of all keys'}"

    def __repr__(self) -> str:
        return f"ranges({list(self.cuts)!r})"


def reason(job: Job, key: Any, partition: int) -> str:
    """Why `key` went to that partition, in a few words."""
    if job.partitioner in (None, hash_partition):
        return f"hash {keys.hash_key(key)} % {job.partitions} = {partition}"
    if isinstance(job.partitioner, _Ranges):
        return job.partitioner.explain(partition)
    name = getattr(job.partitioner, "__name__", "partitioner").replace("<lambda>", "partitioner")
    return f"{name}({short(key, 40)}, {job.partitions}) = {partition}"

"""The whole of MapReduce on one page, with no cluster. Each stage can be called alone.

For a correct job the engine gives the same answer as this page. All its other code is there to go
faster, to hold more than fits in memory, and to survive failures.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from mrlab import keys, mrjob_classes
from mrlab.contract import Pair, Values, close, combined_values, pairs_from, set_up
from mrlab.display import short
from mrlab.errors import InputError, whole_number
from mrlab.job import Job, group_of, partition_of, sort_order

__all__ = ["combine", "map_task", "partition", "reduce_task", "run", "shuffle", "sort", "split"]

Group = tuple[Any, list[Any]]


def run(job: Job | Any, pairs: Iterable[Pair], *, splits: int = 1) -> list[Pair]:
    """Run `job` over (key, value) pairs, in this process, and return the output pairs."""
    if mrjob_classes.is_mrjob(job):  # a class from the mrjob library is a chain of jobs
        return mrjob_classes.translate(job, pairs).run_here(run, splits)
    emitted = [map_task(job, records) for records in split(pairs, splits)]
    if job.reducer is None:
        return [pair for task in emitted for pair in task]
    sent = [[combine(job, region) for region in partition(job, task)] for task in emitted]
    return [pair for received in shuffle(sent) for pair in reduce_task(job, sort(job, received))]


def split(pairs: Iterable[Pair], splits: int) -> list[list[Pair]]:
    """Cut the input into nearly equal shares, one for each map task."""
    records = list(pairs.items() if isinstance(pairs, Mapping) else pairs)
    for record in records:
        if not isinstance(record, tuple | list) or len(record) != 2:
            raise InputError(
                f"The input must be (key, value) pairs, but it holds {short(record)}. "
                "To number a list of lines, pass enumerate(lines, start=1)."
            )
    n = len(records)
    m = min(whole_number("splits", splits, least=1), n) or 1
    return [records[i * n // m : (i + 1) * n // m] for i in range(m)]


def map_task(job: Job, records: Iterable[Pair]) -> list[Pair]:
    """Call the mapper on each record of one split, and collect what it emits."""
    mapper = set_up(job.mapper)
    emitted = [pair for key, value in records for pair in pairs_from(mapper(key, value), "mapper")]
    return [*emitted, *close(mapper, "mapper")]


def partition(job: Job, pairs: Iterable[Pair]) -> list[list[Pair]]:
    """Divide one map task's pairs into a region for each reducer. Equal keys share a region."""
    regions: list[list[Pair]] = [[] for _ in range(job.partitions)]
    for key, value in pairs:
        regions[partition_of(job, key)].append((key, value))
    return regions


def combine(job: Job, pairs: Iterable[Pair]) -> list[Pair]:
    """Shrink a region before it crosses the network, if the job has a combiner."""
    if job.combiner is None:
        return list(pairs)
    combiner, values = set_up(job.combiner), defaultdict(list)
    for key, value in pairs:
        values[key].append(value)
    return [(key, value) for key in values for value in combined_values(combiner, key, values[key])]


def shuffle(sent: list[list[list[Pair]]]) -> list[list[Pair]]:
    """Give reducer r the region `sent[m][r]` of every map task m: M x R copies."""
    return [[pair for region in mine for pair in region] for mine in zip(*sent, strict=True)]


def sort(job: Job, pairs: Iterable[Pair]) -> list[Group]:
    """Sort one reducer's pairs by key, which brings each key's values together."""
    order = sort_order(job)
    in_order = sorted(pairs, key=lambda pair: order(pair[0]))
    runs = groupby(in_order, lambda pair: keys.order(group_of(job, pair[0])))
    groups = [list(group) for _, group in runs]
    return [(group[0][0], [value for _, value in group]) for group in groups]


def reduce_task(job: Job, groups: Iterable[Group]) -> list[Pair]:
    """Call the reducer once for each key, and collect what it emits."""
    if job.reducer is None:
        raise InputError("This job is map-only, so it has no reduce tasks. Give it a reducer.")
    reducer, output = set_up(job.reducer), list[Pair]()
    for key, values in groups:
        output += pairs_from(reducer(key, Values(values)), "reducer")
    return [*output, *close(reducer, "reducer")]

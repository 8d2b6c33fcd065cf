"""The experiments. Each compares plans that differ in one choice, so a difference has one cause."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from mrlab.checking.plans import Combining, Order, Plan
from mrlab.contract import class_of
from mrlab.job import Job

Comparisons = Iterator[tuple[Plan, Plan]]
_FEW = 6  # with no more records than this, executions are cheap enough to try every cut


@dataclass(frozen=True)
class Probe:
    kind: str  # of the finding, if two of its plans disagree
    plans: Callable[[Job, Plan, int], Comparisons]  # given the plain plan and the number of records
    applies: Callable[[Job], Any] = lambda job: True
    hides: tuple[str, ...] = ()  # the kinds that would show this same fault again; "*" is all
    looks_at: str = "output"  # or "homes", "calls" or "failure": see Observation
    exact: bool = False  # no difference is forgiven: not a float's last digit, nor a list's order


def _cuts(n: int) -> list[tuple[int, ...]]:
    """Ways to cut n records into splits. Equal splits hide a mean of means, so most are uneven."""
    if n <= _FEW:
        return [(i,) for i in range(n - 1, 0, -1)] + [tuple(range(1, n))] * (n > 2)
    many = range(1, n) if n <= 24 else (n * i * i // 49 for i in range(1, 7))
    return [(n * 2 // 3,), tuple(sorted(set(many) - {0}))]


def finest_cut(n: int) -> tuple[int, ...]:
    return _cuts(n)[-1] if n > 1 else ()


def _attempts(job: Job, plain: Plan, n: int) -> Comparisons:
    # A coin may fall the same way twice, so a few records are given many tosses.
    for attempt in range(1, 13 if n <= _FEW else 5 if n <= 200 else 2):
        yield plain, replace(plain, attempt=attempt)
    if job.combiner:
        yield replace(plain, combining="once"), replace(plain, combining="once", attempt=1)
    # Random keys can leave the output alone until reducers read different attempts of one map.
    if job.reducer and job.partitions > 1:
        for attempt in range(6 if n <= _FEW else 1):
            yield plain, replace(plain, attempt=attempt, refetching=True)


def _buffering(job: Job, plain: Plan, n: int) -> Comparisons:
    yield plain, replace(plain, buffering=True)
    if job.combiner:
        yield replace(plain, combining="once"), replace(plain, buffering=True, combining="once")


def _sharing(job: Job, plain: Plan, n: int) -> Comparisons:
    for cuts in [*_cuts(n)[-2:], ()]:
        yield replace(plain, cuts=cuts, shared=True), replace(plain, cuts=cuts)


def _partitioning_elsewhere(job: Job, plain: Plan, n: int) -> Comparisons:
    # Two hashes agree modulo 4 one time in four. Modulo a large number they seldom do.
    for partitions in (None, job.partitions + 1, 101) if n <= 24 else (None,):
        here = replace(plain, partitions=partitions)
        yield here, replace(here, process=1)


def _elsewhere(job: Job, plain: Plan, n: int) -> Comparisons:
    yield plain, replace(plain, process=1)


def _one_partition(job: Job, plain: Plan, n: int) -> Comparisons:
    yield plain, plain
    yield replace(plain, partitions=1), replace(plain, partitions=1)


def _partition_counts(job: Job, plain: Plan, n: int) -> Comparisons:
    one = replace(plain, partitions=1)
    for partitions in (None, 2, 3, 7) if n <= 200 else (None, 7):
        if (partitions or job.partitions) > 1:
            yield one, replace(plain, partitions=partitions)


def _orders(job: Job, plain: Plan, n: int) -> Comparisons:
    orders: list[Order] = ["reversed", "shuffled", "ascending", "descending"]
    for order in orders:
        yield plain, replace(plain, order=order)
    for seed in range(1, 4 if n <= 200 else 1):
        yield plain, replace(plain, order="shuffled", seed=plain.seed + seed)
    if class_of(job.mapper):  # if it combines as it goes, only splits give a key several values
        finest = replace(plain, cuts=finest_cut(n))
        yield finest, replace(finest, order="reversed")


def _splits(job: Job, plain: Plan, n: int) -> Comparisons:
    for cuts in _cuts(n):
        yield plain, replace(plain, cuts=cuts)


def _combining_once(job: Job, plain: Plan, n: int) -> Comparisons:
    yield plain, replace(plain, combining="once")


def _combining_parts(job: Job, plain: Plan, n: int) -> Comparisons:
    yield from _combining(plain, n, "once", "some tasks")
    yield plain, replace(plain, combining="spills")


def _combining_again(job: Job, plain: Plan, n: int) -> Comparisons:
    yield replace(plain, combining="once"), replace(plain, combining="twice")
    yield from _combining(plain, n, "merge", "late merge")


def _combining(plain: Plan, n: int, *ways: Combining) -> Comparisons:
    for way in ways:
        for cuts in _cuts(n):
            yield replace(plain, cuts=cuts), replace(plain, cuts=cuts, combining=way)


def _combining_in_any_order(job: Job, plain: Plan, n: int) -> Comparisons:
    once = replace(plain, combining="once")
    yield once, replace(once, order="reversed")


_has_combiner, _has_reducer = attrgetter("combiner"), attrgetter("reducer")
_COMBINER = ("combiner-changes-answer", "combiner-not-associative", "combiner-not-repeatable")
_SCHEDULE = ("split-dependent", "partition-dependent", "value-order", *_COMBINER)

PROBES = [
    Probe("nondeterministic", _attempts, hides=("*",), exact=True),
    Probe("shared-state", _sharing, hides=_SCHEDULE),
    Probe(
        "hash-partitioner",
        _partitioning_elsewhere,
        lambda job: job.partitioner and job.partitions > 1,
        hides=("hash-seed",),
        looks_at="homes",
    ),
    Probe("hash-seed", _elsewhere),
    Probe(
        "scattered-group",
        _one_partition,
        lambda job: job.group_key and job.sort_key,
        hides=("partition-dependent",),
        looks_at="calls",
    ),
    Probe("partition-dependent", _partition_counts, _has_reducer),
    Probe("value-order", _orders, _has_reducer, hides=("value-order",)),
    Probe("split-dependent", _splits),
    Probe(_COMBINER[0], _combining_once, _has_combiner, hides=(*_COMBINER, "value-order")),
    Probe(_COMBINER[1], _combining_parts, _has_combiner, hides=(*_COMBINER, "value-order")),
    Probe(_COMBINER[2], _combining_again, _has_combiner, hides=("value-order",)),
    Probe("value-order", _combining_in_any_order, _has_combiner),
    Probe("reused-object", _buffering),
]

# When even the plain run fails, one of these may let it through, and so name what it relies on.
EXCUSES = [
    Probe("shared-state", _sharing),
    Probe("combiner-required", _combining_once, _has_combiner),
    Probe("partition-dependent", _partition_counts, _has_reducer),
    Probe("value-order", _orders, _has_reducer),
    Probe("nondeterministic", _attempts, exact=True),
]

PLAIN = Probe("error", lambda job, plain, n: iter([(plain, plain)]), looks_at="failure")

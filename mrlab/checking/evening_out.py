"""A job's output may vary with how it is run, and a later job may still add it up the same."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from mrlab import reference
from mrlab.checking.answers import Verdict, compare, freeze
from mrlab.checking.rehearsal import output_of, rehearse
from mrlab.checking.report import Finding
from mrlab.contract import Pair
from mrlab.inputs import Source
from mrlab.inputs.memory import MemorySource
from mrlab.job import Job

_MAY_EVEN_OUT = {
    "partition-dependent",
    "split-dependent",
    "value-order",
    "combiner-changes-answer",
    "combiner-not-associative",
    "combiner-not-repeatable",
}
_MOST_TO_VARY = 2_000  # records


def agree(first: list[Pair], second: list[Pair]) -> bool:
    """Whether two outputs are the same, but for the last digits of floats."""
    one, other = ([(freeze(key), freeze(value)) for key, value in out] for out in (first, second))
    return compare(one, other) is Verdict.SAME


def evens_out(
    finding: Finding,
    jobs: list[Job],
    source: Source,
    near_enough: Callable[[list[Pair], list[Pair]], bool] = agree,
) -> bool:
    """Whether a chain gives one answer, however its first job, which has this finding, is run."""
    if finding.kind not in _MAY_EVEN_OUT:
        return False
    job, *rest = jobs
    has_varied = bool(rest)
    for records in (source.head(_MOST_TO_VARY), finding.example):
        outputs = _variations(job, records)
        answers = (output_of(rest, MemorySource(out)) if rest else out for out in outputs)
        try:
            first = next(answers)
        except Exception:
            continue  # a part of the input need not be a fair input for the later jobs
        try:
            for answer in answers:
                if not near_enough(answer, first):
                    return False
                has_varied = has_varied or not agree(answer, first)
        except Exception:
            return False
    return has_varied  # if it never did, these runs missed what `check` found


def _variations(job: Job, records: list[Pair]) -> Iterator[list[Pair]]:
    """The job's output under other splits, orders, partitions and numbers of combiner runs."""

    def twice(key: Any, values: Any) -> list[Pair]:
        return reference.combine(job, reference.combine(job, [(key, value) for value in values]))

    forms = [job]
    if job.reducer:
        forms += [replace(job, partitions=job.partitions + 3), replace(job, partitions=1)]
    if job.combiner:
        forms += [replace(job, combiner=None), replace(job, combiner=twice)]
    for form in forms:
        for splits, order in [(1, 1), (2, 1), (3, -1), (7, 1), (50, -1)]:
            yield rehearse(form, MemorySource(records).split(splits)[::order]).output

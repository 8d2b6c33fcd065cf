"""Jobs in a chain, each of which reads the output of the one before."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mrlab import checking, reference
from mrlab.contract import Pair
from mrlab.grading.assertions.expected import is_repeated, output_of
from mrlab.grading.assertions.rehearsal import Rehearsal, rehearse
from mrlab.grading.assertions.tolerance import Near
from mrlab.inputs import Source
from mrlab.inputs.memory import MemorySource
from mrlab.job import Job

# These say that a job's output varies with how it is run. A later job may add it up all the same,
# or the difference may be within the tolerance.
_MAY_EVEN_OUT = {
    "partition-dependent",
    "split-dependent",
    "value-order",
    "combiner-changes-answer",
    "combiner-not-associative",
    "combiner-not-repeatable",
}
_MOST_TO_VARY = 2_000  # records


@dataclass(frozen=True)
class ChainedJob:
    """One job of a chain, with what it read and what it did."""

    job: Job
    source: Source
    run: Rehearsal
    label: str  # "job 2 of 3"; nothing for a job alone


def first_fault(
    chain: list[ChainedJob], near: Near | None
) -> tuple[ChainedJob, checking.Finding] | None:
    """What `check` finds in any of the jobs, if it can change the chain's answer."""
    for index, part in enumerate(chain):
        rest = [later.job for later in chain[index + 1 :]]
        for finding in checking.check(part.job, part.source).findings:
            may_even_out = (rest or near) and finding.kind in _MAY_EVEN_OUT
            if not (may_even_out and _evens_out(part, finding, rest, near)):
                return part, finding
    return None


def _evens_out(
    part: ChainedJob, finding: checking.Finding, rest: list[Job], near: Near | None
) -> bool:
    """Whether the chain gives one answer, however this job is run."""
    has_varied = bool(rest)
    for records in (part.source.head(_MOST_TO_VARY), finding.example):
        outputs = _variations(part.job, records)
        answers = (output_of(rest, MemorySource(out)) if rest else out for out in outputs)
        try:
            first = next(answers)
        except Exception:
            continue  # a part of the input need not be a fair input for the later jobs
        try:
            for answer in answers:
                if not is_repeated(answer, first, near):
                    return False
                has_varied = has_varied or not is_repeated(answer, first, None)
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

"""Jobs in a chain, each of which reads the output of the one before."""

from dataclasses import dataclass
from functools import partial

from mrlab import checking
from mrlab.checking.evening_out import evens_out
from mrlab.checking.rehearsal import Rehearsal
from mrlab.grading.assertions.expected import is_repeated
from mrlab.grading.assertions.tolerance import Near
from mrlab.inputs import Source
from mrlab.job import Job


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
        jobs = [each.job for each in chain[index:]]
        for finding in checking.check(part.job, part.source).findings:
            # A later job may add it up all the same, or it may be within the tolerance.
            may_even_out = jobs[1:] or near
            near_enough = partial(is_repeated, near=near)
            if not (may_even_out and evens_out(finding, jobs, part.source, near_enough)):
                return part, finding
    return None

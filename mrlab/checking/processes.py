"""The two processes in which a job is tried.

Python's hash seed is fixed when a process starts, so trying two takes two processes.
"""

from collections.abc import Iterable
from typing import Any, Self

from mrlab.checking.execution import execute
from mrlab.checking.plans import Breakdown, Observation, Plan, Record
from mrlab.errors import JobError
from mrlab.job import Job
from mrlab.machine import aside
from mrlab.machine.aside import Aside, Lost
from mrlab.machine.processes import HASH_SEED
from mrlab.shipping import Surroundings, pack

HASH_SEEDS = (HASH_SEED, "9")
PATIENCE = 30.0  # seconds for one execution

_spare: list[list[Aside]] | None = None


def keep_warm() -> None:
    """From now on, keep the two processes for the next check. Starting them is most of its time.

    A grader does this, since it ends all of a notebook's processes itself.
    """
    global _spare
    _spare = _spare or []


class Processes:
    """Executes plans for one job. A context manager."""

    def __init__(self) -> None:
        if aside.is_aside:  # or each process could start two more, without end
            raise JobError(
                "Loading the job calls check() again. In the job's module, put that call under "
                '`if __name__ == "__main__":`.'
            )
        self._asides = _spare.pop() if _spare else [Aside(seed) for seed in HASH_SEEDS]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        if _spare is not None and not failure:
            return _spare.append(self._asides)
        for process in self._asides:
            process.close()
        return None

    def send(self, job: Job, uses: Iterable[Any]) -> None:
        self._job = pack(job, uses), Surroundings.now()

    def execute(self, records: list[Record], plan: Plan) -> Observation:
        process = self._asides[plan.process]
        try:
            return process.call(execute, *self._job, records, plan, seconds=PATIENCE)
        except Lost as lost:
            self._asides[plan.process] = Aside(HASH_SEEDS[plan.process])
            return Observation(plan, failure=Breakdown("job", lost.how, _explain(lost), ours=True))


def _explain(lost: Lost) -> str:
    if lost.how == "hang":
        return (
            f"It was still running after {PATIENCE:g} seconds. Look for a loop that never ends, "
            "or for a wait on something outside the job."
        )
    if lost.how == "memory":
        return (
            f"It was stopped: {lost.why}. Look for a loop that never ends, or a list or dict that "
            "keeps growing."
        )
    return (
        "Its process died, as it does on os._exit() or on a crash in a C library. On a cluster "
        "that would take a worker down."
    )

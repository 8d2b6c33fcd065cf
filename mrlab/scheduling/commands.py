"""What the coordinator asks of a back end, real or simulated."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from mrlab.faults import Fault
from mrlab.scheduling.state import Assignment

if TYPE_CHECKING:
    from mrlab.scheduling.job_state import JobState


@dataclass(frozen=True)
class Launch:
    """Start an attempt on its worker, with the injected faults that are to strike it."""

    attempt: Assignment
    faults: tuple[Fault, ...] = ()


@dataclass(frozen=True)
class Stop:
    """The attempt is no longer wanted. It holds its slot until it is reported as ended."""

    attempt: Assignment


@dataclass(frozen=True)
class Commit:
    """The attempt's output is now the task's output."""

    attempt: Assignment


@dataclass(frozen=True)
class Publish:
    """Every task is committed, so mark the job's output as complete."""

    job: JobState


@dataclass(frozen=True)
class KillWorker:
    """An injected fault. The coordinator must then notice the loss like any other."""

    worker: str


@dataclass(frozen=True)
class Notify:
    """The job has paused or ended: see its `status`."""

    job: JobState


Command = Launch | Stop | Commit | Publish | KillWorker | Notify

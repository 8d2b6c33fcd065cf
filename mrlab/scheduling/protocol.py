"""What a back end is told, and what it reports. Most of it is a coordinator's own messages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from mrlab.faults import Fault
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.messages import AttemptId


@dataclass(frozen=True)
class Start:
    """A coordinator's `Launch`, with what the job's script has in store for it."""

    attempt: AttemptId
    locality: str | None
    faults: tuple[Fault, ...]
    copy_only: bool  # a reduce that stops after the shuffle, for a pause
    sources: tuple[AttemptId, ...] | None


@dataclass(frozen=True)
class KillWorker:
    """An injected fault. The coordinator is not told: it hears only the usual `WorkerLost`."""

    worker: str


@dataclass(frozen=True)
class Notify:
    """The job has paused or ended."""

    job: str
    over: bool


@dataclass(frozen=True)
class Halted:
    """An attempt that was told to `Stop` has done so."""

    attempt: AttemptId


@dataclass(frozen=True)
class WorkerStalled:
    worker: str
    why: str | None  # it cannot be counted on. None: it can again


@dataclass(frozen=True)
class WorkerWithheld:
    """It is well, but the cluster has yet to assign it to MapReduce."""

    worker: str
    withheld: bool  # False: now it has


@dataclass(frozen=True)
class Resume:
    job: str
    pause_after: str | None = None


@dataclass(frozen=True)
class Beat:
    """Time to look for stragglers."""


Command = Start | m.Stop | m.Commit | m.Publish | KillWorker | Notify
WorkerEvent = m.WorkerJoined | m.WorkerLost | WorkerStalled | WorkerWithheld
News = m.AttemptEvent | Halted | WorkerEvent | m.Progressed | m.Published | m.Abort | Resume | Beat


class Backend(Protocol):
    def carry_out(self, command: Command) -> Iterable[News]:
        """Obey, and return what follows at once. Anything later goes to `Scheduler.handle`."""

"""All that a coordinator can hear (events) and say (commands). They hold only names and numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAP, REDUCE = "map", "reduce"


class AttemptId(NamedTuple):
    job: str
    task: str  # such as "map-0"
    number: int  # counts that task's attempts, from 1
    worker: str


@dataclass(frozen=True)
class JobSpec:
    """What a coordinator knows of its job. It never sees the code or the records."""

    id: str
    replicas: Sequence[Sequence[str]]  # for each map task, the workers that hold its split
    reduces: int
    racks: Sequence[Sequence[str]] = ()  # and their racks, if some may have no worker
    may_skip: int = 0  # bad records
    overlap: bool = False  # simulation only: reduces have their own slots, and copy early


@dataclass(frozen=True)
class JobFailure:
    kind: str
    text: str
    attempt: AttemptId | None = None  # the one at fault, if any was


# Events: the job


@dataclass(frozen=True)
class Restored:
    """Before the job is submitted: a checkpoint knows of this task."""

    task: str
    skip: frozenset[int] = frozenset()
    complete: bool = True
    holder: str | None = None


@dataclass(frozen=True)
class Submitted:
    racks: Mapping[str, str]  # of the live workers


@dataclass(frozen=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True)
class Published:
    job: str


@dataclass(frozen=True)
class Abort:
    job: str
    failure: JobFailure | None = None  # None: its user has cancelled it


# Events: workers


@dataclass(frozen=True)
class WorkerJoined:
    """It is ready, with an empty disk."""

    worker: str
    rack: str
    slots: int = 1
    reduce_slots: int = 0  # if not 0, reduces have slots of their own and `slots` is for maps
    by_hand: bool = False  # a user restarted it on purpose


@dataclass(frozen=True)
class WorkerLost:
    """It is gone, and so is its disk."""

    worker: str
    why: str
    crashed: bool = False  # what it was running may be the cause
    returning: bool = False  # a new process is expected under its name


@dataclass(frozen=True)
class Heartbeats:
    """Every live worker answers its pings, except these. Only a student's coordinator asks."""

    silent: frozenset[str]


@dataclass(frozen=True)
class SlotsFree:
    kind: str
    slots: Mapping[str, int]  # by worker
    most: int | None = None  # how many of them this job may take
    only: str | None = None  # the one task that they are offered for


@dataclass(frozen=True)
class SlotsSpare:
    """No task wants these slots, so backups may have them."""

    slots: Mapping[str, int]
    capacity: Mapping[str, int]  # of every live worker
    silent: frozenset[str]
    roster: Sequence[str] = ()  # if given, a backup waits for the next worker in this order


# Events: attempts


@dataclass(frozen=True)
class Progressed:
    job: str
    scores: Mapping[AttemptId, float]  # from 0 to 1


@dataclass(frozen=True)
class Copied:
    """Simulation only: a reduce has all its input, and needs the maps no more."""

    attempt: AttemptId


@dataclass(frozen=True)
class Suspended:
    """A reduce has stopped after copying. Its input waits on that worker's disk."""

    attempt: AttemptId


@dataclass(frozen=True)
class Finished:
    attempt: AttemptId
    skipped: int = 0  # bad records


@dataclass(frozen=True)
class Committed:
    attempt: AttemptId


@dataclass(frozen=True)
class Failed:
    attempt: AttemptId
    error: str
    where: str = ""
    hopeless: bool = False  # another attempt could only do the same


@dataclass(frozen=True)
class FetchFailed:
    attempt: AttemptId
    source: str | None = None  # the worker that gave nothing, although it seems well


@dataclass(frozen=True)
class LastGasp:
    """The record that a dying process was on. It comes before or after the loss, or never."""

    attempt: AttemptId
    record: int


AttemptEvent = Copied | Suspended | Finished | Committed | Failed | FetchFailed | LastGasp
JobEvent = Restored | Submitted | Tick | Published | Abort | Progressed
ClusterEvent = WorkerJoined | WorkerLost | Heartbeats | SlotsFree | SlotsSpare
CoordinatorEvent = JobEvent | ClusterEvent | AttemptEvent


# Commands: what to do


@dataclass(frozen=True)
class Launch:
    attempt: AttemptId
    locality: str | None  # "node", "rack" or "remote", if its split's replicas are known
    backup: bool
    sources: tuple[AttemptId, ...] | None = None  # what a reduce reads. None: every map's output


@dataclass(frozen=True)
class Stop:
    """The attempt is no longer wanted. It holds its slot until it has stopped."""

    attempt: AttemptId


@dataclass(frozen=True)
class Commit:
    """Make this attempt's output the task's output, and answer `Committed`."""

    attempt: AttemptId


@dataclass(frozen=True)
class Publish:
    """Mark the job's whole output as complete, and answer `Published`."""

    job: str


# Commands: what to write in the trace


@dataclass(frozen=True)
class AttemptEnded:
    attempt: AttemptId
    outcome: str  # as in `trace.Attempt`


@dataclass(frozen=True)
class OutputLost:
    task: str
    worker: str
    needed: bool


@dataclass(frozen=True)
class CopyLost:
    """Under a student's coordinator, several disks can have one map's output. This one is gone."""

    attempt: AttemptId


@dataclass(frozen=True)
class NothingToFetch:
    """A student's coordinator sent a reduce to a `source` that never had the output of `map`."""

    task: str
    worker: str
    map: str
    source: str


@dataclass(frozen=True)
class GaspHeard:
    attempt: AttemptId
    record: int
    skipped: bool


@dataclass(frozen=True)
class BarrierReached:
    pass


@dataclass(frozen=True)
class JobEnded:
    status: str  # "done", "failed" or "cancelled"
    failure: JobFailure | None


Loss = OutputLost | CopyLost | NothingToFetch
Decision = AttemptEnded | Loss | GaspHeard | BarrierReached | JobEnded
CoordinatorCommand = Launch | Stop | Commit | Publish | Decision

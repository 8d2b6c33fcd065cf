"""The coordinator's tables: tasks, workers, and the attempts that join the two.

The rules, from section 3.3 of the MapReduce paper:

- A task is idle, in progress or completed. It may be attempted many times, even twice at once.
- The first attempt to finish is committed, and any other is ignored.
- A map's output is on its worker's disk, so losing the worker makes a completed map idle again.
- A reduce's output is in the shared file system, so a completed reduce stays completed.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mrlab.faults import Fault, Freeze, Kill
from mrlab.trace import Attempt

if TYPE_CHECKING:
    from mrlab.scheduling.job_state import JobState

MAP, REDUCE = "map", "reduce"
IDLE, IN_PROGRESS, COMPLETED = "idle", "in progress", "completed"

TRANSITIONS = {
    (IDLE, "launch"): IN_PROGRESS,
    (IDLE, "restore"): COMPLETED,  # from a checkpoint
    (IN_PROGRESS, "launch"): IN_PROGRESS,  # a backup
    (IN_PROGRESS, "commit"): COMPLETED,
    (IN_PROGRESS, "requeue"): IDLE,  # its last attempt ended without output
    (COMPLETED, "lose output"): IDLE,
}


@dataclass(eq=False)
class Task:
    kind: str
    index: int
    replicas: tuple[str, ...] = ()  # the workers that hold a map task's split
    racks: tuple[str, ...] = ()  # and their racks, if some of those machines may have no worker
    state: str = IDLE
    attempts: list[Assignment] = field(default_factory=list)
    committed: Assignment | None = None
    holder: str | None = None  # the worker with a map's output, or a paused reduce's input
    skip: set[int] = field(default_factory=set)  # records that have crashed it twice
    skipped: int = 0

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.index}"

    @property
    def position(self) -> tuple[bool, int]:
        """Task order: the maps, then the reduces."""
        return self.kind == REDUCE, self.index

    @property
    def running(self) -> list[Assignment]:
        return [attempt for attempt in self.attempts if attempt.running]

    @property
    def failures(self) -> list[Assignment]:
        """The failed attempts that count against it: not those that found a record to skip."""
        return [a for a in self.attempts if a.error is not None and a.gasp not in self.skip]

    def move(self, event: str) -> None:
        self.state = TRANSITIONS[self.state, event]


@dataclass(eq=False)
class Worker:
    name: str
    rack: str
    slots: int = 1
    reduce_slots: int = 0  # if not 0, reduces have slots of their own and `slots` is for maps
    alive: bool = True
    returning: bool = False  # dead, but a new process is expected under its name
    stalled: bool = False  # alive as far as we know, but not to be counted on
    attempts: list[Assignment] = field(default_factory=list)  # whatever holds a slot

    def capacity(self, kind: str) -> int:
        return self.reduce_slots if kind == REDUCE and self.reduce_slots else self.slots

    def has_room(self, kind: str) -> bool:
        used = sum(not self.reduce_slots or a.task.kind == kind for a in self.attempts)
        return self.alive and not self.stalled and used < self.capacity(kind)


@dataclass(eq=False)
class Assignment:
    """An attempt as the coordinator tracks it. `record` is the part that goes in the trace."""

    job: JobState
    task: Task
    worker: Worker
    record: Attempt
    progress: float = 0.0
    at_record: int | None = None  # the record that it was last seen on
    at_since: float = 0.0
    copy_only: bool = False  # a reduce that stops after the shuffle, for a pause
    copied: bool = False  # a reduce that has all its input
    error: Any = None  # why it failed; the coordinator only compares and prints this
    gasp: int | None = None  # the record that it was on when its process died
    faults: tuple[Fault, ...] = ()  # injected, to strike while it runs

    @property
    def struck(self) -> bool:
        """Whether its worker was meant to die under it, which is then no fault of the task's."""
        return any(isinstance(fault, Kill | Freeze) for fault in self.faults)

    @property
    def running(self) -> bool:
        return self.record.outcome == "running"

    @property
    def name(self) -> str:
        return f"{self.task.name}.{self.record.number}"


@dataclass(frozen=True)
class Failure:
    """Why a job failed. `attempt` is the one at fault, if any was."""

    kind: str
    text: str
    attempt: Assignment | None = None

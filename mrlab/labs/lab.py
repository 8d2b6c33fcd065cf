"""What a lab must supply. The search, the shrinking and the report are the same for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar

from mrlab.labs.schedule import Schedule
from mrlab.student import Methods, Student
from mrlab.trace import Event, Trace


@dataclass(frozen=True)
class LabStage:
    name: str
    about: str  # what happens in it, in a few words
    draws: int  # how many random schedules `check` plays
    traps: Sequence[str] = ()  # then these sizes and faults, which chance would rarely put together

    @property
    def schedules(self) -> int:
        return self.draws + len(self.traps)


class Lab(ABC):
    name: str
    trace_kind: str
    methods: Methods
    stages: Sequence[LabStage]  # from calm to harsh
    sizes: ClassVar[Mapping[str, range]]  # what a schedule may hold. They shrink in this order
    faults: ClassVar[Mapping[str, Sequence[str]]]  # each kind, and the moments that it can aim at
    most_tries = 2_000  # schedules played to shrink a failure
    redraws = 30  # of each smaller one, with its faults aimed again

    @abstractmethod
    def draw(self, stage: str, random: Random) -> Schedule:
        """A random schedule of this stage."""

    def schedules(self, stage: LabStage, seed: int) -> Iterator[Schedule]:
        """What `check` plays in this stage."""
        random = Random(f"{self.name} {stage.name} {seed}")
        for _ in range(stage.draws):
            yield self.draw(stage.name, random)
        for trap in stage.traps:  # one that needs a certain seed says so, and that one counts
            yield Schedule.parse(f"{stage.name} seed={random.randrange(1_000)} {trap}")

    @abstractmethod
    def play(self, student: Student, schedule: Schedule, trace: Trace) -> None:
        """Play one history, and raise `Broken` at the first promise that is not kept.

        It must be fair to a right class under any schedule that shrinking can make: one with fewer
        or shorter faults, lower sizes, other values of `nth`, or another seed. The trace is read
        only if `student.after_call` is set, and its "step" events are added to `trace.events`.
        """

    @abstractmethod
    def widget(self, trace: Trace) -> object:
        """What shows the history in a notebook."""

    @abstractmethod
    def tells(self, event: Event) -> bool:
        """Whether this event belongs in the report's short story."""

    def setting(self, schedule: Schedule) -> str:
        """The size of a history, in words."""
        sizes = schedule.sizes.items()
        return ", ".join(f"{n} {name.removesuffix('s') if n == 1 else name}" for name, n in sizes)

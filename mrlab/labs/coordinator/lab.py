"""The coordinator lab's stages, and the schedules that each of them draws."""

from random import Random
from typing import ClassVar

from mrlab.labs.coordinator import history
from mrlab.labs.coordinator.history import JobHistory
from mrlab.labs.lab import Lab, LabStage
from mrlab.labs.schedule import AimedFault, Schedule
from mrlab.mapreduce.work import METHODS
from mrlab.student import Student
from mrlab.trace import Event, Trace

_MOMENTS = (
    "map-start",
    "map-end",  # just before it reports
    "map-report",  # just after
    "reduce-start",
    "source",  # the victim is a worker that a reduce is about to read from
    "reduce-end",
    "reduce-report",
    "return",  # a worker that was cut off has just sent its late report
)
_KINDS = {  # each stage's own kind of fault comes first
    "errors": ["error"],
    "crashes": ["crash", "crash", "crash", "error"],
    "silence": ["cut", "cut", "cut", "cut", "crash", "crash", "error"],
}
_MOST_ERRORS = 3  # a real job fails at the fourth
# One task meets all the bad luck that the contract allows, to show a limit on its attempts.
_ERRORS_IN_A_ROW = tuple(
    "maps=1 reduces=1 workers=1 " + " ".join(f"error@{at}#{n + 1}" for n in range(_MOST_ERRORS))
    for at in ("map-end", "reduce-end")
)
_DEATHS_IN_A_ROW = (
    "maps=1 reduces=1 workers=1 crash-loop@map-start#1",
    "maps=1 reduces=1 workers=1 crash-loop@reduce-start#1",
    "maps=1 reduces=1 workers=2 crash-loop@map-report#1",  # the reduce's fetch fails each time
    "maps=1 reduces=1 workers=1 crash-loop@reduce-start#1 crash-loop@map-report#1",
)


class CoordinatorLab(Lab):
    name = "coordinator"
    trace_kind = "job"
    methods = METHODS
    stages = (
        LabStage("calm", "nothing goes wrong", 60),
        LabStage("errors", "attempts raise errors", 120, _ERRORS_IN_A_ROW),
        LabStage("crashes", "workers die", 700, _DEATHS_IN_A_ROW),
        LabStage("silence", "workers are cut off, and report late", 1_400),
        LabStage("stragglers", "attempts are very slow", 150),
    )
    sizes: ClassVar = {"maps": range(1, 41), "reduces": range(1, 9), "workers": range(1, 11)}
    faults: ClassVar = {
        "error": ("map-end", "reduce-end"),
        "crash": _MOMENTS,
        "crash-loop": ("map-start", "map-report", "reduce-start"),
        "cut": _MOMENTS,
        "slow": ("map-start", "reduce-start"),
    }

    def draw(self, stage: str, random: Random) -> Schedule:
        if stage == "stragglers":
            maps, workers = random.randint(3, 12), random.randint(3, 5)
            kinds = ["slow"] * random.randint(0, 2)
        else:
            # Most bugs show in a small job. More than ten maps show those that sort names as text.
            maps = random.choice([1, 2, 2, 3, 3, 4, 5] * 3 + [12])
            workers, kinds = random.choice([1, 2, 2, 3, 3, 3, 4]), _kinds(stage, random)
        # With many reduces the job is still running when a late report comes.
        reduces = random.choice([1, 2, 2, 3, 4] + [6, 8] * (stage == "silence"))
        sizes = {"maps": maps, "reduces": reduces, "workers": workers}
        faults = [self._aim(kind, sizes, random) for kind in kinds]
        if stage == "silence" and faults[0].at.endswith("-end") and random.random() < 0.3:
            faults[1:2] = [AimedFault("error", faults[0].at, faults[0].nth)]  # a late error
        return Schedule(stage, random.randrange(1_000), sizes, tuple(faults))

    def _aim(self, kind: str, sizes: dict[str, int], random: Random) -> AimedFault:
        moment = random.choice(self.faults[kind])
        if kind == "cut" and random.random() < 0.3:
            moment = "reduce-end"  # the only way to see two attempts at one reduce both report
        first_round = sizes["maps"] if moment.startswith("map") else min(3, sizes["reduces"])
        again = random.choice([0, 0, 1, 2])  # to hit the attempts that recover from another fault
        nth = 1 if moment == "return" else random.randint(1, first_round + again)
        longest = history.LONGEST_CUT
        seconds = random.choice([random.randint(1, longest), longest]) if kind == "cut" else 0
        return AimedFault(kind, moment, nth, seconds)

    def play(self, student: Student, schedule: Schedule, trace: Trace) -> None:
        JobHistory(student, schedule, trace).play()

    def widget(self, trace: Trace) -> object:
        from mrlab.widgets import ControlRoom

        return ControlRoom(trace)

    def tells(self, event: Event) -> bool:
        return event.kind not in ("step", "submitted", "broken")


def _kinds(stage: str, random: Random) -> list[str]:
    if stage == "calm":
        return []
    others = random.choices(_KINDS[stage], k=random.choice([0, 1, 1, 2, 2, 2, 3]))
    kinds = [_KINDS[stage][0], *others]
    return kinds[:_MOST_ERRORS] if kinds.count("error") > _MOST_ERRORS else kinds

"""Play schedules against a class until one fails, and then make that one as small as it can be."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from mrlab.labs.lab import Lab, LabStage
from mrlab.labs.outside import SharedState
from mrlab.labs.schedule import AimedFault, Schedule
from mrlab.machine.watchdog import Watchdog
from mrlab.student import ENDLESS, Broken, MethodCall, Student
from mrlab.trace import Trace

SHARED = "Each object keeps its state to itself."
_TRIED_APART = 25  # schedules of each stage, if the class changes shared state
_MOST_CALLS = 400_000  # of the student's methods while shrinking: a count, so no machine differs


@dataclass(frozen=True)
class Failure:
    schedule: Schedule
    broken: Broken


class Trials:
    """One class, tried in one lab."""

    def __init__(self, lab: Lab, cls: type, watchdog: Watchdog) -> None:
        self.lab, self.cls, self._watchdog = lab, cls, watchdog
        self.shared = SharedState(cls)
        self._calls = 0

    def student(self, after_call: Callable[[MethodCall], None] | None = None) -> Student:
        student = Student(self.cls, self.lab.methods, self._watchdog)
        student.after_call = after_call
        return student

    def play(
        self, schedule: Schedule, student: Student | None = None, trace: Trace | None = None
    ) -> Broken | None:
        student = student or self.student()
        random.seed(schedule.seed)  # a class may choose at random, and its story must repeat
        try:
            self.lab.play(student, schedule, trace or Trace(self.lab.trace_kind))
        except Broken as broken:
            broken.time = student.now if broken.time is None else broken.time
            if broken.promise == ENDLESS:
                self._watchdog.seconds = 0.1  # now that we know, each try need not wait so long
            broken.call = broken.call or student.calls
            return broken.with_traceback(None)
        finally:
            self._calls += student.calls
        return None

    # Searching

    def search(self, stage: LabStage, seed: int) -> Failure | None:
        for number, schedule in enumerate(self.lab.schedules(stage, seed)):
            broken = self.play(schedule)
            if broken or number < _TRIED_APART:
                broken = self._blame_sharing(schedule, broken) or broken
            if broken:
                return Failure(schedule, broken)
        return None

    def _blame_sharing(self, schedule: Schedule, broken: Broken | None) -> Broken | None:
        """Play it again, undoing each change to shared state at once. That must change nothing."""
        if (broken and broken.promise == ENDLESS) or not (names := self.shared.changed()):
            return None
        with self.shared.as_at_first():
            apart = self.play(schedule, self.student(self.shared.restore))
        if (apart and apart.promise) == (broken and broken.promise):
            return None
        self.shared.restore()
        return Broken(
            SHARED,
            f"Your class depends on {' and '.join(names)}, which all its objects share. Real "
            "machines share no memory, and a new job must start afresh. Make that state in "
            "__init__, as an attribute of self.",
        )

    # Shrinking

    def shrink(self, failure: Failure) -> Failure:
        """Take any smaller schedule that breaks the same promise, until none is found."""
        draws, limit = random.Random(0), self._calls + _MOST_CALLS
        candidates = self._smaller(failure.schedule, draws)
        for _ in range(self.lab.most_tries):
            if self._calls > limit or not (schedule := next(candidates, None)):
                break
            broken = self.play(schedule)
            if broken and broken.promise == failure.broken.promise:
                failure, candidates = Failure(schedule, broken), self._smaller(schedule, draws)
        return failure

    def _smaller(self, schedule: Schedule, draws: random.Random) -> Iterator[Schedule]:
        faults, sizes = schedule.faults, schedule.sizes
        fewer = [
            replace(schedule, faults=kept)
            for count in range(len(faults))
            for kept in combinations(faults, count)
        ]
        lower = [
            replace(schedule, sizes={**sizes, name: size})
            for name, allowed in self.lab.sizes.items()
            for size in sorted({allowed[0], sizes[name] // 2, sizes[name] - 1})
            if allowed[0] <= size < sizes[name]
        ]
        yield from (*fewer, *lower)
        # In a smaller history the moments have other numbers, so aim the faults again.
        for _ in range(self.lab.redraws):
            yield from (self._aimed_again(smaller, draws) for smaller in (*fewer, *lower))
        for n, fault in enumerate(faults):
            simpler = [replace(fault, nth=1)] * (fault.nth > 1)
            simpler += [replace(fault, seconds=fault.seconds // 2)] * (fault.seconds > 1)
            for other in simpler:
                yield replace(schedule, faults=(*faults[:n], other, *faults[n + 1 :]))

    def _aimed_again(self, schedule: Schedule, draws: random.Random) -> Schedule:
        def again(fault: AimedFault) -> AimedFault:
            at = draws.choice([fault.at, draws.choice(self.lab.faults[fault.kind])])
            return replace(fault, at=at, nth=draws.randint(1, max(2, fault.nth)))

        faults = draws.choice([schedule.faults, tuple(map(again, schedule.faults))])
        return replace(schedule, seed=draws.randrange(100), faults=faults)

"""One job on simulated workers, under a student's coordinator and a schedule's faults.

Time goes in tenths of a second, as whole numbers, so that no machine rounds it differently.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any

from mrlab.labs.coordinator import promises, records
from mrlab.labs.coordinator.narrator import Narrator
from mrlab.labs.schedule import Aim, Schedule
from mrlab.mapreduce.work import ASK_EVERY, HEARTBEAT_EVERY, StudentCoordinator, Work
from mrlab.student import Broken, Student
from mrlab.trace import Attempt, Trace

SECOND = 10
LONGEST_CUT = 20  # seconds
STRAGGLER = 300  # seconds for a slow attempt
AMPLE = 600  # seconds that the job has after the last fault
LOOP_DEATHS, LOOP_SECONDS = 25, 1_800  # a crash loop ends at whichever comes first
BACK_OFF = 4  # after a crash loop the job also has this many times its length, so waits may grow


@dataclass(eq=False)
class LabWorker:
    name: str
    alive: bool = True
    back_at: int = -1  # it is cut off until then
    attempt: "LabAttempt | None" = None
    disk: dict[str, list[records.Region]] = field(default_factory=dict)  # each map's output


@dataclass(eq=False)
class LabAttempt:
    work: Work
    worker: LabWorker
    row: Attempt
    call: int  # the call of on_ready that gave it out
    received: records.Region = ()

    def __post_init__(self) -> None:
        self.task = self.work.task
        self.kind, _, index = self.task.partition("-")
        self.index = int(index)


@dataclass
class CrashLoop:
    began: int
    deaths: int = 0


class JobHistory:
    def __init__(self, student: Student, schedule: Schedule, trace: Trace) -> None:
        self._student, self._schedule, self._aim = student, schedule, Aim(schedule)
        self._maps, self._reduces = schedule.sizes["maps"], schedule.sizes["reduces"]
        self._random = Random(schedule.seed)
        self._queue: list[tuple[int, int, Callable[..., None], LabWorker, Any]] = []
        self._order = count()
        self._now, self._deadline = 0, AMPLE * SECOND
        self._workers: dict[str, LabWorker] = {}
        self._loops: dict[tuple[str, str], CrashLoop] = {}  # by moment and task
        self._stragglers, self._side_by_side, self._over = 0, False, False
        self._asks: list[tuple[float, int]] = []  # each call of on_ready: its time and its number
        self._reports: list[tuple[float, int]] = []
        self._story = Narrator(trace, schedule, lambda: self._seconds)

    @property
    def _seconds(self) -> float:
        return self._now / SECOND

    def play(self) -> None:
        self._coordinator = StudentCoordinator(self._student, self._story.maps, self._story.reduces)
        for _ in range(self._schedule.sizes["workers"]):
            self._start(self._new_worker())
        while not self._over:
            self._now, _, happen, worker, arguments = heapq.heappop(self._queue)
            if self._now > self._deadline:
                raise self._never_ends()
            if worker.alive:
                happen(worker, *arguments)
        self._story.done(self._aim.missed())
        self._judge_thrift()

    def _after(
        self, ticks: int, happen: Callable[..., None], worker: LabWorker, *more: Any
    ) -> None:
        heapq.heappush(self._queue, (self._now + ticks, next(self._order), happen, worker, more))

    def _must_wait(self, happen: Callable[..., None], worker: LabWorker, *more: Any) -> bool:
        """A worker that is cut off does it later."""
        if waits := worker.back_at > self._now:
            self._after(worker.back_at - self._now, happen, worker, *more)
        return waits

    # A worker's life

    def _new_worker(self) -> LabWorker:
        worker = LabWorker(f"worker-{len(self._workers)}")
        self._workers[worker.name] = worker
        return worker

    def _start(self, worker: LabWorker) -> None:
        # Either message may be the first that the coordinator hears from a worker.
        self._after(self._random.randint(0, 4), self._ask, worker)
        self._after(self._random.randint(0, 9), self._heartbeat, worker)

    def _heartbeat(self, worker: LabWorker) -> None:
        if worker.back_at <= self._now:
            self._coordinator.heartbeat(worker.name, self._seconds)
            self._over = self._coordinator.done(self._seconds)
        self._after(round(HEARTBEAT_EVERY * SECOND), self._heartbeat, worker)

    def _ask(self, worker: LabWorker) -> None:
        if self._must_wait(self._ask, worker):
            return
        work = self._coordinator.ready(worker.name, self._seconds)
        self._asks.append((self._seconds, self._student.calls))
        if work:
            self._begin(worker, work)
        else:
            self._after(round(ASK_EVERY * SECOND), self._ask, worker)
        self._over = self._coordinator.done(self._seconds)

    # An attempt

    def _begin(self, worker: LabWorker, work: Work) -> None:
        row = self._story.launched(worker.name, work)
        attempt = worker.attempt = LabAttempt(work, worker, row, self._student.calls)
        self._side_by_side |= sum(bool(other.attempt) for other in self._workers.values()) > 1
        ticks = self._random.randint(1 * SECOND, 4 * SECOND)
        if "slow" in self._faults_in(attempt, "start") and self._may_slow(attempt):
            self._stragglers, ticks = self._stragglers + 1, STRAGGLER * SECOND
            self._faults_last_until(self._now + ticks)
            self._story.fault(f"This attempt at {attempt.task} will take {STRAGGLER} s.", row)
        if attempt.kind == "map":
            self._after(ticks, self._finish, worker, attempt)
            return
        copying = self._random.randint(1, 9)
        self._after(copying, self._fetch, worker, attempt, ticks - copying)
        if sources := sorted(set(work.sources.values())):
            self._faults_at("source", self._workers[self._random.choice(sources)])

    def _may_slow(self, attempt: LabAttempt) -> bool:
        """One backup must be enough, and a worker must be left to run it."""
        return attempt.row.number == 1 and self._stragglers + 1 < self._schedule.sizes["workers"]

    def _fetch(self, worker: LabWorker, attempt: LabAttempt, ticks: int) -> None:
        if self._must_wait(self._fetch, worker, attempt, ticks):
            return
        for task, name in sorted(attempt.work.sources.items()):
            source = self._workers[name]
            if not source.alive or source.back_at > self._now or task not in source.disk:
                why = "is cut off" if task in source.disk else "does not have it"
                self._story.cannot_fetch(
                    attempt.row, task, name, why if source.alive else "is dead"
                )
                self._report(worker, attempt, "fetch_failed", name)
                return
            attempt.received += source.disk[task][attempt.index]
        self._after(ticks, self._finish, worker, attempt)

    def _finish(self, worker: LabWorker, attempt: LabAttempt) -> None:
        raised = "error" in self._faults_in(attempt, "end")
        if not worker.alive:
            return
        if raised:
            self._faults_last_until(self._now)
        elif attempt.kind == "map":
            worker.disk[attempt.task] = records.map_output(attempt.index, self._reduces)
        self._report(worker, attempt, "failed" if raised else "finished", "")

    def _report(self, worker: LabWorker, attempt: LabAttempt, news: str, source: str) -> None:
        if self._must_wait(self._report, worker, attempt, news, source):
            return
        worker.attempt, row, now = None, attempt.row, self._seconds
        self._reports.append((now, self._student.calls + 1))
        if news == "failed":
            self._story.failed(row)
            self._coordinator.failed(worker.name, attempt.task, now)
        elif news == "fetch_failed":
            self._story.fetch_failed(row)
            self._coordinator.fetch_failed(worker.name, attempt.task, source, now)
        elif attempt.kind == "map":
            self._story.map_finished(row)
            self._coordinator.finished(worker.name, attempt.task, now)
        else:
            self._reduce_finished(attempt)
        self._over = self._coordinator.done(now)
        if news == "finished" and not self._over:
            self._faults_in(attempt, "report")
        self._after(self._random.randint(1, 3), self._ask, worker)

    def _reduce_finished(self, attempt: LabAttempt) -> None:
        self._story.reduce_finished(attempt.row)
        publish = self._coordinator.finished(attempt.worker.name, attempt.task, self._seconds)
        self._story.reduce_answered(attempt.row, publish)
        if publish:
            output = records.reduce_output(attempt.received, self._reduces)
            right = records.right_answer(self._maps, self._reduces)[attempt.index]
            if output != right:
                why = self._coordinator.unread(attempt.work)
                raise promises.wrong_answer(attempt.task, output, right, why, attempt.call)

    # Faults

    def _faults_in(self, attempt: LabAttempt, when: str) -> list[str]:
        kinds = self._faults_at(f"{attempt.kind}-{when}", attempt.worker)
        if "crash-loop" in kinds:
            self._loops[when, attempt.task] = CrashLoop(self._now)
        if (loop := self._loops.get((when, attempt.task))) and attempt.worker.alive:
            self._crash_again(loop, attempt.worker)
        return kinds

    def _crash_again(self, loop: CrashLoop, worker: LabWorker) -> None:
        length = self._now - loop.began
        if loop.deaths < LOOP_DEATHS and length < LOOP_SECONDS * SECOND:
            loop.deaths += 1
            self._crash(worker, loop.deaths)
            self._faults_last_until(self._now + BACK_OFF * length)

    def _faults_at(self, moment: str, worker: LabWorker) -> list[str]:
        faults = self._aim.due(moment)
        for fault in faults:
            if fault.kind == "crash" and worker.alive:
                self._crash(worker)
            elif fault.kind == "cut" and worker.alive and worker.back_at < self._now:
                self._cut(worker, fault.seconds or LONGEST_CUT)
        return [fault.kind for fault in faults]

    def _crash(self, worker: LabWorker, in_a_row: int = 1) -> None:
        self._story.crashed(worker.name, worker.attempt.row if worker.attempt else None, in_a_row)
        worker.alive, worker.attempt, worker.disk = False, None, {}
        self._faults_last_until(self._now)
        self._after(self._random.randint(1 * SECOND, 3 * SECOND), self._join, self._new_worker())

    def _join(self, worker: LabWorker) -> None:
        self._story.joined(worker.name)
        self._start(worker)

    def _cut(self, worker: LabWorker, seconds: int) -> None:
        worker.back_at = self._now + seconds * SECOND
        self._faults_last_until(worker.back_at)
        self._story.cut_off(worker.name, seconds)
        self._after(seconds * SECOND, self._story_of_return, worker)
        self._after(seconds * SECOND + 1, self._returned, worker)

    def _story_of_return(self, worker: LabWorker) -> None:
        self._story.reconnected(worker.name)

    def _returned(self, worker: LabWorker) -> None:
        self._faults_at("return", worker)

    def _faults_last_until(self, tick: int) -> None:
        self._deadline = max(self._deadline, tick + AMPLE * SECOND)

    # Verdicts

    def _never_ends(self) -> Broken:
        ended = promises.never_ends(self._story, self._coordinator, AMPLE)
        if self._coordinator.unpublished:  # else the last call of done() is the one to look at
            calls = self._asks if ended.promise == promises.FINISHES else self._reports
            ended.call = max((n for time, n in calls if time <= (ended.time or 0)), default=None)
        return ended

    def _judge_thrift(self) -> None:
        sizes, stage = self._schedule.sizes, self._schedule.stage
        if stage == "calm" and sizes["maps"] > 1 < sizes["workers"] and not self._side_by_side:
            raise promises.one_at_a_time(sizes)
        if stage == "stragglers" and all(fault.kind == "slow" for fault in self._schedule.faults):
            promises.keep_budgets(sizes, self._stragglers, self._story.attempts, self._seconds)

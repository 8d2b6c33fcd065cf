"""The coordinator of one job (the paper's "master", section 3.3).

`step` takes one event and returns commands. There is no clock, disk or network in here, so the
same object runs a job on real workers and on simulated ones. Its rules:

- A task is idle, in progress or completed. It may be attempted many times, even twice at once.
- No reduce starts until every map is complete.
- The first attempt to finish is committed, and any other is ignored.
- A map's output is on its worker's disk, so losing the worker makes a completed map idle again.
- A reduce that cannot fetch a map's output goes back to idle, and waits for that map again.
- A reduce's output is in the shared file system, so a completed reduce stays completed.
"""

from collections.abc import Iterator
from itertools import islice

from mrlab.display import plural
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.backups import Backups, phase_of, policy_failure
from mrlab.mapreduce.messages import MAP, REDUCE, JobFailure, JobSpec
from mrlab.mapreduce.tables import IDLE, AttemptRow, Tables, Task
from mrlab.policies import Policy

MOST_FAILURES = 4  # Hadoop's default
SLOW_FAILURE = 2.0  # seconds; an error that is this slow to reach is not waited for four times
CRASHES_TO_SKIP = 2  # the paper's "more than one failure on a particular record"
MOST_UNEXPLAINED_FETCHES = 4  # for each worker
GRACE = 2.0  # seconds that a failing job gives its earlier tasks, so that the first error is told

Commands = Iterator[m.CoordinatorCommand]


class Coordinator:
    def __init__(self, job: JobSpec, policy: Policy) -> None:
        self.tables, self._policy = Tables(job), policy
        self.status = "running"  # then "publishing"; and at last "done", "failed" or "cancelled"
        self.failure: JobFailure | None = None
        self._now = self._give_up_at = 0.0
        self._awaiting_backup: set[Task] = set()  # slow reduces whose backups need lost maps
        self._unexplained_fetches = 0

    def step(self, event: m.CoordinatorEvent, now: float) -> list[m.CoordinatorCommand]:
        self._now = now
        return [] if self.over else list(self._respond(event))

    @property
    def over(self) -> bool:
        return self.status not in ("running", "publishing")

    def _respond(self, event: m.CoordinatorEvent) -> Commands:
        tables, running = self.tables, self.tables.running
        match event:
            case m.SlotsFree():
                yield from self._assign(event)
            case m.Finished() if attempt := running.get(event.attempt):  # else it is not wanted now
                yield from self._finished(attempt, event.skipped)
            case m.Committed() if attempt := running.get(event.attempt):
                yield from self._committed(attempt)
            case m.WorkerLost():
                yield from self._worker_lost(event)
            case m.Failed() if attempt := running.get(event.attempt):
                yield from self._failed(attempt, event)
            case m.FetchFailed() if attempt := running.get(event.attempt):
                yield from self._fetch_failed(attempt, event.source)
            case m.LastGasp(id, record):
                yield from self._last_gasp(tables.tasks[id.task].attempts[id.number - 1], record)
            case m.SlotsSpare():
                yield from self._back_up(event)
            case m.Tick():
                yield from self._end_if_due()
            case m.Published():
                yield from self._end_job("done")
            case m.Abort(_, failure):
                yield from self._end_job("failed" if failure else "cancelled", failure)
            case m.Suspended(id) if attempt := running.get(id):
                tables.hold(tables.tasks[id.task], id.worker)
                yield self._end(attempt, "paused")
            case _:
                tables.note(event, self._now)

    # Giving out tasks (3.1)

    def may_start(self, task: Task) -> bool:
        culprit = self._culprit()
        if task.state != IDLE or (culprit and task.position >= culprit.position):
            return False
        return self.wants(task.kind) or task.holder is not None

    def wants(self, kind: str) -> bool:
        """Whether idle tasks of this kind should start."""
        tables = self.tables
        if not tables.idle[kind]:
            return False
        if kind == MAP:
            return self.needs_maps
        if tables.job.overlap:  # they copy each map's output as it appears
            return tables.left[MAP] < len(tables.of_kind[MAP])
        return tables.left[MAP] == 0  # the barrier

    @property
    def needs_maps(self) -> bool:
        """Whether an idle reduce lacks its input. If none does, a lost map can stay lost.

        A running reduce may have copied it already. If not, its fetch fails, and it becomes idle.
        """
        tables, reduces = self.tables, self.tables.of_kind[REDUCE]
        if not reduces or self._awaiting_backup:
            return True
        if tables.job.overlap and tables.copying:
            return True
        return any(reduces[index].holder is None for index in tables.idle[REDUCE])

    def _assign(self, offer: m.SlotsFree) -> Commands:
        tables, kind = self.tables, offer.kind
        if offer.only or self.failure:
            tasks = [tables.tasks[offer.only]] if offer.only else tables.idle_tasks(kind)
            places = zip(filter(self.may_start, tasks), offer.slots, strict=False)
            for task, worker in islice(places, offer.most):
                yield self._launch(task, worker)
        elif self.wants(kind):
            for index, worker in islice(tables.idle[kind].nearest_first(offer.slots), offer.most):
                yield self._launch(tables.of_kind[kind][index], worker)

    def _launch(self, task: Task, worker: str) -> m.Launch:
        backup = task.state != IDLE
        attempt = self.tables.begin(task, worker, self._now)
        return m.Launch(
            attempt.id, self.tables.idle[task.kind].locality(task.index, worker), backup
        )

    # The first attempt to finish wins (3.3, "Semantics in the Presence of Failures")

    def _finished(self, attempt: AttemptRow, skipped: int) -> Commands:
        task = self.tables.tasks[attempt.id.task]
        if task.winner:
            yield self._end(attempt, "outrun")
        else:
            task.winner, task.skipped = attempt, skipped
            yield m.Commit(attempt.id)

    def _committed(self, attempt: AttemptRow) -> Commands:
        tables, task = self.tables, self.tables.tasks[attempt.id.task]
        stays_on_worker = task.kind == MAP and tables.job.reduces > 0
        tables.mark_completed(task, attempt.id.worker if stays_on_worker else None, self._now)
        self._awaiting_backup.discard(task)
        yield self._end(attempt, "committed")
        for rival in task.running:
            yield self._end(rival, "outrun")
            yield m.Stop(rival.id)
        if stays_on_worker and tables.left[MAP] == 0:
            yield m.BarrierReached()
        if task.skipped:
            self._count_skips(attempt)

    # A worker fails (3.3, "Worker Failure")

    def _worker_lost(self, loss: m.WorkerLost) -> Commands:
        tables = self.tables
        del tables.racks[loss.worker]
        for attempt in [a for a in tables.running.values() if a.id.worker == loss.worker]:
            yield self._end(attempt, "worker_lost")
            if loss.crashed:
                attempt.error = loss.why
                self._count_failure(attempt, give_up=False)
        yield from self._lose_disk(loss.worker, tables.held_by(loss.worker))

    def _lose_disk(self, worker: str, held: list[Task]) -> Commands:
        for task in held:  # reduces first: a lost map is needed only if one of them lacks its input
            if task.kind == REDUCE:
                task.holder = None
        for task in held:
            if task.kind == MAP:
                self.tables.lose_output(task)
                yield m.OutputLost(task.name, worker, self.needs_maps)

    def _fetch_failed(self, attempt: AttemptRow, source: str | None) -> Commands:
        """That is no fault of the reducer's, so it costs no retry."""
        yield self._end(attempt, "fetch_failed")
        # A dead worker comes as WorkerLost. `source` is one that lives, but has lost its files.
        if source and (missing := [t for t in self.tables.held_by(source) if t.kind == MAP]):
            yield from self._lose_disk(source, missing)
            self._unexplained_fetches += 1
            if self._unexplained_fetches > MOST_UNEXPLAINED_FETCHES * len(self.tables.racks):
                self._doom("shuffle", "Reducers keep failing to fetch from live workers.", attempt)

    # A task fails

    def _failed(self, attempt: AttemptRow, report: m.Failed) -> Commands:
        earlier = self.tables.tasks[attempt.id.task].failures
        again = any((other.error, other.where) == (report.error, report.where) for other in earlier)
        slow = self._now - attempt.start > SLOW_FAILURE
        attempt.error, attempt.where = report.error, report.where
        yield self._end(attempt, "failed")
        self._count_failure(attempt, give_up=report.hopeless or (again and slow))

    def _count_failure(self, attempt: AttemptRow, *, give_up: bool) -> None:
        failures = len(self.tables.tasks[attempt.id.task].failures)
        if give_up or failures >= MOST_FAILURES:
            self._doom("task", f"{attempt.id.task} failed {plural(failures, 'time')}.", attempt)

    # Skipping bad records (4.6)

    def _last_gasp(self, attempt: AttemptRow, record: int) -> Commands:
        task, attempt.gasp = self.tables.tasks[attempt.id.task], record
        crashes = sum(other.gasp == record for other in task.attempts)
        skip = (
            self.tables.job.may_skip > 0 and crashes >= CRASHES_TO_SKIP and record not in task.skip
        )
        yield m.GaspHeard(attempt.id, record, skip)
        if skip:
            task.skip |= {record}
            self._count_skips(attempt)

    def _count_skips(self, attempt: AttemptRow) -> None:
        most, tasks = self.tables.job.may_skip, self.tables.tasks.values()
        if sum(max(task.skipped, len(task.skip)) for task in tasks) > most:
            self._doom("skips", f"More than {plural(most, 'record')} went bad.", attempt)

    # Backup tasks (3.6)

    @property
    def phase(self) -> str:
        return MAP if self.tables.left[MAP] and self.needs_maps else REDUCE

    def _back_up(self, spare: m.SlotsSpare) -> Commands:
        try:
            backups = Backups(
                self._policy, phase_of(self.tables, self.phase, spare, self._now), spare
            )
        except Exception as error:  # the policy may be a student's
            yield from self._end_job("failed", policy_failure(error))
            return
        for task in map(self.tables.tasks.__getitem__, backups.wanted):
            first, *others = task.running
            if others or not (host := backups.host_beside(first.id.worker)):
                continue
            if task.kind == REDUCE and self.tables.left[MAP]:
                self._awaiting_backup.add(task)  # a backup copies anew, so lost maps must run first
            else:
                backups.take(host)
                yield self._launch(task, host)

    # Endings

    def _end(self, attempt: AttemptRow, outcome: str) -> m.AttemptEnded:
        self.tables.end(attempt)
        return m.AttemptEnded(attempt.id, outcome)

    def _doom(self, kind: str, text: str, attempt: AttemptRow) -> None:
        """The job will fail. Of several errors it tells the earliest task's, not the quickest."""
        culprit = self._culprit()
        if not culprit:
            self._give_up_at = self._now + GRACE
        if not culprit or self.tables.tasks[attempt.id.task].position < culprit.position:
            self.failure = JobFailure(kind, text, attempt.id)

    def _culprit(self) -> Task | None:
        attempt = self.failure and self.failure.attempt
        return self.tables.tasks[attempt.task] if attempt else None

    def _end_if_due(self) -> Commands:
        if culprit := self._culprit():
            if self._now >= self._give_up_at or self.tables.all_complete_before(culprit):
                yield from self._end_job("failed", self.failure)
        elif self.tables.complete and self.status == "running":
            self.status = "publishing"
            yield m.Publish(self.tables.job.id)

    def _end_job(self, status: str, failure: JobFailure | None = None) -> Commands:
        for attempt in list(self.tables.running.values()):
            yield self._end(attempt, "cancelled")
            yield m.Stop(attempt.id)
        self.status, self.failure = status, failure
        yield m.JobEnded(status, failure)

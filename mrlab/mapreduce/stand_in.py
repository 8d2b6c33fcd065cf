"""Lets a student's coordinator run a real job, in the place of the built-in one.

It turns each event into a call of the student's class, and each answer into a command. Every choice
of what runs where is the student's. The tables only record what happened, for the trace and the
stages. One rule is kept from the built-in coordinator: a task that fails four times fails the job.
"""

from collections import Counter
from collections.abc import Iterator

from mrlab.machine.watchdog import Watchdog
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.coordinator import Commands, Coordinator
from mrlab.mapreduce.messages import MAP, REDUCE, AttemptId, JobFailure, JobSpec
from mrlab.mapreduce.tables import COMPLETED, AttemptRow, Task
from mrlab.mapreduce.work import ASK_EVERY, HEARTBEAT_EVERY, METHODS, StudentCoordinator, Work
from mrlab.policies import NoBackups
from mrlab.student import PATIENCE, Broken, Student

LONGEST_IDLE = 60.0  # seconds in which nothing runs and every worker is turned away
MOST_ENDED = 20  # attempts at one task


class StandIn(Coordinator):
    def __init__(self, job: JobSpec, cls: type) -> None:
        super().__init__(job, NoBackups())
        self._watchdog = Watchdog(5 * PATIENCE)  # a real job is large, and shares its machine
        self._student = Student(cls, METHODS, self._watchdog)
        self._theirs: StudentCoordinator | None = None
        self._began = self._busy_at = self._beat_at = 0.0
        self._names: dict[str, str] = {}  # what the student calls each live worker
        self._lives: Counter[str] = Counter()
        self._turned_away: dict[str, float] = {}
        self._work: dict[AttemptId, Work] = {}
        self._outputs: dict[tuple[str, str], AttemptId] = {}  # by map, and the student's name
        self._ended: Counter[str] = Counter()
        self._says_done = False

    def wants(self, kind: str) -> bool:
        return kind == MAP  # maps and reduces share the slots, so one offer covers both

    def _respond(self, event: m.CoordinatorEvent) -> Commands:
        if isinstance(event, m.Submitted):
            self._began = self._busy_at = self._now
            self.tables.note(event, self._now)
            for worker in event.racks:
                self._name(worker)
            return
        try:
            yield from self._pass_on(event)
        except Broken as broken:
            text = f"Your coordinator broke a promise: {broken.promise}\n\n{broken.text}"
            yield from self._end_job("failed", JobFailure("student", text))

    def _pass_on(self, event: m.CoordinatorEvent) -> Commands:
        match event:
            case m.Heartbeats(silent):
                self._heartbeats(silent)
            case m.WorkerJoined(worker):
                self._name(worker)
                self.tables.note(event, self._now)
            case _:
                yield from super()._respond(event)

    @property
    def _coordinator(self) -> StudentCoordinator:
        if not self._theirs:
            self._watchdog.start()
            maps, reduces = ([task.name for task in self.tables.of_kind[k]] for k in (MAP, REDUCE))
            self._theirs = StudentCoordinator(self._student, maps, reduces)
        return self._theirs

    @property
    def _seconds(self) -> float:
        return self._now - self._began

    def _ask_if_done(self) -> None:
        self._says_done = self._coordinator.done(self._seconds)

    def _name(self, worker: str) -> None:
        """A dead worker never returns, so a new process under an old name gets a new one."""
        self._lives[worker] += 1
        life = self._lives[worker]
        self._names[worker] = worker if life == 1 else f"{worker}.{life}"

    def _heartbeats(self, silent: frozenset[str]) -> None:
        if self._now - self._beat_at >= HEARTBEAT_EVERY:
            self._beat_at = self._now
            for worker, name in self._names.items():
                if worker not in silent and not self._says_done:
                    self._coordinator.heartbeat(name, self._seconds)
                    self._ask_if_done()

    # Giving out work

    def _assign(self, offer: m.SlotsFree) -> Commands:
        busy = {attempt.worker for attempt in self.tables.running}
        for worker in [worker for worker in offer.slots if worker not in busy]:
            last = self._turned_away.get(worker)
            if self.failure or self._says_done or (last and self._now - last < ASK_EVERY):
                continue
            self._turned_away[worker] = self._now
            if work := self._coordinator.ready(self._names[worker], self._seconds):
                yield from self._give(worker, work)
            self._ask_if_done()
        if self.tables.running:
            self._busy_at = self._now
        elif self._now - self._busy_at > LONGEST_IDLE:
            raise self._stuck()

    def _give(self, worker: str, work: Work) -> Commands:
        task, self._busy_at = self.tables.tasks[work.task], self._now
        if self._ended[work.task] >= MOST_ENDED:
            again = f"{work.task} has had {MOST_ENDED} attempts, and is given out once more."
            raise Broken("The job finishes, and does not go round in a circle.", again)
        sources = work.sources.items() if task.kind == REDUCE else ()
        if absent := next((source for source in sources if source not in self._outputs), None):
            self._ended[work.task] += 1
            yield m.NothingToFetch(work.task, worker, *absent)
            self._coordinator.fetch_failed(self._names[worker], work.task, absent[1], self._seconds)
            return
        del self._turned_away[worker]
        backup = bool(task.running)
        attempt = self.tables.begin(task, worker, self._now).id
        self._work[attempt] = work
        locality = self.tables.idle[task.kind].locality(task.index, worker)
        yield m.Launch(attempt, locality, backup, tuple(self._outputs[each] for each in sources))

    def _stuck(self) -> Broken:
        if not self._coordinator.unpublished:
            return Broken("done() comes true.", "Every reduce is published, but done() is false.")
        why = self._coordinator.why_unpublished(self._coordinator.unpublished[0])
        text = f"Nothing has run for {LONGEST_IDLE:g} s, and on_ready gives no work. {why}"
        return Broken("The job finishes.", text)

    # Reports

    def _finished(self, attempt: AttemptRow, skipped: int) -> Commands:
        id, name = attempt.id, self._names[attempt.id.worker]
        publish = self._coordinator.finished(name, id.task, self._seconds)
        if publish and (why := self._coordinator.unread(self._work[id])):
            raise Broken("The published output is right.", f"Its output would be wrong: {why}")
        if publish or self.tables.tasks[id.task].kind == MAP:
            yield m.Commit(id)
        else:
            yield self._end(attempt, "outrun")
        self._ask_if_done()

    def _committed(self, attempt: AttemptRow) -> Commands:
        """A map's output stays on every disk that it was made on. No other attempt is stopped."""
        tables, id = self.tables, attempt.id
        task, first_of_all = tables.tasks[id.task], tables.barrier_at is None
        if task.kind == MAP:
            self._outputs[id.task, self._names[id.worker]] = id
        if task.state != COMPLETED:
            task.winner = attempt
            tables.mark_completed(task, id.worker if task.kind == MAP else None, self._now)
        yield self._end(attempt, "committed")
        if first_of_all and tables.barrier_at is not None:
            yield m.BarrierReached()

    def _failed(self, attempt: AttemptRow, report: m.Failed) -> Commands:
        yield from super()._failed(attempt, report)
        self._coordinator.failed(self._names[attempt.id.worker], attempt.id.task, self._seconds)
        self._ask_if_done()

    def _fetch_failed(self, attempt: AttemptRow, source: str | None) -> Commands:
        id, sources = attempt.id, self._work[attempt.id].sources.values()
        dead = (name for name in sources if name not in self._names.values())
        others = (name for name in sources if name != self._names[id.worker])
        blamed = self._names.get(source or "") or next(dead, None) or next(others, id.worker)
        yield self._end(attempt, "fetch_failed")
        self._coordinator.fetch_failed(self._names[id.worker], id.task, blamed, self._seconds)
        self._ask_if_done()

    # A worker dies, and the student is not told

    def _lose_disk(self, worker: str, held: list[Task]) -> Commands:
        name = self._names.pop(worker)
        for (_, holder), attempt in self._outputs.items():
            if holder == name:
                yield m.CopyLost(attempt)
        for lost in held:
            if spare := next(self._holders_of(lost), None):
                self.tables.hold(lost, spare)
            else:
                self.tables.lose_output(lost)

    def _holders_of(self, task: Task) -> Iterator[str]:
        return (real for real, name in self._names.items() if (task.name, name) in self._outputs)

    # Endings

    def _end(self, attempt: AttemptRow, outcome: str) -> m.AttemptEnded:
        self._ended[attempt.id.task] += 1
        del self._work[attempt.id]
        return super()._end(attempt, outcome)

    def _end_if_due(self) -> Commands:
        if self.failure or self._says_done:
            yield from super()._end_if_due()

    def _end_job(self, status: str, failure: JobFailure | None = None) -> Commands:
        self._watchdog.close()
        yield from super()._end_job(status, failure)

"""The coordinator's tables (the paper's 3.2). Others may read them; only the coordinator writes.

For each task they hold its state, its attempts and, for a completed map, where its output is.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from mrlab.mapreduce import messages as m
from mrlab.mapreduce.locality import IdleTasks
from mrlab.mapreduce.messages import MAP, REDUCE, AttemptId, JobSpec

IDLE, IN_PROGRESS, COMPLETED = "idle", "in progress", "completed"


@dataclass(eq=False, slots=True)
class AttemptRow:
    id: AttemptId
    start: float
    running: bool = True
    progress: float = 0.0
    error: str | None = None  # why it failed, if that may be the task's fault
    where: str = ""
    gasp: int | None = None  # the record that it was on when its process died


@dataclass(eq=False, slots=True)
class Task:
    name: str
    kind: str
    index: int
    state: str = IDLE
    attempts: list[AttemptRow] = field(default_factory=list)
    winner: AttemptRow | None = None  # the attempt that is committed, or about to be
    holder: str | None = None  # which worker has a map's output, or a paused reduce's input
    skip: frozenset[int] = frozenset()  # records that have crashed it twice
    skipped: int = 0

    @property
    def position(self) -> tuple[bool, int]:
        """Task order: the maps, then the reduces."""
        return self.kind == REDUCE, self.index

    @property
    def running(self) -> list[AttemptRow]:
        return [attempt for attempt in self.attempts if attempt.running]

    @property
    def failures(self) -> list[AttemptRow]:
        """The failed attempts that count against it: not those that found a record to skip."""
        return [a for a in self.attempts if a.error is not None and a.gasp not in self.skip]


class Tables:
    def __init__(self, job: JobSpec) -> None:
        self.job = job
        self.of_kind = {
            kind: [Task(f"{kind}-{index}", kind, index) for index in range(count)]
            for kind, count in ((MAP, len(job.replicas)), (REDUCE, job.reduces))
        }
        self.tasks = {task.name: task for tasks in self.of_kind.values() for task in tasks}
        self.racks: dict[str, str] = {}  # of the live workers
        self.barrier_at: float | None = None  # when it was first reached
        # The rest only repeats the above, to answer quickly in a job of 200,000 tasks.
        self.idle = {MAP: IdleTasks(job, self.racks), REDUCE: IdleTasks(None, self.racks)}
        self.running: dict[AttemptId, AttemptRow] = {}
        self.copying: set[AttemptId] = set()  # simulation only: reduces that are still copying
        self.attempts_running = {MAP: 0, REDUCE: 0}
        self.left = {kind: len(tasks) for kind, tasks in self.of_kind.items()}
        self.durations: dict[str, dict[str, float]] = {MAP: {}, REDUCE: {}}  # of completed tasks
        self.completed_by: Counter[str] = Counter()
        self._on_disk: dict[str, list[Task]] = defaultdict(list)  # by holder, now or earlier

    # Questions

    def idle_tasks(self, kind: str) -> list[Task]:
        return [self.of_kind[kind][index] for index in sorted(self.idle[kind])]

    def held_by(self, worker: str) -> list[Task]:
        held = {task for task in self._on_disk.get(worker, []) if task.holder == worker}
        return sorted(held, key=lambda task: task.position)

    def age(self, attempt: AttemptRow, now: float) -> float:
        """How long it has run, leaving out the time that an early reduce waited for the maps."""
        is_reduce = self.tasks[attempt.id.task].kind == REDUCE
        return now - max(attempt.start, (is_reduce and self.barrier_at) or 0.0)

    def all_complete_before(self, task: Task) -> bool:
        return all(other.state == COMPLETED for other in self.of_kind[task.kind][: task.index])

    @property
    def complete(self) -> bool:
        return self.left[REDUCE if self.job.reduces else MAP] == 0

    # Changes

    def note(self, event: m.CoordinatorEvent, now: float) -> None:
        """Write down an event that calls for no decision."""
        match event:
            case m.Progressed(_, scores):
                for id, score in scores.items():
                    if attempt := self.running.get(id):
                        attempt.progress = score
            case m.Copied(id):
                self.copying.discard(id)
            case m.WorkerJoined(worker, rack):
                self.racks[worker] = rack
            case m.Restored(name, skip, complete, holder):
                self.tasks[name].skip = skip
                if complete:
                    self.mark_completed(self.tasks[name], holder, now)
            case m.Submitted(racks):
                self.racks.update(racks)
                for task in self.tasks.values():
                    if task.state == IDLE:
                        self.idle[task.kind].add(task.index)

    def begin(self, task: Task, worker: str, now: float) -> AttemptRow:
        attempt = AttemptRow(AttemptId(self.job.id, task.name, len(task.attempts) + 1, worker), now)
        if task.state != COMPLETED:  # a student's coordinator may run a completed task again
            task.state = IN_PROGRESS
        task.attempts.append(attempt)
        self.idle[task.kind].remove(task.index)
        self.running[attempt.id] = attempt
        self.attempts_running[task.kind] += 1
        if task.kind == REDUCE:
            self.copying.add(attempt.id)
        return attempt

    def end(self, attempt: AttemptRow) -> None:
        """A task with no output and no other attempt goes back to the front of the queue."""
        task = self.tasks[attempt.id.task]
        attempt.running = False
        del self.running[attempt.id]
        self.attempts_running[task.kind] -= 1
        self.copying.discard(attempt.id)
        if task.state != COMPLETED:
            task.winner = None if task.winner is attempt else task.winner
            if not task.running:
                self._make_idle(task)

    def mark_completed(self, task: Task, holder: str | None, now: float) -> None:
        task.state = COMPLETED
        self.left[task.kind] -= 1
        self.hold(task, holder)
        if task.winner:
            self.durations[task.kind][task.name] = self.age(task.winner, now)
            self.completed_by[task.winner.id.worker] += 1
            if self.barrier_at is None and self.left[MAP] == 0:
                self.barrier_at = now

    def hold(self, task: Task, worker: str | None) -> None:
        task.holder = worker
        if worker:
            self._on_disk[worker].append(task)

    def lose_output(self, task: Task) -> None:
        task.holder = task.winner = None
        self.left[MAP] += 1
        self.durations[MAP].pop(task.name, None)
        self._make_idle(task)

    def _make_idle(self, task: Task) -> None:
        task.state = IDLE
        self.idle[task.kind].add(task.index, first=True)

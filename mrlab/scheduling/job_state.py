"""One job inside the coordinator: which of its tasks may start, and when it is over."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mrlab.faults import Fault
from mrlab.policies import Paper, Policy
from mrlab.scheduling.placement import Placement, Queue, planned_worker
from mrlab.scheduling.script import Script
from mrlab.scheduling.state import COMPLETED, MAP, REDUCE, Assignment, Failure, Task, Worker
from mrlab.trace import Event, Trace

# Map, partition and combine all happen inside a map task, so they end together at the barrier.
AT_BARRIER = ("map", "partition", "combine")
AFTER_COPY = ("shuffle", "sort")


class JobState:
    """`replicas` has an entry for each map task: the workers that hold its split, if known.
    So has `racks`, which is needed only if some of those machines may have no worker.

    A `repeatable` job trades some speed for the same story on every run. With `overlap`, reduces
    start copying before the barrier, which is safe only if they have slots of their own. With
    `must_publish`, it is done only once the back end has carried out `Publish`.
    """

    def __init__(
        self,
        name: str,
        replicas: Sequence[Sequence[str]],
        reduces: int,
        trace: Trace,
        *,
        racks: Sequence[Sequence[str]] = (),
        policy: Policy | None = None,
        faults: Iterable[Fault] = (),
        pause_after: str | None = None,
        may_skip: int = 0,
        repeatable: bool = False,
        overlap: bool = False,
        must_publish: bool = False,
        user: str = "",
    ) -> None:
        self.name, self.user, self.trace = name, user, trace
        self.policy, self.must_publish = policy or Paper(), must_publish
        self.pause_after, self.may_skip = pause_after, may_skip
        self.repeatable, self.overlap = repeatable or pause_after is not None, overlap
        self.tasks = {
            MAP: [Task(MAP, m, tuple(holders)) for m, holders in enumerate(replicas)],
            REDUCE: [Task(REDUCE, r) for r in range(reduces)],
        }
        for task, near in zip(self.tasks[MAP], racks, strict=False):
            task.racks = tuple(near)
        self.by_name = {task.name: task for tasks in self.tasks.values() for task in tasks}
        self.script = Script(faults, self.by_name, self.repeatable)
        self.status = "running"  # then "paused", "done", "failed" or "cancelled"
        self.failure: Failure | None = None
        self.give_up_at = 0.0  # once there is a failure: when to stop waiting for an earlier one
        self.now = self.origin = 0.0
        self.workers: Mapping[str, Worker] = {}
        self.idle: dict[str, Queue] = {}
        self.left = {kind: len(tasks) for kind, tasks in self.tasks.items()}
        self.running: dict[Assignment, None] = {}  # a set that keeps its order
        self.durations: dict[str, dict[Task, float]] = {MAP: {}, REDUCE: {}}
        self.completed_by: Counter[str] = Counter()
        self.on_disk: dict[str, list[Task]] = defaultdict(list)  # by holder, now or earlier
        self.benched: dict[str, None] = {}  # workers that this job has seen die, in that order
        self.awaiting_backup: set[Task] = set()  # slow reduces whose backups need lost maps
        self.unexplained_fetches = 0
        self.running_by_kind: dict[str, set[Assignment]] = {MAP: set(), REDUCE: set()}
        self.barrier_at: float | None = None  # when it was first reached

    def restore(self, name: str, holder: str | None) -> None:
        """Before the job is submitted: a checkpoint says that this task is complete."""
        task = self.by_name[name]
        task.move("restore")
        self.hold(task, holder)
        self.left[task.kind] -= 1
        self.script.forget(task)
        self.log("restored", f"{name} is complete already, says the checkpoint.", task=name)

    def hold(self, task: Task, worker: str | None) -> None:
        task.holder = worker
        if worker:
            self.on_disk[worker].append(task)

    def enqueue(self, workers: Mapping[str, Worker]) -> None:
        self.workers = workers
        for kind, tasks in self.tasks.items():
            self.idle[kind] = Queue(workers)
            for task in tasks:
                if task.state != COMPLETED:
                    self.idle[kind].add(task)

    def age(self, attempt: Assignment) -> float:
        """How long it has run, leaving out the time that an early reduce waited for the maps."""
        could_start = self.barrier_at if attempt.task.kind == REDUCE else 0.0
        return self.now - max(attempt.record.start, could_start or 0.0)

    def log(self, kind: str, text: str, /, **details: Any) -> None:
        self.trace.events.append(Event(self.now, kind, text, {"job": self.name, **details}))

    @property
    def over(self) -> bool:
        return self.status not in ("running", "paused")

    @property
    def complete(self) -> bool:
        return self.left[REDUCE if self.tasks[REDUCE] else MAP] == 0

    @property
    def needs_maps(self) -> bool:
        """Whether any reducer has yet to copy its input. If none has, a lost map can stay lost.

        A real reducer that finds its source gone comes back to the queue, and is counted then.
        """
        if not self.tasks[REDUCE] or self.awaiting_backup:
            return True
        if any(task.holder is None for task in self.idle[REDUCE]):
            return True
        return self.overlap and not all(a.copied for a in self.running_by_kind[REDUCE])

    @property
    def at_pause(self) -> bool:
        return self._pause_is_due and not self.running

    @property
    def _pause_is_due(self) -> bool:
        stage = self.pause_after
        if stage is None:
            return False
        if task := self.by_name.get(stage):
            return task.state == COMPLETED or (task.kind == MAP and not self.needs_maps)
        if stage in AT_BARRIER:
            return self.left[MAP] == 0 or not self.needs_maps
        if stage in AFTER_COPY and self.tasks[REDUCE]:
            return all(task.holder for task in self.idle[REDUCE])
        return stage == "input" or self.complete

    def placements(
        self, free: Mapping[str, Mapping[str, Worker]], kinds: Sequence[str]
    ) -> Iterator[Placement]:
        """Idle tasks that may start now, each with a free worker."""
        if self._pause_is_due:
            return
        for kind in kinds:
            if not self.idle[kind] or not free[kind] or (kind == MAP and not self.needs_maps):
                continue
            if self.repeatable or self.failure:
                yield from self._planned(kind)
            elif kind == MAP or self.past_barrier:
                yield from self.idle[kind].nearest_first(free[kind], kind)

    @property
    def past_barrier(self) -> bool:
        return self.left[MAP] < len(self.tasks[MAP]) if self.overlap else self.left[MAP] == 0

    def roster(self) -> list[Worker]:
        """The workers of a repeatable plan.

        When a restarted worker comes back is a matter of chance, so the plan leaves it out. If all
        have died, it takes the one that died first, which is the likeliest to be back.
        """
        usable = {name: w for name, w in self.workers.items() if w.alive and not w.stalled}
        unharmed = [usable[name] for name in sorted(usable) if name not in self.benched]
        return unharmed or [usable[name] for name in self.benched if name in usable][:1]

    def _planned(self, kind: str) -> Iterator[Placement]:
        roster = self.roster()
        gate = self.script.gate(self.pause_after)
        for task in sorted(self.idle[kind], key=lambda task: task.index):
            if self.script.holding or not roster:
                return
            if not any(worker.has_room(kind) for worker in self.workers.values()):
                return
            if self._may_start(task, gate):
                worker = self.workers.get(task.holder or "")
                worker = worker or planned_worker(task, roster)
                if worker.has_room(kind):
                    yield task, worker

    def _may_start(self, task: Task, gate: Task | None) -> bool:
        culprit = self.failure.attempt if self.failure else None
        if culprit and task.position >= culprit.task.position:
            return False
        if task.kind == REDUCE:
            if self.pause_after in AT_BARRIER or not (self.past_barrier or task.holder):
                return False
            if self.pause_after in AFTER_COPY:
                return task.holder is None
        if gate is task:
            return self.all_complete_before(task)
        return gate is None or task.position < gate.position

    def all_complete_before(self, task: Task) -> bool:
        return all(other.state == COMPLETED for other in self.tasks[task.kind][: task.index])

"""Injected faults and pauses, and the waiting that makes them tell the same story every time.

Left alone, tasks race, and what a kill destroys would differ from run to run. So in a repeatable
job tasks are given to the workers in turn. A task with a kill or a pause is a gate: it starts when
all earlier tasks have completed, and later ones wait until the kill has been noticed.

The coordinator knows none of this. It is only offered fewer slots.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mrlab.faults import Fail, Fault, Freeze, Kill, KillCoordinator, task_of
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.coordinator import Coordinator
from mrlab.mapreduce.messages import MAP, REDUCE, AttemptId
from mrlab.mapreduce.tables import COMPLETED, Task
from mrlab.scheduling.protocol import Start
from mrlab.scheduling.slots import Slots

# Map, partition and combine all happen inside a map task, so they end together at the barrier.
AT_BARRIER = ("map", "partition", "combine")
AFTER_COPY = ("shuffle", "sort")


class Script:
    def __init__(self, coordinator: Coordinator, faults: Iterable[Fault], repeatable: bool) -> None:
        self._coordinator, self._tables = coordinator, coordinator.tables
        self.repeatable = repeatable
        self.pause_after: str | None = None
        self._pending: dict[str, list[Fault]] = defaultdict(list)
        for fault in faults:
            self._pending[task_of(fault)].append(fault)
        self._kills = any(_is_fatal(f) for faults in self._pending.values() for f in faults)
        self._special: dict[AttemptId, Start] = {}  # attempts that are not left to run as usual
        self._victim: AttemptId | None = None  # its worker is to die, and has not been missed yet
        self._have_died: dict[str, None] = {}  # workers, in that order

    # Faults

    def start(self, launch: m.Launch) -> Start:
        attempt = launch.attempt
        copy_only = self.pause_after in AFTER_COPY and attempt.task.startswith(REDUCE)
        faults = () if copy_only else self._faults_during(attempt)
        start = Start(attempt, launch.locality, faults, copy_only, launch.sources)
        if faults or copy_only:
            self._special[attempt] = start
        return start

    def _faults_during(self, attempt: AttemptId) -> tuple[Fault, ...]:
        if not (pending := self._pending.get(attempt.task)):
            return ()
        due = tuple(fault for fault in pending if not getattr(fault, "after", None))
        pending[:] = [fault for fault in pending if fault not in due]
        pending += [Fail(f.task, f.times - 1) for f in due if isinstance(f, Fail) and f.times > 1]
        if any(map(_is_fatal, due)):
            self._victim = attempt
        return due

    def faults_after(self, ended: m.AttemptEnded) -> list[Fault]:
        if self._victim == ended.attempt:
            self._victim = None
        if ended.outcome == "fetch_failed" and (start := self._special.get(ended.attempt)):
            self._pending[start.attempt.task] += filter(_is_fatal, start.faults)  # it never came
        if ended.outcome != "committed" or ended.attempt.task not in self._pending:
            return []
        due = list(filter(_is_fatal, self._pending.pop(ended.attempt.task)))
        if any(isinstance(fault, Kill) for fault in due):
            self._victim = ended.attempt
        return due

    def as_heard(self, event: m.AttemptEvent) -> m.AttemptEvent | None:
        """What the coordinator is told. A task must not be blamed for what was done to it."""
        if not (start := self._special.get(event.attempt)):
            return event
        match event, start:
            case m.Finished(attempt), Start(copy_only=True):
                return m.Suspended(attempt)
            case m.LastGasp(), _ if self._was_killed(event.attempt):
                return None
            case m.Failed() as failed, Start(faults=faults) if Fail in map(type, faults):
                return replace(failed, where=f"attempt {failed.attempt.number}")  # not a repeat
        return event

    def explains_loss(self, worker: str, attempts: list[AttemptId]) -> bool:
        is_victim = self._victim is not None and self._victim.worker == worker
        return is_victim or any(map(self._was_killed, attempts))

    def _was_killed(self, attempt: AttemptId) -> bool:
        return attempt in self._special and any(map(_is_fatal, self._special[attempt].faults))

    def hear(self, event: m.WorkerJoined | m.WorkerLost | m.Restored) -> None:
        match event:
            case m.WorkerJoined(worker, by_hand=True):
                self._have_died.pop(worker, None)
            case m.WorkerLost(worker) if self._kills or event.crashed:  # else it was done by hand
                self._have_died.pop(worker, None)  # so that a second death moves it to the end
                self._have_died[worker] = None
                if self._victim and self._victim.worker == worker:
                    self._victim = None
            case m.Restored(task, complete=True):
                self._pending.pop(task, None)

    # Waiting

    def pause_at(self, stage_or_task: str | None) -> None:
        self.pause_after = stage_or_task
        self.repeatable |= stage_or_task is not None

    @property
    def holding(self) -> bool:
        """Whether everything waits for a kill to be noticed."""
        return self.repeatable and self._victim is not None

    @property
    def allows_backups(self) -> bool:
        copying = self.pause_after in AFTER_COPY and self._coordinator.phase == REDUCE
        return not self.holding and not copying

    @property
    def pause_is_due(self) -> bool:
        stage, tables = self.pause_after, self._tables
        if stage is None:
            return False
        if task := tables.tasks.get(stage):
            return task.state == COMPLETED or (
                task.kind == MAP and not self._coordinator.needs_maps
            )
        if stage in AT_BARRIER:
            return tables.left[MAP] == 0 or not self._coordinator.needs_maps
        if stage in AFTER_COPY and tables.job.reduces:
            return all(task.holder for task in tables.idle_tasks(REDUCE))
        return stage == "input" or tables.complete

    # Taking turns

    def roster(self, slots: Slots) -> list[str]:
        """The workers that take turns.

        When a restarted worker comes back is a matter of chance, so it is left out. If all have
        died, the one that died first is taken, as it is the likeliest to be back.
        """
        usable = slots.racks.keys() - slots.stalled()
        unharmed = sorted(usable - self._have_died.keys())
        return unharmed or [name for name in self._have_died if name in usable][:1]

    def offers(self, kind: str, slots: Slots) -> Iterator[m.SlotsFree]:
        """For each idle task whose turn has come, its own worker, if that is free."""
        roster, gate, free = self.roster(slots), self._gate(), slots.free[kind]
        for task in [] if self.pause_is_due else self._tables.idle_tasks(kind):
            if self.holding or not roster or not free:
                return
            if self._is_due(task, gate):
                worker = task.holder or self._worker_for(task, roster)
                if worker in free:
                    yield m.SlotsFree(kind, {worker: 1}, only=task.name)

    def _worker_for(self, task: Task, roster: list[str]) -> str:
        """Tasks go in turn to the workers nearest their input, busy or not."""
        locality = self._tables.idle[task.kind].locality
        for wanted in ("node", "rack"):
            if nearest := [name for name in roster if locality(task.index, name, roster) == wanted]:
                return nearest[task.index % len(nearest)]
        return roster[task.index % len(roster)]

    def _gate(self) -> Task | None:
        names = [name for name, faults in self._pending.items() if any(map(_is_fatal, faults))]
        gates = filter(None, map(self._tables.tasks.get, [*names, self.pause_after or ""]))
        waiting = [task for task in gates if task.state != COMPLETED]
        return min(waiting, key=lambda task: task.position, default=None)

    def _is_due(self, task: Task, gate: Task | None) -> bool:
        if task.kind == REDUCE and self.pause_after in AT_BARRIER + AFTER_COPY:
            return self.pause_after in AFTER_COPY and task.holder is None
        if gate is task:
            return self._tables.all_complete_before(task)
        return gate is None or task.position < gate.position


def _is_fatal(fault: Fault) -> bool:
    return isinstance(fault, Kill | Freeze | KillCoordinator)

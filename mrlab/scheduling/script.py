"""Injected faults and pauses, and the waiting that makes them tell the same story every time.

Left alone, tasks race, and what a kill destroys would differ from run to run. So in a repeatable
job a task that is to be struck is a gate: it starts when all earlier tasks have completed, and
later tasks wait until the blow has fallen and been noticed.
"""

from collections import defaultdict
from collections.abc import Iterable

from mrlab.faults import Fail, Fault, Freeze, Kill, KillCoordinator, Slow, task_of
from mrlab.scheduling.state import COMPLETED, Assignment, Task


class Script:
    def __init__(self, faults: Iterable[Fault], tasks: dict[str, Task], repeatable: bool) -> None:
        self._tasks = tasks
        self._repeatable = repeatable
        self._pending: dict[str, list[Fault]] = defaultdict(list)
        for fault in faults:
            self._pending[task_of(fault)].append(fault)
        self.victim: Assignment | None = None  # struck, and its worker not yet missed

    def gate(self, pause_after: str | None) -> Task | None:
        """The first task that is still to be struck, or to be paused after."""
        if not self._repeatable:
            return None
        names = [name for name, faults in self._pending.items() if any(map(_is_blow, faults))]
        gates = [self._tasks[name] for name in [*names, pause_after] if name in self._tasks]
        waiting = [task for task in gates if task.state != COMPLETED]
        return min(waiting, key=lambda task: task.position, default=None)

    @property
    def holding(self) -> bool:
        """Whether everything waits for a blow to be noticed."""
        return self._repeatable and self.victim is not None

    def at_launch(self, attempt: Assignment) -> tuple[Fault, ...]:
        """The faults that strike during this attempt."""
        if attempt.copy_only or attempt.task.name not in self._pending:
            return ()
        pending = self._pending[attempt.task.name]
        striking = tuple(fault for fault in pending if not getattr(fault, "after", None))
        pending[:] = [fault for fault in pending if fault not in striking]
        pending += [
            Fail(f.task, f.times - 1) for f in striking if isinstance(f, Fail) and f.times > 1
        ]
        if any(map(_is_blow, striking)):
            self.victim = attempt
        return striking

    def at_commit(self, attempt: Assignment) -> list[Fault]:
        """The faults that strike now that this attempt has completed its task."""
        striking = [fault for fault in self._pending.pop(attempt.task.name, []) if _is_blow(fault)]
        if any(isinstance(fault, Kill) for fault in striking):
            self.victim = attempt
        return striking

    def forget(self, task: Task) -> None:
        self._pending.pop(task.name, None)


def _is_blow(fault: Fault) -> bool:
    return isinstance(fault, Kill | Freeze | KillCoordinator)


def describe(fault: Fault, attempt: Assignment) -> str:
    task, worker = attempt.task.name, attempt.worker.name
    match fault:
        case Kill(after=None):
            return f"{worker} will be killed half way through {task}."
        case Kill():
            return f"{worker} is killed, having just finished {task}."
        case Freeze():
            return f"{worker} will freeze half way through {task}."
        case Slow():
            return f"{task} will be held up for {fault.seconds:g} s on {worker}."
        case Fail():
            return f"This attempt at {task} will fail."
    return f"The coordinator is killed, just after {task} finished."

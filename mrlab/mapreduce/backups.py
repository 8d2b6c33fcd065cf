"""Backup tasks (the paper's 3.6): ask the policy what to duplicate, and find it a worker."""

import traceback
from typing import Any

from mrlab.display import short
from mrlab.errors import is_mrlabs
from mrlab.mapreduce.messages import JobFailure, SlotsSpare
from mrlab.mapreduce.tables import Tables
from mrlab.policies import Phase, Policy, Running


class Backups:
    """One look for stragglers."""

    def __init__(self, policy: Policy, phase: Phase, spare: SlotsSpare) -> None:
        # A worker that has gone silent may be dead, so its tasks are backed up under any policy.
        self.wanted = [task.task for task in phase.running if task.worker in spare.silent]
        self.wanted += _names(policy.choose(phase), phase) if phase.running else []
        avoided = set(policy.avoid(phase) or []) if self.wanted else set()
        self._free = {name: n for name, n in spare.slots.items() if name not in avoided}
        self._roster = [name for name in spare.roster if name not in avoided]

    def host_beside(self, worker: str) -> str | None:
        """A spare worker for the backup of a task that is running on `worker`."""
        others = [name for name in self._roster if name != worker]
        next_in_turn = [name for name in others if name > worker][:1] or others[:1]
        hosts = next_in_turn or self._free
        return next((name for name in hosts if name != worker and name in self._free), None)

    def take(self, host: str) -> None:
        self._free[host] -= 1
        if not self._free[host]:
            del self._free[host]


def phase_of(tables: Tables, kind: str, spare: SlotsSpare, now: float) -> Phase:
    totals = {worker: float(tables.completed_by.get(worker, 0)) for worker in spare.capacity}
    running: dict[str, Running] = {}
    for attempt in tables.running.values():
        task, worker = tables.tasks[attempt.id.task], attempt.id.worker
        totals[worker] += attempt.progress
        if task.kind == kind and task.name not in running:
            age, backed_up = tables.age(attempt, now), len(task.running) > 1
            running[task.name] = Running(task.name, worker, age, attempt.progress, backed_up)
    return Phase(
        kind=kind,
        running=tuple(running.values()),
        finished=tuple(tables.durations[kind].values()),
        waiting=len(tables.idle[kind]),
        slots=sum(spare.capacity.values()),
        workers=totals,
    )


def policy_failure(error: Exception) -> JobFailure:
    """What a policy raised, with the line of its author's code that raised it."""
    text = f"The backup policy raised {type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if frame.line and not is_mrlabs(frame.filename)]:
        text += f" (line {own[-1].lineno}, in {own[-1].name}: {own[-1].line})"
    return JobFailure("policy", text)


def _names(choices: Any, phase: Phase) -> list[str]:
    """What a policy returned, as the names of running tasks."""
    if isinstance(choices, Running | str):
        choices = [choices]
    known = {task.task for task in phase.running}
    names = [choice.task if isinstance(choice, Running) else choice for choice in choices or []]
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise ValueError(f"it chose {short(name)}, which is not one of phase.running")
    return names

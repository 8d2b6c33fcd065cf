"""Backup tasks: show the policy how the job stands, and find workers for what it chooses."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from mrlab.display import short
from mrlab.errors import is_mrlabs
from mrlab.policies import Phase, Running
from mrlab.scheduling.placement import Placement
from mrlab.scheduling.state import MAP, REDUCE, Assignment, Failure, Worker

if TYPE_CHECKING:
    from mrlab.scheduling.job_state import JobState


def backups(job: JobState, kind: str, free: Mapping[str, Worker]) -> Iterator[Placement]:
    phase = _phase(job, kind)
    if not phase.running:
        return
    # A worker that has gone silent may be dead, so its tasks are backed up under any policy.
    chosen = [task.task for task in phase.running if job.workers[task.worker].stalled]
    chosen += _names(job.policy.choose(phase), phase)
    avoided = set(job.policy.avoid(phase) or []) if chosen else set()
    spare = {name: worker for name, worker in free.items() if name not in avoided}
    for name in chosen:
        task = job.by_name[name]
        first, *others = task.running
        if others or first.copy_only or not (worker := _host(first, spare, avoided)):
            continue
        if kind == REDUCE and job.left[MAP]:
            # The backup must copy all its input again, so lost maps are needed after all.
            job.awaiting_backup.add(task)
            continue
        yield task, worker
        if not worker.has_room(kind):
            del spare[worker.name]


def policy_failure(error: Exception) -> Failure:
    """What a policy raised, with the line of its author's code that raised it."""
    text = f"The backup policy raised {type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if frame.line and not is_mrlabs(frame.filename)]:
        text += f" (line {own[-1].lineno}, in {own[-1].name}: {own[-1].line})"
    return Failure("policy", text)


def _host(first: Assignment, spare: Mapping[str, Worker], avoided: set[str]) -> Worker | None:
    """A spare worker for a backup. A repeatable job waits for the next one on its roster."""
    if first.job.repeatable:
        roster = [w.name for w in first.job.roster() if w.name not in avoided]
        later = [name for name in roster if name > first.worker.name]
        if names := later or [name for name in roster if name != first.worker.name]:
            return spare.get(names[0])
    return next((worker for worker in spare.values() if worker is not first.worker), None)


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


def _phase(job: JobState, kind: str) -> Phase:
    alive = [worker for worker in job.workers.values() if worker.alive]
    totals = {worker.name: float(job.completed_by[worker.name]) for worker in alive}
    running: dict[str, Running] = {}
    for attempt in job.running:
        totals[attempt.worker.name] += attempt.progress
        name, age = attempt.task.name, job.age(attempt)
        if attempt.task.kind == kind and name not in running:
            backed_up = len(attempt.task.running) > 1
            running[name] = Running(name, attempt.worker.name, age, attempt.progress, backed_up)
    return Phase(
        kind=kind,
        running=tuple(running.values()),
        finished=tuple(job.durations[kind].values()),
        waiting=len(job.idle[kind]),
        slots=sum(worker.capacity(kind) for worker in alive),
        workers=totals,
    )

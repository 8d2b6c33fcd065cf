"""Backup tasks: show the policy how the job stands, and find workers for what it chooses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from mrlab.display import short
from mrlab.policies import Phase, Running
from mrlab.scheduling.placement import Placement
from mrlab.scheduling.state import Worker

if TYPE_CHECKING:
    from mrlab.scheduling.job_state import JobState


def backups(job: JobState, kind: str, free: Mapping[str, Worker]) -> Iterator[Placement]:
    phase = _phase(job, kind)
    if not phase.running:
        return
    # A worker that has gone silent may be dead, so its tasks are backed up under any policy.
    chosen = [task.task for task in phase.running if job.workers[task.worker].stalled]
    chosen += [_name(choice, phase) for choice in job.policy.choose(phase) or []]
    avoided = set(job.policy.avoid(phase)) if chosen else set()
    for name in chosen:
        running = job.by_name[name].running
        if len(running) == 1 and not running[0].copy_only:
            others = (w for w in free.values() if w is not running[0].worker)
            if worker := next((w for w in others if w.name not in avoided), None):
                yield job.by_name[name], worker


def _name(choice: object, phase: Phase) -> str:
    if isinstance(choice, Running):
        return choice.task
    if not any(task.task == choice for task in phase.running):
        raise ValueError(f"it chose {short(choice)}, which is not one of phase.running")
    return str(choice)


def _phase(job: JobState, kind: str) -> Phase:
    alive = [worker for worker in job.workers.values() if worker.alive]
    totals = {worker.name: float(job.completed_by[worker.name]) for worker in alive}
    running: dict[str, Running] = {}
    for attempt in job.running:
        totals[attempt.worker.name] += attempt.progress
        name, age = attempt.task.name, job.now - attempt.record.start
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

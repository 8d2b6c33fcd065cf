"""Simulations that can be followed by hand: whole seconds, and no cost but the tasks' own."""

from collections.abc import Sequence
from typing import Any

from mrlab.policies import NoBackups
from mrlab.questions.prose import table
from mrlab.simulation import Machines, Workload, simulate
from mrlab.trace import Attempt, Trace

_ENDINGS = {
    "worker_lost": "lost with its worker",
    "output_lost": "output lost later",
    "outrun": "stopped",
}


def workload(maps: Sequence[int], reduces: Sequence[int] = (), **options: Any) -> Workload:
    """A job whose tasks take these numbers of seconds."""
    return Workload(
        len(maps),
        len(reduces),
        map_seconds=sum(maps) / len(maps),
        map_sizes=maps,
        reduce_seconds=sum(reduces) / max(1, len(reduces)),
        reduce_sizes=reduces,
        **options,
    )


def play(
    jobs: Workload | list[Workload], speeds: Sequence[float], *, timeout: int = 0, **options: Any
) -> Trace:
    machines = Machines(len(speeds), speeds=speeds, overhead=0, reduce_slots=0, timeout=timeout)
    return simulate(jobs, machines=machines, **{"backups": NoBackups(), **options})


def end_of(trace: Trace) -> int:
    """When the last of its jobs to arrive was done."""
    return round(trace.about["jobs"][-1]["end"])


def span(attempt: Attempt) -> tuple[int, int]:
    return round(attempt.start), round(attempt.end or 0)


def timetable(trace: Trace) -> str:
    """What each worker did, and from when to when."""
    several = len(trace.about["jobs"]) > 1

    def entry(attempt: Attempt) -> str:
        start, end = span(attempt)
        notes = [f"from {start}" if attempt.outcome == "worker_lost" else f"{start} to {end}"]
        notes += ["a backup"] * attempt.backup
        notes += [_ENDINGS[attempt.outcome]] if attempt.outcome in _ENDINGS else []
        return f"{attempt.job if several else attempt.task} ({', '.join(notes)})"

    workers = [worker["name"] for worker in trace.about["workers"]]
    rows = [(name, [entry(a) for a in trace.attempts if a.worker == name]) for name in workers]
    return table(["Worker", "Its tasks"], rows)

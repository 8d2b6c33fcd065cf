"""When to back up a slow task: `mrlab.run(job, data, backups=policies.Late())`.

A few times a second, while a worker has nothing else to do, the coordinator shows the policy
a `Phase`. The policy names the tasks that deserve a second attempt, most urgent first. To write
your own, pass a function of the phase, or subclass `Policy`.
"""

import numbers
import statistics
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError

__all__ = ["Hadoop2008", "Late", "NoBackups", "Paper", "Phase", "Policy", "Running"]

# Hadoop waits a minute before it judges a task. Jobs in a classroom are over sooner than that.
_JUDGE_AFTER = 2.5
_FEW = 3


@dataclass(frozen=True)
class Running:
    """A task in progress: its name, its worker, its age in seconds, and a score from 0 to 1."""

    task: str
    worker: str
    seconds: float
    progress: float
    backed_up: bool = False


@dataclass(frozen=True)
class Phase:
    """What the coordinator knows of a job's "map" or "reduce" tasks at this moment.

    `finished` holds the seconds that each finished task took, `waiting` counts tasks not yet
    started, `slots` is how many tasks the cluster can run at once, and `workers` gives each
    worker's total progress: 1 for a finished task, and the score of a running one.
    """

    kind: str
    running: tuple[Running, ...]
    finished: tuple[float, ...]
    waiting: int
    slots: int
    workers: Mapping[str, float]


class Policy:
    """The base of all policies. Override `choose`, and perhaps `avoid`."""

    def choose(self, phase: Phase) -> Iterable[Running]:
        """The tasks to back up, most urgent first: items of `phase.running`, or their names."""
        return []

    def avoid(self, phase: Phase) -> Iterable[str]:
        """The workers that should not be given a backup."""
        return []


class _Thresholds(Policy):
    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            share = name in ("behind", "cap", "slow_task", "slow_worker")
            if not (isinstance(value, numbers.Real) and 0 <= float(value) <= (1 if share else inf)):
                wanted = "a share from 0 to 1" if share else "a number, 0 or more"
                raise JobError(f"{name} must be {wanted}, but it is {short(value)}.")


@dataclass(frozen=True)
class NoBackups(Policy):
    """Wait for every task, however slow."""


@dataclass(frozen=True, kw_only=True)
class Paper(_Thresholds):
    """The default, after the MapReduce paper (3.6): near the end, duplicate what still runs.

    The paper gives no threshold. Here a task must have run for `after` seconds, and `slower`
    times as long as the median finished task. Until one has finished, the end is near only if
    three or fewer are running.
    """

    after: float = _JUDGE_AFTER
    slower: float = 1.5

    def choose(self, phase: Phase) -> Iterable[Running]:
        if not phase.finished and len(phase.running) > _FEW:
            return []
        usual = statistics.median(phase.finished) if phase.finished else 0
        late = [t for t in phase.running if t.seconds >= max(self.after, self.slower * usual)]
        return sorted(late, key=lambda task: -task.seconds)


@dataclass(frozen=True, kw_only=True)
class Hadoop2008(_Thresholds):
    """Duplicate a task that has run `after` seconds and is `behind` the mean score.

    Its flaw: a task that stalls beyond a score of 0.8 can never be 0.2 behind.
    """

    after: float = _JUDGE_AFTER
    behind: float = 0.2

    def choose(self, phase: Phase) -> Iterable[Running]:
        scores = [1.0] * len(phase.finished) + [0.0] * phase.waiting
        scores += [task.progress for task in phase.running]
        bar = statistics.fmean(scores or [0]) - self.behind
        return [t for t in phase.running if t.seconds >= self.after and t.progress < bar]


@dataclass(frozen=True, kw_only=True)
class Late(_Thresholds):
    """LATE (Zaharia et al. 2008): duplicate the task with the Longest Approximate Time to End.

    Only tasks whose rate is in the slowest share `slow_task` qualify, workers in the slowest
    share `slow_worker` get no backups, and backups take at most the share `cap` of the slots.
    """

    after: float = _JUDGE_AFTER
    cap: float = 0.1
    slow_task: float = 0.25
    slow_worker: float = 0.25

    def choose(self, phase: Phase) -> Iterable[Running]:
        rates = [_rate(task) for task in phase.running]
        bar = _quantile(rates + [1 / max(s, 1e-9) for s in phase.finished], self.slow_task)
        slow = [
            task
            for task in phase.running
            if task.seconds >= self.after and not task.backed_up and _rate(task) <= bar
        ]
        room = max(1, int(self.cap * phase.slots)) - sum(t.backed_up for t in phase.running)
        return sorted(slow, key=_time_left, reverse=True)[: max(0, room)]

    def avoid(self, phase: Phase) -> Iterable[str]:
        bar = _quantile(phase.workers.values(), self.slow_worker)
        return [worker for worker, progress in phase.workers.items() if progress < bar]


def _rate(task: Running) -> float:
    return task.progress / max(task.seconds, 1e-9)


def _time_left(task: Running) -> float:
    return (1 - task.progress) / max(_rate(task), 1e-9)


def _quantile(values: Iterable[float], share: float) -> float:
    ranked = sorted(values) or [0.0]
    return ranked[int(share * (len(ranked) - 1))]


@dataclass(frozen=True)
class _FromFunction(Policy):
    chooser: Callable[[Phase], Any]
    avoider: Callable[[Phase], Any] | None = None

    def choose(self, phase: Phase) -> Iterable[Running]:
        return self.chooser(phase)

    def avoid(self, phase: Phase) -> Iterable[str]:
        return self.avoider(phase) if self.avoider else []


def as_policy(backups: Any) -> Policy:
    """What `backups=` was given, as a policy."""
    if backups is None or isinstance(backups, bool):
        return NoBackups() if backups is False else Paper()
    if isinstance(backups, type) and hasattr(backups, "choose"):
        backups = backups()
    if isinstance(backups, Policy):
        return backups
    if callable(choose := getattr(backups, "choose", backups)):
        return _FromFunction(choose, getattr(backups, "avoid", None))
    raise JobError(
        f"backups is {short(backups)}, which is not a policy. Use one from mrlab.policies, such "
        "as Late() or NoBackups(), or a function that takes a phase and returns tasks."
    )

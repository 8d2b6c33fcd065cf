"""Faults to inject: `mrlab.run(job, data, faults=[Kill(after="map-1")])`.

A fault is tied to a task, not to the clock, so it tells the same story on every machine.
Tasks are named "map-0", "map-1", ... and "reduce-0", "reduce-1", ...
"""

import math
import numbers
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError, whole_number

__all__ = ["Fail", "Freeze", "Kill", "KillCoordinator", "Slow", "chaos"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Kill:
    """End the process of the worker that has just finished a task, or is half way through it.

    A new process then starts under the same name, with an empty disk.
    """

    after: str | None = None
    during: str | None = None

    def __post_init__(self) -> None:
        if (self.after is None) == (self.during is None):
            raise JobError('Kill needs one moment: Kill(after="map-1") or Kill(during="map-1").')
        _check_name(task_of(self))

    def __repr__(self) -> str:
        return f"Kill({'after' if self.after else 'during'}={task_of(self)!r})"


@dataclass(frozen=True, kw_only=True)
class Freeze:
    """Suspend a worker's process half way through a task. It neither answers nor dies."""

    during: str

    def __post_init__(self) -> None:
        _check_name(self.during)


@dataclass(frozen=True)
class Slow:
    """Make a task's first attempt a straggler, which takes `seconds` longer."""

    task: str
    seconds: float

    def __post_init__(self) -> None:
        _check_name(self.task)
        if not isinstance(self.seconds, numbers.Real) or not 0 <= float(self.seconds) < math.inf:
            raise JobError(f"Slow needs a number of seconds, 0 or more, not {self.seconds!r}.")


@dataclass(frozen=True)
class Fail:
    """Make a task's first `times` attempts fail. Four failures fail the job."""

    task: str
    times: int = 1

    def __post_init__(self) -> None:
        _check_name(self.task)
        whole_number("times", self.times, least=1, error=JobError)


@dataclass(frozen=True, kw_only=True)
class KillCoordinator:
    """Lose the coordinator, and all that it knows of the job, once a task has finished."""

    after: str

    def __post_init__(self) -> None:
        _check_name(self.after)


Fault = Kill | Freeze | Slow | Fail | KillCoordinator


def chaos(seed: int, *, maps: int | None = None, reduces: int | None = None) -> list[Fault]:
    """One to three random faults that a job should survive. One seed gives one list.

    They fall among the first `maps` and `reduces` tasks. Left out, that is four of each, and
    a job with fewer tasks takes the faults on the ones that it has.
    """
    rng = random.Random(seed)
    tasks = [f"map-{m}" for m in range(4 if maps is None else maps)]
    tasks += [f"reduce-{r}" for r in range(4 if reduces is None else reduces)]
    faults = _Chaos()
    for task in rng.sample(tasks, min(len(tasks), rng.randint(1, 3))):
        choices: list[Fault] = [
            Kill(after=task),
            Kill(during=task),
            Freeze(during=task),
            Slow(task, rng.choice([0.5, 1, 5])),
            Fail(task, rng.randint(1, 3)),
        ]
        faults.append(rng.choice(choices))
    return faults


class _Chaos(list[Fault]):
    """Faults that were drawn without knowing the job, and so may be moved to fit it."""

    def __add__(self, more: list[Any]) -> list[Any]:
        return _Chaos([*self, *more])


def task_of(fault: Fault) -> str:
    return getattr(fault, _task_field(fault))


def _task_field(fault: Fault) -> str:
    match fault:
        case Slow() | Fail():
            return "task"
        case Freeze() | Kill(after=None):
            return "during"
    return "after"


def as_list(faults: Any) -> list[Any]:
    """`faults=` may be nothing, one fault or many. A list from `chaos` keeps its type."""
    if isinstance(faults, list):
        return faults
    if isinstance(faults, Iterable) and not isinstance(faults, str):
        return list(faults)
    return [faults] if faults else []


def fit(faults: Fault | Iterable[Fault] | None, maps: int, reduces: int) -> list[Fault]:
    """`faults` as a list, each checked against the tasks that the job really has."""
    sizes = {"map": maps, "reduce": reduces}
    fitted: list[Fault] = []
    for fault in as_list(faults):
        if not isinstance(fault, Fault):
            raise JobError(
                f"{short(fault)} is not a fault. Use those in mrlab.faults, as in "
                'faults=[mrlab.faults.Kill(after="map-1")].'
            )
        kind, index = task_of(fault).split("-")
        if int(index) < sizes[kind]:
            fitted.append(fault)
        elif isinstance(faults, _Chaos):
            kind = kind if sizes[kind] else "map"
            if sizes[kind]:
                moved: Any = {_task_field(fault): f"{kind}-{int(index) % sizes[kind]}"}
                fitted.append(replace(fault, **moved))
        else:
            have = f"{kind}-0 to {kind}-{sizes[kind] - 1}" if sizes[kind] else f"no {kind} tasks"
            more = "splits=" if kind == "map" else "partitions="
            raise JobError(f"{fault} can never happen: the job has {have}. Change it, or {more}.")
    return fitted


def within(faults: Iterable[Fault], maps: int, reduces: int) -> list[Fault]:
    """The faults whose tasks a job has. The others are for other jobs of its chain."""
    sizes = {"map": maps, "reduce": reduces}
    tasks = ((fault, task_of(fault).split("-")) for fault in faults)
    return [fault for fault, (kind, index) in tasks if int(index) < sizes[kind]]


def _check_name(task: object) -> None:
    if not isinstance(task, str) or not re.fullmatch(r"(map|reduce)-(0|[1-9][0-9]*)", task):
        raise JobError(f'{short(task)} is not a task. Tasks have names like "map-0" or "reduce-2".')

"""What a student's coordinator is asked, and what it may answer, in `labs.check` and in `run`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mrlab.display import plural, short
from mrlab.errors import did_you_mean
from mrlab.student import Broken, Student

METHODS = {
    "__init__": "maps, reduces",
    "on_ready": "worker, now",
    "on_heartbeat": "worker, now",
    "on_finished": "worker, task, now",
    "on_failed": "worker, task, now",
    "on_fetch_failed": "worker, task, source, now",
    "done": "",
}
ASK_EVERY, HEARTBEAT_EVERY = 0.5, 1.0  # seconds

_GIVES_WORK = "on_ready returns None, or Work with known tasks and workers."


@dataclass(frozen=True)
class Work:
    """A task for a worker. For a reduce, `sources` says which worker has each map's output.

    >>> Work("reduce-1", sources={"map-0": "worker-2"})
    Work('reduce-1', sources={'map-0': 'worker-2'})
    """

    task: str
    sources: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # It stands for a message, so later changes to the coordinator's own dict do not reach it.
        if isinstance(self.sources, Mapping | None):
            object.__setattr__(self, "sources", dict(self.sources or {}))

    def __repr__(self) -> str:
        sources = f", sources={self.sources!r}" if self.sources != {} else ""
        return f"Work({self.task!r}{sources})"


class StudentCoordinator:
    """A student's coordinator, with each answer checked. It keeps the promises about output."""

    def __init__(self, student: Student, maps: Sequence[str], reduces: Sequence[str]) -> None:
        self._student = student
        self._maps, self._reduces = dict.fromkeys(maps), dict.fromkeys(reduces)
        self._workers: dict[str, None] = {}  # all that it has heard from
        self.published: dict[str, str] = {}  # each reduce, and the worker whose output it is
        self._given_again: set[str] = set()  # reduces, after they were published
        self.refused: dict[str, object] = {}  # what on_finished last said, if it was not True
        self._object = student.make("coordinator", 0.0, list(maps), list(reduces))

    def ready(self, worker: str, now: float) -> Work | None:
        self._workers[worker] = None
        work = self._student.call(self._object, now, "on_ready", worker, now, routine=True)
        if work is not None and (problem := self._problem_with(work)):
            raise Broken(_GIVES_WORK, f"on_ready returned {short(work, 160)}. {problem}")
        if work and work.task in self.published:
            self._given_again.add(work.task)
        return work

    def heartbeat(self, worker: str, now: float) -> None:
        self._workers[worker] = None
        self._student.call(self._object, now, "on_heartbeat", worker, now, routine=True)

    def failed(self, worker: str, task: str, now: float) -> None:
        self._student.call(self._object, now, "on_failed", worker, task, now)

    def fetch_failed(self, worker: str, task: str, source: str, now: float) -> None:
        self._student.call(self._object, now, "on_fetch_failed", worker, task, source, now)

    def finished(self, worker: str, task: str, now: float) -> bool:
        """Whether this attempt's output is to be published."""
        answer = self._student.call(self._object, now, "on_finished", worker, task, now)
        if task in self._maps:
            return False
        if answer is not None and not _is_truth_value(answer):
            raise Broken(
                "For a reduce, on_finished returns True or False.",
                f"on_finished returned {short(answer)} for {task}. Return True to publish this "
                "attempt's output, or False to throw it away.",
            )
        if not answer:
            self.refused[task] = answer
        elif task in self.published:
            cause = (
                "It was given out again after it was published. That can never be undone."
                if task in self._given_again
                else "Several attempts at one task can finish. Return True for only one of them."
            )
            raise Broken(
                "Each reduce is published exactly once.",
                f"{task} is published twice: first from {self.published[task]}, and now from "
                f"{worker}. {cause}",
            )
        else:
            self.published[task] = worker
        return bool(answer)

    def done(self, now: float) -> bool:
        answer = self._student.call(self._object, now, "done", routine=True)
        if answer and not _is_truth_value(answer):
            text = f"done() returned {short(answer)}. Return True when the job is over, else False."
            raise Broken("done() returns True or False.", text)
        if answer and (missing := self.unpublished):
            raise Broken(
                "done() is true only when every reduce is published.",
                f"done() says that the job is over, but {self.why_unpublished(missing[0])}",
            )
        return bool(answer)

    @property
    def unpublished(self) -> list[str]:
        return [task for task in self._reduces if task not in self.published]

    def why_unpublished(self, task: str) -> str:
        if task not in self.refused:
            return f"{task} is not published: no attempt at it has reported that it finished."
        return (
            f"{task} is not published. An attempt at it finished, and on_finished returned "
            f"{self.refused[task]!r}. Only True publishes it."
        )

    def unread(self, work: Work) -> str:
        """A sentence on the maps that a reduce was not told to read, or nothing."""
        if not (missing := [task for task in self._maps if task not in work.sources]):
            return ""
        others = f" and {plural(len(missing) - 1, 'other map')}" if missing[1:] else ""
        return (
            f"{work.task} never read {missing[0]}{others}, because its sources were "
            f"{short(work.sources, 120)}. A reduce's Work needs sources= with every map in it, so "
            "it must wait until they have all finished."
        )

    def _problem_with(self, work: Any) -> str | None:
        if not isinstance(work, Work):
            return 'Return None for no work, or Work("map-0"), or Work("reduce-0", sources={...}).'
        if not _among(work.task, self._maps) and not _among(work.task, self._reduces):
            hint = did_you_mean(work.task, [*self._maps, *self._reduces])
            return (
                f"This job has no task {short(work.task)}.{hint} Use the names given to __init__."
            )
        if not isinstance(work.sources, dict):
            return 'sources must be a dict from map to worker, such as {"map-0": "worker-1"}.'
        for task, worker in work.sources.items():
            if not _among(task, self._maps):
                return f"{short(task)} is not a map. The keys of sources are the names of the maps."
            if worker is None and work.task in self._reduces:
                return f"It names no worker for {task}. Wait until you know where its output is."
            if not _among(worker, self._workers) and work.task in self._reduces:
                return f"There is no worker {short(worker)}. Name the worker that ran {task}."
        return None


def _among(name: object, names: Collection[str]) -> bool:
    return isinstance(name, str) and name in names


def _is_truth_value(answer: object) -> bool:
    return type(answer).__name__ in ("bool", "bool_", "int") and answer in (0, 1)  # NumPy's too

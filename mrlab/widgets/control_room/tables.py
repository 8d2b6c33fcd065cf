"""A story's attempts and workers, as the tables that static/floor_state.js reads.

Rows travel as lists, and their columns are named once, because a census has 10,000 attempts.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mrlab.trace import Attempt, Event
from mrlab.widgets.control_room.story import ENDINGS, JobStory

_CONDITIONS = {
    "worker_down": "dead",
    "worker_joined": "up",
    "worker_stalled": "stalled",
    "worker_recovered": "up",
}
_SCORES = {"sort": 0.333, "write": 0.667}  # a reduce task's progress as it starts each of these


When = tuple[int, float]  # a step of the story, and a time
Pace = list[tuple[float, float]]  # times, and the progress by each. Between them a bar moves evenly


class FloorAttempt(NamedTuple):
    task: int
    worker: int | None  # None: the task was restored from a checkpoint
    backup: bool
    pace: Pace
    began: When
    ended: When | None = None
    failure: str = ""  # its outcome, if it ended and was not committed
    lost: When | None = None  # when its output was lost


class Condition(NamedTuple):
    worker: int
    since: When
    condition: str


class FloorScene:
    """What every floor needs. The page is sent `vars(scene)`, so fields have JavaScript's names."""

    def __init__(self, story: JobStory) -> None:
        number = {name: n for n, name in enumerate(story.workers)}
        numbered = story.workers == [f"worker-{n}" for n in number.values()]
        typical = statistics.median_high(story.speeds.values() or [1])
        self.jobs = [{key: job[key] for key in ("name", "maps", "reduces")} for job in story.jobs]
        self.workers = len(number) if numbered else story.workers
        self.slow = [number[name] for name, speed in story.speeds.items() if speed < typical / 3]
        self.attempts = _attempts(story, number)
        self.conditions = list(_conditions(story, number))
        self.columns = {"attempts": FloorAttempt._fields, "conditions": Condition._fields}
        self.end = story.rounded(story.end)


def _dated(story: JobStory) -> Iterator[tuple[Event, When]]:
    for n, step in enumerate(story.steps):
        for event in step.events:
            yield event, (n, story.rounded(event.time))


def _attempts(story: JobStory, number: dict[str, int]) -> list[FloorAttempt]:
    rows: dict[int, FloorAttempt] = {}
    committed: dict[int, int] = {}  # for each task, the key of the row that committed it
    usual = _usual_work(story)
    for event, when in _dated(story):
        if event.kind == "launched":
            a, task = story.attempt(event), story.task(event)
            rows[id(a)] = FloorAttempt(
                task, number[a.worker], a.backup, _pace(story, a, usual), when
            )
        elif event.kind == "restored":
            key = committed[story.task(event)] = id(event)
            rows[key] = FloorAttempt(story.task(event), None, False, [(0, 1)], when, when)
        elif event.kind in ENDINGS and "attempt" in event.details:
            key = id(story.attempt(event))
            failure = "" if event.kind == "committed" else event.kind
            rows[key] = rows[key]._replace(ended=when, failure=failure)
            if not failure:
                committed[story.task(event)] = key
        elif event.kind == "output_lost" and story.task(event) in committed:
            key = committed[story.task(event)]
            if story.by_student and "attempt" in event.details:  # it may have committed twice
                key = id(story.attempt(event))
            rows[key] = rows[key]._replace(lost=when)
    return list(rows.values())


def _conditions(story: JobStory, number: dict[str, int]) -> Iterator[Condition]:
    yield from (Condition(n, (0, 0), "dead") for w, n in number.items() if w not in story.speeds)
    for event, when in _dated(story):
        about = event.details
        if event.kind in _CONDITIONS:
            yield Condition(number[about["worker"]], when, _CONDITIONS[event.kind])
        elif event.kind == "by_hand":
            yield Condition(number[about["worker"]], when, about["condition"])
        elif event.kind == "fault":  # in a simulation, deaths that are yet to be noticed
            yield from (Condition(number[w], when, "silent") for w in about.get("workers", []))


def _pace(story: JobStory, attempt: Attempt, usual: dict[str, float] | None) -> Pace:
    steps = attempt.details.get("steps", [])
    if usual is None or "steps" not in attempt.details:
        stop = story.end if attempt.end is None else story.clock.read(attempt.end)
        reached = attempt.details.get("progress", 0)
    else:  # a simulation keeps no score, so judge by what such a task usually takes
        stop = steps[-1]["end"] if steps else attempt.start
        work = (stop - attempt.start) * story.speeds[attempt.worker]
        reached = min(0.97, work / (usual.get(_kind(attempt)) or work or 1))
    pace: Pace = []
    for name, score in _SCORES.items() if _kind(attempt) == "reduce" else ():
        if starts := [step["start"] for step in steps if step["name"] == name]:
            pace, reached = [*pace, (story.rounded(starts[0]), score)], max(reached, score)
    finished = attempt.outcome in ("committed", "output_lost")
    return [*pace, (story.rounded(stop), 1 if finished else round(reached, 3))]


def _usual_work(story: JobStory) -> dict[str, float] | None:
    """In a simulation, the seconds that a map and a reduce take on a machine of speed 1."""
    if not story.simulated:
        return None
    work = defaultdict(list)
    for attempt in story.attempts.values():
        if attempt.outcome == "committed" and attempt.end is not None:
            seconds = attempt.end - attempt.start
            work[_kind(attempt)].append(seconds * story.speeds.get(attempt.worker, 1))
    return {kind: statistics.median(amounts) for kind, amounts in work.items()}


def _kind(attempt: Attempt) -> str:
    return attempt.task.partition("-")[0]

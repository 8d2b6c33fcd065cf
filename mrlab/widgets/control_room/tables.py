"""A story's attempts and workers, as the tables that static/floor_state.js reads.

That file names the columns. They are lists of numbers because a census has 10,000 attempts.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mrlab.trace import Attempt, Event
from mrlab.widgets.control_room.story import JobStory

_COMMITTED = 1
_ENDINGS = {"committed", "failed", "worker_lost", "fetch_failed", "outrun", "paused", "cancelled"}
_CONDITIONS = {
    "worker_down": "dead",
    "worker_joined": "up",
    "worker_stalled": "stalled",
    "worker_recovered": "up",
}
_SCORES = {"sort": 0.333, "write": 0.667}  # a reduce task's progress as it starts each of these


def tables(story: JobStory) -> dict[str, Any]:
    number = {name: n for n, name in enumerate(story.workers)}
    numbered = story.workers == [f"worker-{n}" for n in number.values()]
    typical = statistics.median_high(story.speeds.values() or [1])
    return {
        "jobs": [[job["name"], job["maps"], job["reduces"]] for job in story.jobs],
        "workers": len(number) if numbered else story.workers,
        "slow": [number[name] for name, speed in story.speeds.items() if speed < typical / 3],
        "attempts": _attempts(story, number),
        "conditions": [[number[name], *rest] for name, *rest in _conditions(story)],
        "end": story.rounded(story.end),
    }


def _dated(story: JobStory) -> Iterator[tuple[Event, list[float]]]:
    for n, step in enumerate(story.steps):
        for event in step.events:
            yield event, [n, story.rounded(event.time)]


def _attempts(story: JobStory, number: dict[str, int]) -> list[list[Any]]:
    rows: dict[int, list[Any]] = {}
    committed: dict[int, list[Any]] = {}  # by task
    usual = _usual_work(story)
    for event, when in _dated(story):
        if event.kind == "launched":
            attempt = story.attempt(event)
            where = [story.task(event), number[attempt.worker], int(attempt.backup)]
            rows[id(attempt)] = [*where, _pace(story, attempt, usual), *when]
        elif event.kind == "restored":  # from a checkpoint, so by no worker
            task = story.task(event)
            rows[id(event)] = committed[task] = [task, -1, 0, [0, 1], *when, *when, _COMMITTED]
        elif event.kind == "committed":
            committed[story.task(event)] = rows[id(story.attempt(event))]
            committed[story.task(event)] += [*when, _COMMITTED]
        elif event.kind in _ENDINGS and "attempt" in event.details:
            rows[id(story.attempt(event))] += [*when, event.kind]
        elif event.kind == "output_lost":
            committed[story.task(event)] += when
    return list(rows.values())


def _conditions(story: JobStory) -> Iterator[list[Any]]:
    yield from ([name, 0, 0, "dead"] for name in story.workers if name not in story.speeds)
    for event, when in _dated(story):
        about = event.details
        if event.kind in _CONDITIONS:
            yield [about["worker"], *when, _CONDITIONS[event.kind]]
        elif event.kind == "by_hand":
            until = [story.rounded(about["until"])] if "until" in about else []
            yield [about["worker"], *when, about["condition"], *until]
        elif event.kind == "fault":  # in a simulation, deaths that are yet to be noticed
            yield from ([name, *when, "silent"] for name in about.get("workers", []))


def _pace(story: JobStory, attempt: Attempt, usual: dict[str, float] | None) -> list[float]:
    """Pairs of a time and the progress by then, between which a bar moves evenly."""
    steps = attempt.details.get("steps", [])
    if usual is None:
        stop = story.end if attempt.end is None else story.clock.read(attempt.end)
        reached = attempt.details.get("progress", 0)
    else:  # a simulation keeps no score, so judge by what such a task usually takes
        stop = steps[-1]["end"] if steps else attempt.start
        work = (stop - attempt.start) * story.speeds[attempt.worker]
        reached = min(0.97, work / (usual.get(_kind(attempt)) or work or 1))
    pace: list[float] = []
    for name, score in _SCORES.items() if _kind(attempt) == "reduce" else ():
        if starts := [step["start"] for step in steps if step["name"] == name]:
            pace, reached = [*pace, story.rounded(starts[0]), score], max(reached, score)
    finished = attempt.outcome in ("committed", "output_lost")
    return [*pace, story.rounded(stop), 1 if finished else round(reached, 3)]


def _usual_work(story: JobStory) -> dict[str, float] | None:
    """In a simulation, the seconds that a map and a reduce take on a machine of speed 1."""
    if not story.simulated:
        return None
    work = defaultdict(list)
    for attempt in story.attempts.values():
        if attempt.outcome == "committed" and attempt.end is not None:
            seconds = attempt.end - attempt.start
            work[_kind(attempt)].append(seconds * story.speeds[attempt.worker])
    return {kind: statistics.median(amounts) for kind, amounts in work.items()}


def _kind(attempt: Attempt) -> str:
    return attempt.task.partition("-")[0]

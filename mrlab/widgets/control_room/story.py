"""A job's trace, cut into the player's steps. The census and the control room both play one.

A step opens with an event worth a caption, and lasts until the next one opens. Whatever happens
is dated by its step as well as its time, since many events share one instant: a worker is lost,
its maps go back to the queue, and one of them starts again.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mrlab.display import clip, plural
from mrlab.drawing.clock import JobClock
from mrlab.trace import Attempt, Event, Trace
from mrlab.widgets.attributes import LONGEST_VERDICT, is_own

TOLD_IN_FULL = 40  # a job with no more tasks than this gets a step for every event
_TICKS = 12  # in a bigger one, about this many steps are only time passing
_EACH_KIND = 3  # and this many tell of each kind of event
_MOST_OWN = 2_000  # a history of a student's code is told in full for its last so many events

ENDINGS = {"committed", "failed", "worker_lost", "fetch_failed", "outrun", "paused", "cancelled"}
_CONSEQUENCES = {"worker_lost", "output_lost", "outrun"}  # told with the event that caused them
_ROUTINE = {"launched", "committed", "restored", "paused", "step"}


@dataclass
class StoryStep:
    kind: str  # its first event's; or "backup", "race", or "time" if nothing of note opens it
    events: Sequence[Event]
    start: float
    end: float
    complete: frozenset[int] = frozenset()  # the tasks that are complete when it ends
    running: frozenset[int] = frozenset()  # and those that are running then

    @property
    def is_broken(self) -> bool:
        return bool(self.events) and self.events[0].kind == "broken"

    @property
    def consequences(self) -> dict[str, list[Event]]:
        """What its first event brought about, by kind."""
        found = defaultdict(list)
        for event in self.events[1:]:
            if event.kind not in _CONSEQUENCES:
                break
            found[event.kind].append(event)
        return found

    @property
    def later_losses(self) -> tuple[int, int]:
        """The workers and the attempts that it loses, other than by its first event."""
        rest = self.events[1 + sum(map(len, self.consequences.values())) :]
        rest = self.events if self.kind == "time" else rest
        kinds = Counter(event.kind for event in rest)
        return kinds["worker_down"], kinds["worker_lost"] + kinds["output_lost"]


def _with_endings(events: list[Event], now: float) -> list[Event]:
    """A worker that is slowed by hand recovers by itself, which no event of the trace says."""
    endings = []
    for n, event in enumerate(events):
        if event.kind == "by_hand" and (until := event.details.get("until", math.inf)) <= now:
            worker = event.details["worker"]
            meanwhile = (later for later in events[n + 1 :] if later.time < until)
            changes = (
                e.details["worker"] for e in meanwhile if e.kind in ("by_hand", "worker_down")
            )
            if worker not in changes:
                details = {"worker": worker, "condition": "up"}
                endings.append(Event(until, "by_hand", f"{worker} is no longer slowed.", details))
    return sorted(events + endings, key=lambda event: event.time) if endings else events


class JobStory:
    """Tasks are numbered here: all the maps, and then all the reduces.

    `now` is the time, if the job is still running. `marks` are times at which a step must open.
    """

    def __init__(
        self, trace: Trace, *, now: float = 0, marks: Iterable[float] = (), brief: bool = False
    ) -> None:
        # The job may be running on another thread, which records an attempt before its events.
        self.trace, events = trace, list(trace.events)
        self.attempts = {(a.job, a.task, a.number): a for a in list(trace.attempts)}
        now = max(now, events[-1].time if events else 0)
        events = _with_endings(events, now)
        self.clock = JobClock(events)
        self.events = [self.clock.set(event) for event in events] if self.clock.pauses else events
        self.end = self.clock.read(now)
        self.simulated = trace.kind == "simulation"
        self.jobs = trace.about.get("jobs") or [trace.about]
        self.maps = sum(job["maps"] for job in self.jobs)
        self.reduces = sum(job["reduces"] for job in self.jobs)
        self.speeds = {w["name"]: w.get("speed", 1) for w in trace.about.get("workers", [])}
        named = {event.details["worker"] for event in self.events if "worker" in event.details}
        self.workers = sorted(named | set(self.speeds), key=lambda name: (len(name), name))
        self._first_task: dict[tuple[str, str], int] = {}
        number = 0
        for kind in ("map", "reduce"):
            for job in self.jobs:
                self._first_task[job["name"], kind] = number
                number += job[f"{kind}s"]
        self.in_full = number <= TOLD_IN_FULL and len(self.events) <= 400 and not brief
        self.by_student = any(map(is_own, self.events))
        self.steps = self._cut(marks)
        # The step that decides a failure, if there is one.
        self.broken = next((n for n, step in enumerate(self.steps) if step.is_broken), None)
        self._tally()

    def task(self, event: Event) -> int:
        kind, index = event.details["task"].split("-")
        return self._first_task[event.details["job"], kind] + int(index)

    def attempt(self, event: Event) -> Attempt:
        about = event.details
        return self.attempts[about["job"], about["task"], about["attempt"]]

    def counts(self, step: StoryStep) -> tuple[int, int]:
        """How many maps and reduces are complete when a step ends."""
        maps = sum(task < self.maps for task in step.complete)
        return maps, len(step.complete) - maps

    def _cut(self, marks: Iterable[float]) -> list[StoryStep]:
        kinds = {n: kind for n in range(len(self.events)) if (kind := self._kind(n))}
        if self.by_student:
            return self._cut_at_each(kinds)
        chosen = kinds if self.in_full else self._choose(kinds)
        openings = {(n, self.events[n].time): kind for n, kind in chosen.items()}
        if not self.in_full:
            times = [event.time for event in self.events]
            taken = [time for _, time in openings]
            ticks = (self.end * n / _TICKS for n in range(1, _TICKS))
            marks = list(marks)
            gap = self.end / _TICKS / 2
            for time in marks + [t for t in ticks if all(abs(t - x) > gap for x in taken + marks)]:
                openings.setdefault((bisect_left(times, time), time), "time")
        # Step 0 is how things stand before anything has started.
        places = [(0, 0.0), *sorted(place for place in openings if place[0])]
        ends = [*places[1:], (len(self.events), self.end)]
        return [
            StoryStep(
                openings[first, start] if first else "start", self.events[first:last], start, end
            )
            for (first, start), (last, end) in zip(places, ends, strict=True)
        ]

    def _cut_at_each(self, kinds: dict[int, str]) -> list[StoryStep]:
        """Each step ends with its event, so that the clock shows the `now` of a student's call."""
        broken = [n for n, kind in kinds.items() if kind == "broken"]
        firsts = sorted({0, *broken, *list(kinds)[-_MOST_OWN:]})
        steps: list[StoryStep] = []
        for first, last in zip(firsts, [*firsts[1:], len(self.events)], strict=True):
            events, start = self.events[first:last], steps[-1].end if steps else 0.0
            kind = kinds[first] if first else "start"
            steps.append(StoryStep(kind, events, start, events[-1].time))
        return steps

    def _kind(self, n: int) -> str | None:
        event, following = self.events[n], self.events[n + 1 : n + 2]
        if event.kind in _CONSEQUENCES and not is_own(event):
            return None
        if event.kind == "launched" and self.attempt(event).backup:
            return "backup"
        if event.kind == "committed" and following and following[0].kind == "outrun":
            return "race"
        return event.kind

    def _choose(self, kinds: dict[int, str]) -> dict[int, str]:
        """The first, a middle and the last event of each kind that is not routine."""
        places = defaultdict(list)
        for n, kind in kinds.items():
            places[kind].append(n)
        chosen = dict.fromkeys(places["launched"][:1], "time")
        for kind, found in places.items():
            if kind not in _ROUTINE:
                last = len(found) - 1
                chosen |= {found[last * i // (_EACH_KIND - 1)]: kind for i in range(_EACH_KIND)}
        # Time stands still after a loss, so that its tasks are seen in the queue.
        for loss in [n for n, kind in chosen.items() if kind == "worker_down"]:
            after = next((n for n in range(loss + 1, len(self.events)) if n in kinds), None)
            if after and self.events[after].time - self.events[loss].time < self.end / _TICKS:
                chosen.setdefault(after, "time")
        return chosen

    def _tally(self) -> None:
        copies: Counter[int] = Counter()  # a student's coordinator may have a task commit twice
        running: Counter[int] = Counter()
        for step in self.steps:
            for event in step.events:
                if event.kind in (*ENDINGS, "launched") and "attempt" in event.details:
                    running[self.task(event)] += 1 if event.kind == "launched" else -1
                if event.kind in ("committed", "restored"):
                    copies[self.task(event)] += 1
                elif event.kind == "output_lost":
                    copies[self.task(event)] -= 1
            step.complete, step.running = frozenset(+copies), frozenset(+running)

    def caption(self, step: StoryStep) -> str:
        """What happens in a step, in the coordinator's own words where it has any."""
        workers, attempts = step.later_losses
        more = f" Also lost in this step: {plural(workers, 'worker')}"
        more += f", and the work of {plural(attempts, 'attempt')}." if attempts else "."
        return self.opening(step) + more * bool(workers or attempts)

    def opening(self, step: StoryStep) -> str:
        """What a step's first event is, and what that brings about."""
        if step.kind == "time":
            maps, reduces = self.counts(step)
            done = [f"{maps:,} of {plural(self.maps, 'map task')}"]
            done += [f"{reduces:,} of {plural(self.reduces, 'reduce task')}"] * bool(reduces)
            starts = any(event.kind == "launched" for event in step.events)
            doing = "Free workers take tasks from the queue." if starts else "Time passes."
            return f"{doing} Complete: {' and '.join(done)}."
        if self.by_student:
            return clip(" ".join(event.text for event in step.events[:6]), LONGEST_VERDICT)
        if step.kind == "done" and len(self.jobs) == 1:
            attempts, tasks = len(self.attempts), self.maps + self.reduces
            return f"The job is complete: {plural(tasks, 'task')}, {plural(attempts, 'attempt')}."
        if not step.events:
            return "The job is about to be submitted."
        sentences = [clip(step.events[0].text.split("\n")[0], 170)]
        for kind, events in step.consequences.items():
            if kind == "output_lost" and len(events) > 1:
                needed = "must run again" in events[-1].text
                fate = "so they must run again" if needed else "so they rerun if reducers need it"
                sentences += [f"The output of {len(events):,} maps was on its disk, {fate}."]
            else:
                sentences += [event.text for event in events[:2]]
        return " ".join(sentences)

    def seconds(self, step: StoryStep) -> float:
        """How long a step plays: long enough to read, and longer for a long stretch of time."""
        if step.events and step.events[0].details.get("quiet"):  # heartbeats, and the like
            return 0.3
        least = 1.0 if step.kind in _ROUTINE | {"time"} else 3.0
        return round(max(least, 20 * (step.end - step.start) / (self.end or 1)), 2)

    def chapters(self, names: dict[str, str]) -> dict[int, str]:
        """The first step of each kind in `names`, with that kind's name."""
        firsts = {step.kind: n for n, step in reversed(list(enumerate(self.steps)))}
        return {firsts[kind]: name for kind, name in names.items() if kind in firsts}

    def span(self, step: StoryStep) -> tuple[float, float]:
        return self.rounded(step.start), self.rounded(step.end)

    def rounded(self, time: float) -> float:
        return round(time) if self.end > 1_000 else round(time, 1 if self.end > 100 else 3)

"""A job's own time, which leaves out its pauses, so that a long one does not squash the rest."""

import math
from dataclasses import replace

from mrlab.trace import Event, Trace


class JobClock:
    """It stops while the job is paused."""

    def __init__(self, events: list[Event]) -> None:
        turns = [event.time for event in events if event.kind in ("job_paused", "resumed")]
        self.pauses = list(zip(turns[::2], [*turns[1::2], math.inf], strict=False))

    def read(self, time: float) -> float:
        paused = sum(min(time, end) - start for start, end in self.pauses if start < time)
        return round(time - paused, 6) if paused else time

    def set(self, event: Event) -> Event:
        return replace(event, time=self.read(event.time))


def without_pauses(trace: Trace) -> Trace:
    clock = JobClock(trace.events)
    if not clock.pauses:
        return trace
    attempts = [
        replace(a, start=clock.read(a.start), end=None if a.end is None else clock.read(a.end))
        for a in trace.attempts
    ]
    return replace(trace, events=list(map(clock.set, trace.events)), attempts=attempts)

"""SimPy's event queue, with the record of what has happened."""

import simpy

from mrlab.trace import Event


class SimulatedClock(simpy.Environment):
    def __init__(self) -> None:
        super().__init__()
        self.skipped = 0.0  # idle time that was jumped over
        self.events: list[Event] = []
        self.steps = 0  # messages that have arrived or been lost, except routine ones

    @property
    def time(self) -> float:
        return self.now + self.skipped

    def note(self, kind: str, text: str, /, **details: object) -> None:
        details["at"] = self.steps
        self.events.append(Event(self.time, kind, text, details))

    def stop_with(self, error: Exception) -> None:
        """Raise this very error to whoever runs the clock. SimPy would raise a poor copy of it."""

        def stop(_: object) -> None:
            raise error

        self.timeout(0).callbacks.append(stop)

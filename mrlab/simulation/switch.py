"""The core switch, whose bandwidth is shared equally among the transfers that cross it."""

import heapq
import itertools

import simpy


class CoreSwitch:
    """Every transfer moves at one rate, so a single odometer serves them all.

    It reads the bytes that a transfer would have moved had it always been there. Each waits for
    the reading at which it will be done, and nothing is recomputed when others come and go.
    """

    def __init__(self, env: simpy.Environment, rate: float, most_each: float) -> None:
        self._env, self._rate, self._most_each = env, rate, most_each
        self.rate_each = min(most_each, rate)
        self._odometer = self._read_at = 0.0
        self._active: set[simpy.Event] = set()
        self._finishes: list[tuple[float, int, simpy.Event]] = []
        self._order = itertools.count()
        self._alarm: simpy.Event | None = None

    def send(self, size: float) -> simpy.Event:
        self._catch_up()
        done = self._env.event()
        self._active.add(done)
        heapq.heappush(self._finishes, (self._odometer + size, next(self._order), done))
        self._share_out()
        return done

    def abandon(self, transfer: simpy.Event) -> None:
        if transfer in self._active:
            self._catch_up()
            self._active.remove(transfer)
            self._share_out()

    def _catch_up(self) -> None:
        now = self._env.now
        self._odometer += (now - self._read_at) * self.rate_each
        self._read_at = now

    def _share_out(self) -> None:
        """Work out the new rate, and set an alarm for the first transfer to finish at it."""
        self.rate_each = min(self._most_each, self._rate / (len(self._active) or 1))
        while self._finishes and self._finishes[0][2] not in self._active:
            heapq.heappop(self._finishes)
        self._alarm = None
        if self._finishes:
            left = max(0.0, self._finishes[0][0] - self._odometer)
            self._alarm = self._env.timeout(left / self.rate_each)
            self._alarm.callbacks.append(self._ring)

    def _ring(self, alarm: simpy.Event) -> None:
        if alarm is self._alarm:  # else the rate has changed since it was set
            done = self._finishes[0][2]
            self.abandon(done)
            done.succeed()

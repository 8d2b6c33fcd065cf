"""What a simulated attempt spends its time on."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypedDict

import simpy

from mrlab.faults import Fail, Freeze, Kill, Slow
from mrlab.mapreduce.messages import MAP, Copied, Failed, FetchFailed, Finished
from mrlab.scheduling.protocol import Start
from mrlab.simulation.machines import Machines, Room
from mrlab.simulation.shuffle import MapOutputs
from mrlab.simulation.switch import CoreSwitch

Steps = Generator[simpy.Event, Any, None]


@dataclass(frozen=True)
class Hardware:
    env: simpy.Environment
    plan: Machines
    room: Room
    core: CoreSwitch


class TimedStep(TypedDict):
    name: str
    start: float
    end: float
    bytes: float


class _Ended(Exception):
    """The attempt ends early, with this report; or with none, as its machine has died."""


class SimulatedAttempt:
    """One attempt, as a series of steps. Each is written down in `steps`."""

    def __init__(self, hardware: Hardware, start: Start, shuffle: MapOutputs) -> None:
        self.env, self.plan, self._core = hardware.env, hardware.plan, hardware.core
        self._start, self.shuffle, self.load = start, shuffle, shuffle.workload
        self.machine = hardware.room.named[start.attempt.worker]
        self._racks = len(hardware.room.racks)
        self._kind, _, index = start.attempt.task.partition("-")
        self.share = shuffle.shares[self._kind][int(index)]
        self.steps: list[TimedStep] = []
        self.score = 0.0  # the progress when the last step ended
        self._under_way: tuple[float, float] | None = None  # expected seconds, and score to gain
        self._transfer: simpy.Event | None = None

    def run(
        self, copied: Callable[[Copied], None]
    ) -> Generator[simpy.Event, Any, Finished | Failed | FetchFailed | None]:
        try:
            yield self.env.timeout(self.plan.overhead)
            yield from self._map() if self._kind == MAP else self._reduce(copied)
        except _Ended as ending:
            return ending.args[0]
        return Finished(self._start.attempt)

    def _map(self) -> Steps:
        load, plan, near = self.load, self.plan, self._start.locality
        read = load.input_bytes * self.share
        output = 0 if load.reduces else load.output_bytes * self.share
        written = load.shuffle_bytes * self.share if load.reduces else 0
        seconds = load.map_seconds * load.maps * self.share + (read + written) / plan.disk_rate
        seconds += 0 if near == "node" else read / plan.network_rate
        far = read if near == "remote" else 0
        writing = self._writing(output) if output else 0
        gain = seconds / (seconds + writing) if writing else 1
        yield from self._faulty_step("read", read, seconds, gain, far)
        if output:
            yield from self._step("write", output, writing, 1 - gain, self._replicated(output))

    def _reduce(self, copied: Callable[[Copied], None]) -> Steps:
        """Copy, sort and reduce are each a third of the score, as in Hadoop."""
        load = self.load
        size, output = load.shuffle_bytes * self.share, load.output_bytes * self.share
        half = load.reduce_seconds * load.reduces * self.share / 2
        yield from self._copy(size)
        copied(Copied(self._start.attempt))
        yield from self._step("sort", size, half + size / self.plan.disk_rate, 1 / 3)
        seconds = half + self._writing(output)
        yield from self._faulty_step("write", output, seconds, 1 / 3, self._replicated(output))

    def _copy(self, size: float) -> Steps:
        shuffle, maps, have = self.shuffle, self.load.maps, 0
        rate = min(self.plan.disk_rate, self.plan.network_rate)
        crossing = 1 - 1 / self._racks
        while have.bit_count() < maps:
            if fresh := shuffle.ready & ~have:
                part = fresh.bit_count() / maps
                if moved := size * part:
                    yield from self._step("copy", moved, moved / rate, part / 3, moved * crossing)
                have |= fresh & shuffle.ready  # what was lost meanwhile must be fetched again
                self.score = have.bit_count() / maps / 3
            elif self.plan.reduce_slots:
                yield shuffle.news
            else:  # waiting here could hold the very slot that the lost map needs
                yield self.env.timeout(self.plan.timeout)
                raise _Ended(FetchFailed(self._start.attempt))

    def _writing(self, size: float) -> float:
        # Every machine takes in about as many replicas as it sends out.
        disk = size * self.load.output_replicas / self.plan.disk_rate
        return max(disk, self._replicated(size) / self.plan.network_rate)

    def _replicated(self, size: float) -> float:
        return size * (self.load.output_replicas - 1)

    def _faulty_step(
        self, name: str, size: float, seconds: float, gain: float, far: float
    ) -> Steps:
        """A step in the middle of which any injected faults happen."""
        faults = self._start.faults
        if faults:
            size, seconds, gain, far = size / 2, seconds / 2, gain / 2, far / 2
            yield from self._step(name, size, seconds, gain, far)
            yield self.env.timeout(sum(f.seconds for f in faults if isinstance(f, Slow)))
            if any(isinstance(fault, Kill | Freeze) for fault in faults):
                raise _Ended(None)
            if any(isinstance(fault, Fail) for fault in faults):
                raise _Ended(Failed(self._start.attempt, "an injected failure"))
        yield from self._step(name, size, seconds, gain, far)

    def _step(self, name: str, size: float, seconds: float, gain: float, far: float = 0) -> Steps:
        """It ends when the machine has done its part and `far` bytes have crossed the core."""
        now = self.env.now
        step: TimedStep = {"name": name, "start": now, "end": now, "bytes": size}
        self.steps.append(step)
        seconds /= self.machine.speed
        self._under_way, core = (seconds, gain), self._core
        if far and self._racks > 1:
            self._transfer = core.send(far)
            self._under_way = max(seconds, far / core.rate_each), gain
        yield self.env.timeout(seconds)
        if self._transfer:
            yield self._transfer
        step["end"], self._under_way, self._transfer = self.env.now, None, None
        self.score += gain

    def _step_done(self, seconds: float, now: float) -> float:
        """The share that is behind it of the current step, which should take `seconds`."""
        return min(1, (now - self.steps[-1]["start"]) / seconds) if seconds else 0

    def progress(self, now: float) -> float:
        if not self._under_way:
            return self.score
        seconds, gain = self._under_way
        return min(1.0, self.score + self._step_done(seconds, now) * gain)

    def halt(self) -> None:
        if self._under_way:
            self.steps[-1]["bytes"] *= self._step_done(self._under_way[0], self.env.now)
            self.steps[-1]["end"] = self.env.now
        if self._transfer:
            self._core.abandon(self._transfer)

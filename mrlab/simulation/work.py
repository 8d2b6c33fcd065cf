"""What a simulated attempt spends its time on."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import simpy

from mrlab.faults import Fail, Slow
from mrlab.scheduling.state import MAP, Assignment

if TYPE_CHECKING:
    from mrlab.simulation.world import World

Steps = Generator[simpy.Event, Any, None]


class Work:
    """One attempt, as a series of steps. Each is written down in `details["steps"]`."""

    def __init__(self, world: World, attempt: Assignment) -> None:
        self.world, self.attempt = world, attempt
        self.env, self.plan = world.env, world.plan
        self.machine = world.room.named[attempt.worker.name]
        self.shuffle = world.shuffles[attempt.job]
        self.load = self.shuffle.workload
        self.share = self.shuffle.shares[attempt.task.kind][attempt.task.index]
        self.steps: list[dict[str, Any]] = attempt.record.details.setdefault("steps", [])
        self.score = 0.0  # the progress when the last step ended
        self._under_way: tuple[float, float] | None = None  # expected seconds, and score to gain
        self._transfer: simpy.Event | None = None
        self.process = self.env.process(self._live())

    def _live(self) -> Steps:
        try:
            yield self.env.timeout(self.plan.overhead)
            yield from self._map() if self.attempt.task.kind == MAP else self._reduce()
            self.world.report(self, self.world.coordinator.finished)
        except simpy.Interrupt:
            return

    def _map(self) -> Steps:
        load, plan, near = self.load, self.plan, self.attempt.record.locality
        read = load.input_bytes * self.share
        output = 0 if load.reduces else load.output_bytes * self.share
        written = load.shuffle_bytes * self.share if load.reduces else 0
        seconds = load.map_seconds * load.maps * self.share + (read + written) / plan.disk_rate
        seconds += 0 if near == "node" else read / plan.network_rate
        far = read if near == "remote" else 0
        writing = self._writing(output)
        gain = seconds / (seconds + writing) if writing else 1
        yield from self._faulty_step("read", read, seconds, gain, far)
        if output:
            yield from self._step("write", output, writing, 1 - gain, self._replicated(output))

    def _reduce(self) -> Steps:
        """Copy, sort and reduce are each a third of the score, as in Hadoop."""
        load = self.load
        size, output = load.shuffle_bytes * self.share, load.output_bytes * self.share
        half = load.reduce_seconds * load.reduces * self.share / 2
        yield from self._copy(size)
        yield from self._step("sort", size, half + size / self.plan.disk_rate, 1 / 3)
        seconds = half + self._writing(output)
        yield from self._faulty_step("write", output, seconds, 1 / 3, self._replicated(output))

    def _copy(self, size: float) -> Steps:
        shuffle, maps, have = self.shuffle, self.load.maps, 0
        rate = min(self.plan.disk_rate, self.plan.network_rate)
        crossing = 1 - 1 / len(self.world.room.racks)
        while have.bit_count() < maps:
            if fresh := shuffle.ready & ~have:
                part = fresh.bit_count() / maps
                if moved := size * part:
                    yield from self._step("copy", moved, moved / rate, part / 3, moved * crossing)
                have |= fresh & shuffle.ready  # what was lost meanwhile must be fetched again
                self.score = have.bit_count() / maps / 3
            elif self.attempt.job.overlap:
                yield shuffle.news
            else:  # waiting here could hold the very slot that the lost map needs
                yield self.env.timeout(self.plan.timeout)
                self.world.report(self, self.world.coordinator.fetch_failed)
                raise simpy.Interrupt("fetch failed")
        self.attempt.copied = True

    def _writing(self, size: float) -> float:
        # Every machine takes in about as many replicas as it sends out.
        disk = size * self.load.output_replicas / self.plan.disk_rate
        return max(disk, self._replicated(size) / self.plan.network_rate)

    def _replicated(self, size: float) -> float:
        return size * (self.load.output_replicas - 1)

    def _faulty_step(
        self, name: str, size: float, seconds: float, gain: float, far: float
    ) -> Steps:
        """A step that injected faults, if there are any, strike half way through."""
        faults = self.attempt.faults
        if faults:
            size, seconds, gain, far = size / 2, seconds / 2, gain / 2, far / 2
            yield from self._step(name, size, seconds, gain, far)
            yield self.env.timeout(sum(f.seconds for f in faults if isinstance(f, Slow)))
            if self.attempt.struck:
                self.world.kill(self.machine, back_after=self.plan.timeout)
                raise simpy.Interrupt("killed")
            if any(isinstance(fault, Fail) for fault in faults):
                self.world.report(self, self.world.coordinator.failed, "an injected failure")
                raise simpy.Interrupt("failed")
        yield from self._step(name, size, seconds, gain, far)

    def _step(self, name: str, size: float, seconds: float, gain: float, far: float = 0) -> Steps:
        """It ends when the machine has done its part and `far` bytes have crossed the core."""
        step = {"name": name, "start": self.env.now, "end": self.env.now, "bytes": size}
        self.steps.append(step)
        seconds /= self.machine.speed
        self._under_way, core = (seconds, gain), self.world.core
        if far and len(self.world.room.racks) > 1:
            self._transfer = core.send(far)
            self._under_way = max(seconds, far / core.rate_each), gain
        yield self.env.timeout(seconds)
        if self._transfer:
            yield self._transfer
        step["end"], self._under_way, self._transfer = self.env.now, None, None
        self.score += gain

    def _step_done(self) -> float:
        """The share of the current step that is behind it."""
        seconds = self._under_way[0] if self._under_way else 0
        return min(1, (self.env.now - self.steps[-1]["start"]) / seconds) if seconds else 0

    @property
    def progress(self) -> float:
        gained = self._step_done() * self._under_way[1] if self._under_way else 0
        return min(1.0, self.score + gained)

    def halt(self) -> None:
        if self._under_way:
            self.steps[-1]["bytes"] *= self._step_done()
            self.steps[-1]["end"] = self.env.now
        if self._transfer:
            self.world.core.abandon(self._transfer)
        if self.process is not self.env.active_process:
            self.process.interrupt()

"""The simulated back end: it tells the coordinator what happens, and obeys its commands."""

import math
from collections.abc import Callable
from typing import Any

import simpy

from mrlab.display import plural
from mrlab.policies import NoBackups
from mrlab.scheduling.commands import Commit, KillWorker, Launch, Notify, Stop
from mrlab.scheduling.coordinator import Coordinator
from mrlab.scheduling.job_state import JobState
from mrlab.scheduling.state import MAP, REDUCE, Assignment, Worker
from mrlab.simulation.link import Link
from mrlab.simulation.machines import Machine, Machines, Outage, Room
from mrlab.simulation.shuffle import Shuffle
from mrlab.simulation.work import Steps, Work
from mrlab.simulation.workload import Workload
from mrlab.trace import Event, Trace


class World:
    def __init__(self, plan: Machines, room: Room, sharing: str, trace: Trace) -> None:
        self.plan, self.room, self.trace = plan, room, trace
        self.env = simpy.Environment(0.0)
        self.core = Link(self.env, plan.core_rate, plan.network_rate)
        self.coordinator = Coordinator(sharing=sharing, patience=math.inf)
        self.shuffles: dict[JobState, Shuffle] = {}
        self.ends: dict[JobState, float] = {}
        self._work: dict[str, dict[Assignment, Work]] = {machine.name: {} for machine in room.all}
        self._all_over = self.env.event()
        for machine in room.all:
            self._join(machine)

    def run(self, jobs: dict[JobState, Workload], outages: list[Outage]) -> None:
        for job, workload in jobs.items():
            self.shuffles[job] = Shuffle(self.env, workload, job)
            self.env.process(self._submit(job, workload))
        for outage in outages:
            self.env.process(self._strike(outage))
        self.env.run(self._all_over)

    def report(self, work: Work, tell: Callable[..., None], *details: Any) -> None:
        """An attempt has come to its own end."""
        del self._work[work.machine.name][work.attempt]
        self.coordinator.at(self.env.now)
        tell(work.attempt, *details)
        self._obey()

    def _obey(self) -> None:
        while commands := self.coordinator.at(self.env.now).commands():
            for command in commands:
                match command:
                    case Launch(attempt) if self.room.named[attempt.worker.name].up:
                        self._work[attempt.worker.name][attempt] = Work(self, attempt)
                    case Commit(attempt) if attempt.task.holder:
                        self.shuffles[attempt.job].add(attempt.task.index, attempt.task.holder)
                    case Stop(attempt):
                        if work := self._work[attempt.worker.name].pop(attempt, None):
                            work.halt()
                        self.coordinator.stopped(attempt)
                    case KillWorker(name):
                        self.kill(self.room.named[name], back_after=self.plan.timeout)
                    case Notify(job):
                        self.ends[job] = self.env.now
                        if len(self.ends) == len(self.shuffles):
                            self._all_over.succeed()
            if not any(isinstance(command, Stop) for command in commands):
                return  # only a slot set free here could give the coordinator more to say

    # Jobs

    def _submit(self, job: JobState, workload: Workload) -> Steps:
        yield self.env.timeout(workload.arrival)
        if workload.startup:
            text = f"The job arrives, and needs {workload.startup:g} s to start up."
            self.trace.events.append(Event(self.env.now, "arrived", text, {"job": job.name}))
            yield self.env.timeout(workload.startup)
        self.coordinator.at(self.env.now).submit(job, origin=0.0)
        self._obey()
        submitted = self.env.now
        while not job.over:
            # Look ten times in a typical task, and less often as a long job wears on.
            typical = self._typical(workload, MAP if job.left[MAP] else REDUCE)
            yield self.env.timeout(max(typical / 10, (self.env.now - submitted) / 100, 0.01))
            if job in self.coordinator.jobs[:1]:
                self._look_for_stragglers(job)  # in every job, so the oldest's beat is enough

    def _typical(self, load: Workload, kind: str) -> float:
        if kind == MAP or not load.reduces:
            work = load.map_seconds + load.input_bytes / load.maps / self.plan.disk_rate
        else:
            work = load.reduce_seconds + load.shuffle_bytes / load.reduces / self.plan.disk_rate
        return self.plan.overhead + work

    def _look_for_stragglers(self, job: JobState) -> None:
        if not isinstance(job.policy, NoBackups):
            for attempt in (a for other in self.coordinator.jobs for a in other.running):
                if work := self._work[attempt.worker.name].get(attempt):
                    attempt.progress = work.progress
            self.coordinator.at(self.env.now).look_for_stragglers()
        self._obey()

    # Machines

    def _join(self, machine: Machine) -> None:
        machine.up = True
        worker = Worker(machine.name, machine.rack, self.plan.slots, self.plan.reduce_slots)
        self.coordinator.at(self.env.now).worker_joined(worker)

    def _strike(self, outage: Outage) -> Steps:
        yield self.env.timeout(outage.at)
        victims = self.room.victims(outage)
        if victims and not self._all_over.triggered:
            names = [machine.name for machine in victims]
            who = outage.rack or (names[0] if len(names) == 1 else plural(len(names), "machine"))
            text = f"Injected fault: an outage takes down {who}."
            self.trace.events.append(Event(self.env.now, "fault", text, {"workers": names}))
            for machine in victims:
                self.kill(machine, outage.back_after)

    def kill(self, machine: Machine, back_after: float | None) -> None:
        """Its work and its disk are gone at once, but the coordinator does not know that yet."""
        if machine.up:
            machine.up = False
            for work in self._work[machine.name].values():
                work.halt()
            self._work[machine.name].clear()
            for shuffle in self.shuffles.values():
                shuffle.wipe(machine.name)
            self.env.process(self._notice_death(machine, back_after))

    def _notice_death(self, machine: Machine, back_after: float | None) -> Steps:
        unnoticed = min(self.plan.timeout, math.inf if back_after is None else back_after)
        yield self.env.timeout(unnoticed)
        self.coordinator.at(self.env.now).worker_lost(
            machine.name, "it has stopped answering", returning=back_after is not None
        )
        self._obey()
        if back_after is not None:
            yield self.env.timeout(back_after - unnoticed)
            self._join(machine)
            self._obey()

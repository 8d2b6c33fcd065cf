"""The simulated back end: it tells the scheduler what happens, and obeys its commands."""

import math
from collections import defaultdict
from collections.abc import Iterable

import simpy

from mrlab.display import plural
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.messages import MAP, REDUCE, AttemptId
from mrlab.scheduling import protocol as p
from mrlab.scheduling.scheduler import ScheduledJob, Scheduler
from mrlab.simulation.machines import Machine, Machines, Outage, Room
from mrlab.simulation.shuffle import MapOutputs
from mrlab.simulation.switch import CoreSwitch
from mrlab.simulation.work import Hardware, SimulatedAttempt, Steps
from mrlab.simulation.workload import Workload
from mrlab.trace import Event, Trace

_Working = dict[AttemptId, tuple[SimulatedAttempt, simpy.Process]]


class SimulatedBackend:
    def __init__(self, plan: Machines, room: Room, sharing: str, trace: Trace) -> None:
        self.plan, self.room, self.trace = plan, room, trace
        self.env = env = simpy.Environment(0.0)
        core = CoreSwitch(env, plan.core_rate, plan.network_rate)
        self._hardware = Hardware(env, plan, room, core)
        self._scheduler = Scheduler(sharing=sharing, patience=math.inf)
        self._jobs: dict[str, ScheduledJob] = {}
        self._shuffles: dict[str, MapOutputs] = {}
        self.ends: dict[str, float] = {}
        self._work: dict[str, _Working] = defaultdict(dict)  # by job
        self._untold: list[p.News] = []  # which can wait until the scheduler is next called
        self._withheld: set[str] = set()  # machines that the ramp has yet to reach
        self._all_over = env.event()
        self._tell(*map(self._join, room.all))

    def run(self, jobs: dict[ScheduledJob, Workload], outages: list[Outage], backups: bool) -> None:
        for job, workload in jobs.items():
            self._jobs[job.id], self._shuffles[job.id] = job, MapOutputs(self.env, workload)
            self.env.process(self._submit(job, workload, backups))
        for outage in outages:
            self.env.process(self._cause(outage))
        if self.plan.ramp:
            first = min(workload.arrival + workload.startup for workload in jobs.values())
            self.env.process(self._ramp_up(first))
        self.env.run(self._all_over)

    def _tell(self, *news: p.News) -> None:
        self._untold += news
        while True:
            untold, self._untold = self._untold, []
            self._scheduler.handle(untold, self, self.env.now)
            if not self._untold:
                return

    def carry_out(self, command: p.Command) -> Iterable[p.News]:
        match command:
            case p.Start():
                self._start(command)
            case m.Commit():
                return [self._commit(command.attempt)]
            case m.Stop(attempt):
                self._halt(attempt)
                self._untold.append(p.Halted(attempt))
            case m.Publish(job):
                return [m.Published(job)]
            case p.KillWorker(name):
                self._kill(self.room.named[name], back_after=self.plan.timeout)
            case p.Notify(job):
                self.ends[job] = self.env.now
                if len(self.ends) == len(self._jobs):
                    self._all_over.succeed()
        return []

    # Attempts

    def _start(self, start: p.Start) -> None:
        attempt = start.attempt
        if self.room.named[attempt.worker].up:
            work = SimulatedAttempt(self._hardware, start, self._shuffles[attempt.job])
            self._jobs[attempt.job].chronicle.rows[attempt].details["steps"] = work.steps
            self._work[attempt.job][attempt] = work, self.env.process(self._do(attempt, work))

    def _commit(self, attempt: AttemptId) -> m.Committed:
        tables = self._jobs[attempt.job].tables
        if (task := tables.tasks[attempt.task]).kind == MAP and tables.job.reduces:
            is_last = tables.left[MAP] == 1
            self._shuffles[attempt.job].add(task.index, attempt.worker, is_last=is_last)
        return m.Committed(attempt)

    def _do(self, attempt: AttemptId, work: SimulatedAttempt) -> Steps:
        try:
            report = yield from work.run(lambda copied: self._untold.append(copied))
        except simpy.Interrupt:
            return
        del self._work[attempt.job][attempt]
        if report:
            self._tell(report)
        else:
            self._kill(work.machine, back_after=self.plan.timeout)

    def _halt(self, attempt: AttemptId) -> None:
        if attempt in self._work[attempt.job]:
            work, process = self._work[attempt.job].pop(attempt)
            work.halt()
            process.interrupt()

    # Jobs

    def _submit(self, job: ScheduledJob, workload: Workload, backups: bool) -> Steps:
        yield self.env.timeout(workload.arrival)
        if workload.startup:
            text = f"The job arrives, and needs {workload.startup:g} s to start up."
            job.chronicle.log(self.env.now, "arrived", text)
            yield self.env.timeout(workload.startup)
        self._scheduler.submit(job, submitted := self.env.now, origin=0.0)
        self._tell()
        while not job.over:
            # Look ten times in a typical task, and less often as a long job wears on.
            typical = self._typical(workload, MAP if job.tables.left[MAP] else REDUCE)
            yield self.env.timeout(max(typical / 10, (self.env.now - submitted) / 100, 0.01))
            if job.id == next(iter(self._scheduler.jobs), None):  # one beat serves every job
                self._untold += [*self._progress(), p.Beat()] if backups else []
                self._tell()

    def _typical(self, load: Workload, kind: str) -> float:
        if kind == MAP or not load.reduces:
            work = load.map_seconds + load.input_bytes / load.maps / self.plan.disk_rate
        else:
            work = load.reduce_seconds + load.shuffle_bytes / load.reduces / self.plan.disk_rate
        return self.plan.overhead + work

    def _progress(self) -> Iterable[m.Progressed]:
        now = self.env.now
        for job in self._scheduler.jobs:
            working = self._work[job]
            yield m.Progressed(job, {id: work.progress(now) for id, (work, _) in working.items()})

    # Machines

    def _join(self, machine: Machine) -> m.WorkerJoined:
        machine.up = True
        return m.WorkerJoined(machine.name, machine.rack, self.plan.slots, self.plan.reduce_slots)

    def _ramp_up(self, start: float) -> Steps:
        """A job is not given all its machines at once (the paper's 5.2)."""
        later = [machine.name for machine in self.room.all[1:]]
        self._withheld = set(later)
        self._tell(*(p.WorkerWithheld(name, withheld=True) for name in later))
        yield self.env.timeout(start)
        for name in later:
            yield self.env.timeout(self.plan.ramp / len(later))
            self._withheld.remove(name)
            self._tell(p.WorkerWithheld(name, withheld=False))

    def _cause(self, outage: Outage) -> Steps:
        yield self.env.timeout(outage.at)
        victims = self.room.victims(outage)
        if victims and not self._all_over.triggered:
            names = [machine.name for machine in victims]
            who = outage.rack or (names[0] if len(names) == 1 else plural(len(names), "machine"))
            text = f"Injected fault: an outage takes down {who}."
            self.trace.events.append(Event(self.env.now, "fault", text, {"workers": names}))
            for machine in victims:
                self._kill(machine, outage.back_after)

    def _kill(self, machine: Machine, back_after: float | None) -> None:
        """Its work and its disk are gone at once, but the coordinator does not know that yet."""
        if machine.up:
            machine.up = False
            for attempt in self._scheduler.attempts_on(machine.name):
                self._halt(attempt)
            for shuffle in self._shuffles.values():
                shuffle.wipe(machine.name)
            self.env.process(self._notice_death(machine, back_after))

    def _notice_death(self, machine: Machine, back_after: float | None) -> Steps:
        unnoticed = min(self.plan.timeout, math.inf if back_after is None else back_after)
        yield self.env.timeout(unnoticed)
        returning = back_after is not None
        self._tell(m.WorkerLost(machine.name, "it has stopped answering", returning=returning))
        if back_after is not None:
            yield self.env.timeout(back_after - unnoticed)
            withheld = p.WorkerWithheld(machine.name, machine.name in self._withheld)
            self._tell(self._join(machine), withheld)

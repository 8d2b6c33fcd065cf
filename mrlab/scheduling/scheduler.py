"""Carries events to each job's coordinator and its commands back, and shares out the workers.

Control flows one way. A back end calls `handle` with its news. `handle` calls `carry_out` on the
back end for each command, and returns when there is nothing more to do.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mrlab.faults import Fault, Kill
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.coordinator import Coordinator
from mrlab.mapreduce.messages import MAP, REDUCE, JobFailure, JobSpec
from mrlab.mapreduce.stand_in import StandIn
from mrlab.policies import Policy
from mrlab.scheduling import protocol as p
from mrlab.scheduling.chronicle import Chronicle
from mrlab.scheduling.script import Script
from mrlab.scheduling.slots import Slots
from mrlab.trace import Trace

Commands = Iterator[p.Command]


class ScheduledJob:
    """A job's coordinator, its script and its chronicle. Outside this package it is only read.

    A `repeatable` job trades some speed for the same story on every run. `students` is a class
    that takes the built-in coordinator's place.
    """

    def __init__(
        self,
        spec: JobSpec,
        name: str,
        trace: Trace,
        policy: Policy,
        *,
        faults: Iterable[Fault] = (),
        repeatable: bool = False,
        user: str = "",
        students: type | None = None,
    ) -> None:
        self.id, self.name, self.user, self.trace = spec.id, name, user, trace
        self.coordinator = StandIn(spec, students) if students else Coordinator(spec, policy)
        self.tables = self.coordinator.tables
        self.script = Script(self.coordinator, faults, repeatable)
        self.chronicle = Chronicle(name, trace, self.tables)
        self.paused = False

    @property
    def over(self) -> bool:
        return self.coordinator.over

    @property
    def status(self) -> str:
        return self.coordinator.status if self.over else "paused" if self.paused else "running"


class Scheduler:
    """`sharing` is "fifo" (the oldest job first) or "fair" (the user with the fewest slots).

    With every worker dead, a job waits `patience` seconds for one that is expected back.
    """

    def __init__(self, *, sharing: str = "fifo", patience: float = 60.0) -> None:
        self._sharing, self._patience = sharing, patience
        self.jobs: dict[str, ScheduledJob] = {}  # until they are over
        self._slots = Slots()
        self._now = self._last_loss = 0.0

    def submit(
        self, job: ScheduledJob, now: float, origin: float, restored: Iterable[m.Restored] = ()
    ) -> None:
        """Queue a job, whose trace counts time from `origin`. It starts at the next `handle`."""
        self.jobs[job.id], job.chronicle.origin = job, origin
        for event in restored:
            job.coordinator.step(event, now)
            job.script.hear(event)
            if event.complete:
                text = f"{event.task} is complete already, says the checkpoint."
                job.chronicle.log(now, "restored", text, task=event.task)
        job.coordinator.step(m.Submitted(dict(self._slots.racks)), now)
        job.chronicle.submitted(now)

    def handle(self, news: Iterable[p.News], backend: p.Backend, now: float) -> None:
        self._now, waiting = now, deque(news)

        def obey(commands: Commands) -> None:
            for command in list(commands):
                waiting.extend(backend.carry_out(command))

        while True:
            while waiting:
                obey(self._hear(waiting.popleft()))
            obey(self._settle())
            if not waiting:
                obey(self._fill_slots())
            if not waiting:
                return

    # News

    def _hear(self, news: p.News) -> Commands:
        match news:
            case m.Committed() | m.Copied() | m.LastGasp():
                yield from self._about_attempt(news)
            case m.Finished() | m.Failed() | m.FetchFailed():
                self._slots.release(news.attempt)
                yield from self._about_attempt(news)
            case p.Halted(attempt):
                self._slots.release(attempt)
            case m.Progressed(id) | m.Published(id) | m.Abort(id) if id in self.jobs:
                yield from self._step(self.jobs[id], news)
            case p.Beat():
                yield from self._look_for_stragglers()
            case m.WorkerJoined():
                yield from self._worker_joined(news)
            case m.WorkerLost():
                yield from self._worker_lost(news)
            case p.WorkerStalled(worker, why) if self._slots.stall(worker, why is not None):
                kind = "worker_stalled" if why else "worker_recovered"
                self._log(kind, f"{worker} {why or 'is answering again'}.", worker)
            case p.Resume(id, pause_after) if job := self.jobs.get(id):
                if job.paused:
                    job.chronicle.log(self._now, "resumed", "The job resumes.")
                job.paused = False
                job.script.pause_at(pause_after)

    def _about_attempt(self, news: m.AttemptEvent) -> Commands:
        if (job := self.jobs.get(news.attempt.job)) and (event := job.script.as_heard(news)):
            yield from self._step(job, event)

    def _worker_joined(self, joined: m.WorkerJoined) -> Commands:
        yield from self._worker_lost(
            m.WorkerLost(joined.worker, "a new process has taken its place")
        )
        self._slots.join(joined)
        self._log("worker_joined", f"{joined.worker} joins, with an empty disk.", joined.worker)
        yield from self._tell_every_job(joined)

    def _worker_lost(self, loss: m.WorkerLost) -> Commands:
        was_alive = loss.worker in self._slots.racks
        held = self._slots.held_on(loss.worker) if was_alive else []
        self._slots.lose(loss.worker, returning=loss.returning)
        if was_alive or loss.returning:
            self._last_loss = self._now
        if was_alive:
            self._log("worker_down", f"{loss.worker} is lost: {loss.why}.", loss.worker)
            if any(job.script.explains_loss(loss.worker, held) for job in self.jobs.values()):
                loss = replace(loss, crashed=False)
            yield from self._tell_every_job(loss)

    def _tell_every_job(self, event: m.WorkerJoined | m.WorkerLost) -> Commands:
        for job in list(self.jobs.values()):
            yield from self._step(job, event)
            job.script.hear(event)

    def _log(self, kind: str, text: str, worker: str) -> None:
        # Simulated jobs share a trace, which should hear of it once.
        for job in {id(job.trace): job for job in self.jobs.values()}.values():
            job.chronicle.log(self._now, kind, text, worker=worker)

    # One step of a coordinator

    def _step(self, job: ScheduledJob, event: m.CoordinatorEvent) -> Commands:
        now, due = self._now, list[tuple[m.AttemptId, Fault]]()
        for command in job.coordinator.step(event, now):
            match command:
                case m.Launch():
                    yield self._start(job, command)
                case m.Commit() | m.Stop() | m.Publish():
                    yield command
                case _:
                    job.chronicle.decided(now, command)
                    if isinstance(command, m.AttemptEnded):
                        due += [(command.attempt, f) for f in job.script.faults_after(command)]
        for attempt, fault in due:
            yield from self._inject(job, attempt, fault)
        if job.over and job.id in self.jobs:
            del self.jobs[job.id]
            yield p.Notify(job.id, over=True)

    def _start(self, job: ScheduledJob, launch: m.Launch) -> p.Start:
        self._slots.take(launch.attempt, job.tables.tasks[launch.attempt.task].kind)
        job.chronicle.launched(self._now, launch)
        start = job.script.start(launch)
        for fault in start.faults:
            job.chronicle.injected(self._now, start.attempt, fault)
        return start

    def _inject(self, job: ScheduledJob, attempt: m.AttemptId, fault: Fault) -> Commands:
        job.chronicle.injected(self._now, attempt, fault)
        if isinstance(fault, Kill):
            yield p.KillWorker(attempt.worker)
        else:
            lost = JobFailure("coordinator", f"The coordinator was lost after {attempt.task}.")
            yield from self._step(job, m.Abort(job.id, lost))

    # When all the news has been heard

    def _settle(self) -> Commands:
        """Pause or end each job whose time has come."""
        for job in self._running():
            if job.coordinator.failure:
                yield from self._step(job, m.Tick())
            elif job.script.holding:
                continue
            elif job.script.pause_is_due and not job.tables.running:
                job.paused, text = True, f"The job pauses after {job.script.pause_after}."
                job.chronicle.log(self._now, "job_paused", text)
                yield p.Notify(job.id, over=False)
            elif job.tables.complete:
                yield from self._step(job, m.Tick())
            elif not self._slots.racks and not self._help_is_coming():
                failure = JobFailure("no_workers", "No worker is left to run it.")
                yield from self._step(job, m.Abort(job.id, failure))

    def _running(self) -> list[ScheduledJob]:
        return [job for job in self.jobs.values() if not job.paused]

    def _help_is_coming(self) -> bool:
        return self._slots.any_returning and self._now - self._last_loss < self._patience

    def _fill_slots(self) -> Commands:
        # Where reduces have slots of their own, each kind of slot is shared out by itself.
        apart = any(job.tables.job.overlap for job in self.jobs.values())
        for kinds in ([MAP], [REDUCE]) if apart else ([MAP, REDUCE],):
            jobs = self._running() if any(map(self._slots.free.get, kinds)) else []
            if self._sharing == "fair" and len(jobs) > 1:
                yield from self._share_fairly(jobs, kinds)
            else:
                yield from (start for job in jobs for start in self._offer(job, kinds, None))

    def _share_fairly(self, jobs: list[ScheduledJob], kinds: list[str]) -> Commands:
        held: Counter[str] = Counter()
        for job in self.jobs.values():
            held[job.user] += sum(job.tables.attempts_running[kind] for kind in kinds)
        while jobs:
            job = min(jobs, key=lambda job: held[job.user])
            if start := next(self._offer(job, kinds, 1), None):
                held[job.user] += 1
                yield start
            else:
                jobs.remove(job)

    def _offer(self, job: ScheduledJob, kinds: list[str], most: int | None) -> Commands:
        for kind in kinds:
            if job.script.repeatable:
                for offer in job.script.offers(kind, self._slots):
                    yield from self._step(job, offer)
            elif (free := self._slots.free[kind]) and job.coordinator.wants(kind):
                if kind == REDUCE and not job.tables.job.overlap:
                    free = self._slots.tried_first(kind)
                yield from self._step(job, m.SlotsFree(kind, dict(free), most))

    def _look_for_stragglers(self) -> Commands:
        yield from self._settle()
        yield from self._fill_slots()  # first attempts come before backups
        slots = self._slots
        for job in self._running():
            if isinstance(job.coordinator, StandIn):
                yield from self._step(job, m.Heartbeats(slots.stalled()))
                continue
            kind = job.coordinator.phase
            if slots.free[kind] and job.script.allows_backups and not job.coordinator.failure:
                roster = job.script.roster(slots) if job.script.repeatable else ()
                workers = slots.capacities(kind), slots.stalled(), roster
                yield from self._step(job, m.SlotsSpare(dict(slots.free[kind]), *workers))

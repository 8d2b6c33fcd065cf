"""Carries events to each job's coordinator and its commands back, and shares out the workers.

Control flows one way. A back end calls `handle` with its news. `handle` calls `carry_out` on the
back end for each command, and returns when there is nothing more to do.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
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
        self._commands: list[p.Command] = []  # decided on, and not yet carried out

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
        while True:
            while waiting:
                self._hear(waiting.popleft())
                self._obey(backend, waiting)
            self._settle()
            self._obey(backend, waiting)
            if not waiting:
                self._fill_slots()
                self._obey(backend, waiting)
            if not waiting:
                return

    def _obey(self, backend: p.Backend, answers: deque[p.News]) -> None:
        commands, self._commands = self._commands, []
        for command in commands:
            answers += backend.carry_out(command)

    def attempts_on(self, worker: str) -> list[m.AttemptId]:
        return self._slots.held_on(worker)

    # News

    def _hear(self, news: p.News) -> None:
        match news:
            case m.Finished() | m.Failed() | m.FetchFailed():
                self._slots.release(news.attempt)
                self._about_attempt(news)
            case m.Committed() | m.Copied() | m.LastGasp():
                self._about_attempt(news)
            case p.Halted(attempt):
                self._slots.release(attempt)
            case m.Progressed(id) | m.Published(id) | m.Abort(id) if id in self.jobs:
                self._step(self.jobs[id], news)
            case p.Beat():
                self._look_for_stragglers()
            case m.WorkerJoined():
                self._worker_joined(news)
            case m.WorkerLost():
                self._worker_lost(news)
            case p.WorkerStalled(worker, why) if self._slots.stall(worker, why is not None):
                kind = "worker_stalled" if why else "worker_recovered"
                self._log(kind, f"{worker} {why or 'is answering again'}.", worker)
            case p.WorkerWithheld(worker, withheld):
                self._slots.stall(worker, withheld)
            case p.Resume(id, pause_after) if job := self.jobs.get(id):
                if job.paused:
                    job.chronicle.log(self._now, "resumed", "The job resumes.")
                job.paused = False
                job.script.pause_at(pause_after)

    def _about_attempt(self, news: m.AttemptEvent) -> None:
        if (job := self.jobs.get(news.attempt.job)) and (event := job.script.as_heard(news)):
            self._step(job, event)

    def _worker_joined(self, joined: m.WorkerJoined) -> None:
        self._worker_lost(m.WorkerLost(joined.worker, "a new process has taken its place"))
        self._slots.join(joined)
        self._log("worker_joined", f"{joined.worker} joins, with an empty disk.", joined.worker)
        self._tell_every_job(joined)

    def _worker_lost(self, loss: m.WorkerLost) -> None:
        was_alive = loss.worker in self._slots.racks
        held = self._slots.held_on(loss.worker) if was_alive else []
        self._slots.lose(loss.worker, returning=loss.returning)
        if was_alive or loss.returning:
            self._last_loss = self._now
        if was_alive:
            self._log("worker_down", f"{loss.worker} is lost: {loss.why}.", loss.worker)
            if any(job.script.explains_loss(loss.worker, held) for job in self.jobs.values()):
                loss = replace(loss, crashed=False)
            self._tell_every_job(loss)

    def _tell_every_job(self, event: m.WorkerJoined | m.WorkerLost) -> None:
        for job in list(self.jobs.values()):
            self._step(job, event)
            job.script.hear(event)

    def _log(self, kind: str, text: str, worker: str) -> None:
        # Simulated jobs share a trace, which should hear of it once.
        for job in {id(job.trace): job for job in self.jobs.values()}.values():
            job.chronicle.log(self._now, kind, text, worker=worker)

    # One step of a coordinator

    def _step(self, job: ScheduledJob, event: m.CoordinatorEvent) -> None:
        due: list[tuple[m.AttemptId, Fault]] = []
        for command in job.coordinator.step(event, self._now):
            match command:
                case m.Launch():
                    self._start(job, command)
                case m.Commit() | m.Stop() | m.Publish():
                    self._commands.append(command)
                case m.AttemptEnded():
                    job.chronicle.ended(self._now, command.attempt, command.outcome)
                    for fault in job.script.faults_after(command):
                        due.append((command.attempt, fault))
                case _:
                    job.chronicle.decided(self._now, command)
        for attempt, fault in due:
            self._inject(job, attempt, fault)
        if job.coordinator.over and job.id in self.jobs:
            del self.jobs[job.id]
            self._commands.append(p.Notify(job.id, over=True))

    def _start(self, job: ScheduledJob, launch: m.Launch) -> None:
        self._slots.take(launch.attempt, job.tables.tasks[launch.attempt.task].kind)
        job.chronicle.launched(self._now, launch)
        start = job.script.start(launch)
        for fault in start.faults:
            job.chronicle.injected(self._now, start.attempt, fault)
        self._commands.append(start)

    def _inject(self, job: ScheduledJob, attempt: m.AttemptId, fault: Fault) -> None:
        job.chronicle.injected(self._now, attempt, fault)
        if isinstance(fault, Kill):
            self._commands.append(p.KillWorker(attempt.worker))
        else:
            lost = JobFailure("coordinator", f"The coordinator was lost after {attempt.task}.")
            self._step(job, m.Abort(job.id, lost))

    # When all the news has been heard

    def _settle(self) -> None:
        """Pause or end each job whose time has come."""
        for job in self._running():
            if job.coordinator.failure:
                self._step(job, m.Tick())
            elif job.script.holding:
                continue
            elif job.script.pause_is_due and not job.tables.running:
                job.paused, text = True, f"The job pauses after {job.script.pause_after}."
                job.chronicle.log(self._now, "job_paused", text)
                self._commands.append(p.Notify(job.id, over=False))
            elif job.tables.complete:
                self._step(job, m.Tick())
            elif not self._slots.racks and not self._help_is_coming():
                failure = JobFailure("no_workers", "No worker is left to run it.")
                self._step(job, m.Abort(job.id, failure))

    def _running(self) -> list[ScheduledJob]:
        return [job for job in self.jobs.values() if not job.paused]

    def _help_is_coming(self) -> bool:
        return self._slots.any_returning and self._now - self._last_loss < self._patience

    def _fill_slots(self) -> None:
        jobs = self._running()
        if len(jobs) == 1:  # there is nothing to share
            self._offer(jobs[0], (MAP, REDUCE))
            return
        # Where reduces have slots of their own, each kind of slot is shared out by itself.
        apart = any(job.tables.job.overlap for job in jobs)
        for kinds in ([MAP], [REDUCE]) if apart else ([MAP, REDUCE],):
            if not any(map(self._slots.free.get, kinds)):
                continue
            if self._sharing == "fair":
                self._share_fairly(list(jobs), kinds)
            else:
                for job in jobs:
                    self._offer(job, kinds)

    def _share_fairly(self, jobs: list[ScheduledJob], kinds: Sequence[str]) -> None:
        held: dict[str, int] = defaultdict(int)
        for job in self.jobs.values():
            for kind in kinds:
                held[job.user] += job.tables.attempts_running[kind]
        while jobs and any(map(self._slots.free.get, kinds)):
            job = min(jobs, key=lambda job: held[job.user])
            if self._offer(job, kinds, most=1):
                held[job.user] += 1
            else:
                jobs.remove(job)

    def _offer(self, job: ScheduledJob, kinds: Sequence[str], most: int | None = None) -> int:
        """Offer it the free slots, and say how many it took."""
        before = len(job.tables.running)
        for offer in self._offers(job, kinds, most):
            self._step(job, offer)
            if len(job.tables.running) - before == most:
                break
        return len(job.tables.running) - before

    def _offers(
        self, job: ScheduledJob, kinds: Sequence[str], most: int | None
    ) -> Iterator[m.SlotsFree]:
        for kind in kinds:
            if job.script.repeatable:
                yield from job.script.offers(kind, self._slots)
            elif (free := self._slots.free[kind]) and job.coordinator.wants(kind):
                if kind == REDUCE and not job.tables.job.overlap:
                    free = self._slots.tried_first(kind)
                yield m.SlotsFree(kind, dict(free), most)

    def _look_for_stragglers(self) -> None:
        self._settle()
        self._fill_slots()  # first attempts come before backups
        slots = self._slots
        for job in self._running():
            if isinstance(job.coordinator, StandIn):
                self._step(job, m.Heartbeats(slots.stalled()))
                continue
            kind = job.coordinator.phase
            if slots.free[kind] and job.script.allows_backups and not job.coordinator.failure:
                roster = job.script.roster(slots) if job.script.repeatable else ()
                workers = slots.capacities(kind), slots.stalled(), roster
                self._step(job, m.SlotsSpare(dict(slots.free[kind]), *workers))

"""The coordinator: events in, commands out.

A back end sets the time with `at(now)`, reports what has happened, and then carries out
`commands()`. It calls `look_for_stragglers()` at a steady beat.

    coordinator.at(now).finished(attempt)
    for command in coordinator.commands():
        ...
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

from mrlab.display import plural
from mrlab.scheduling import attempts
from mrlab.scheduling.backups import backups, policy_failure
from mrlab.scheduling.commands import Command, Notify, Publish
from mrlab.scheduling.job_state import JobState
from mrlab.scheduling.state import MAP, REDUCE, Assignment, Failure, Task, Worker


class Coordinator:
    """`sharing` is "fifo" (the oldest job first) or "fair" (the user with the fewest slots).

    With every worker dead, a job waits `patience` seconds for one that is expected back.
    """

    def __init__(self, *, sharing: str = "fifo", patience: float = 60.0) -> None:
        self.sharing, self.patience = sharing, patience
        self.now = 0.0
        self.workers: dict[str, Worker] = {}
        self.jobs: list[JobState] = []
        self._free: dict[str, dict[str, Worker]] = {MAP: {}, REDUCE: {}}
        self._alive = 0
        self._last_loss = 0.0
        self._outbox: list[Command] = []

    def at(self, now: float) -> Self:
        self.now = now
        for job in self.jobs:
            job.now = now - job.origin
        return self

    # Jobs

    def submit(self, job: JobState, *, origin: float | None = None) -> None:
        """Queue a job. Its trace counts time from `origin`, by default from now."""
        job.origin = self.now if origin is None else origin
        job.now = self.now - job.origin
        job.enqueue(self.workers)
        self.jobs.append(job)
        maps, reduces = (plural(len(job.tasks[kind]), f"{kind} task") for kind in (MAP, REDUCE))
        job.log("submitted", f"The job is submitted, with {maps} and {reduces}.")

    def resume(self, job: JobState, pause_after: str | None = None) -> None:
        if not job.over:
            if job.status == "paused":
                job.log("resumed", "The job resumes.")
            job.status, job.pause_after = "running", pause_after

    def cancel(self, job: JobState) -> None:
        self._outbox += attempts.end_job(job, "cancelled")

    def abort(self, job: JobState, failure: Failure) -> None:
        self._outbox += attempts.end_job(job, "failed", failure)

    # Workers

    def worker_joined(self, worker: Worker, *, by_hand: bool = False) -> None:
        """A worker is ready, with an empty disk. `by_hand`: a user restarted it on purpose."""
        if worker.name in self.workers:
            self.worker_lost(worker.name, "a new process has taken its place")
        self.workers[worker.name] = worker
        self._alive += 1
        self._update_free(worker)
        self._tell_jobs("worker_joined", f"{worker.name} joins, with an empty disk.", worker)
        if by_hand:
            for job in self.jobs:
                job.benched.pop(worker.name, None)

    def worker_lost(
        self, name: str, why: str, *, crashed: bool = False, returning: bool = False
    ) -> None:
        """A worker and its disk are gone. `crashed`: what it was running may be the cause."""
        worker = self.workers[name]
        worker.returning = returning
        if not worker.alive:
            self._last_loss = self.now if returning else self._last_loss  # patience starts anew
            return
        worker.alive = False
        self._alive -= 1
        self._last_loss = self.now
        self._update_free(worker)
        self._tell_jobs("worker_down", f"{name} is lost: {why}.", worker)
        victims = [job.script.victim for job in self.jobs]
        injected = any(a and a.worker is worker for a in victims)
        injected |= any(attempt.struck for attempt in worker.attempts)
        for attempt in worker.attempts:
            if attempt.running:
                attempts.lose(attempt, why if crashed and not injected else None)
        worker.attempts.clear()
        for job in self.jobs:
            self._forget_disk(job, worker)

    def worker_stalled(self, name: str, why: str | None) -> None:
        """A worker cannot be counted on, for the reason `why`. None: it can again."""
        worker = self.workers[name]
        if worker.alive and worker.stalled != (why is not None):
            worker.stalled = why is not None
            self._update_free(worker)
            kind = "worker_stalled" if why else "worker_recovered"
            self._tell_jobs(kind, f"{name} {why or 'is answering again'}.", worker)

    # Attempts. A report on one that was outrun or cancelled only frees its slot.

    def finished(self, attempt: Assignment, *, skipped: int = 0) -> None:
        if self._release(attempt):
            self._outbox += attempts.finish(attempt, skipped)

    def failed(self, attempt: Assignment, error: Any, *, hopeless: bool = False) -> None:
        if self._release(attempt):
            attempts.fail(attempt, error, hopeless=hopeless)

    def fetch_failed(self, attempt: Assignment, missing: Iterable[Task] = ()) -> None:
        if self._release(attempt):
            attempts.fail_fetch(attempt, list(missing))

    def stopped(self, attempt: Assignment) -> None:
        """An attempt that was told to `Stop` has done so."""
        self._release(attempt)

    def last_gasp(self, attempt: Assignment, record: int) -> None:
        """It may come before or after the loss of the worker, or never."""
        if not attempt.job.over and not attempt.struck:
            attempts.note_gasp(attempt, record)

    # Decisions

    def commands(self) -> list[Command]:
        for job in self.jobs:
            self._settle(job)
        self.jobs = [job for job in self.jobs if not job.over]
        # Where reduces have slots of their own, each kind of slot is shared out by itself.
        if any(job.overlap for job in self.jobs):
            self._fill_slots([MAP])
            self._fill_slots([REDUCE])
        else:
            self._fill_slots([MAP, REDUCE])
        outbox, self._outbox = self._outbox, []
        return outbox

    def look_for_stragglers(self) -> None:
        self._outbox = self.commands()  # first attempts come before backups
        for job in self.jobs:
            if job.status == "running" and not job.failure and not job.script.holding:
                try:
                    self._back_up(job)
                except Exception as error:  # the policy may be a student's
                    self.abort(job, policy_failure(error))

    def _back_up(self, job: JobState) -> None:
        kind = MAP if job.left[MAP] and job.needs_maps else REDUCE
        if self._free[kind]:
            for task, worker in backups(job, kind, self._free[kind]):
                self._launch(job, task, worker)

    def _fill_slots(self, kinds: Sequence[str]) -> None:
        offers = {j: j.placements(self._free, kinds) for j in self.jobs if j.status == "running"}
        while offers:
            job = self._neediest(offers, kinds) if self.sharing == "fair" else next(iter(offers))
            if placement := next(offers[job], None):
                self._launch(job, *placement)
            else:
                del offers[job]

    def _neediest(self, jobs: Iterable[JobState], kinds: Sequence[str]) -> JobState:
        held: Counter[str] = Counter()
        for job in self.jobs:
            held[job.user] += sum(len(job.running_by_kind[kind]) for kind in kinds)
        return min(jobs, key=lambda job: held[job.user])

    def _settle(self, job: JobState) -> None:
        """Pause or end the job, if the time has come."""
        if job.status != "running":
            return
        if job.failure and job.failure.attempt:
            if job.now >= job.give_up_at or job.all_complete_before(job.failure.attempt.task):
                self.abort(job, job.failure)
        elif job.script.holding:
            return
        elif job.at_pause:
            job.status = "paused"
            job.log("job_paused", f"The job pauses after {job.pause_after}.")
            self._outbox.append(Notify(job))
        elif job.complete and job.must_publish:
            job.must_publish = False
            self._outbox.append(Publish(job))
        elif job.complete:
            self._outbox += attempts.end_job(job, "done")
        elif not self._alive and not self._help_is_coming():
            self.abort(job, Failure("no_workers", "No worker is left to run it."))

    def _help_is_coming(self) -> bool:
        expected = any(worker.returning for worker in self.workers.values())
        return expected and self.now - self._last_loss < self.patience

    def _launch(self, job: JobState, task: Task, worker: Worker) -> None:
        self._outbox.append(attempts.launch(job, task, worker))
        self._update_free(worker)

    def _release(self, attempt: Assignment) -> bool:
        """Free the attempt's slot, and say whether its result still matters."""
        if attempt in attempt.worker.attempts:
            attempt.worker.attempts.remove(attempt)
            self._update_free(attempt.worker)
        return attempt.running

    def _forget_disk(self, job: JobState, worker: Worker) -> None:
        job.benched.pop(worker.name, None)  # so that a second death moves it to the end
        job.benched[worker.name] = None
        if job.script.victim and job.script.victim.worker is worker:
            job.script.victim = None
        held = {task for task in job.on_disk.pop(worker.name, []) if task.holder == worker.name}
        if job.over:
            return
        # Reduces first: whether a lost map is still needed depends on what they have lost.
        for task in sorted(held, key=lambda t: (t.kind == MAP, t.index)):
            attempts.lose_output(job, task)

    def _update_free(self, worker: Worker) -> None:
        for kind, free in self._free.items():
            if worker.has_room(kind):
                free[worker.name] = worker
            else:
                free.pop(worker.name, None)

    def _tell_jobs(self, kind: str, text: str, worker: Worker) -> None:
        # Simulated jobs share a trace, which should hear of it once.
        for job in {id(job.trace): job for job in self.jobs if not job.over}.values():
            job.log(kind, text, worker=worker.name)

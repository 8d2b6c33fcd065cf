"""The life of an attempt: how it starts, each way that it can end, and what follows."""

from collections.abc import Iterator
from typing import Any

from mrlab.display import plural
from mrlab.faults import Fail, Kill
from mrlab.scheduling.commands import Command, Commit, KillWorker, Launch, Notify, Stop
from mrlab.scheduling.job_state import AFTER_COPY, JobState
from mrlab.scheduling.placement import locality
from mrlab.scheduling.script import describe
from mrlab.scheduling.state import COMPLETED, MAP, REDUCE, Assignment, Failure, Task, Worker
from mrlab.trace import Attempt

MOST_FAILURES = 4  # Hadoop's default
CRASHES_TO_SKIP = 2  # the paper's "more than one failure on a particular record"
MOST_UNEXPLAINED_FETCHES = 4
SLOW_FAILURE = 2.0  # seconds; an error that is this slow to reach is not waited for four times
GRACE = 2.0  # seconds that a failing job gives its earlier tasks, so that the first error is told

_NEAR = {
    "node": ", which holds its split",
    "rack": ", in its split's rack",
    "remote": ", far from its split",
}


def launch(job: JobState, task: Task, worker: Worker) -> Launch:
    backup, near = bool(task.running), locality(task, worker, job.workers)
    number = len(task.attempts) + 1
    record = Attempt(
        task.name, number, worker.name, job.now, backup=backup, locality=near, job=job.name
    )
    attempt = Assignment(job, task, worker, record)
    attempt.copy_only = task.kind == REDUCE and job.pause_after in AFTER_COPY
    task.move("launch")
    task.attempts.append(attempt)
    worker.attempts.append(attempt)
    job.idle[task.kind].remove(task)
    job.running[attempt] = None
    job.running_by_kind[task.kind].add(attempt)
    job.trace.attempts.append(record)
    what = f"A backup of {task.name} starts" if backup else f"{task.name} starts"
    again = " again" if number > 1 and not backup else ""
    _log(attempt, "launched", f"{what}{again} on {worker.name}{_NEAR.get(near or '', '')}.")
    attempt.faults = job.script.at_launch(attempt)
    for fault in attempt.faults:
        _log(attempt, "fault", f"Injected fault: {describe(fault, attempt)}")
    return Launch(attempt, attempt.faults)


def finish(attempt: Assignment, skipped: int) -> Iterator[Command]:
    """The first attempt to finish wins."""
    job, task, worker = attempt.job, attempt.task, attempt.worker.name
    if attempt.copy_only:
        job.hold(task, worker)
        _end(attempt, "paused", f"{task.name} has copied its input to {worker}, and waits.")
        return
    task.move("commit")
    task.committed, task.skipped = attempt, skipped
    job.hold(task, worker if task.kind == MAP and job.tasks[REDUCE] else None)
    job.awaiting_backup.discard(task)
    job.left[task.kind] -= 1
    job.durations[task.kind][task] = job.age(attempt)
    job.completed_by[worker] += 1
    where = "stays on that worker's disk" if task.holder else "is committed"
    _end(attempt, "committed", f"{task.name} finishes on {worker}. Its output {where}.")
    yield Commit(attempt)
    for rival in task.running:
        _end(rival, "outrun", f"The attempt at {task.name} on {rival.worker.name} lost the race.")
        yield Stop(rival)
    if task.holder and job.left[MAP] == 0:
        if job.barrier_at is None:
            job.barrier_at = job.now
        job.log("barrier", "Every map task is complete, so reducing may begin.")
    if skipped:
        _check_skips(attempt)
    yield from _strike_after(attempt)


def _strike_after(attempt: Assignment) -> Iterator[Command]:
    for fault in attempt.job.script.at_commit(attempt):
        _log(attempt, "fault", f"Injected fault: {describe(fault, attempt)}")
        if isinstance(fault, Kill):
            yield KillWorker(attempt.worker.name)
        else:
            lost = Failure("coordinator", f"The coordinator was lost after {attempt.task.name}.")
            yield from end_job(attempt.job, "failed", lost)


def fail(attempt: Assignment, error: Any, *, hopeless: bool) -> None:
    """The attempt raised an error. Unless that is `hopeless`, the task is tried again."""
    attempt.error = error
    _end(attempt, "failed", f"{attempt.task.name} fails on {attempt.worker.name}: {error}")
    repeated = sum(earlier.error == error for earlier in attempt.task.failures) > 1
    slow = attempt.job.now - attempt.record.start > SLOW_FAILURE
    injected = any(isinstance(fault, Fail) for fault in attempt.faults)
    _count_failure(attempt, give_up=hopeless or (repeated and slow and not injected))


def lose(attempt: Assignment, crash: str | None) -> None:
    """The attempt's worker is gone. It counts as a failure if the task may be the cause."""
    _end(attempt, "worker_lost", f"{attempt.task.name} was running there, so its work is lost.")
    if crash:
        attempt.error = crash
        _count_failure(attempt, give_up=False)


def note_gasp(attempt: Assignment, record: int) -> None:
    """The dying process left the number of the record that it was on (the paper's 4.6)."""
    task = attempt.task
    attempt.gasp = record
    _log(attempt, "last_gasp", f"Last gasp: {task.name} was on its record {record + 1:,}.")
    crashes = sum(other.gasp == record for other in task.attempts)
    if attempt.job.may_skip and crashes >= CRASHES_TO_SKIP and record not in task.skip:
        task.skip.add(record)
        _log(attempt, "skip", f"That record has crashed {task.name} twice, and will be skipped.")
        _check_skips(attempt)


def fail_fetch(attempt: Assignment, missing: list[Task]) -> None:
    """A reducer could not copy its input. That is no fault of its own, so it costs no retry.

    `missing` are maps whose output could not be had although their worker seems well.
    """
    job = attempt.job
    _end(attempt, "fetch_failed", f"{attempt.task.name} cannot fetch its input, and must wait.")
    for task in missing:
        if task.state == COMPLETED:
            lose_output(job, task)
    job.unexplained_fetches += bool(missing)
    if job.unexplained_fetches > MOST_UNEXPLAINED_FETCHES * len(job.workers):
        _doom(Failure("shuffle", "Reducers keep failing to fetch from live workers.", attempt))


def lose_output(job: JobState, task: Task) -> None:
    holder, task.holder = task.holder, None
    if task.kind == REDUCE:
        return  # only the input that it had copied before a pause
    task.move("lose output")
    job.left[MAP] += 1
    job.idle[MAP].add(task, first=True)
    job.durations[MAP].pop(task, None)
    if task.committed:
        task.committed.record.outcome = "output_lost"
        task.committed.record.details["lost_at"] = job.now
    fate = "so it must run again" if job.needs_maps else "but no reducer is waiting for it"
    text = f"The output of {task.name} was on {holder}'s disk, {fate}."
    job.log("output_lost", text, task=task.name, worker=holder)


def end_job(job: JobState, status: str, failure: Failure | None = None) -> Iterator[Command]:
    if job.over:
        return
    for attempt in list(job.running):
        _end(attempt, "cancelled", f"{attempt.task.name} is stopped on {attempt.worker.name}.")
        yield Stop(attempt)
    job.status, job.failure = status, failure
    said = {"done": "is complete.", "cancelled": "is cancelled.", "failed": "has failed. "}
    job.log(status, f"The job {said[status]}{failure.text if failure else ''}")
    yield Notify(job)


def _count_failure(attempt: Assignment, *, give_up: bool) -> None:
    failures = len(attempt.task.failures)
    if give_up or failures >= MOST_FAILURES:
        _doom(Failure("task", f"{attempt.task.name} failed {plural(failures, 'time')}.", attempt))


def _check_skips(attempt: Assignment) -> None:
    job = attempt.job
    if sum(max(task.skipped, len(task.skip)) for task in job.by_name.values()) > job.may_skip:
        _doom(Failure("skips", f"More than {plural(job.may_skip, 'record')} went bad.", attempt))


def _doom(failure: Failure) -> None:
    """The job will fail. Of several errors it reports the earliest task's, not the quickest."""
    assert failure.attempt
    job, known = failure.attempt.job, failure.attempt.job.failure
    if known is None:
        job.failure, job.give_up_at = failure, job.now + GRACE
    elif known.attempt and failure.attempt.task.position < known.attempt.task.position:
        job.failure = failure


def _end(attempt: Assignment, outcome: str, text: str) -> None:
    job, task = attempt.job, attempt.task
    attempt.record.outcome, attempt.record.end = outcome, job.now
    del job.running[attempt]
    job.running_by_kind[task.kind].remove(attempt)
    if job.script.victim is attempt:
        job.script.victim = None
    if task.state != COMPLETED and not task.running:
        task.move("requeue")
        job.idle[task.kind].add(task, first=True)
    _log(attempt, outcome, text)


def _log(attempt: Assignment, kind: str, text: str) -> None:
    record = attempt.record
    attempt.job.log(kind, text, task=record.task, attempt=record.number, worker=record.worker)

"""One job's part of a trace: a row for each attempt, and a sentence for each thing that happens."""

from typing import Any

from mrlab.display import plural
from mrlab.faults import Fail, Fault, Freeze, Kill, Slow
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.messages import AttemptId
from mrlab.mapreduce.tables import Tables
from mrlab.trace import Attempt, Event, Trace

_NEAR = {
    "node": ", which holds its split",
    "rack": ", in its split's rack",
    "remote": ", far from its split",
}
_ENDINGS = {
    "outrun": "The attempt at {task} on {worker} lost the race.",
    "failed": "{task} fails on {worker}: {error}",
    "worker_lost": "{task} was running there, so its work is lost.",
    "fetch_failed": "{task} cannot fetch its input, and must wait.",
    "paused": "{task} has copied its input to {worker}, and waits.",
    "cancelled": "{task} is stopped on {worker}.",
}
_JOB_ENDINGS = {"done": "is complete.", "cancelled": "is cancelled.", "failed": "has failed. "}


class Chronicle:
    def __init__(self, name: str, trace: Trace, tables: Tables) -> None:
        self._name, self.trace, self._tables = name, trace, tables
        self.origin = 0.0  # the time that the trace calls 0
        self.rows: dict[AttemptId, Attempt] = {}
        self.committed: dict[str, Attempt] = {}  # each task's latest

    def log(self, now: float, kind: str, text: str, /, **details: Any) -> None:
        self.trace.events.append(
            Event(now - self.origin, kind, text, {"job": self._name, **details})
        )

    def submitted(self, now: float) -> None:
        counts = (
            plural(len(tasks), f"{kind} task") for kind, tasks in self._tables.of_kind.items()
        )
        self.log(now, "submitted", f"The job is submitted, with {' and '.join(counts)}.")

    def launched(self, now: float, launch: m.Launch) -> None:
        _, task, number, worker = attempt = launch.attempt
        row = self.rows[attempt] = Attempt(task, number, worker, now - self.origin, job=self._name)
        row.backup, row.locality = launch.backup, launch.locality
        self.trace.attempts.append(row)
        what = f"A backup of {task} starts" if launch.backup else f"{task} starts"
        again = " again" if number > 1 and not launch.backup else ""
        near = _NEAR.get(launch.locality or "", "")
        self._log_attempt(now, attempt, "launched", f"{what}{again} on {worker}{near}.")

    def injected(self, now: float, attempt: AttemptId, fault: Fault) -> None:
        text = _describe(fault, attempt.task, attempt.worker)
        self._log_attempt(now, attempt, "fault", f"Injected fault: {text}")

    def decided(self, now: float, decision: m.Decision) -> None:
        match decision:
            case m.BarrierReached():
                self.log(now, "barrier", "Every map task is complete, so reducing may begin.")
            case m.OutputLost(task, worker, needed):
                if row := self.committed.get(task):
                    row.outcome, row.details["lost_at"] = "output_lost", now - self.origin
                fate = "so it must run again" if needed else "so it reruns if a reducer needs it"
                text = f"The output of {task} was on {worker}'s disk, {fate}."
                self.log(now, "output_lost", text, task=task, worker=worker)
            case m.CopyLost(attempt):
                row = self.rows[attempt]
                row.outcome, row.details["lost_at"] = "output_lost", now - self.origin
                text = f"The output of {attempt.task} on {attempt.worker}'s disk is lost."
                self._log_attempt(now, attempt, "output_lost", text)
            case m.NothingToFetch(task, worker, wanted, source):
                text = f"{task} cannot start on {worker}: {source} has no output of {wanted}."
                self.log(now, "nothing_to_fetch", text, worker=worker)
            case m.GaspHeard(attempt, record, skipped):
                text = f"Last gasp: {attempt.task} was on its record {record + 1:,}."
                self._log_attempt(now, attempt, "last_gasp", text)
                if skipped:
                    text = f"That record has crashed {attempt.task} twice, and will be skipped."
                    self._log_attempt(now, attempt, "skip", text)
            case m.JobEnded(status, failure):
                self.log(
                    now, status, f"The job {_JOB_ENDINGS[status]}{failure.text if failure else ''}"
                )

    def ended(self, now: float, attempt: AttemptId, outcome: str) -> None:
        row, task = self.rows[attempt], self._tables.tasks[attempt.task]
        row.outcome, row.end = outcome, now - self.origin
        if outcome == "committed":
            self.committed[attempt.task] = row
            place = "stays on that worker's disk" if task.holder else "is committed"
            text = f"{attempt.task} finishes on {attempt.worker}. Its output {place}."
        else:
            error = task.attempts[attempt.number - 1].error
            text = _ENDINGS[outcome].format(task=attempt.task, worker=attempt.worker, error=error)
        self._log_attempt(now, attempt, outcome, text)

    def _log_attempt(self, now: float, attempt: AttemptId, kind: str, text: str) -> None:
        _, task, number, worker = attempt
        details = {"job": self._name, "task": task, "attempt": number, "worker": worker}
        self.trace.events.append(Event(now - self.origin, kind, text, details))


def _describe(fault: Fault, task: str, worker: str) -> str:
    match fault:
        case Kill(after=None):
            return f"{worker} will be killed half way through {task}."
        case Kill():
            return f"{worker} is killed, having just finished {task}."
        case Freeze():
            return f"{worker} will freeze half way through {task}."
        case Slow():
            return f"{task} will be held up for {fault.seconds:g} s on {worker}."
        case Fail():
            return f"This attempt at {task} will fail."
    return f"The coordinator is killed, just after {task} finished."

"""Write a lab's job into a trace that the control room can play.

It tells what really happened on the workers. What the coordinator believes is in its own steps.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from mrlab.display import plural
from mrlab.labs.schedule import AimedFault, Schedule
from mrlab.mapreduce.work import Work
from mrlab.trace import Attempt, Event, Trace

JOB = "word count"


class Narrator:
    def __init__(self, trace: Trace, schedule: Schedule, now: Callable[[], float]) -> None:
        self._trace, self._now, self.attempts = trace, now, trace.attempts
        self._numbers: Counter[str] = Counter()
        sizes = schedule.sizes
        self.maps = [f"map-{n}" for n in range(sizes["maps"])]
        self.reduces = [f"reduce-{n}" for n in range(sizes["reduces"])]
        workers = [{"name": f"worker-{n}", "rack": "rack-0"} for n in range(sizes["workers"])]
        trace.about |= {"name": JOB, "maps": sizes["maps"], "reduces": sizes["reduces"]}
        trace.about["workers"] = workers
        self._say("submitted", "The job is submitted.")

    def _say(self, kind: str, text: str, **details: Any) -> None:
        self._trace.events.append(Event(self._now(), kind, text, {"job": JOB, **details}))

    def _about(self, row: Attempt, kind: str, text: str) -> None:
        self._say(kind, text, task=row.task, attempt=row.number, worker=row.worker)

    def _end(self, row: Attempt, outcome: str, text: str) -> None:
        row.outcome, row.end = outcome, self._now()
        self._about(row, outcome, text)

    # Attempts

    def launched(self, worker: str, work: Work) -> Attempt:
        self._numbers[work.task] += 1
        row = Attempt(work.task, self._numbers[work.task], worker, self._now(), job=JOB)
        row.details["progress"] = 0.5
        self.attempts.append(row)
        text = f"{worker} is given {work.task}" + f" (attempt {row.number})" * (row.number > 1)
        if work.task.startswith("reduce"):
            text += f", to read {_where(work.sources)}"
        self._about(row, "launched", f"{text}.")
        return row

    def map_finished(self, row: Attempt) -> None:
        self._end(row, "committed", f"{row.worker} reports that it finished {row.task}.")

    def reduce_finished(self, row: Attempt) -> None:
        self._about(row, "reported", f"{row.worker} reports that it finished {row.task}.")

    def reduce_answered(self, row: Attempt, published: bool) -> None:
        fate = "published" if published else "thrown away"
        self._end(row, "committed" if published else "outrun", f"Its output is {fate}.")

    def failed(self, row: Attempt) -> None:
        self._end(row, "failed", f"Fault: {row.worker} reports that {row.task} raised an error.")

    def cannot_fetch(self, row: Attempt, task: str, source: str, why: str) -> None:
        row.details["unfetched"] = f"{row.task} cannot fetch {task}, because {source} {why}."

    def fetch_failed(self, row: Attempt) -> None:
        self._end(row, "fetch_failed", f"{row.worker} reports: {row.details['unfetched']}")

    def done(self, missed: list[AimedFault]) -> None:
        for fault in missed:
            self._say("no_fault", f"{fault} never happened, because that moment did not come.")
        self._say("done", "done() is true.")

    # Faults

    def fault(self, text: str, row: Attempt) -> None:
        self._about(row, "fault", f"Fault: {text}")

    def crashed(self, worker: str, running: Attempt | None, in_a_row: int) -> None:
        how = f" too. That is {in_a_row} in a row" if in_a_row > 1 else ". Nobody is told"
        self._say("worker_down", f"Fault: {worker} dies{how}.", worker=worker)
        if running:
            self._end(running, "worker_lost", f"Its attempt at {running.task} will never report.")
        for row in self.attempts:
            if (row.worker, row.outcome) == (worker, "committed") and row.task.startswith("map"):
                row.outcome, row.details["lost_at"] = "output_lost", self._now()
                self._about(row, "output_lost", f"Its output of {row.task} is lost.")

    def joined(self, worker: str) -> None:
        self._say("worker_joined", f"{worker} joins, with an empty disk.", worker=worker)

    def cut_off(self, worker: str, seconds: int) -> None:
        text = f"Fault: {worker} is cut off for {seconds} s. It keeps working."
        self._say("worker_stalled", text, worker=worker)

    def reconnected(self, worker: str) -> None:
        self._say("worker_recovered", f"{worker} can be heard again.", worker=worker)

    # A job that never ends

    def stop_at(self, time: float) -> None:
        """Forget what came later, which only repeats itself."""
        self._trace.events[:] = [event for event in self._trace.events if event.time <= time]
        self.attempts[:] = [row for row in self.attempts if row.start <= time]
        for row in self.attempts:
            if row.end is not None and row.end > time:
                row.outcome, row.end = "running", None

    def last_news(self) -> float:
        return max(event.time for event in self._trace.events if event.kind != "step")

    def last_fault(self) -> float:
        kinds = ("submitted", "failed", "fault", "worker_joined", "worker_recovered")
        return max(event.time for event in self._trace.events if event.kind in kinds)


def _where(sources: Mapping[str, str]) -> str:
    if len(sources) > 2:
        return f"{plural(len(sources), 'map')} from {', '.join(sorted({*sources.values()}))}"
    return " and ".join(f"{task} from {at}" for task, at in sorted(sources.items())) or "nothing"

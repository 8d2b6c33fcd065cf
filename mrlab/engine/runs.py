"""A `Run`: a job that has started. It has the output, and everything that led to it."""

import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from mrlab.cluster import Cluster
from mrlab.contract import Pair
from mrlab.counters import BUILT_IN, Counters
from mrlab.display import plural, short
from mrlab.engine import collecting
from mrlab.engine.chaining import RunSource, part_starts
from mrlab.engine.failures import error_for
from mrlab.engine.inspection import lineage, stages, summary
from mrlab.engine.inspection.records import Records
from mrlab.engine.inspection.replay import Replay
from mrlab.engine.interrupts import briefly_interrupted
from mrlab.engine.progress import ProgressLine
from mrlab.engine.supervisor import Supervisor
from mrlab.errors import JobError, MrlabError, did_you_mean
from mrlab.inputs import Source
from mrlab.job import Job
from mrlab.mapreduce.stand_in import StandIn
from mrlab.mapreduce.tables import Tables
from mrlab.mrjob_classes.protocols import ShuffleCodec
from mrlab.tasks.orders import Skipped
from mrlab.tasks.printing import Printed
from mrlab.trace import Trace

if TYPE_CHECKING:
    import networkx
    import pandas


class Run:
    """A job that has started, from `mrlab.run` or `mrlab.start`.

    Its stages are `input`, `map`, `partition`, `combine`, `shuffle`, `sort` and `reduce`, and
    `stages` has all seven. `job` and `cluster` are what it runs, and where. Loop over a run to
    stream its output, or pass it as the next job's data.
    """

    def __init__(self, supervisor: Supervisor, cluster: Cluster, *, keep_going: bool) -> None:
        self._supervisor, self._scheduled = supervisor, supervisor.scheduled
        execution = supervisor.execution
        self._execution, self._replay = execution, Replay(execution)
        self._shown: set[str] = set()  # the tasks whose prints have been passed on
        self._output: list[Pair] | None = None
        self._earlier: list[Run] = []
        self._is_a_step = False
        self.job: Job = execution.job
        self.cluster = cluster
        self.stages = stages.Stages(stage(self._replay) for stage in stages.STAGES)
        self.input, self.map, self.partition, self.combine = self.stages[:4]
        self.shuffle, self.sort, self.reduce = self.stages[4:]
        # A job that nobody can look at any more should not keep the workers from the next one.
        weakref.finalize(self, _forgotten, supervisor, keep_going).atexit = False

    @property
    def status(self) -> str:
        """One of "running", "paused", "done", "failed" and "cancelled"."""
        return self._scheduled.status if self._supervisor.still.is_set() else "running"

    def wait(self) -> Self:
        """Wait until the job pauses or ends. If it failed, raise why. An interrupt cancels it."""
        try:
            with briefly_interrupted(), ProgressLine(self._supervisor) as progress:
                while not self._supervisor.still.wait(0.02):
                    progress.show()
                    collecting.catch_up(self._execution)
        except BaseException:
            self.cancel()
            raise
        self._show_prints()
        if self.status == "failed":
            raise self._error()
        return self

    def resume(self, *, pause_after: str | None = None) -> Self:
        """Carry on in the background, to the end or to another pause. Follow it with `wait()`."""
        supervisor, job = self._supervisor, self._scheduled
        pause_after = checked_pause(pause_after, job.tables)
        if pause_after and isinstance(job.coordinator, StandIn):
            raise JobError("Only the built-in coordinator can pause. Leave out pause_after=.")

        def resume() -> None:
            if not job.over:
                supervisor.still.clear()
                supervisor.control.driver.resume(job.id, pause_after)

        if not job.over:
            supervisor.control.call(resume)
        return self

    def cancel(self) -> None:
        """Stop the job, and free its workers."""
        collecting.give_up(self._execution)
        if not self._scheduled.over:
            control = self._supervisor.control
            control.call(control.driver.cancel, self._scheduled.id)

    @property
    def output(self) -> Records:
        """The output as a list of pairs: in task order, and then as emitted."""
        return Records(self._collected(), "Output")

    def to_dict(self) -> dict[Any, Any]:
        """The output as a dict. It refuses a key that appears twice, rather than lose a pair."""
        if self._output is None:
            self._finish()
        return collecting.as_dict(self._execution, self._output)

    def to_frame(self) -> "pandas.DataFrame":
        """The output as a DataFrame with the columns `key` and `value`."""
        import pandas

        return pandas.DataFrame(self._collected(), columns=["key", "value"])

    @property
    def counters(self) -> Counters:
        """A mapping of your own counters and Hadoop's, with each task counted once."""
        counters = summary.counters(self._execution)
        # Your own go on counting from step to step.
        before = self._earlier[-1].counters if self._earlier else {}
        own = {
            name: n + counters.get(name, 0) for name, n in before.items() if name not in BUILT_IN
        }
        return Counters(counters | own)

    @property
    def steps(self) -> list["Run"]:
        """The run of each step of an mrjob class, ending with this one. A `Job` has one step."""
        return [*self._earlier, self]

    @property
    def trace(self) -> Trace:
        """Every event and attempt so far."""
        return self._scheduled.trace

    @property
    def skipped(self) -> list[Skipped]:
        """The bad records that were skipped, each with its error."""
        return self._execution.skipped

    def why(self, key: Any) -> lineage.Lineage:
        """The story of a key that the mapper emitted: its inputs, reducer, values and outputs."""
        if self.status != "paused" or len(self._execution.maps) < len(self._execution.splits):
            self._finish()
        if isinstance(self.job.sort_key, ShuffleCodec):  # in mrjob, a list can be a key
            key = self.job.sort_key.named(key)
        return lineage.why(self._replay, key)

    def graph(self) -> "networkx.DiGraph":
        """The dataflow. Nodes have a `kind`, and edges the number of `records` that crossed."""
        from mrlab.engine.inspection.dataflow import dataflow

        return dataflow(self._execution)

    def __iter__(self) -> Iterator[Pair]:
        collecting.give_up(self._execution)
        self._finish()
        yield from self._execution.output()  # a generator, to keep the run and its files alive

    def __repr__(self) -> str:
        return f"<Run of {self.job.name!r}: {self._summary()}>"

    def _repr_html_(self) -> str:
        note = "Open a stage, as in run.map or run.shuffle."
        note += " run.output is the result." if self.status == "done" else ""
        note += " run.steps has the earlier steps." if self._earlier else ""
        return self.stages._repr_table_(repr(self)[1:-1], note).html()

    def _follow(self, earlier: list["Run"]) -> None:
        """Make this one of several steps, which comes after those."""
        self._earlier, self._is_a_step = list(earlier), True

    def as_source(self) -> Source:
        collecting.give_up(self._execution)
        self._finish()
        return RunSource(self._execution)

    def _collected(self) -> list[Pair]:
        if self._output is None:
            self._finish()
            self._output = collecting.as_list(self._execution)
        return self._output

    def _summary(self) -> str:
        if self.status == "paused":
            return f"paused after {self._scheduled.script.pause_after}"
        if self.status != "done":
            return self.status
        out = part_starts(self._execution)[-1]
        skipped = f", {len(self.skipped):,} skipped" if self.skipped else ""
        return f"{plural(self.input.records_in, 'record')} in, {out:,} out{skipped}"

    def _finish(self) -> None:
        if self.wait().status == "paused":
            raise MrlabError(
                f"The job is {self._summary()}, so it has no output yet. Call run.resume() first."
            )
        if self.status != "done":
            raise self._error()

    def _error(self) -> MrlabError:
        collecting.give_up(self._execution)
        error = error_for(self._supervisor, self._replay)
        if self._is_a_step:
            error.args = (f"{error}\n\nThat was in {self.job.name}.",)
        error.run = self  # type: ignore[attr-defined]
        return error

    def _show_prints(self) -> None:
        """What each task printed, once however many attempts it took, and in task order."""
        job, printed = self._scheduled, Printed(limit=6_000)
        attempts = dict(job.chronicle.committed)
        if (failure := job.coordinator.failure) and failure.attempt:
            attempts[failure.attempt.task] = job.chronicle.rows[failure.attempt]
        for task in job.tables.tasks:
            if task in attempts and task not in self._shown:
                self._shown.add(task)
                printed.write(attempts[task].printed)
        if text := printed.text():
            print(text, end="" if text.endswith("\n") else "\n")


def _forgotten(supervisor: Supervisor, keep_going: bool) -> None:
    job = supervisor.scheduled
    collecting.give_up(supervisor.execution)
    if not job.over and (job.script.pause_after or not keep_going):
        with suppress(RuntimeError):  # its loop has just closed
            supervisor.control.cancel_soon(job.id)


def checked_pause(pause_after: Any, tables: Tables) -> str | None:
    names = [stage.name for stage in stages.STAGES][: None if tables.job.reduces else 2]
    if pause_after is not None and pause_after not in [*names, *tables.tasks]:
        raise JobError(
            f"The job cannot pause after {short(pause_after)}.{did_you_mean(pause_after, names)} "
            f"Name one of its stages ({', '.join(names)}), or a task such as 'map-0'."
        )
    return pause_after

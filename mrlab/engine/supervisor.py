"""The engine's side of a job on a cluster: it writes each order, and takes in what comes back.

The driver calls these methods, on the cluster's thread.
"""

import threading
import time
from typing import Any, NamedTuple

from mrlab.cluster.attempts import Chunkservers
from mrlab.cluster.control import Control
from mrlab.engine.checkpoint import Checkpoint
from mrlab.engine.execution import Execution, MapOutput
from mrlab.engine.inspection import summary
from mrlab.inputs.convert import is_gfs_file
from mrlab.inputs.joining import unwrapped
from mrlab.mapreduce.messages import MAP, AttemptId, Restored
from mrlab.outputs.folder import OutputFolder, PartFolder
from mrlab.scheduling.protocol import Start
from mrlab.tasks.attempt import AttemptOutcome
from mrlab.tasks.context import CLOSING, NO_RECORD
from mrlab.tasks.orders import Envelope, MapReport, Order, ReduceOrder, TaskReport
from mrlab.tasks.problems import Problem


class Position(NamedTuple):
    record: int
    since: float


class Supervisor:
    def __init__(self, execution: Execution, control: Control) -> None:
        self.execution, self.scheduled, self.control = execution, execution.scheduled, control
        self.input_bytes = execution.input_bytes
        self.chunkservers: Chunkservers | None = None
        self.checkpoint: Checkpoint | None = None
        self.restored: list[Restored] = []
        self.problems: dict[AttemptId, Problem] = {}
        self.positions: dict[AttemptId, Position] = {}  # the record that each was last seen on
        self.still = threading.Event()  # set while the job is paused, and once it is over
        self._is_local = control.workers.is_local
        self._map_outputs: dict[AttemptId, MapOutput] = {}

    def prepare(self, output: Any, checkpoint: Checkpoint | None) -> None:
        execution, destination = self.execution, self._destination_for(output)
        destination.open(reopen=checkpoint.matches(execution, destination) if checkpoint else False)
        execution.destination = destination
        if checkpoint:
            checkpoint.begin(execution)
            self.checkpoint = checkpoint
        self.scheduled.trace.about |= summary.about(execution)
        users = [*map(unwrapped, execution.splits), destination]
        if self._is_local and (systems := {fs for u in users if (fs := getattr(u, "fs", None))}):
            from mrlab.engine.on_gfs import SharedMachines

            self.chunkservers = SharedMachines(systems)

    def _destination_for(self, output: Any) -> OutputFolder:
        if output is None:
            return self.execution.destination
        if is_gfs_file(output):
            from mrlab.engine.on_gfs import InGfs

            return InGfs(output, self.execution.folder)
        return output if isinstance(output, PartFolder) else PartFolder(output)

    def order(self, start: Start) -> Order:
        execution, task = self.execution, self.scheduled.tables.tasks[start.attempt.task]
        order: Order
        if task.kind == MAP:
            order = execution.map_order(task.index)
            order.split = order.split if self._is_local else order.split.portable()
        else:
            order = execution.reduce_order(task.index, self._chosen(start.sources))
            order.copy_only = start.copy_only
        order.number, order.faults, order.keep = start.attempt.number, start.faults, execution.keep
        # Only local workers can write in the client's scratch folder.
        can_write = self._is_local or isinstance(execution.destination, PartFolder)
        if can_write and (task.kind != MAP or not execution.reduces):
            order.sink = execution.destination
        return order

    def _chosen(self, sources: tuple[AttemptId, ...] | None) -> list[MapOutput] | None:
        """In the order of the maps, so that the answer does not depend on who coordinates."""
        if sources is None:
            return None
        in_order = sorted(sources, key=lambda id: self.scheduled.tables.tasks[id.task].index)
        return [self._map_outputs[attempt] for attempt in in_order]

    def envelope(self, order: Order) -> Envelope:
        return self.execution.envelope(order, is_local=self._is_local)

    def seen(self, attempt: AttemptId, record: int, progress: float | None = None) -> None:
        if progress is not None and attempt in self.scheduled.tables.running:
            self.scheduled.chronicle.rows[attempt].details["progress"] = progress
        known = self.positions.get(attempt)
        if record == CLOSING:
            self.positions.pop(attempt, None)
        elif record != NO_RECORD and (not known or known.record != record):  # none during a spill
            self.positions[attempt] = Position(record, time.monotonic())

    def ended(self, attempt: AttemptId, outcome: AttemptOutcome) -> None:
        self.scheduled.chronicle.rows[attempt].printed = outcome.printed
        if isinstance(outcome.result, Problem):
            self.problems[attempt] = outcome.result

    def commit(self, attempt: AttemptId, order: Order, report: TaskReport, holder: str) -> None:
        execution, task = self.execution, self.scheduled.tables.tasks[attempt.task]
        if isinstance(order, ReduceOrder) or not execution.reduces:
            if report.output_file is not None:
                execution.destination.draft(order.name).write_bytes(report.output_file)
                report.output_file = None
            execution.destination.commit(order.name, task.index)
        execution.accept(task.index, report, holder)
        if isinstance(report, MapReport):
            self._map_outputs[attempt] = holder, report
        row = self.scheduled.chronicle.rows[attempt]
        row.details |= {"progress": 1.0, "counters": dict(report.counts)}
        if self.checkpoint:
            self.checkpoint.note(execution, task, report, holder)

    def discard(self, order: Order) -> None:
        self.execution.destination.discard(order.name)

    def publish(self) -> None:
        self.execution.destination.finish()

    def changed(self) -> None:
        """The job has paused or ended."""
        try:
            self.scheduled.trace.about |= summary.about(self.execution)
            self.scheduled.trace.sample = dict(summary.sample(self.execution))
            for report in self.execution.reports.values() if self.execution.keep else []:
                report.calls.pack()
        finally:
            if self.scheduled.status in ("failed", "cancelled"):
                self.abandon()
            self.still.set()

    def abandon(self) -> None:
        if not self.checkpoint:  # which would want to carry on in the same folder
            self.execution.destination.abandon()

    def leftovers(self) -> list[str]:
        """The folders that workers may now delete."""
        if self.checkpoint:
            return self.checkpoint.runs if self.scheduled.status == "done" else []
        return [self.execution.id] if self.scheduled.over else []

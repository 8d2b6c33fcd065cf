"""One job on one cluster: the order for each attempt, and the reports of those that counted."""

import threading
import uuid
import weakref
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from mrlab.contract import Pair
from mrlab.engine import summary
from mrlab.engine.destinations import Destination, InFolder, InScratch
from mrlab.faults import Fault
from mrlab.inputs import Source
from mrlab.inputs.convert import is_gfs_file
from mrlab.inputs.joining import unwrapped
from mrlab.job import Job
from mrlab.machine.folders import new_folder, remove
from mrlab.scheduling.job_state import JobState
from mrlab.scheduling.state import MAP, Assignment
from mrlab.shipping import Surroundings, dumps, pack
from mrlab.tasks.orders import (
    Envelope,
    MapOrder,
    MapReport,
    Order,
    ReduceOrder,
    ReduceReport,
    Region,
    Report,
    Skipped,
)
from mrlab.tasks.parts import Part

if TYPE_CHECKING:
    from mrlab.engine.checkpoint import Checkpoint
    from mrlab.engine.on_gfs import SharedMachines

KEEP_BYTES = 64 * 1024  # a run with no more input than this keeps its records


class Execution:
    """The driver calls `order`, `commit`, `publish` and the like, on the cluster's thread."""

    state: JobState

    def __init__(
        self, job: Job, source: Source, splits: int | None, spill_bytes: int, record_bytes: int
    ) -> None:
        self.job, self.source, self.splits = job, source, source.split(splits)
        self.shipment, self._surroundings = pack(job, self.splits), Surroundings.now()
        self.reduces = job.partitions if job.reducer else 0
        self.spill_bytes, self._record_bytes = spill_bytes, record_bytes
        self.keep = sum(split.size for split in self.splits) <= KEEP_BYTES
        self.id = uuid.uuid4().hex[:12]
        self.folder = new_folder("run")
        weakref.finalize(self, remove, self.folder).atexit = False
        self.maps: dict[int, MapReport] = {}
        self.reducers: dict[int, ReduceReport] = {}
        self.holders: dict[int, str] = {}  # where each map's output is
        self.destination: Destination = InScratch(self.folder, is_local=True)
        self.machines: SharedMachines | None = None
        self.checkpoint: Checkpoint | None = None
        self.still = threading.Event()  # set while the job is paused, and once it is over
        self._is_local = True

    @property
    def writers(self) -> dict[int, Any]:
        """The reports of the tasks that write the job's output."""
        return self.reducers if self.reduces else self.maps

    @property
    def parts(self) -> int:
        return self.reduces or len(self.splits)

    @property
    def reports(self) -> dict[str, Report]:
        """The report that counts for each finished task, in task order."""
        maps = {f"map-{m}": report for m, report in sorted(self.maps.items())}
        return {**maps, **{f"reduce-{r}": report for r, report in sorted(self.reducers.items())}}

    @property
    def skipped(self) -> list[Skipped]:
        return [bad for report in self.reports.values() for bad in report.skipped]

    def part(self, index: int) -> Part:
        return Part(self.destination.folder, index, self.writers[index].checksum)

    def read(self, index: int) -> Iterator[Pair]:
        return self.part(index).read()

    def output(self) -> Iterator[Pair]:
        return chain.from_iterable(map(self.read, range(self.parts)))

    def prepare(self, output: Any, checkpoint: "Checkpoint | None", *, is_local: bool) -> None:
        self._is_local = is_local
        destination = self._destination_for(output)
        resuming = checkpoint.matches(self, destination) if checkpoint else False
        destination.open(reopen=resuming)
        self.destination = destination
        if checkpoint:
            checkpoint.begin(self)
        self.checkpoint = checkpoint
        self.state.trace.about |= summary.about(self)
        users = [*map(unwrapped, self.splits), destination]
        if systems := {fs for user in users if (fs := getattr(user, "fs", None))}:
            from mrlab.engine.on_gfs import SharedMachines

            self.machines = SharedMachines(systems) if is_local else None

    def _destination_for(self, output: Any) -> Destination:
        if output is None:
            return InScratch(self.folder, is_local=self._is_local)
        if not is_gfs_file(output):
            return InFolder(output)
        from mrlab.engine.on_gfs import InGfs

        return InGfs(output, self.folder, is_local=self._is_local)

    def shared_paths(self) -> list[str]:
        paths = [path for split in self.splits for path in split.portable().paths()]
        return list(dict.fromkeys([*paths, *self.destination.shared_paths()]))

    def order(self, attempt: Assignment, faults: tuple[Fault, ...]) -> Order:
        task = attempt.task
        order = self.plain_order(task.kind, task.index)
        order.number, order.faults, order.keep = attempt.record.number, faults, self.keep
        if isinstance(order, ReduceOrder):
            order.copy_only = attempt.copy_only
        elif isinstance(order, MapOrder) and not self._is_local:
            order.split = order.split.portable()
        if task.kind != MAP or not self.reduces:
            order.sink = self.destination.sink
        return order

    def envelope(self, order: Order, *, is_local: bool) -> Envelope:
        return Envelope(self.shipment, dumps(order, {}), self._surroundings if is_local else None)

    def plain_order(self, kind: str, index: int) -> Any:
        task = self.state.tasks[kind][index]
        common: dict[str, Any] = {
            "run": self.id,
            "task": task.name,
            "number": 0,
            "spill_bytes": self.spill_bytes,
            "record_bytes": self._record_bytes,
            "may_skip": self.state.may_skip,
            "skip": frozenset(task.skip),
        }
        if kind == MAP:
            return MapOrder(split=self.splits[index], **common)
        regions = [
            Region(f"map-{m}", self.holders[m], report.file, report.segments[index])
            for m, report in sorted(self.maps.items())
        ]
        return ReduceOrder(regions=regions, watch=summary.keys_to_watch(self, index), **common)

    def commit(self, attempt: Assignment, order: Order, report: Report, holder: str) -> None:
        index = attempt.task.index
        if isinstance(report, ReduceReport) or not self.reduces:
            self.destination.commit(order.name, index, report.parcel)
            report.parcel = None
        self.accept(index, report, holder)
        attempt.record.details |= {"progress": 1.0, "counters": dict(report.counts)}
        if self.checkpoint:
            self.checkpoint.note(self, attempt.task, report, holder)

    def accept(self, index: int, report: Report, holder: str) -> None:
        """A later report replaces an earlier one, so a task that runs twice is counted once."""
        if isinstance(report, MapReport):
            self.maps[index], self.holders[index] = report, holder
        elif isinstance(report, ReduceReport):
            self.reducers[index] = report

    def discard(self, order: Order) -> None:
        self.destination.discard(order.name)

    def publish(self) -> None:
        self.destination.finish()

    def changed(self) -> None:
        """The job has paused or ended."""
        state = self.state
        try:
            state.trace.about |= summary.about(self)
            state.trace.sample = summary.sample(self)
        finally:
            if state.status in ("failed", "cancelled"):
                self.abandon()
            self.still.set()

    def abandon(self) -> None:
        if not self.checkpoint:  # which would want to carry on in the same folder
            self.destination.abandon()

    def leftovers(self) -> list[str]:
        """The folders that workers may now delete."""
        if self.checkpoint:
            return self.checkpoint.runs if self.state.status == "done" else []
        return [self.id] if self.state.over else []

"""All that is known of one run: its job and splits, and the reports of the tasks that counted."""

import os
import uuid
import weakref
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from mrlab.contract import Pair
from mrlab.inputs import Source
from mrlab.job import Job
from mrlab.machine.folders import new_folder, remove
from mrlab.mapreduce.shuffle import MapRegion
from mrlab.outputs.folder import TEMPORARY, OutputFolder, PartFolder
from mrlab.scheduling.scheduler import ScheduledJob
from mrlab.shipping import Surroundings, dumps, pack
from mrlab.tasks.orders import (
    Envelope,
    MapOrder,
    MapReport,
    Order,
    ReduceOrder,
    ReduceReport,
    Skipped,
    TaskReport,
)
from mrlab.tasks.parts import Part
from mrlab.tasks.scratch import ScratchFolder

KEEP_BYTES = 64 * 1024  # a run with no more input than this keeps its records
SAMPLED_TASKS = 12  # the map tasks whose samples are followed to the end

MapOutput = tuple[str, MapReport]  # and the address of the worker that holds it


class Execution:
    scheduled: ScheduledJob  # set once its options have been checked against its tasks

    def __init__(
        self, job: Job, source: Source, splits: int | None, spill_bytes: int, record_bytes: int
    ) -> None:
        self.job, self.source, self.splits = job, source, source.split(splits)
        self.shipment, self._surroundings = pack(job, self.splits), Surroundings.now()
        self.reduces = job.partitions if job.reducer else 0
        self.spill_bytes, self._record_bytes = spill_bytes, record_bytes
        self.input_bytes = sum(split.size for split in self.splits)
        self.keep = self.input_bytes <= KEEP_BYTES
        self.id = uuid.uuid4().hex[:12]
        self.folder = new_folder("run")
        weakref.finalize(self, remove, self.folder).atexit = False
        self.maps: dict[int, MapReport] = {}
        self.reducers: dict[int, ReduceReport] = {}
        self.holders: dict[int, str] = {}  # where each map's output is
        self.destination: OutputFolder = ScratchFolder(self.folder)

    @property
    def writers(self) -> Mapping[int, TaskReport]:
        """The reports of the tasks that write the job's output."""
        return self.reducers if self.reduces else self.maps

    @property
    def parts(self) -> int:
        return self.reduces or len(self.splits)

    @property
    def reports(self) -> dict[str, TaskReport]:
        """The report that counts for each finished task, in task order."""
        maps = {f"map-{m}": report for m, report in sorted(self.maps.items())}
        return {**maps, **{f"reduce-{r}": report for r, report in sorted(self.reducers.items())}}

    @property
    def skipped(self) -> list[Skipped]:
        return [bad for report in self.reports.values() for bad in report.skipped]

    def part(self, index: int) -> Part:
        return Part(self.destination, index, self.writers[index].checksum)

    def read(self, index: int) -> Iterator[Pair]:
        return self.part(index).read()

    def output(self) -> Iterator[Pair]:
        return chain.from_iterable(map(self.read, range(self.parts)))

    def shared_paths(self) -> list[str]:
        paths = [path for split in self.splits for path in split.portable().paths()]
        if isinstance(self.destination, PartFolder):
            paths.append(os.path.join(self.destination.path, TEMPORARY))
        return list(dict.fromkeys(paths))

    def envelope(self, order: Order, *, is_local: bool) -> Envelope:
        return Envelope(self.shipment, dumps(order, {}), self._surroundings if is_local else None)

    def map_order(self, m: int) -> MapOrder:
        return MapOrder(split=self.splits[m], **vars(self._order(f"map-{m}")))

    def reduce_order(self, r: int, sources: list[MapOutput] | None = None) -> ReduceOrder:
        """It reads `sources`, or else the output that counts for each map."""
        if sources is None:
            sources = [(self.holders[m], report) for m, report in sorted(self.maps.items())]
        regions = [MapRegion(at, report.file, report.segments[r]) for at, report in sources]
        common = vars(self._order(f"reduce-{r}"))
        return ReduceOrder(regions=regions, watch=self._sampled_keys(r), **common)

    def _order(self, task: str) -> Order:
        tables = self.scheduled.tables
        return Order(
            run=self.id,
            task=task,
            spill_bytes=self.spill_bytes,
            record_bytes=self._record_bytes,
            may_skip=tables.job.may_skip,
            skip=frozenset(tables.tasks[task].skip),
        )

    def _sampled_keys(self, partition: int) -> list[Any]:
        reports = (self.maps[m] for m in range(SAMPLED_TASKS) if m in self.maps)
        notes = (note for report in reports for note in report.sent.items())
        return list({key: None for key, sent in notes if sent.partition == partition})

    def accept(self, index: int, report: TaskReport, holder: str) -> None:
        """A later report replaces an earlier one, so a task that runs twice is counted once.

        The report of a lost map stays, since that map may never need to run again.
        """
        if isinstance(report, MapReport):
            self.maps[index], self.holders[index] = report, holder
        elif isinstance(report, ReduceReport):
            self.reducers[index] = report

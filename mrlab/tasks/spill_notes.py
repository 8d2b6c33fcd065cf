"""What is noted as a map task spills: counts, a checksum, and what became of a few keys."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import IO, Any

from mrlab.contract import Pair
from mrlab.job import Job
from mrlab.mapreduce.map_task import Buffer
from mrlab.mapreduce.spills import Entry, SpillBlock
from mrlab.shipping.data import Checksum
from mrlab.tasks.context import NO_RECORD, AttemptContext
from mrlab.tasks.disk_meter import DiskMeter, TooMuchOutput
from mrlab.tasks.notes import HEAVIEST_KEYS, VALUES_SHOWN, snapshot
from mrlab.tasks.orders import MapOrder, MapReport, Sent


class SpillNotes:
    def __init__(
        self, job: Job, order: MapOrder, context: AttemptContext, report: MapReport, file: IO[bytes]
    ) -> None:
        self._job, self._order, self._context = job, order, context
        self._report, self._file = report, file
        self._meter = DiskMeter(context, context.folder, order.record_bytes, order.split.size)
        self._digest = Checksum()  # by which a rerun shows that it gave the same pairs
        self._followed: set[Any] = set()
        self._emitted_bytes = self._spilled_bytes = 0
        report.emitted = [0] * job.partitions

    def weighed(self, pair: Pair) -> None:
        self._digest.add((self._context.gasp[0], pair[0]))  # so, from the same records too

    @contextmanager
    def spilling(self, buffer: Buffer) -> Iterator[None]:
        context = self._context
        mapping = context.role, context.record, context.gasp[0]
        context.role, context.record, context.gasp[0] = "spill", None, NO_RECORD
        self._followed = self._keys_to_follow(buffer)
        try:
            yield
            self._measure()
        except TooMuchOutput:  # which is the mapper's doing
            context.role, context.record, context.gasp[0] = mapping
            raise
        context.role, context.record, context.gasp[0] = mapping
        self._meter.check_record()

    def sorted(self, partition: int, block: SpillBlock) -> SpillBlock:
        report = self._report
        report.emitted[partition] += block.pairs()
        self._emitted_bytes += self._digest.add((partition, *block))
        if self._order.retold:
            report.homes |= dict.fromkeys(block.keys, partition)
        for key, values in self._among_followed(block):
            report.sent.setdefault(key, Sent(partition)).emitted += len(values)
        return block

    def combining(self, block: SpillBlock) -> Iterator[Entry]:
        context = self._context
        context.role = "combiner"
        for context.record in block.entries():
            yield context.record
        context.role, context.record = "spill", None

    def writing(self, block: SpillBlock) -> SpillBlock:
        if self._job.combiner:
            self._digest.add(tuple(block))
        for key, values in self._among_followed(block):
            if note := self._report.sent.get(key):  # a Streaming combiner may make up keys
                note.sent += len(values)
                shown = values[: VALUES_SHOWN - len(note.values)]
                note.values += [snapshot(value, keep=False) for value in shown]
        self._measure()
        return block

    def count(self) -> None:
        report = self._report
        report.checksum, emitted = self._digest.value, sum(report.emitted)
        spilled = sum(segment.records for region in report.segments for segment in region)
        report.counts |= {"map_output_records": emitted, "spilled_records": spilled}
        report.counts["map_output_bytes"] = self._emitted_bytes
        if self._job.combiner:
            report.counts |= {"combine_input_records": emitted, "combine_output_records": spilled}

    def _measure(self) -> None:
        size, self._spilled_bytes = self._file.tell() - self._spilled_bytes, self._file.tell()
        self._meter(size)

    def _keys_to_follow(self, buffer: Buffer) -> set[Any]:
        """For the pictures: those in the sample, and the heaviest."""
        sizes = zip(buffer, map(len, buffer.values()), strict=True)
        heaviest = dict(heapq.nlargest(HEAVIEST_KEYS, sizes, key=itemgetter(1)))
        sampled = (key for call in self._report.calls for key, _ in call.pairs)
        return {*heaviest, *sampled, *self._report.sent}

    def _among_followed(self, block: SpillBlock) -> Iterable[Entry]:
        if self._followed.isdisjoint(block.keys):  # as it is for nearly every block of a large job
            return []
        return (entry for entry in block.entries() if entry[0] in self._followed)

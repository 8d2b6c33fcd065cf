"""A map attempt: `mapreduce.map_task`, with the mapper wrapped so that it can be watched."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mrlab import keys
from mrlab.contract import Function, Pair, as_pair, emitted_pair, items_from, set_up
from mrlab.job import Job
from mrlab.mapreduce.map_task import map_records, spill
from mrlab.outputs.folder import OutputFolder
from mrlab.tasks.context import CLOSING, AttemptContext
from mrlab.tasks.disk_meter import DiskMeter
from mrlab.tasks.notes import KEPT_PER_TASK, SAMPLED_PER_TASK, snapshot
from mrlab.tasks.orders import MapCall, MapOrder, MapReport
from mrlab.tasks.scratch import BlockWriter
from mrlab.tasks.skipping import Skipper
from mrlab.tasks.spill_notes import SpillNotes

_LARGEST_KEPT_FILE = 2**20


def told_file(folder: Path, task: str) -> Path:
    """Where a rerun writes each pair, with the number of its record."""
    return folder / f"{task}.told"


class MapAttempt:
    def __init__(self, job: Job, order: MapOrder, context: AttemptContext) -> None:
        self._job, self._order, self._context = job, order, context
        self._skipper = Skipper(order, context, order.split.where)
        self._report = MapReport(skipped=self._skipper.skipped)
        self._room = KEPT_PER_TASK if order.keep else SAMPLED_PER_TASK
        self._at = 0  # records read, kept up to date only when the gasp is not
        self._told: BlockWriter | None = None

    def run(self, sink: OutputFolder) -> MapReport:
        order, context, report = self._order, self._context, self._report
        context.role, context.progress = "mapper", self._progress
        if order.retold:
            file = told_file(context.folder, order.task).open("wb")
            self._told = context.cleanup.enter_context(BlockWriter(file))
        pairs = self._pairs(self._skipper.around(set_up(self._job.mapper), "mapper"))
        if self._job.reducer:
            self._spill(pairs)
        else:
            meter = DiskMeter(context, sink.path, order.record_bytes, order.split.size)
            report.checksum = sink.write(order.name, self._counted(pairs), meter)
            report.counts["map_output_records"] = report.outputs
        report.counts["map_input_records"] += self._skipper.unreadable_records
        report.counts["map_skipped_records"] = len(report.skipped)
        return report

    def _spill(self, pairs: Iterator[Any]) -> None:
        order, report, path = self._order, self._report, self._context.folder / self._order.name
        with path.open("wb") as file:
            notes = SpillNotes(self._job, order, self._context, report, file)
            report.segments = spill(self._job, pairs, file, order.spill_bytes, notes)
            notes.count()
        report.file = f"{path.parent.name}/{path.name}"
        if order.keep and path.stat().st_size <= _LARGEST_KEPT_FILE:
            report.kept_file = path.read_bytes()

    def _counted(self, pairs: Iterator[Any]) -> Iterator[Pair]:
        for pair in pairs:
            self._report.outputs += 1
            yield emitted_pair(pair, "mapper")

    def _records(self) -> Iterator[Pair]:
        split = self._order.split
        records = split.read(self._skipper.unreadable)
        if not self._order.faults:
            return records
        return chain(islice(records, split.records // 2), self._half_way(), records)

    def _half_way(self) -> Iterator[Pair]:
        self._at = self._order.split.records // 2
        self._context.suffer(self._order.faults)
        yield from ()

    def _progress(self) -> float:
        self._at = max(self._at, self._context.gasp[0])
        return min(1.0, self._at / max(1, self._order.split.records))

    def _pairs(self, mapper: Function) -> Iterator[Any]:
        """The mapper is wrapped only for as long as its calls are being noted."""
        context, numbered = self._context, enumerate(self._records())
        first = map_records(partial(self._noted, mapper), self._while_noting(numbered), context)
        rest = map_records(mapper, numbered, context)
        return chain.from_iterable(chain(first, rest, self._closing(mapper)))

    def _while_noting(self, numbered: Iterator[tuple[int, Pair]]) -> Iterator[tuple[int, Pair]]:
        while (self._report.whole or self._told) and (record := next(numbered, None)):
            yield record

    def _noted(self, mapper: Function, key: Any, value: Any) -> Iterator[Pair]:
        if not self._report.whole:
            return self._retold(mapper(key, value))
        call = MapCall(self._context.gasp[0], (key, snapshot(value, self._order.keep)), [])
        return self._retold(self._sampled(call, mapper(key, value)))

    def _closing(self, mapper: Function) -> Iterator[Iterator[Pair]]:
        context = self._context
        self._at = self._report.counts["map_input_records"] = context.gasp[0] + 1
        context.gasp[0], context.role, context.record = CLOSING, "mapper's close()", None
        if hasattr(mapper, "close"):
            yield self._retold(self._sampled(MapCall(None, None, []), mapper.close()))

    def _sampled(self, call: MapCall, result: Any) -> Iterator[Pair]:
        """Pass the pairs on, and keep copies for as long as there is room."""
        self._room -= 1
        if self._room < 0 and call.record:
            self._report.whole = False
        else:
            self._report.calls.append(call)
            self._room = max(self._room, 0 if call.record else SAMPLED_PER_TASK)
        pairs = _as_pairs(result)
        for key, value in pairs:
            if self._job.reducer:
                keys.encode(key)
            self._room -= 1
            if self._room < 0:
                self._report.whole = False
                yield key, value
                break
            call.pairs.append((key, snapshot(value, self._order.keep)))
            yield key, value
        yield from pairs

    def _retold(self, result: Any) -> Iterator[Pair]:
        return self._written_down(self._told, result) if self._told else result

    def _written_down(self, told: BlockWriter, result: Any) -> Iterator[Pair]:
        number = None if self._context.gasp[0] == CLOSING else self._context.gasp[0]
        for pair in _as_pairs(result):
            told.add(number, emitted_pair(pair, "mapper"))
            yield pair


def _as_pairs(result: Any) -> Iterator[Pair]:
    """Not copied, so that being watched changes nothing: not even the order within a set."""
    return (as_pair(item, "mapper") for item in items_from(result, "mapper"))

"""A map attempt: read one split, call the mapper on each record, and leave the pairs on disk."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from types import GeneratorType
from typing import Any

from mrlab import keys
from mrlab.contract import Function, Pair, close, emitted_pair, items_from, pairs_from, set_up
from mrlab.job import Job
from mrlab.tasks.disk_meter import DiskMeter
from mrlab.tasks.map_output import MapOutput
from mrlab.tasks.notes import KEPT_PER_TASK, SAMPLED_PER_TASK, snapshot
from mrlab.tasks.orders import MapCall, MapOrder, MapReport, Sink
from mrlab.tasks.site import CLOSING, Site
from mrlab.tasks.skipping import Skipper

_LARGEST_KEPT_FILE = 2**20


class MapAttempt:
    def __init__(self, job: Job, order: MapOrder, site: Site) -> None:
        self._job, self._order, self._site = job, order, site
        self._skipper = Skipper(order, order.split.where)
        self._report = MapReport(skipped=self._skipper.skipped)
        self._room = KEPT_PER_TASK if order.keep else SAMPLED_PER_TASK
        self._at = 0  # records read, kept up to date only when the gasp is not

    def run(self, sink: Sink) -> MapReport:
        site, report, records = self._site, self._report, max(1, self._order.split.records)
        site.progress = lambda: self._progress(records)
        pairs = chain.from_iterable(self._calls())
        if self._job.reducer is None:
            order = self._order
            meter = DiskMeter(site, sink.path, order.record_bytes, order.split.size)
            report.checksum = sink.write(order.name, self._counted(pairs), meter)
            report.counts["map_output_records"] = report.outputs
        else:
            self._spill(pairs)
        report.counts["map_skipped_records"] = len(report.skipped)
        return report

    def _spill(self, pairs: Iterator[Any]) -> None:
        report = self._report
        path = self._site.folder / self._order.name
        report.file = f"{self._site.folder.name}/{path.name}"
        with path.open("wb") as file:
            MapOutput(self._job, self._order, self._site, report, file).collect(pairs)
        if self._order.keep and path.stat().st_size <= _LARGEST_KEPT_FILE:
            report.kept_file = path.read_bytes()

    def _calls(self) -> Iterator[Iterable[Any]]:
        """For each record, what the mapper emits; and then what it emits on closing."""
        site, gasp, skipping = self._site, self._site.gasp, self._order.may_skip
        site.role = "mapper"
        mapper = set_up(self._job.mapper)
        number = -1
        for number, record in enumerate(self._records()):
            gasp[0], site.record = number, record
            if self._report.whole or skipping:
                yield self._careful_call(mapper, number, record)
                continue
            result = mapper(*record)
            yield result if type(result) is GeneratorType else items_from(result, "mapper")
        gasp[0], site.role, site.record, self._at = CLOSING, "mapper's close()", None, number + 1
        unreadable = sum(skipped._number < 0 for skipped in self._report.skipped)
        self._report.counts["map_input_records"] = number + 1 + unreadable
        if hasattr(mapper, "close"):
            yield self._noted(MapCall(None, None, []), close(mapper, "mapper"))

    def _records(self) -> Iterator[Pair]:
        split = self._order.split
        records = split.read(self._skipper.unreadable)
        if not self._order.faults:
            return records
        return chain(islice(records, split.records // 2), self._half_way(), records)

    def _half_way(self) -> Iterator[Pair]:
        self._at = self._order.split.records // 2
        self._site.strike(self._order.faults)
        yield from ()

    def _careful_call(self, mapper: Function, number: int, record: Pair) -> Iterable[Pair]:
        """The slow path: for the records in the sample, and for all if some may be skipped."""
        if self._report.whole:
            call = MapCall(number, (record[0], snapshot(record[1], self._order.keep)), [])
        emit = partial(_emitted, mapper, record)
        pairs = self._skipper.attempt(number, record, emit) if self._order.may_skip else emit()
        return self._noted(call, pairs) if self._report.whole else pairs

    def _noted(self, call: MapCall, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """Pass the pairs on, and keep copies for as long as there is room."""
        self._room -= 1
        if self._room < 0 and call.record:
            self._report.whole = False
        else:
            self._report.calls.append(call)
            self._room = max(self._room, 0 if call.record else SAMPLED_PER_TASK)
        pairs = iter(pairs)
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

    def _counted(self, pairs: Iterator[Any]) -> Iterator[Pair]:
        for pair in pairs:
            self._report.outputs += 1
            yield emitted_pair(pair, "mapper")

    def _progress(self, records: int) -> float:
        self._at = max(self._at, self._site.gasp[0])
        return min(1.0, self._at / records)


def _emitted(mapper: Function, record: Pair) -> Iterator[Pair]:
    return pairs_from(mapper(*record), "mapper")


def first_to_emit(
    job: Job, order: MapOrder, test: Callable[[Pair], bool]
) -> tuple[Pair, Pair] | None:
    """Call the mapper again, to find the record behind a pair that failed only at the spill."""
    with suppress(Exception):
        mapper = set_up(job.mapper)
        for record in order.split.read(lambda key, text, error: None):
            for pair in filter(test, _emitted(mapper, record)):
                return record, pair
    return None

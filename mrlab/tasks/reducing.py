"""A reduce attempt: copy its input, merge it, and call the reducer once for each key."""

from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

from mrlab.contract import (
    Function,
    Pair,
    Values,
    close,
    emitted_pair,
    items_from,
    pairs_from,
    set_up,
)
from mrlab.display import short
from mrlab.job import Job
from mrlab.tasks.copying import copy_input
from mrlab.tasks.disk_meter import DiskMeter
from mrlab.tasks.merging import groups
from mrlab.tasks.notes import KEPT_PER_TASK, VALUES_SHOWN, snapshot
from mrlab.tasks.orders import ReduceCall, ReduceOrder, ReduceReport, Sink
from mrlab.tasks.site import CLOSING, Site
from mrlab.tasks.skipping import Skipper
from mrlab.tasks.spills import Entry

_values = itemgetter(1)


class ReduceAttempt:
    def __init__(self, job: Job, order: ReduceOrder, site: Site) -> None:
        self._job, self._order, self._site = job, order, site
        self._skipper = Skipper(order, lambda key: f"the key {short(key)}")
        self._report = ReduceReport(skipped=self._skipper.skipped)

    def run(self, sink: Sink) -> ReduceReport:
        order, site, report = self._order, self._site, self._report
        site.role = "shuffle"
        path, runs = copy_input(order, site)
        if order.copy_only:
            return report
        site.progress = lambda: 1 / 3
        site.strike(order.faults)
        site.role = "sort"
        with path.open("rb") as file:
            in_order = groups(self._job, file, runs, order.spill_bytes)
            # The number of groups is not known before the end, so this score is an estimate.
            expected = max(1, sum(run.keys for run in runs))
            site.progress = lambda: (2 + min(1, max(0, site.gasp[0]) / expected)) / 3
            meter = DiskMeter(site, sink.path, order.record_bytes, path.stat().st_size)
            report.checksum = sink.write(order.name, self._output(in_order), meter)
        path.with_suffix(".index").unlink(missing_ok=True)
        path.unlink()
        report.counts |= {
            "reduce_input_records": sum(run.records for run in runs),
            "reduce_shuffle_bytes": sum(run.size for run in runs),
            "reduce_output_records": report.outputs,
            "reduce_skipped_groups": len(report.skipped),
        }
        return report

    def _output(self, in_order: Iterator[Iterable[Entry]]) -> Iterator[Pair]:
        assert self._job.reducer
        site, report, group_key = self._site, self._report, self._job.group_key
        site.role = "reducer"
        reducer, watched, number = set_up(self._job.reducer), self._watched(), -1
        keep = KEPT_PER_TASK if self._order.keep else 0
        for number, entries in enumerate(in_order):
            first, entries = (entries[0], entries) if type(entries) is tuple else _peek(entries)
            site.gasp[0], site.record, key = number, first, first[0]
            group = group_key(key) if group_key else key
            if number < keep or watched is None or group in watched:
                yield from self._noted_call(reducer, number, first, entries)
                continue
            report.whole = False
            for item in self._call(reducer, number, first, entries):
                report.outputs += 1
                yield emitted_pair(item, "reducer")
        site.gasp[0], site.role, site.record = CLOSING, "reducer's close()", None
        report.counts["reduce_input_groups"] = number + 1
        if hasattr(reducer, "close"):
            call = ReduceCall(None, report.outputs, is_close=True)
            yield from self._noted_output(call, close(reducer, "reducer"))

    def _call(
        self, reducer: Function, number: int, first: Entry, entries: Iterable[Entry]
    ) -> Iterable[Any]:
        key = first[0]
        values = Values(
            first[1] if type(entries) is tuple else chain.from_iterable(map(_values, entries))
        )
        if not self._order.may_skip:
            return items_from(reducer(key, values), "reducer")
        emit = partial(_emitted, reducer, key, values)
        return self._skipper.attempt(number, (key, first[1][:VALUES_SHOWN]), emit)

    # The rest of this class takes notes for the pictures and for `run.why`.

    def _watched(self) -> Container[Any] | None:
        watch, group_key = self._order.watch, self._job.group_key
        if watch is None:
            return None
        return list(map(group_key, watch)) if group_key else set(watch)

    def _noted_call(
        self, reducer: Function, number: int, first: Entry, entries: Iterable[Entry]
    ) -> Iterator[Pair]:
        call = ReduceCall(first[0], self._report.outputs)
        entries = map(partial(_note_entry, call), entries)
        yield from self._noted_output(call, self._call(reducer, number, first, entries))
        for _ in entries:  # count the values that the reducer left unread
            pass

    def _noted_output(self, call: ReduceCall, pairs: Iterable[Any]) -> Iterator[Pair]:
        report = self._report
        report.calls.append(call)
        for item in pairs:
            key, value = emitted_pair(item, "reducer")
            if len(call.outputs) < VALUES_SHOWN:
                call.outputs.append((snapshot(key, keep=False), snapshot(value, keep=False)))
            report.outputs += 1
            yield key, value
        call.stop = report.outputs


def _peek(entries: Iterable[Entry]) -> tuple[Entry, Iterable[Entry]]:
    rest = iter(entries)
    first = next(rest)
    return first, chain([first], rest)


def _emitted(reducer: Function, key: Any, values: Values) -> Iterator[Pair]:
    return pairs_from(reducer(key, values), "reducer")


def _note_entry(call: ReduceCall, entry: Entry) -> Entry:
    key, values = entry
    call.received += len(values)
    shown = values[: VALUES_SHOWN - len(call.values)]
    call.keys += [key] * len(shown)
    call.values += [snapshot(value, keep=False) for value in shown]
    return entry

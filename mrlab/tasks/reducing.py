"""A reduce attempt: `mapreduce.shuffle` and `reduce_task`, watched on the way in and out."""

import pickle
from collections.abc import Container, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mrlab.contract import Pair, set_up
from mrlab.display import short
from mrlab.job import Job, group_of
from mrlab.mapreduce import shuffle
from mrlab.mapreduce.reduce_task import reduce_groups
from mrlab.mapreduce.spills import Entry, Segment
from mrlab.outputs.folder import OutputFolder
from mrlab.tasks.context import CLOSING, AttemptContext
from mrlab.tasks.disk_meter import DiskMeter
from mrlab.tasks.notes import KEPT_PER_TASK, VALUES_SHOWN, snapshot
from mrlab.tasks.orders import ReduceCall, ReduceOrder, ReduceReport
from mrlab.tasks.skipping import Skipper


class ReduceAttempt:
    """Its progress is Hadoop's score: a third each for copy, sort and reduce."""

    def __init__(self, job: Job, order: ReduceOrder, context: AttemptContext) -> None:
        self._job, self._order, self._context = job, order, context
        self._skipper = Skipper(order, context, lambda key: f"the key {short(key)}")
        self._report = ReduceReport(skipped=self._skipper.skipped)
        self._call: ReduceCall | None = None  # the reducer's call in hand, if it is being noted

    def run(self, sink: OutputFolder) -> ReduceReport:
        assert self._job.reducer
        order, context, report = self._order, self._context, self._report
        path, runs = self._copy()
        if order.copy_only:
            return report
        context.role, context.progress = "sort", lambda: 1 / 3
        context.suffer(order.faults)
        size = sum(run.size for run in runs)
        with path.open("rb") as file:
            groups = shuffle.merge(self._job, file, runs, order.spill_bytes)
            expected = max(1, sum(run.keys for run in runs))  # at most; the end will tell
            context.role = "reducer"
            context.progress = lambda: (2 + min(1, max(0, context.gasp[0]) / expected)) / 3
            reducer = self._skipper.around(set_up(self._job.reducer), "reducer")
            pairs = reduce_groups(reducer, self._watched(groups, hasattr(reducer, "close")))
            meter = DiskMeter(context, sink.path, order.record_bytes, size)
            report.checksum = sink.write(order.name, self._counted(pairs), meter)
        path.with_suffix(".waiting").unlink(missing_ok=True)
        path.unlink()
        report.counts |= {
            "reduce_input_records": sum(run.records for run in runs),
            "reduce_shuffle_bytes": size,
            "reduce_output_records": report.outputs,
            "reduce_skipped_groups": len(report.skipped),
        }
        return report

    def _copy(self) -> tuple[Path, list[Segment]]:
        order, context = self._order, self._context
        path = context.folder / f"{order.task}.input"
        waiting, runs = path.with_suffix(".waiting"), shuffle.runs_in_copy(order.regions)
        total, fetched = sum(run.size for run in runs) or 1, [0]

        def fetch(holder: str, pieces: list[shuffle.Piece]) -> bytes:
            fetched[0] += len(data := context.fetch(holder, pieces))
            return data

        context.role, context.progress = "shuffle", lambda: fetched[0] / total / 3
        if not waiting.exists():  # or it was copied before a pause
            with path.open("wb") as file:
                shuffle.copy(order.regions, fetch, file)
        if order.copy_only:
            waiting.write_bytes(pickle.dumps(runs))
        return path, pickle.loads(waiting.read_bytes()) if waiting.exists() else runs

    def _watched(self, groups: Iterable[shuffle.Group], closes: bool) -> Iterator[shuffle.Group]:
        """Leave word of the key in hand, and take notes on some, for the pictures and `why`."""
        context, wanted, number = self._context, self._groups_to_note(), -1
        keep = KEPT_PER_TASK if self._order.keep else 0
        for number, (first, rest) in enumerate(groups):
            context.gasp[0], context.record, self._call = number, first, None
            if (
                number >= keep
                and wanted is not None
                and group_of(self._job, first[0]) not in wanted
            ):
                self._report.whole = False
                yield first, rest
                continue
            note = partial(_note_entry, self._begin_call(first[0]))
            yield note(first), (noted := map(note, rest))
            for _ in noted:  # count the values that the reducer left unread
                pass
        self._report.counts["reduce_input_groups"] = number + 1
        context.gasp[0], context.role, context.record = CLOSING, "reducer's close()", None
        if closes:
            self._begin_call(None).is_close = True

    def _groups_to_note(self) -> Container[Any] | None:
        watch, group_key = self._order.watch, self._job.group_key
        if watch is None:
            return None
        return list(map(group_key, watch)) if group_key else set(watch)

    def _begin_call(self, key: Any) -> ReduceCall:
        self._call = ReduceCall(key, self._report.outputs, self._report.outputs)
        self._report.calls.append(self._call)
        return self._call

    def _counted(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        report = self._report
        for pair in pairs:
            report.outputs += 1
            if call := self._call:
                call.stop = report.outputs
                if len(call.outputs) < VALUES_SHOWN:
                    call.outputs.append((snapshot(pair[0], False), snapshot(pair[1], False)))
            yield pair


def _note_entry(call: ReduceCall, entry: Entry) -> Entry:
    key, values = entry
    call.received += len(values)
    shown = values[: VALUES_SHOWN - len(call.values)]
    call.keys += [key] * len(shown)
    call.values += [snapshot(value, keep=False) for value in shown]
    return entry

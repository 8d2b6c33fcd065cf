"""Get back the records that passed through a task.

A small run keeps them. A large one keeps only counts, since keeping every pair would triple its
time. Its tasks are run again, here in the user's process, with the job as it was first sent.
"""

import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from mrlab.cluster.folders import new_folder, remove
from mrlab.contract import Pair
from mrlab.engine.execution import Execution
from mrlab.errors import InputError, MrlabError
from mrlab.job import Job, partition_of
from mrlab.scheduling.state import MAP, REDUCE
from mrlab.tasks.attempt import perform
from mrlab.tasks.copying import copy_input
from mrlab.tasks.mapping import retell
from mrlab.tasks.merging import groups
from mrlab.tasks.orders import MapCall, MapReport, Order, ReduceCall, ReduceOrder, Region, Segment
from mrlab.tasks.printing import catching_prints
from mrlab.tasks.problems import Problem
from mrlab.tasks.scratch import ScratchFolder
from mrlab.tasks.shipping import unpack
from mrlab.tasks.site import Site, read_pieces
from mrlab.tasks.spills import Entry, read_run


class Replay:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self._spills: dict[int, tuple[MapReport, MapReport]] = {}  # as it ran, and as it is here
        self._ran_again = False

    @cached_property
    def job(self) -> Job:
        return unpack(self.execution.packed)

    @cached_property
    def _folder(self) -> Path:
        folder = new_folder("replay")
        weakref.finalize(self, remove, folder)
        (folder / "maps").mkdir()
        return folder

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Hush the user's functions, and start afresh in noting whether any has been run."""
        self._ran_again = False
        with catching_prints():
            yield

    @property
    def note(self) -> str:
        again = "This run was too large to keep its records, so tasks were run again to get these."
        return again if self._ran_again else ""

    def inputs(self, m: int) -> Iterator[Pair]:
        report = self.execution.maps.get(m)
        if report and self._is_kept(report):
            return (call.record for call in report.calls if call.record)
        return self.execution.splits[m].read(lambda key, text, error: None)

    def map_calls(self, m: int) -> Iterator[MapCall]:
        report = self.execution.maps[m]
        if self._is_kept(report):
            yield from report.calls
            return
        self._ran_again, emitted = True, 0
        order = self.execution.plain_order(MAP, m)
        for call in retell(unpack(order.job), order, report.skipped):
            emitted += len(call.pairs)
            yield call
        if emitted != report.counts["map_output_records"]:
            raise _differs(order.task)

    def partition(self, key: Any) -> int:
        """Where a worker sent the key, if that was noted; else where the partitioner sends it."""
        notes = (report.sent.get(key) for report in self.execution.maps.values())
        note = next(filter(None, notes), None)
        return note.partition if note else partition_of(self.job, key)

    def sent(self, m: int, r: int) -> Iterator[Pair]:
        """What map task m left on its disk for reducer r."""
        report = self._spill(m)
        with (self._folder / report.file).open("rb") as file:
            for run in report.segments[r]:
                yield from ((key, value) for key, values in read_run(file, run) for value in values)

    def groups(self, r: int) -> Iterator[Iterable[Entry]]:
        with self._reduce_input(r) as (file, runs):
            yield from groups(self.job, file, runs, self.execution.spill_bytes)

    def reduce_calls(self, r: int, watch: list[Any] | None) -> list[ReduceCall]:
        """The calls for the keys in `watch`, at least; or all calls if it is None."""
        report = self.execution.reducers[r]
        if report.whole:
            return report.calls
        self._ran_again = True
        again = self._perform(replace(self._reduce_order(r), watch=watch), "reduces")
        if again.outputs != report.outputs:
            raise _differs(f"reduce-{r}")
        return again.calls

    def _is_kept(self, report: MapReport) -> bool:
        return self.execution.keep and report.whole

    def _spill(self, m: int) -> MapReport:
        """A report for map task m whose file is in this process's own folder."""
        report = self.execution.maps[m]
        self._ran_again |= report.kept_file is None
        if m not in self._spills or self._spills[m][0] is not report:
            if report.kept_file is not None:
                here = replace(report, file=f"maps/{m}")
                (self._folder / here.file).write_bytes(report.kept_file)
            else:
                here = self._perform(self.execution.plain_order(MAP, m), "maps")
                if here.emitted != report.emitted:
                    raise _differs(f"map-{m}")
            self._spills[m] = report, here
        return self._spills[m][1]

    def _reduce_order(self, r: int) -> ReduceOrder:
        reports = map(self._spill, range(len(self.execution.splits)))
        regions = [Region("", "", report.file, report.segments[r]) for report in reports]
        return replace(self.execution.plain_order(REDUCE, r), regions=regions)

    @contextmanager
    def _reduce_input(self, r: int) -> Iterator[tuple[IO[bytes], list[Segment]]]:
        path, runs = copy_input(self._reduce_order(r), self._site("maps"))
        try:
            with path.open("rb") as file:
                yield file, runs
        finally:
            path.unlink(missing_ok=True)

    def _site(self, subfolder: str) -> Site:
        folder = self._folder
        return Site(folder / subfolder, lambda holder, pieces: read_pieces(folder, pieces))

    def _perform(self, order: Order, subfolder: str) -> Any:
        site = self._site(subfolder)
        order.sink = sink = ScratchFolder(site.folder)
        result = perform(order, site).result
        sink.discard(order.name)
        if isinstance(result, Problem):
            raise InputError(result.error) if result.kind == "input" else _differs(order.task)
        return result


def _differs(task: str) -> MrlabError:
    return MrlabError(
        f"This run was too large to keep its records, so {task} was run again, and it behaved "
        "differently. The job is not deterministic: mrlab.check(job, data) can say why. To see "
        "its records, run it on a small input, whose records are kept."
    )

"""Get back the records that passed through a task.

A small run keeps them. A large one keeps only counts and checksums, since keeping every pair would
triple its time. Its tasks are run again in a process aside, with the job, the surroundings and the
hash seed that they had. Nothing is shown until the rerun is known to have given the same pairs.
"""

import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import groupby, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any

from mrlab import keys
from mrlab.contract import Pair
from mrlab.engine.execution import Execution
from mrlab.errors import InputError, MrlabError
from mrlab.inputs.memory import canonical
from mrlab.inputs.source import ignore
from mrlab.machine.aside import Aside, Lost
from mrlab.machine.folders import new_folder, remove
from mrlab.mapreduce.shuffle import MapRegion
from mrlab.mapreduce.spills import Entry, read_run
from mrlab.shipping import loads
from mrlab.shipping.copying import as_emitted
from mrlab.tasks import reruns
from mrlab.tasks.mapping import told_file
from mrlab.tasks.orders import MapReport, Order, ReduceCall, ReduceOrder, TaskReport
from mrlab.tasks.problems import Problem
from mrlab.tasks.scratch import ScratchFolder, read_blocks

Group = tuple[Any, Iterable[Entry]]  # what its keys have in common, and its entries


class Replay:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self._again: dict[int, tuple[MapReport, MapReport]] = {}  # as it ran, and as it ran here
        self._asides: dict[str, Aside] = {}  # by hash seed
        self._ran_again = False

    @cached_property
    def _folder(self) -> Path:
        folder = new_folder("replay")
        weakref.finalize(self, remove, folder)
        (folder / reruns.TASKS).mkdir()
        return folder

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Start again in noting whether a task has been run again, and leave no process."""
        self._ran_again = False
        try:
            yield
        finally:
            while self._asides:
                self._asides.popitem()[1].close()

    @property
    def note(self) -> str:
        again = "This run was too large to keep its records, so tasks were run again to get these."
        return again if self._ran_again else ""

    def inputs(self, m: int) -> Iterator[Pair]:
        report = self.execution.maps.get(m)
        if report and self._is_kept(report):
            return (as_emitted(call.record) for call in report.calls if call.record)
        return self.execution.splits[m].read(ignore)

    def emitted(self, m: int) -> Iterator[tuple[int | None, Pair]]:
        """Each pair from map task m, with the number of its record, or None if from `close()`."""
        report = self.execution.maps[m]
        if self._is_kept(report):
            return ((call.number, as_emitted(pair)) for call in report.calls for pair in call.pairs)
        self._map_again(m)
        return read_blocks(told_file(self._folder / reruns.TASKS, f"map-{m}"))

    def partition(self, m: int, key: Any) -> int:
        """Where map task m sent a key that it emitted."""
        note = self.execution.maps[m].sent.get(key)
        return note.partition if note else self._map_again(m).homes[key]

    def partitions_for(self, key: Any) -> Iterable[int]:
        """Where to look for a key. Finding out by calling the user's partitioner could mislead."""
        job = self.execution.job
        if job.partitioner or job.group_key:
            return range(job.partitions)
        return [keys.hash_partition(key, job.partitions)]

    def sent(self, m: int, r: int) -> Iterator[Pair]:
        """What map task m left on its disk for reducer r."""
        region = self._region(m, r)
        with (self._folder / region.file).open("rb") as file:
            for run in region.segments:
                yield from ((key, value) for key, values in read_run(file, run) for value in values)

    def groups(self, r: int) -> Iterator[Group]:
        job, order = self.execution.job, self._reduce_order(r)
        if job.sort_key or job.group_key:  # the user's code, which never runs in this process
            yield from self._groups_aside(order)
            return
        for entries in map(list, reruns.sorted_input(job, order, self._folder)):
            yield entries[0][0], entries

    def reduce_calls(self, r: int, watch: list[Any] | None) -> list[ReduceCall]:
        """The calls for the keys in `watch`, at least; or all calls if it is None."""
        report = self.execution.reducers[r]
        if report.whole:
            return list(report.calls)
        return list(self._perform(replace(self._reduce_order(r), watch=watch), report, r).calls)

    def _is_kept(self, report: MapReport) -> bool:
        return self.execution.keep and report.whole

    def _map_again(self, m: int) -> MapReport:
        report, self._ran_again = self.execution.maps[m], True
        if m not in self._again or self._again[m][0] is not report:
            order = replace(self.execution.map_order(m), retold=True)
            self._again[m] = report, self._perform(order, report, m)
        return self._again[m][1]

    def _region(self, m: int, r: int) -> MapRegion:
        """Map task m's output for reducer r, in a file in this replay's own folder."""
        report = self.execution.maps[m]
        if report.kept_file is None:
            report = self._map_again(m)
            return MapRegion("", report.file, report.segments[r])
        path = self._folder / Path(report.file).name
        if not path.exists():
            path.write_bytes(report.kept_file)
        return MapRegion("", path.name, report.segments[r])

    def _reduce_order(self, r: int) -> ReduceOrder:
        regions = [self._region(m, r) for m in range(len(self.execution.splits))]
        return replace(self.execution.reduce_order(r), regions=regions)

    def _groups_aside(self, order: ReduceOrder) -> Iterator[Group]:
        path = self._folder / f"{order.task}.groups"
        report = self.execution.reports.get(order.task) or self.execution.maps[0]
        if not self._call(reruns.write_groups, order, report, path):
            raise _differs(order.task)
        for (_, group), rows in groupby(read_blocks(path), itemgetter(0)):
            yield group, map(itemgetter(1), rows)

    def _perform(self, order: Order, original: TaskReport, index: int) -> Any:
        self._ran_again = True
        order.sink = sink = ScratchFolder(self._folder)
        try:
            again = loads(self._call(reruns.rerun, order, original)).result
            if isinstance(again, Problem) and again.kind == "input":
                raise InputError(again.error)
            if isinstance(again, Problem):
                raise _differs(order.task)
            if isinstance(again, MapReport) and self.execution.reduces:
                same = again.checksum == original.checksum
            else:
                same = _alike(read_blocks(sink.draft(order.name)), self.execution.read(index))
        finally:
            sink.discard(order.name)
        if not same:
            raise _differs(order.task)
        return again

    def _call(self, function: Any, order: Order, original: TaskReport, *more: Any) -> Any:
        if (seed := original.hash_seed) not in self._asides:
            self._asides[seed] = Aside(seed)
        envelope = self.execution.envelope(order, is_local=True)
        try:
            return self._asides[seed].call(function, envelope, self._folder, *more)
        except Lost:
            del self._asides[seed]
            raise _differs(order.task) from None


def _alike(first: Iterable[Pair], second: Iterable[Pair]) -> bool:
    return all(canonical(one) == canonical(other) for one, other in zip_longest(first, second))


def _differs(task: str) -> MrlabError:
    return MrlabError(
        f"This run was too large to keep its records, so {task} was run again, and it gave other "
        "pairs. The job is not deterministic, or it reads something that has changed. "
        "mrlab.check(job, data) can say why. To see its records, run it on a small input, whose "
        "records are kept."
    )

"""The seven stages of a run, each an object that can be opened."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from mrlab import partitioners
from mrlab.display import Table, Tabular, plural
from mrlab.engine.inspection import summary
from mrlab.engine.inspection.matrix import COLUMNS_SHOWN, Matrix
from mrlab.engine.inspection.records import ROWS_SHOWN, Records
from mrlab.engine.inspection.replay import Replay
from mrlab.errors import MrlabError, whole_number
from mrlab.mapreduce.messages import MAP, REDUCE

if TYPE_CHECKING:
    import pandas

Row = tuple[Any, ...]  # a key, a value, and then the stage's own columns


class Stage:
    """One step that records pass through, called by its `name`.

    In mid-job it covers the tasks finished so far.
    """

    name: str
    _kind = MAP
    _does: str
    _columns: tuple[str, ...] = ("key", "value")
    _counts: ClassVar[tuple[str, str]] = ("records in", "records out")
    _counters: ClassVar[tuple[str, str]]  # which give those two numbers
    _extra_headers: tuple[str, ...] = ()

    def __init__(self, replay: Replay) -> None:
        self._replay, self._execution = replay, replay.execution

    @property
    def tasks(self) -> list[str]:
        """The names of the tasks that do this stage."""
        tasks = self._execution.scheduled.tables.of_kind[self._kind] if self._happens else []
        return [task.name for task in tasks]

    @property
    def by_task(self) -> dict[str, tuple[int, int]]:
        """For each finished task, its (records in, records out)."""
        return {f"{self._kind}-{i}": self._totals(i) for i in self._finished()}

    @property
    def records_in(self) -> int:
        """How many records entered the stage. Exact, however large the run."""
        return sum(n for n, _ in self.by_task.values())

    @property
    def records_out(self) -> int:
        """How many records left the stage."""
        return sum(n for _, n in self.by_task.values())

    def records(self, task: str | int | None = None, limit: int | None = 1_000) -> Records:
        """The (key, value) pairs that left the stage, in one task ("map-0", or 0) or in all.

        It gives the first `limit`; None gives them all.
        """
        with self._replay.looking():
            rows, note = self._first_rows(task, limit), self._replay.note
        total = sum(self._totals(i)[1] for i in self._chosen(task))
        if len(rows) < total:
            note = f"The first {len(rows):,} of {total:,}; raise limit= for more. {note}".strip()
        place = "" if task is None else f", in {self._kind}-{self._index(task)}"
        return Records(
            (row[1:3] for row in rows),
            f"After {self.name}{place}",
            note=note,
            headers=("task", *self._columns),
            rows=rows[:ROWS_SHOWN],
        )

    def to_frame(
        self, task: str | int | None = None, limit: int | None = None
    ) -> "pandas.DataFrame":
        """The same records as a DataFrame, with their tasks. By default, all of them."""
        import pandas

        with self._replay.looking():
            return pandas.DataFrame(self._first_rows(task, limit), columns=["task", *self._columns])

    def __repr__(self) -> str:
        return f"<{self.name} stage: {self._summary()}>"

    def _repr_html_(self) -> str:
        finished = self._finished()
        rows = [
            (f"{self._kind}-{i}", *self._totals(i), *self._extra(i)) for i in finished[:ROWS_SHOWN]
        ]
        left_out = len(finished) - len(rows)
        more = f"{plural(left_out, 'more task')} in .by_task. " if left_out else ""
        note = f"{more}{self._does} .records() shows the records themselves." if rows else ""
        headers = ["task", *self._counts, *self._extra_headers]
        return Table(f"{self.name}: {self._summary()}", headers, rows, note).html()

    def _extra(self, i: int) -> Row:
        return ()

    def _totals(self, i: int) -> tuple[int, int]:
        return self._count(i, self._counters[0]), self._count(i, self._counters[1])

    def _rows(self, i: int) -> Iterator[Row]:
        raise NotImplementedError

    @property
    def _happens(self) -> bool:
        return self._execution.reduces > 0

    def _finished(self) -> list[int]:
        reports = self._execution.maps if self._kind == MAP else self._execution.reducers
        return sorted(reports) if self._happens else []

    def _count(self, i: int, name: str) -> int:
        reports = self._execution.maps if self._kind == MAP else self._execution.reducers
        return int(reports[i].counts[name])

    def _summary(self) -> str:
        done, tasks = len(self._finished()), plural(len(self.tasks), "task")
        if not done:
            return "not run yet" if self._happens else "none, as the job is map-only"
        tasks = tasks if done == len(self.tasks) else f"{done} of {tasks}"
        return f"{tasks}, {plural(self.records_in, 'record')} in, {self.records_out:,} out"

    def _first_rows(self, task: str | int | None, limit: int | None) -> list[Row]:
        limit = None if limit is None else whole_number("limit", limit, least=0)
        rows = ((f"{self._kind}-{i}", *row) for i in self._chosen(task) for row in self._rows(i))
        return list(islice(rows, limit))

    def _chosen(self, task: str | int | None) -> list[int]:
        finished = self._finished()
        chosen = finished if task is None else [self._index(task)]
        if self._happens and not (chosen and set(chosen) <= set(finished)):
            raise MrlabError(
                f"The {self.name} stage has not run yet{'' if task is None else ' in that task'}. "
                "Let the job get there first: run.resume(), then run.wait()."
            )
        return chosen

    def _index(self, task: str | int) -> int:
        tasks = self.tasks
        if (name := task if isinstance(task, str) else f"{self._kind}-{task}") not in tasks:
            have = f"Its tasks are {tasks[0]} to {tasks[-1]}." if tasks else "The job is map-only."
            raise MrlabError(f"The {self.name} stage has no task {task!r}. {have}")
        return int(name.partition("-")[2])


class InputStage(Stage):
    name = "input"
    _does = "The input is cut into splits, one for each map task."
    _extra_headers = ("split",)
    _happens = True

    def _finished(self) -> list[int]:
        return list(range(len(self._execution.splits)))

    def _totals(self, i: int) -> tuple[int, int]:
        known = i in self._execution.maps
        n = self._count(i, "map_input_records") if known else self._execution.splits[i].records
        return n, n

    def _extra(self, i: int) -> Row:
        return (self._execution.splits[i].label,)

    def _rows(self, i: int) -> Iterator[Row]:
        return self._replay.inputs(i)


class MapStage(Stage):
    name = "map"
    _does = "The mapper is called on each record, and emits pairs."
    _counters = ("map_input_records", "map_output_records")
    _happens = True

    def _rows(self, i: int) -> Iterator[Row]:
        return (pair for _, pair in self._replay.emitted(i))


class PartitionStage(MapStage):
    name = "partition"
    _does = "Each pair is assigned to a reducer, by its key alone."
    _counters = ("map_output_records", "map_output_records")
    _columns = ("key", "value", "reducer", "why")
    _happens = Stage._happens

    @property
    def _extra_headers(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(f"for reduce-{r}" for r in range(min(self._execution.reduces, COLUMNS_SHOWN)))

    def _extra(self, i: int) -> Row:
        return tuple(self._execution.maps[i].emitted[:COLUMNS_SHOWN])

    def _rows(self, i: int) -> Iterator[Row]:
        for key, value in super()._rows(i):
            r = self._replay.partition(i, key)
            yield key, value, f"reduce-{r}", partitioners.reason(self._execution.job, key, r)


class CombineStage(Stage):
    name = "combine"
    _counters = ("map_output_records", "spilled_records")
    _columns = ("key", "value", "reducer")
    _extra_headers = ("saved",)

    @property
    def _does(self) -> str:  # type: ignore[override]
        if not self._execution.job.combiner:
            return "The job has no combiner, so every pair goes on to the shuffle."
        saved = self.records_in - self.records_out
        share = saved / max(1, self.records_in)
        return f"The combiner kept {plural(saved, 'pair')} ({share:.0%}) off the network."

    def _extra(self, i: int) -> Row:
        before, after = self._totals(i)
        return (before - after,)

    def _rows(self, i: int) -> Iterator[Row]:
        for r in range(self._execution.reduces):
            yield from ((*pair, f"reduce-{r}") for pair in self._replay.sent(i, r))


class _ReducersInput(Stage):
    """A stage that is over once a reducer has its input: it has finished, or is paused with it."""

    _kind = REDUCE

    def _finished(self) -> list[int]:
        tasks = self._execution.scheduled.tables.of_kind[REDUCE]
        return [t.index for t in tasks if t.holder or t.index in self._execution.reducers]

    def _received(self, r: int) -> int:
        reports = list(self._execution.maps.values())
        return sum(segment.records for report in reports for segment in report.segments[r])


class ShuffleStage(_ReducersInput):
    """The shuffle is a `Stage` with one thing more: its `matrix`."""

    name = "shuffle"
    _does = "Each reducer copies its share of every map task's output."
    _columns = ("key", "value", "from")

    @property
    def matrix(self) -> list[list[int]]:
        """`matrix[m][r]` is the number of records that map task m has for reducer r."""
        return Matrix(summary.matrix(self._execution))

    def _repr_html_(self) -> str:
        if not self._finished():
            return super()._repr_html_()
        note = f"{self._does} .records(r) shows what reducer r received."
        return Matrix(self.matrix)._table(f"shuffle: {self._summary()}", note).html()

    def _totals(self, i: int) -> tuple[int, int]:
        return (self._received(i),) * 2

    def _rows(self, i: int) -> Iterator[Row]:
        for m in range(len(self._execution.splits)):
            yield from ((*pair, f"map-{m}") for pair in self._replay.sent(m, i))


class SortStage(_ReducersInput):
    name = "sort"
    _does = "Each reducer sorts its pairs by key, which groups each key's values."
    _columns = ("key", "values")
    _counts = ("records in", "groups out")

    def _totals(self, i: int) -> tuple[int, int]:
        if i in self._execution.reducers:
            return self._received(i), self._count(i, "reduce_input_groups")
        with self._replay.looking():
            return self._received(i), sum(1 for _ in self._replay.groups(i))

    def _rows(self, i: int) -> Iterator[Row]:
        for group in (list(entries) for _, entries in self._replay.groups(i)):
            yield group[0][0], [value for _, values in group for value in values]


class ReduceStage(Stage):
    name = "reduce"
    _kind = REDUCE
    _does = "The reducer is called on each key and its values, and emits the output."
    _counters = ("reduce_input_records", "reduce_output_records")
    _extra_headers = ("calls",)

    def _extra(self, i: int) -> Row:
        return (self._count(i, "reduce_input_groups"),)

    def _rows(self, i: int) -> Iterator[Row]:
        return self._execution.read(i)


STAGES = (InputStage, MapStage, PartitionStage, CombineStage, ShuffleStage, SortStage, ReduceStage)


class Stages(Tabular, tuple[Stage, ...]):
    def _repr_table_(self, title: str = "Stages", note: str = "") -> Table:
        rows = [(s.name, len(s.tasks), s.records_in, s.records_out) for s in self if s._finished()]
        return Table(title, ["stage", "tasks", "records in", "records out"], rows, note)

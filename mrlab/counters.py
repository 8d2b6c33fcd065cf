"""Counters: totals that tasks add to, and that the job sums once for each task.

`Execution.accept` keeps one report for each task, and `inspection.summary.counters` adds them up.
"""

import difflib
import numbers
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from mrlab.display import Table, short
from mrlab.errors import JobError, MrlabError

# Hadoop's names, in lower case.
RECORD_COUNTERS = {
    "map_input_records": "records given to the mapper",
    "map_output_records": "pairs that the mapper emitted",
    "combine_input_records": "pairs given to the combiner",
    "combine_output_records": "pairs that the combiner emitted",
    "spilled_records": "pairs that map tasks wrote to their own disks",
    "reduce_input_records": "pairs that crossed the shuffle",
    "reduce_input_groups": "calls of the reducer",
    "reduce_output_records": "pairs that the reducer emitted",
    "map_skipped_records": "bad records that were skipped",
    "reduce_skipped_groups": "bad keys that were skipped",
}
TRAFFIC_COUNTERS = {
    "map_output_bytes": "size of the mapper's pairs",
    "reduce_shuffle_bytes": "bytes that reducers copied",
    "shuffled_maps": "copies made: one per map task and reducer",
}
ATTEMPT_COUNTERS = {
    "total_launched_maps": "attempts at map tasks",
    "total_launched_reduces": "attempts at reduce tasks",
    "num_failed_maps": "map attempts that failed",
    "num_failed_reduces": "reduce attempts that failed",
    "num_killed_maps": "map attempts outrun, or lost with a worker",
    "num_killed_reduces": "reduce attempts outrun, or lost with a worker",
    "failed_shuffle": "reduce attempts that could not fetch their input",
    "data_local_maps": "map attempts on a worker that holds their split",
    "rack_local_maps": "map attempts in a rack that holds their split",
    "other_local_maps": "map attempts far from their split",
}
BUILT_IN = RECORD_COUNTERS | TRAFFIC_COUNTERS | ATTEMPT_COUNTERS

# A process runs one attempt at a time, so these are shared by any threads that a mapper starts.
_open: list[dict[str, float]] = []
_lock = threading.Lock()


def count(name: str, n: float = 1) -> None:
    """Add `n` to the counter `name`, from inside a mapper, combiner or reducer.

    The total appears in `run.counters`. A task counts once, however often it was attempted.
    Outside a job this does nothing, so you can still call your mapper by hand.
    """
    if not isinstance(name, str) or not isinstance(n, int | float | numbers.Real):
        raise JobError(
            f"count() takes a name and a number, as in count('blank_lines', 1), but it was "
            f"given {short(name)} and {short(n)}."
        )
    if name in BUILT_IN:
        raise JobError(f"mrlab keeps the counter {name!r} itself. Give yours another name.")
    with _lock:
        if _open:
            _open[-1][name] = _open[-1].get(name, 0) + n


@contextmanager
def counting() -> Iterator[dict[str, float]]:
    """Collect what `count` is told inside the block."""
    depth = len(_open)
    try:
        _open.append({})
        yield _open[depth]
    finally:
        del _open[depth:]


class Counters(dict[str, float]):
    """A run's counters by name: yours, then mrlab's. One that nothing added to is 0."""

    def __init__(self, totals: Mapping[str, float]) -> None:
        own = {name: totals[name] for name in sorted(totals) if name not in BUILT_IN}
        super().__init__(own | {name: totals.get(name, 0) for name in BUILT_IN})

    def __missing__(self, name: str) -> float:
        # A driver loop stops on a counter that no task touched, so that must read 0.
        # A typo in a built-in name must not.
        if near := difflib.get_close_matches(str(name).lower(), BUILT_IN, n=1, cutoff=0.9):
            raise MrlabError(f"There is no counter {name!r}. Did you mean {near[0]!r}?")
        return 0

    def _shown(self) -> list[tuple[str, float]]:
        """Only what is the same on every machine, so that a notebook's output is too."""
        return [
            (name, total)
            for name, total in self.items()
            if name not in BUILT_IN or (total and name in RECORD_COUNTERS)
        ]

    def __repr__(self) -> str:
        return Table("Counters", ["counter", "total"], self._shown()).text()

    def _repr_html_(self) -> str:
        rows = [(name, total, BUILT_IN.get(name, "your own")) for name, total in self._shown()]
        note = "dict(run.counters) also counts bytes and attempts."
        return Table("Counters", ["counter", "total", "meaning"], rows, note).html()

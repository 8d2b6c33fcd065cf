"""An algorithm that takes several jobs needs a driver: ordinary code that runs them in turn."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mrlab.counters import BUILT_IN
from mrlab.display import Table, Tabular, plural
from mrlab.errors import InputError, MrlabError
from mrlab.inputs import Source
from mrlab.job import Job

if TYPE_CHECKING:
    import pandas

    from mrlab.engine import Run
    from mrlab.engine.inspection.records import Records

_MOST_ROWS = 14


@dataclass(repr=False, eq=False)
class Chain(Tabular):
    """The runs that a driver made. The last one's output is the answer, and can be a job's data.

    - `runs` lists every `Run`, in order.
    - `rounds` lists the run that ended each round of a loop. Its output is the graph's state then.
    - `converged` is False if `max_rounds` stopped the loop before it had settled.
    """

    runs: list[Run]
    rounds: list[Run]
    converged: bool

    @property
    def output(self) -> Records:
        """The last run's pairs."""
        return self.runs[-1].output

    def to_dict(self) -> dict[Any, Any]:
        """The last run's pairs as a dict."""
        return self.runs[-1].to_dict()

    def to_frame(self) -> pandas.DataFrame:
        """The last run's pairs as a DataFrame."""
        return self.runs[-1].to_frame()

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return iter(self.runs[-1])

    def as_source(self) -> Source:
        return self.runs[-1].as_source()

    def _repr_table_(self) -> Table:
        rows: list[list[object]] = []
        for number, run in enumerate(self.runs, 1):
            counters = run.counters
            own = ", ".join(f"{k} {n:,.6g}" for k, n in counters.items() if k not in BUILT_IN)
            sizes = [counters["map_input_records"], counters["reduce_input_records"]]
            rows.append([number, run.job.name, *sizes, own])
        if len(rows) > _MOST_ROWS:
            rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2 + 1] = [["...", "", "", "", ""]]
        title = plural(len(self.runs), "run")
        if self.rounds:
            title += f", {plural(len(self.rounds), 'round')}"
        note = "" if self.converged else "Stopped by max_rounds before it had settled. "
        headers = ["run", "job", "read", "shuffled", "counters"]
        return Table(title, headers, rows, f"{note}The answer is in .output and .to_dict().")


class ChainDriver:
    """Runs jobs with the user's options, and keeps the runs."""

    def __init__(self, options: dict[str, Any]) -> None:
        if options.get("checkpoint") is not None:
            raise MrlabError(
                "A checkpoint belongs to one run, and this algorithm makes several. Leave "
                "checkpoint= out."
            )
        output = options.get("output")
        if isinstance(output, str | os.PathLike) and os.path.exists(os.path.expanduser(output)):
            raise InputError(  # now, and not after the last round
                f"The output folder {output} already exists. Give output= a new name."
            )
        self.options = options
        self.runs: list[Run] = []
        self.rounds: list[Run] = []

    def run(self, job: Job, data: Any, *, last: bool = False) -> Run:
        from mrlab import engine  # it loads Dask, which reading or checking a job does not need

        options = dict(self.options)
        if not last:
            options.pop("output", None)
        if job.reducer is None:
            options.pop("faults", None)  # they may name a reduce task
        self.runs.append(engine.run(job, data, **options))
        return self.runs[-1]

    def chain(self, *, converged: bool = True) -> Chain:
        return Chain(self.runs, self.rounds, converged)

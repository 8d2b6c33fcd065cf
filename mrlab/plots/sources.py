"""What plots accept: a run or its trace, alone or with others under labels."""

from collections.abc import Mapping
from typing import Any

from mrlab.display import short
from mrlab.drawing.clock import without_pauses
from mrlab.errors import MrlabError
from mrlab.trace import Trace


def trace_of(run: Any, plot: str) -> Trace:
    """The trace of a job or a simulation, less its pauses. A running job is waited for."""
    trace = getattr(run, "trace", run)
    if not isinstance(trace, Trace) or trace.kind == "gfs":
        raise MrlabError(
            f"plots.{plot} needs a run or its trace, but it was given {short(run)}. "
            "Pass it what mrlab.run(job, data) or mrlab.simulate(workload) returned."
        )
    if getattr(run, "status", None) == "running":
        run.wait()
    return without_pauses(trace)


def shuffled(run: Any, plot: str, measure: str) -> tuple[Trace, list[list[int]]]:
    """The trace, and what each of its map tasks sent to each reducer."""
    trace = trace_of(run, plot)
    if measure not in ("records", "bytes"):
        raise MrlabError(f'measure must be "records" or "bytes", but it is {short(measure)}.')
    if "matrix" not in trace.about:
        raise MrlabError(
            f"plots.{plot} counts records, and a simulation has none. Pass it a real run, "
            "or draw the simulation with plots.timeline or plots.rates."
        )
    if not trace.about["reduces"]:
        raise MrlabError("This job is map-only, so nothing was shuffled. Give it a reducer.")
    if not trace.about["matrix"]:
        raise MrlabError("This job had no input, so nothing was shuffled. Give it some data.")
    return trace, trace.about["matrix" if measure == "records" else "byte_matrix"]


def labelled(things: Any, plot: str, example: str, most: int) -> dict[str, Any]:
    if not isinstance(things, Mapping) or not things:
        raise MrlabError(
            f"plots.{plot} needs a dict with a label for each thing to draw, as in "
            f"plots.{plot}({example}), but it was given {short(things)}."
        )
    if len(things) > most:
        raise MrlabError(f"plots.{plot} has room for {most}, not {len(things):,}. Pass fewer.")
    return {str(label): thing for label, thing in things.items()}

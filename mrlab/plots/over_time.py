"""Plots against the clock: who ran what and when, and how fast the data moved."""

from collections.abc import Iterator, Mapping
from typing import Any

from mrlab.drawing import charts
from mrlab.drawing.charts import Json, literal, rounded
from mrlab.drawing.palette import COLOURS, INK
from mrlab.drawing.timeline import Bar, Timeline
from mrlab.errors import MrlabError, whole_number
from mrlab.plots.figure import Figure, figure
from mrlab.plots.sources import labelled, trace_of
from mrlab.trace import Trace

_STREAMS = {"input": "read", "shuffle": "copy", "output": "write"}
_SLICES = 120


def timeline(run: Any, *, workers: int = 20) -> Figure:
    """A bar for every attempt, on its worker's row, marked with what became of it.

    Of a cluster with more than `workers` machines it shows the last to finish, some that met
    trouble, and a spread of the rest. Several simulated jobs are coloured by job.
    """
    trace = trace_of(run, "timeline")
    drawn = Timeline(trace, whole_number("workers", workers, least=1), by_job=True)
    lanes = [(name, lane) for name, bars in drawn.workers.items() for lane in _lanes(bars)]
    rows = [name for name, _ in lanes]
    names = [literal(name) if rows.index(name) == row else "" for row, name in enumerate(rows)]
    marks = drawn.marks([lane for _, lane in lanes], lambda bar: _label(bar, trace.duration or 1))
    marks += _moments(trace, rows, barrier=not drawn.by_job)
    shown, busy = len(drawn.workers), drawn.busy_workers
    some = f", on {shown} of {busy:,} workers" if shown < busy else ""
    paused = any(event.kind == "job_paused" for event in trace.events)
    seconds = "seconds" + ", without pauses" * paused
    return figure(
        f"Attempts of {literal(trace.about.get('name', 'the job'))}{some}",
        marks,
        left=charts.room_for(names),
        height=160 + max(1, len(lanes)) * (50 if len(lanes) < 7 else 22),
        showlegend=True,
        barmode="overlay",
        uniformtext={"minsize": 12, "mode": "hide"},  # or plotly shrinks a name to fit its bar
        xaxis={"title": seconds, "range": [0, rounded(trace.duration * 1.02) or 1]},
        yaxis=charts.named_axis(names, most=len(names) or 1, downward=True),
    )


def _lanes(bars: list[Bar]) -> list[list[Bar]]:
    """A worker that ran several attempts at once needs as many rows."""
    lanes: list[list[Bar]] = []
    for bar in bars:
        if free := next((lane for lane in lanes if lane[-1].end <= bar.start), None):
            free.append(bar)
        else:
            lanes.append([bar])
    return lanes


def _label(bar: Bar, duration: float) -> str:
    """The task's name, or "m3" for "map-3", or nothing: whichever fits its bar."""
    forms = [bar.task, bar.task[0] + bar.task.partition("-")[2]]
    return next((f for f in forms if len(f) + 1 < 75 * (bar.end - bar.start) / duration), "")


def _moments(trace: Trace, rows: list[str], *, barrier: bool) -> Iterator[Json]:
    barriers = [rounded(event.time) for event in trace.events if event.kind == "barrier"]
    if barriers and barrier:
        yield {
            "name": "all maps done",
            "x": [x for time in barriers for x in (time, time, None)],
            "y": [-0.6, len(rows) - 0.4, None] * len(barriers),
            "mode": "lines",
            "line": {"color": INK, "dash": "dash", "width": 1.5},
        }
    deaths = [e for e in trace.events if e.kind == "worker_down" and e.details["worker"] in rows]
    if deaths:
        yield {
            "name": "worker lost",
            "x": [rounded(event.time) for event in deaths],
            "y": [rows.index(event.details["worker"]) for event in deaths],
            "hovertext": [literal(event.text, 100) for event in deaths],
            "hoverinfo": "text",
            "mode": "markers",
            "marker": {"color": INK, "symbol": "x", "size": 13},
        }


def rates(runs: Any) -> Figure:
    """Input, shuffle and output rates over time, as in figure 3 of the MapReduce paper.

    Pass one simulation or run, or a dict of up to four to set side by side. A simulation is
    measured in megabytes a second, and a real run in records a second.
    """
    several = isinstance(runs, Mapping)
    named = labelled(runs, "rates", '{"normal": trace}', 4) if several else {"": runs}
    traces = {label: trace_of(run, "rates") for label, run in named.items()}
    if len({trace.kind for trace in traces.values()}) > 1:
        raise MrlabError("Simulations move bytes, and real runs records. Plot each kind by itself.")
    simulated = next(iter(traces.values())).kind == "simulation"
    longest = max(trace.duration for trace in traces.values()) or 1
    step = longest / _SLICES
    curves = {
        (label, stream): _rate(trace, stream, step)
        for label, trace in traces.items()
        for stream in _STREAMS
    }
    if simulated and not any(map(any, curves.values())):
        raise MrlabError(
            "This simulation moved no data, so it has no rates. Give its Workload input_bytes, "
            "shuffle_bytes and output_bytes."
        )
    columns, rows = charts.panels(len(traces), 0.04), charts.panels(3, 0.06)[::-1]
    axes: Json = {}
    marks, notes = [], []
    for c, (label, trace) in enumerate(traces.items()):
        heading = f"{literal(label, 60 // len(traces))}: " if several else ""
        heading += f"done in {charts.amount(trace.duration)} s"
        notes.append(charts.note(heading, sum(columns[c]) / 2, 1))
        for r, stream in enumerate(_STREAMS):
            n, top = charts.suffix(3 * c + r), max(max(curves[other, stream]) for other in traces)
            until_done = curves[label, stream][: int(trace.duration / step) + 1]
            marks.append(_area(stream, until_done, step, COLOURS[r], n))
            marks.append(_done(trace.duration, rounded(top * 1.1) or 1, n))
            axes[f"xaxis{n}"] = {"domain": columns[c], "anchor": f"y{n}"} | {
                "range": [0, rounded(longest * 1.02)],
                **({"title": "seconds"} if r == 2 else {"showticklabels": False}),
            }
            axes[f"yaxis{n}"] = {"domain": rows[r], "anchor": f"x{n}"} | {
                "range": [0, rounded(top * 1.1) or 1],
                **({"showticklabels": False} if c else {"title": stream}),
            }
    title = f"Data moved, in {'MB' if simulated else 'records'} a second"
    return figure(title, marks, height=500, annotations=notes, **axes)


def _area(name: str, values: list[float], step: float, colour: str, axes: str) -> Json:
    return {
        "name": name,
        "x": [rounded(step * (n + 0.5)) for n in range(len(values))],
        "y": values,
        "mode": "lines",
        "fill": "tozeroy",
        "line": {"color": colour, "width": 1.5},
        "xaxis": f"x{axes}",
        "yaxis": f"y{axes}",
    }


def _done(time: float, top: float, axes: str) -> Json:
    line = {"color": INK, "dash": "dash", "width": 1.5}
    where = {"x": [rounded(time)] * 2, "y": [0, top], "xaxis": f"x{axes}", "yaxis": f"y{axes}"}
    return {"name": "done", "mode": "lines", "line": line, **where}


def _rate(trace: Trace, stream: str, step: float) -> list[float]:
    """The mean rate in each slice of time, so that the area under it is the total moved."""
    moved = [0.0] * _SLICES
    for start, end, size in _transfers(trace, stream):
        first, last = (min(_SLICES - 1, int(time / step)) for time in (start, end))
        for n in range(first, last + 1):
            overlap = min(end, (n + 1) * step) - max(start, n * step)
            moved[n] += size * overlap / (end - start) if last > first else size
    return [rounded(size / step) for size in moved]


def _transfers(trace: Trace, stream: str) -> Iterator[tuple[float, float, float]]:
    """A real attempt reports only totals, which are spread evenly over its life."""
    last = "reduce" if trace.about.get("reduces") else "map"
    counter = {"input": "map_input", "shuffle": "reduce_input", "output": f"{last}_output"}[stream]
    for attempt in trace.attempts:
        for step in attempt.details.get("steps", []):
            if step["name"] == _STREAMS[stream]:
                yield step["start"], step["end"], step["bytes"] / 1e6
        if records := attempt.details.get("counters", {}).get(f"{counter}_records"):
            yield attempt.start, trace.duration if attempt.end is None else attempt.end, records

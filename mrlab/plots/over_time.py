"""Plots against the clock: who ran what and when, and how fast the data moved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from mrlab.errors import MrlabError, whole_number
from mrlab.plots import figure as look
from mrlab.plots.figure import Figure, figure, literal, rounded
from mrlab.plots.sources import labelled, trace_of
from mrlab.trace import Attempt, Trace

# What became of an attempt: its colour, and a pattern so that colour is never the only sign.
# Patterned bars have paler tints of the palette, so that their names can be read.
_FATES = {
    "map": (look.SKY, ""),
    "reduce": (look.ORANGE, ""),
    "backup": ("#4DBB9D", "."),
    "output lost": ("#DBA1C1", "/"),
    "failed or killed": ("#E8825A", "x"),
    "stopped": ("#BBBBBB", "\\"),
}
_OUTCOMES = {
    "output_lost": "output lost",
    **dict.fromkeys(["failed", "worker_lost", "fetch_failed"], "failed or killed"),
    **dict.fromkeys(["outrun", "cancelled"], "stopped"),
}
_STREAMS = {"input": "read", "shuffle": "copy", "output": "write"}
_SLICES = 120


def timeline(run: Any, *, workers: int = 20) -> Figure:
    """A bar for every attempt, on its worker's row, marked with what became of it.

    Of a cluster with more than `workers` machines it shows the last to finish, some that met
    trouble, and a spread of the rest. Several simulated jobs are coloured by job.
    """
    trace = trace_of(run, "timeline")
    by_worker: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in trace.attempts:
        by_worker[attempt.worker].append(attempt)
    shown = _worth_showing(by_worker, whole_number("workers", workers, least=1), trace)
    lanes = [(name, lane) for name in shown for lane in _lanes(by_worker[name], trace)]
    rows = [name for name, _ in lanes]
    names = [literal(name) if rows.index(name) == row else "" for row, name in enumerate(rows)]
    groups: dict[str, list[tuple[int, Attempt]]] = defaultdict(list)
    jobs = [job["name"] for job in trace.about.get("jobs", [])]
    for row, (_, lane) in enumerate(lanes):
        for attempt in lane:
            groups[attempt.job if len(jobs) > 1 else _fate(attempt)].append((row, attempt))
    styles = _job_styles(jobs) if len(jobs) > 1 else _FATES
    marks = [_bars(name, groups[name], *styles[name], trace) for name in styles if name in groups]
    marks += _moments(trace, rows, barrier=len(jobs) < 2)
    some = f", on {len(shown)} of {len(by_worker):,} workers" if len(shown) < len(by_worker) else ""
    return figure(
        f"Attempts of {literal(trace.about.get('name', 'the job'))}{some}",
        marks,
        left=look.room_for(names),
        height=160 + max(1, len(lanes)) * (50 if len(lanes) < 7 else 22),
        showlegend=True,
        barmode="overlay",
        xaxis={"title": "seconds", "range": [0, rounded(trace.duration * 1.02) or 1]},
        yaxis=look.named_axis(names, most=len(names) or 1, downward=True),
    )


def _end(attempt: Attempt, trace: Trace) -> float:
    return trace.duration if attempt.end is None else attempt.end


def _fate(attempt: Attempt) -> str:
    usual = "backup" if attempt.backup else attempt.task.partition("-")[0]
    return _OUTCOMES.get(attempt.outcome, usual)


def _job_styles(jobs: list[str]) -> dict[str, tuple[str, str]]:
    colours, patterns = [*look.COLOURS[1:], look.BLUE], ["", "/", ".", "\\", "x"]
    return {job: (colours[n % 8], patterns[n % 5]) for n, job in enumerate(jobs)}


def _worth_showing(by_worker: dict[str, list[Attempt]], most: int, trace: Trace) -> list[str]:
    names = sorted(by_worker, key=lambda name: (len(name), name))
    late = sorted(names, key=lambda name: -max(_end(a, trace) for a in by_worker[name]))
    troubled = [name for name in names if any(a.outcome != "committed" for a in by_worker[name])]
    spread = names[:: max(1, len(names) // most)]
    ranked = dict.fromkeys([*late[: -(-most // 3)], *troubled[: most // 3], *spread, *names])
    chosen = set(list(ranked)[:most])
    return [name for name in names if name in chosen]


def _lanes(attempts: list[Attempt], trace: Trace) -> list[list[Attempt]]:
    """A worker that ran several attempts at once needs as many rows."""
    lanes: list[list[Attempt]] = []
    for attempt in attempts:
        free = next((lane for lane in lanes if _end(lane[-1], trace) <= attempt.start), None)
        if free is None:
            lanes.append([attempt])
        else:
            free.append(attempt)
    return lanes


def _bars(
    name: str, placed: list[tuple[int, Attempt]], colour: str, pattern: str, trace: Trace
) -> dict[str, Any]:
    lengths = [_end(attempt, trace) - attempt.start for _, attempt in placed]
    hatching = {"shape": pattern, "fillmode": "overlay", "fgcolor": "white", "fgopacity": 0.6}
    hatching |= {"solidity": 0.15, "size": 9}
    return {
        "type": "bar",
        "orientation": "h",
        "name": literal(name, 20),
        "y": [row for row, _ in placed],
        "base": [rounded(attempt.start) for _, attempt in placed],
        "x": [rounded(length) for length in lengths],
        "width": 0.8,  # left to itself, plotly fattens a bar up to the next one of its colour
        "text": [
            _label(attempt.task, length / (trace.duration or 1))
            for (_, attempt), length in zip(placed, lengths, strict=True)
        ],
        "hovertext": [literal(f"{a.task}: {a.outcome.replace('_', ' ')}") for _, a in placed],
        "hoverinfo": "text",
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "black", "size": 13},
        "marker": {"color": colour, "pattern": hatching, "line": {"color": "white", "width": 1}},
    }


def _label(task: str, share_of_width: float) -> str:
    """The task's name, or "m3" for "map-3", or nothing: whichever fits its bar."""
    forms = [task, task[0] + task.partition("-")[2]]
    return next((literal(form) for form in forms if len(form) + 1 < 75 * share_of_width), "")


def _moments(trace: Trace, rows: list[str], *, barrier: bool) -> Iterator[dict[str, Any]]:
    barriers = [rounded(event.time) for event in trace.events if event.kind == "barrier"]
    if barriers and barrier:
        yield {
            "name": "all maps done",
            "x": [x for time in barriers for x in (time, time, None)],
            "y": [-0.6, len(rows) - 0.4, None] * len(barriers),
            "mode": "lines",
            "line": {"color": look.INK, "dash": "dash", "width": 1.5},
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
            "marker": {"color": look.INK, "symbol": "x", "size": 13},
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
    columns, rows = look.panels(len(traces), 0.04), look.panels(3, 0.06)[::-1]
    axes: dict[str, Any] = {}
    marks, notes = [], []
    for c, (label, trace) in enumerate(traces.items()):
        heading = f"{literal(label, 60 // len(traces))}: " if several else ""
        heading += f"done in {look.amount(trace.duration)} s"
        notes.append(look.note(heading, sum(columns[c]) / 2, 1))
        for r, stream in enumerate(_STREAMS):
            n, top = look.suffix(3 * c + r), max(max(curves[other, stream]) for other in traces)
            until_done = curves[label, stream][: int(trace.duration / step) + 1]
            marks.append(_area(stream, until_done, step, look.COLOURS[r], n))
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


def _area(name: str, values: list[float], step: float, colour: str, axes: str) -> dict[str, Any]:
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


def _done(time: float, top: float, axes: str) -> dict[str, Any]:
    line = {"color": look.INK, "dash": "dash", "width": 1.5}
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
            yield attempt.start, _end(attempt, trace), records

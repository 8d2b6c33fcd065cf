"""Plots that set things side by side: runs, curves, and GFS against its network's limits."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from mrlab.display import plural, short
from mrlab.drawing import charts
from mrlab.drawing.charts import Json, literal, rounded
from mrlab.drawing.palette import COLOURS
from mrlab.errors import MrlabError, did_you_mean
from mrlab.plots.figure import Figure, figure
from mrlab.plots.sources import labelled, trace_of
from mrlab.trace import Trace

_MEASURES = ("seconds", "attempts", "backups")
_MOST_MARKERS = 40
_DASHES = ("solid", "dash", "dot", "dashdot")


def compare(runs: Mapping[Any, Any], *, measure: str | Iterable[str] = "seconds") -> Figure:
    """A bar for each labelled run, simulation or plain number.

    `measure` is "seconds", "attempts", "backups" or a counter's name. A list of up to three
    gives a panel for each.
    """
    named = labelled(runs, "compare", '{"before": run, "after": other}', 40)
    several = isinstance(measure, Iterable) and not isinstance(measure, str)
    measures = [str(name) for name in measure] if several else [str(measure)]
    if not 1 <= len(measures) <= 3:
        raise MrlabError(f"plots.compare has room for one to three measures, not {len(measures)}.")
    things = [run if _is_number(run) else trace_of(run, "compare") for run in named.values()]
    on_a_clock = any(isinstance(thing, Trace) and thing.kind == "job" for thing in things)
    names = [literal(label, 30) for label in named]
    marks, axes, said = [], {}, []
    for p, (name, domain) in enumerate(
        zip(measures, charts.panels(len(measures), 0.05), strict=True)
    ):
        values, n = _measured(things, name), charts.suffix(p)
        marks.append(charts.bars(values, COLOURS[p]) | {"xaxis": f"x{n}"})
        room = 1 + 0.16 * len(measures)  # for the number at the end of the longest bar
        ends = [rounded(room * min(0, *values)), rounded(room * max(0, *values)) or 1]
        axes[f"xaxis{n}"] = {"domain": domain, "title": literal(name), "range": ends}
        if not (on_a_clock and name in _MEASURES):
            said += [f"{label}: {charts.amount(v)}" for label, v in zip(named, values, strict=True)]
    title = ", ".join(measures).replace("_", " ")
    return figure(
        literal(title[:1].upper() + title[1:], 80),
        marks,
        summary="; ".join(said),
        left=charts.room_for(names),
        height=130 + len(names) * (44 if len(names) < 7 else 26),
        yaxis=charts.named_axis(names, most=len(names), downward=True),
        **axes,
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _measured(things: list[Any], name: str) -> list[float]:
    tables = [_measures(thing) if isinstance(thing, Trace) else {name: thing} for thing in things]
    known = list(dict.fromkeys(measure for table in tables for measure in table))
    if name not in known:
        raise MrlabError(
            f"None of these runs has a measure called {short(name)}.{did_you_mean(name, known)} "
            f"They have {', '.join(known)}."
        )
    return [float(table.get(name, 0)) for table in tables]


def _measures(trace: Trace) -> dict[str, float]:
    totals = trace.duration, len(trace.attempts), sum(a.backup for a in trace.attempts)
    return dict(zip(_MEASURES, totals, strict=True)) | trace.about.get("counters", {})


def lines(
    curves: Mapping[Any, Any], *, title: str = "", x: str = "", y: str = "", log: str = ""
) -> Figure:
    """Labelled curves, each a dict from x to y, or a list of (x, y) pairs.

    `x` and `y` name the axes. `log` is "x", "y" or "xy", for those that are logarithmic.
    """
    named = labelled(curves, "lines", '{"speed-up": {1: 1.0, 2: 1.9}}', len(COLOURS))
    if log not in ("", "x", "y", "xy"):
        raise MrlabError(f'log must be "x", "y" or "xy", but it is {short(log)}.')
    marks = [_curve(label, _points(label, c), n) for n, (label, c) in enumerate(named.items())]
    axes = {
        f"{axis}axis": {"title": literal(name, 60)}
        | (
            _log_axis([v for mark in marks for v in mark[axis]])
            if axis in log
            else {"rangemode": "tozero"}
        )
        for axis, name in (("x", x), ("y", y))
    }
    sizes = (plural(len(mark["x"]), "point") for mark in marks)
    return figure(
        literal(title or (f"{y} against {x}" if x and y else ", ".join(named)), 80),
        marks,
        summary="; ".join(f"{label}: {size}" for label, size in zip(named, sizes, strict=True)),
        showlegend=len(marks) > 1,
        **axes,
    )


def _log_axis(values: list[float]) -> Json:
    """Left to itself, plotly writes 20 and 30 as "2" and "3"."""
    low, high = (pick([v for v in values if v > 0] or [1]) for pick in (min, max))
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    if high / low < 5:
        return {"type": "log", "tickformat": ",~r"}
    digits = (1, 2, 5) if high / low < 1_000 else (1,)
    ticks = [
        float(f"{digit}e{power}") for power in powers[:: 1 + len(powers) // 9] for digit in digits
    ]
    return {"type": "log", "tickvals": ticks, "tickformat": ",~r"}


def _points(label: str, curve: Any) -> list[tuple[float, float]]:
    try:
        points = [(x, y) for x, y in (curve.items() if hasattr(curve, "items") else curve)]
    except (TypeError, ValueError):
        points = []
    if not points or not all(_is_number(x) and _is_number(y) for x, y in points):
        raise MrlabError(
            f"The curve {short(label)} is {short(curve)}. It must be numbers: a dict from x to y, "
            "or a list of (x, y) pairs."
        )
    return [(float(x), float(y)) for x, y in points]


def _curve(label: str, points: list[tuple[float, float]], style: int) -> Json:
    return {
        "name": literal(label, 30),
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "mode": "lines+markers" if len(points) <= _MOST_MARKERS else "lines",
        "line": {"color": COLOURS[style], "dash": _DASHES[style % 4], "width": 2.5},
    }


def gfs_throughput(results: Any) -> Figure:
    """What `gfs.throughput` measured, under the network's limit: figure 3 of the GFS paper.

    Pass one result, or a dict of up to three to set side by side.
    """
    example = '{"reads": gfs.throughput("read")}'
    named = results if isinstance(results, Mapping) else {"": results}
    named = labelled(named, "gfs_throughput", example, 3)
    marks, axes, notes, said = [], {}, [], []
    for p, (label, rates) in enumerate(named.items()):
        if not (isinstance(rates, list) and rates and hasattr(rates[0], "network_limit")):
            raise MrlabError(
                f"plots.gfs_throughput was given {short(rates)}. It needs what gfs.throughput "
                f"returns, as in plots.gfs_throughput({example})."
            )
        n, domain, rates = charts.suffix(p), charts.panels(len(named), 0.07)[p], sorted(rates)
        where = {"xaxis": f"x{n}", "yaxis": f"y{n}", "showlegend": p == 0}
        measured = _curve("all clients", [(r.clients, rounded(r.mb_a_second)) for r in rates], 0)
        limit = _curve("network limit", _limit(rates), 1)
        marks += [measured | where, limit | where | {"mode": "lines"}]
        top = rounded(1.17 * max(rate.network_limit for rate in rates))
        axes[f"xaxis{n}"] = {"domain": domain, "title": "clients", "rangemode": "tozero"}
        axes[f"yaxis{n}"] = {"anchor": f"x{n}", "range": [0, top], "title": "" if p else "MB/s"}
        notes.append(charts.note(f"<b>{literal(label, 24)}</b>", sum(domain) / 2, 0.9))
        last = rates[-1]
        said.append(f"{label} {last.mb_a_second:.0f} of {last.network_limit:.0f} MB/s".strip())
    title = "GFS throughput against its limits"
    return figure(title, marks, summary="; ".join(said), showlegend=True, annotations=notes, **axes)


def _limit(rates: list[Any]) -> list[tuple[float, float]]:
    """Each client brings a link, until a shared one is full. That knee may lie between points."""
    most = rates[-1].network_limit
    knee = most * rates[0].clients / rates[0].network_limit, most
    points = [knee, *((rate.clients, rate.network_limit) for rate in rates)]
    return sorted({(rounded(x), rounded(y)) for x, y in points})

"""Plots of where a job's records went. They hold counts, so they are the same on every run."""

from collections import defaultdict
from typing import Any

from mrlab.display import plural, short
from mrlab.drawing import charts
from mrlab.drawing.charts import Json, literal
from mrlab.drawing.palette import BLUE, GREY, INK, SKY, colour
from mrlab.errors import MrlabError
from mrlab.plots.figure import Figure, figure
from mrlab.plots.sources import shuffled

_MOST_IN_A_LAYER = 12
_WIDTHS = 6  # edges are drawn in this many thicknesses


def shuffle_matrix(run: Any, *, measure: str = "records") -> Figure:
    """How many "records" or "bytes" each map task sent to each reducer."""
    trace, matrix = shuffled(run, "shuffle_matrix", measure)
    maps, reduces = len(matrix), len(matrix[0])
    cells: Json = {
        "type": "heatmap",
        "z": matrix,
        "zmin": 0,
        "zmax": max(map(max, matrix)) or 1,
        "colorscale": [[0, "#F4F9FD"], [1, BLUE]],
        "hovertemplate": f"%{{y}} to %{{x}}: %{{z:,}} {measure}<extra></extra>",
    }
    if maps <= 24 and reduces <= 10:
        cells |= {"texttemplate": "%{z:,}", "showscale": False, "xgap": 2, "ygap": 2}
        cells |= {"colorscale": [[0, "#F4F9FD"], [1, SKY]], "textfont": {"color": INK}}
    names = [f"map-{m}" for m in range(maps)]
    return figure(
        f"The shuffle of {literal(trace.about['name'])}: {sum(map(sum, matrix)):,} {measure}",
        [cells],
        summary=f"{plural(maps, 'map task')} by {plural(reduces, 'reducer')}",
        left=charts.room_for(names),
        height=130 + min(maps, 20) * (40 if maps < 7 else 26),
        xaxis=_reducers(reduces),
        yaxis=charts.named_axis(names, most=24, downward=True),
    )


def reducer_load(run: Any, *, measure: str = "records") -> Figure:
    """The "records" or "bytes" that each reducer received. Skew is the largest over the mean."""
    _, matrix = shuffled(run, "reducer_load", measure)
    loads = [sum(column) for column in zip(*matrix, strict=True)]
    mean, most = sum(loads) / len(loads), max(loads)
    bars = {
        "type": "bar",
        "x": list(range(len(loads))),
        "y": loads,
        "text": [f"{load:,}" for load in loads] if len(loads) <= 12 else None,
        # Inside a tall bar, where the line of the mean cannot cross it; "auto" would drop a 0.
        "textposition": ["auto" if load else "outside" for load in loads],
        "insidetextfont": {"color": ["black" if r % 8 else "white" for r in range(len(loads))]},
        "textangle": 0,
        "hovertemplate": f"%{{x}}: %{{y:,}} {measure}<extra></extra>",
        "marker": {"color": [colour(r) for r in range(len(loads))]},
        "showlegend": False,
    }
    even = {
        "name": f"an even share: {charts.amount(mean)}",
        "x": [-0.6, len(loads) - 0.4],
        "y": [charts.rounded(mean)] * 2,
        "mode": "lines",
        "line": {"color": INK, "dash": "dash", "width": 1.5},
        "zorder": -1,
    }
    skew = f"the busiest has {most / mean:.2f} times the mean" if most else "nothing was sent"
    return figure(
        f"Reducer load: {skew}",
        [even, bars],
        summary=f"{min(loads):,} to {most:,} {measure}",
        showlegend=True,
        xaxis=_reducers(len(loads)),
        yaxis={"title": measure, "range": [0, charts.rounded(most * 1.05) or 1]},
    )


def _reducers(count: int) -> Json:
    if count <= 8:
        return charts.named_axis([f"reduce-{r}" for r in range(count)], most=8)
    return charts.named_axis([str(r) for r in range(count)], most=20) | {"title": "reducer"}


def dataflow(run: Any) -> Figure:
    """A run, or its `graph()`, from splits to output files. Thicker edges carry more records.

    A layer of more than twelve nodes shows its first eleven, and the rest as one.
    """
    import networkx  # here, since it is large and no other plot needs it

    if getattr(run, "status", None) == "running":
        run.wait()
    graph = run.graph() if callable(getattr(run, "graph", None)) else run
    if not isinstance(graph, networkx.DiGraph) or None in dict(graph.nodes("layer")).values():
        raise MrlabError(
            f"plots.dataflow needs a run or run.graph(), but it was given {short(run)}. "
            "Pass it what mrlab.run(job, data) returned."
        )
    layers, drawn_as = _layers(graph)
    places = {
        node: (x, round((n + 0.5) / len(layer), 4))
        for x, layer in enumerate(layers)
        for n, node in enumerate(layer)
    }
    flows: dict[tuple[str, str], int] = defaultdict(int)
    for source, target, records in graph.edges(data="records"):
        flows[drawn_as[source], drawn_as[target]] += records or 0
    totals = [
        sum(n for (source, _), n in flows.items() if places[source][0] == x)
        for x in range(len(layers) - 1)
    ]
    hidden = {"showticklabels": False, "showgrid": False}
    return figure(
        f"The dataflow of {literal(graph.name or 'the job')}",
        [*_edges(flows, places), _nodes(flows, places)],
        summary=" to ".join(f"{total:,}" for total in totals) + " records",
        left=30,
        height=130 + 44 * max(map(len, layers), default=1),
        xaxis={"range": [-0.3, len(layers) - 0.7], "showgrid": False}
        | {"tickvals": [x + 0.5 for x in range(len(totals))]}
        | {"ticktext": [plural(total, "record") for total in totals]},
        yaxis={"range": [1, 0], **hidden},
        annotations=[
            {"text": literal(node, 16), "x": x, "y": y, "showarrow": False, "borderpad": 4}
            | {"bgcolor": "white", "bordercolor": _colour(node), "borderwidth": 2}
            for node, (x, y) in places.items()
        ],
    )


def _layers(graph: Any) -> tuple[list[list[str]], dict[Any, str]]:
    """The nodes to draw in each layer, and which of them stands for each node of the graph."""
    members = defaultdict(list)
    for node, layer in graph.nodes("layer"):
        members[layer].append(node)
    layers = []
    drawn_as: dict[Any, str] = {}
    for _, nodes in sorted(members.items()):
        ordered = sorted(nodes, key=lambda node: (len(str(node)), str(node)))
        kept = len(ordered) if len(ordered) <= _MOST_IN_A_LAYER else _MOST_IN_A_LAYER - 1
        rest = plural(len(ordered) - kept, graph.nodes[ordered[0]].get("kind", "node"))
        names = [str(node) if n < kept else f"+{rest}" for n, node in enumerate(ordered)]
        drawn_as |= zip(ordered, names, strict=True)
        layers.append(list(dict.fromkeys(names)))
    return layers, drawn_as


def _colour(node: str) -> str:
    kind, _, index = node.partition("-")
    is_partition = kind == "reduce" and index.isdigit()
    return colour(int(index)) if is_partition else GREY


def _edges(flows: dict[tuple[str, str], int], places: dict[str, tuple[int, float]]) -> list[Json]:
    """Plotly gives a line one width and colour, so edges that share both are drawn as one."""
    most = max(flows.values(), default=0)
    alike: dict[tuple[str, int], list[Any]] = defaultdict(list)
    for (source, target), records in flows.items():
        if records:
            tint = _colour(source if source.startswith("reduce") else target)
            width = 1 + round(_WIDTHS * records / most)
            alike[tint, width] += [places[source], places[target], (None, None)]
    return [
        {"x": [x for x, _ in ends], "y": [y for _, y in ends], "mode": "lines", "hoverinfo": "skip"}
        | {"line": {"color": tint, "width": width}, "opacity": 0.7}
        for (tint, width), ends in alike.items()
    ]


def _nodes(flows: dict[tuple[str, str], int], places: dict[str, tuple[int, float]]) -> Json:
    def through(node: str, end: int) -> int:
        return sum(records for edge, records in flows.items() if edge[end] == node)

    return {
        "x": [x for x, _ in places.values()],
        "y": [y for _, y in places.values()],
        "hovertext": [f"{literal(n)}: {through(n, 1):,} in, {through(n, 0):,} out" for n in places],
        "hoverinfo": "text",
        "mode": "markers",
        "marker": {"color": "white", "size": 14},
    }

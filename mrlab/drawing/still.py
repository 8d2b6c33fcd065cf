"""A small SVG of a chart, for viewers that run no JavaScript.

Plotly's own export needs a whole browser, and docs/plots.md says why no other library is used.
This draws bars, lines and heat maps from the chart's own JSON, so the two cannot disagree.
"""

from collections import defaultdict
from collections.abc import Iterator

from mrlab.drawing.charts import Json, in_legend, plain
from mrlab.drawing.palette import GRID, INK
from mrlab.drawing.scales import Scale
from mrlab.drawing.svg import Svg, document, tag, text_width

_MOST_CELLS = 4000
_DASHES = {"dash": "8 5", "dot": "2 4", "dashdot": "8 4 2 4"}
_HATCHES = {"/": "M0 8L8 0", "\\": "M0 0L8 8", "x": "M0 8L8 0M0 0L8 8", ".": "M3 4h2"}


def draw(marks: list[Json], layout: Json, *, width: int = 820) -> str:
    height, margin = layout["height"], layout["margin"]
    frame = {"x": (margin["l"], width - margin["r"]), "y": (height - margin["b"], margin["t"])}
    panels: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for mark in marks:
        panels[mark.get("xaxis", "x"), mark.get("yaxis", "y")].append(mark)
    parts = [_text(12, 22, layout["title"]["text"], "start", font_size=17)]
    shares = {side: Scale({"range": [0, 1]}, [], *frame[side]) for side in "xy"}
    axes = dict(shares)
    labelled: set[str] = set()
    for names, drawn in panels.items():
        scales = [_scale(name, layout, drawn, frame[name[0]]) for name in names]
        axes |= dict(zip(names, scales, strict=True))
        parts += _axes(*scales, label_y=names[1] not in labelled)
        labelled.add(names[1])
        for mark in drawn:
            painter = {"bar": _bars, "scatter": _line, "heatmap": _cells}[mark["type"]]
            parts += painter(mark, *scales)
    for shape in layout.get("shapes", []):
        parts.append(_shape(shape, *(_referred(shape, side, axes, shares) for side in "xy")))
    for note in layout.get("annotations", []):
        parts += _note(note, *(_referred(note, side, axes, shares) for side in "xy"))
    if layout.get("showlegend"):
        parts += _legend(in_legend(marks), margin["l"], margin["t"] - 22, width)
    return document(
        width, height, tag("g", "", *parts, text_anchor="middle", font_family="sans-serif")
    )


def _scale(name: str, layout: Json, marks: list[Json], ends: tuple[float, float]) -> Scale:
    side, number = name[0], name[1:]
    values = [value for mark in marks for value in mark.get(side, [])]
    return Scale(layout.get(f"{side}axis{number}", {}), values, *ends)


def _referred(thing: Json, side: str, axes: dict[str, Scale], shares: dict[str, Scale]) -> Scale:
    """The scale that a note or a shape is placed by: an axis, a share of one, or of the whole."""
    name, _, domain = thing.get(f"{side}ref", side).partition(" ")
    if name == "paper":
        return shares[side]
    return Scale({"range": [0, 1]}, [], axes[name].start, axes[name].end) if domain else axes[name]


def _shape(shape: Json, x: Scale, y: Scale) -> Svg:
    """What `add_vline`, `add_hrect` and the like add. Any other kind leaves the figure no still."""
    x0, y0, x1, y1 = x(shape["x0"]), y(shape["y0"]), x(shape["x1"]), y(shape["y1"])
    steps = {"line": f"M{x0:g} {y0:g}L{x1:g} {y1:g}", "rect": _box(x0, y0, x1, y1)}[shape["type"]]
    outline = _stroke(steps, shape | {"line": {"color": INK} | shape.get("line", {})})
    filling = _path(steps, fill=shape.get("fillcolor", "none"), opacity=shape.get("opacity"))
    return Svg(filling * (shape["type"] == "rect") + outline)


def _text(x: float, y: float, label: str, anchor: str | None = None, **style: object) -> Svg:
    place = {"x": round(x), "y": round(y + 4.5), "text_anchor": anchor}
    return tag("text", "", plain(label), **place, **style) if label else Svg()


def _path(steps: str, **style: object) -> Svg:
    return tag("path", "", d=steps, **style)


def _box(x0: float, y0: float, x1: float, y1: float) -> str:
    return f"M{x0:g} {y0:g}H{x1:g}V{y1:g}H{x0:g}z"


def _axes(x: Scale, y: Scale, *, label_y: bool) -> Iterator[Svg]:
    if x.axis.get("showgrid", True):
        yield _path("".join(f"M{x(v)} {y.start:.0f}V{y.end:.0f}" for v in x.ticks), stroke=GRID)
    if y.axis.get("showgrid", True):
        yield _path("".join(f"M{x.start:.0f} {y(v)}H{x.end:.0f}" for v in y.ticks), stroke=GRID)
    if x.axis.get("showticklabels", True):
        yield from (_text(x(v), y.start + 14, label) for v, label in x.ticks.items())
    if y.axis.get("showticklabels", True) and label_y:
        yield from (_text(x.start - 6, y(v), label, "end") for v, label in y.ticks.items())
    yield _text(x.middle, y.start + 38, x.title)
    yield _text(-y.middle, x.start - 58, y.title, transform="rotate(-90)")


def _filled(steps: str, colour: str, marker: Json) -> Iterator[Svg]:
    yield _path(steps, fill=colour, stroke="#fff" if "line" in marker else None)
    if shape := marker.get("pattern", {}).get("shape"):
        name = f"h{ord(shape)}"
        hatch = _path(_HATCHES[shape], stroke="#fff", opacity=0.6)
        yield tag("pattern", "", hatch, id=name, width=8, height=8, patternUnits="userSpaceOnUse")
        yield _path(steps, fill=f"url(#{name})")


def _bars(mark: Json, x: Scale, y: Scale) -> Iterator[Svg]:
    marker, labels = mark["marker"], []
    boxes: dict[str, list[str]] = defaultdict(list)
    for n, (a, b) in enumerate(zip(mark["x"], mark["y"], strict=True)):
        base = mark["base"][n] if "base" in mark else 0
        label = mark["text"][n] if "text" in mark else ""
        if mark.get("orientation") != "h":
            box = _box(x(a - 0.4), y(base), x(a + 0.4), y(base + b))
            inside = y(base) - y(base + b) > 24
            pale = label and inside and mark["insidetextfont"]["color"][n] == "white"
            place = y(base + b) + (13 if inside else -10)
            labels.append(_text(x(a), place, label, fill="#fff" if pale else None))
        else:
            box = _box(x(base), y(b - 0.4), x(base + a), y(b + 0.4))
            inside = mark.get("textposition") == "inside"
            place = x(base + a / 2) if inside else x(base + max(0, a)) + 5
            labels.append(_text(place, y(b), label, None if inside else "start"))
        colour = marker["color"]
        boxes[colour if isinstance(colour, str) else colour[n]].append(box)
    for colour, steps in boxes.items():
        yield from _filled("".join(steps), colour, marker)
    yield from labels


def _stroke(steps: str, mark: Json) -> Svg:
    line = mark["line"]
    return _path(
        steps,
        fill="none",
        stroke=line["color"],
        stroke_width=line.get("width", 2),
        stroke_dasharray=_DASHES.get(line.get("dash")),
        opacity=mark.get("opacity"),
    )


def _dots(points: list[tuple[float, float]], mark: Json) -> Svg:
    marker = mark.get("marker") or mark["line"]
    shape = "m-5-5l10 10m0-10l-10 10" if marker.get("symbol") == "x" else "h0"
    steps = "".join(f"M{a:g} {b:g}{shape}" for a, b in points)
    width = 7 if shape == "h0" else 3
    return _path(steps, stroke=marker["color"], stroke_width=width, stroke_linecap="round")


def _line(mark: Json, x: Scale, y: Scale) -> Iterator[Svg]:
    steps, pen = "", "M"
    points: list[tuple[float, float]] = []
    for a, b in zip(mark["x"], mark["y"], strict=True):
        if not (x.has(a) and y.has(b)):
            pen = "M"
        elif pen == "M" or (x(a), y(b)) != points[-1]:
            points.append((x(a), y(b)))
            steps, pen = f"{steps}{pen}{x(a):g} {y(b):g}", " "
    if "fill" in mark:
        yield _path(f"{steps}V{y(0):g}H{points[0][0]:g}", fill=mark["line"]["color"], opacity=0.5)
    if "lines" in mark["mode"]:
        yield _stroke(steps, mark)
    if "markers" in mark["mode"]:
        yield _dots(points, mark)


def _cells(mark: Json, x: Scale, y: Scale) -> Iterator[Svg]:
    rows, labels = mark["z"], []
    if len(rows) * len(rows[0]) > _MOST_CELLS:
        yield _text(x.middle, y.middle, "Too many cells for a still: run this cell.")
        return
    pale, deep = (bytes.fromhex(mark["colorscale"][end][1][1:]) for end in (0, -1))
    boxes: dict[float, list[str]] = defaultdict(list)
    for m, row in enumerate(rows):
        for r, value in enumerate(row):
            depth = round(value / mark["zmax"] * 40) / 40
            boxes[depth].append(_box(x(r - 0.5), y(m - 0.5), x(r + 0.5), y(m + 0.5)))
            if "texttemplate" in mark:
                labels.append(_text(x(r), y(m), f"{value:,}"))
    for depth, steps in boxes.items():
        mixed = bytes(round(a + depth * (b - a)) for a, b in zip(pale, deep, strict=True))
        yield _path("".join(steps), fill=f"#{mixed.hex()}", stroke="#fff" if labels else None)
    yield from labels or [_text(x.end, y.end - 10, f"deepest colour: {mark['zmax']:,}", "end")]


def _note(note: Json, x: Scale, y: Scale) -> Iterator[Svg]:
    # On a logarithmic axis, plotly places a note by the logarithm.
    a, b = (s(10 ** note[side] if s.log else note[side]) for s, side in ((x, "x"), (y, "y")))
    b += {"bottom": -10, "top": 10}.get(note.get("yanchor", ""), 0) - note.get("yshift", 0)
    if border := note.get("bordercolor"):
        half = round(text_width(plain(note["text"]), 12.5) / 2) + 7
        box = _box(a - half, b - 13, a + half, b + 13)
        yield _path(box, fill="#fff", stroke=border, stroke_width=2)
    yield _text(a, b, note["text"], {"left": "start", "right": "end"}.get(note.get("xanchor", "")))


def _legend(named: list[Json], left: float, y: float, room: float) -> Iterator[Svg]:
    widths = [36 + round(len(plain(mark["name"])) * 6.8) for mark in named]
    x = min(left, max(12, room - sum(widths)))
    for mark, width in zip(named, widths, strict=True):
        if x + width > room:
            x, y = 12, y + 15
        if mark["type"] == "bar":
            sample = _box(x + 6, y - 7, x + 20, y + 7)
            yield from _filled(sample, mark["marker"]["color"], mark["marker"])
        elif "lines" in mark["mode"]:
            yield _stroke(f"M{x} {y}h21", mark)
        else:
            yield _dots([(x + 13, y)], mark)
        yield _text(x + 25, y, mark["name"], "start")
        x += width

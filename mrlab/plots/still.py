"""A small SVG of a figure, for viewers that run no JavaScript.

Plotly's own export needs a whole browser. This draws only what mrlab's plots use (bars, lines
and heat maps), and it reads the figure itself, so the two cannot disagree.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from plotly.colors import find_intermediate_color, hex_to_rgb

from mrlab.plots.scales import Scale

INK, GRID = "#212121", "#E4E4E4"
WIDTH = 820
_LETTER = 7.6  # a generous width for one character
_MOST_CELLS = 4000
_DASHES = {"dash": "8 5", "dot": "2 4", "dashdot": "8 4 2 4"}
_HATCHES = {"/": "M0 8L8 0", "\\": "M0 0L8 8", "x": "M0 8L8 0M0 0L8 8", ".": "M3 4h2"}

Part = dict[str, Any]


def plain(label: str) -> str:
    """A plotly label, without its tags and escapes."""
    return html.unescape(re.sub(r"<[^>]*>", "", label))


def draw(figure: Part) -> str | None:
    """The SVG, or None if the figure has been given things that only plotly can draw."""
    try:
        return "".join(_picture(figure["data"], figure["layout"]))
    except (LookupError, TypeError, ValueError, ZeroDivisionError):
        return None


def _picture(marks: list[Part], layout: Part) -> Iterator[str]:
    height, margin = layout["height"], layout["margin"]
    frame = {"x": (margin["l"], WIDTH - margin["r"]), "y": (height - margin["b"], margin["t"])}
    panels: dict[tuple[str, str], list[Part]] = defaultdict(list)
    for mark in marks:
        panels[mark.get("xaxis", "x"), mark.get("yaxis", "y")].append(mark)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}" '
        'text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>'
    )
    yield _text(12, 22, layout["title"]["text"], "start", ' font-size="17"')
    labelled: set[str] = set()
    scales = [Scale({}, [], *frame[side]) for side in "xy"]
    for names, drawn in panels.items():
        scales = [_scale(name, layout, drawn, frame) for name in names]
        yield from _axes(*scales, label_y=names[1] not in labelled)
        labelled.add(names[1])
        for mark in drawn:
            yield from {"bar": _bars, "scatter": _line, "heatmap": _cells}[mark["type"]](
                mark, *scales
            )
    shares = [Scale({"range": [0, 1]}, [], *frame[side]) for side in "xy"]
    for note in layout.get("annotations", []):
        yield from _note(note, *(shares if note.get("xref") == "paper" else scales))
    if layout.get("showlegend"):
        yield from _legend(marks, margin["l"], margin["t"] - 22)
    yield "</svg>"


def _scale(name: str, layout: Part, marks: list[Part], frame: Part) -> Scale:
    side, number = name[0], name[1:]
    values = [value for mark in marks for value in mark.get(side, [])]
    return Scale(layout.get(f"{side}axis{number}", {}), values, *frame[side])


def _text(x: float, y: float, label: str, anchor: str = "", more: str = "") -> str:
    words = html.escape("".join(filter(str.isprintable, plain(label))), quote=False)
    more += f' text-anchor="{anchor}"' if anchor else ""
    return f'<text x="{x:.0f}" y="{y + 4.5:.0f}"{more}>{words}</text>' if words else ""


def _path(steps: str, **style: Any) -> str:
    written = (f' {k.replace("_", "-")}="{html.escape(str(v))}"' for k, v in style.items() if v)
    return f'<path d="{steps}"{"".join(written)}/>'


def _box(x0: float, y0: float, x1: float, y1: float) -> str:
    return f"M{x0:g} {y0:g}H{x1:g}V{y1:g}H{x0:g}z"


def _axes(x: Scale, y: Scale, *, label_y: bool) -> Iterator[str]:
    grid = []
    for value, label in x.ticks():
        if x.axis.get("showgrid", True):
            grid.append(f"M{x(value):g} {y.start:.0f}V{y.end:.0f}")
        if x.axis.get("showticklabels", True):
            yield _text(x(value), y.start + 14, label)
    for value, label in y.ticks():
        if y.axis.get("showgrid", True):
            grid.append(f"M{x.start:.0f} {y(value):g}H{x.end:.0f}")
        if label_y and y.axis.get("showticklabels", True):
            yield _text(x.start - 6, y(value), label, "end")
    yield _path("".join(grid), stroke=GRID)
    yield _text((x.start + x.end) / 2, y.start + 38, x.axis.get("title", {}).get("text", ""))
    title = y.axis.get("title", {}).get("text", "")
    yield _text(-(y.start + y.end) / 2, x.start - 58, title, more=' transform="rotate(-90)"')


def _filled(steps: str, colour: str, marker: Part) -> Iterator[str]:
    yield _path(steps, fill=colour, stroke="#fff" if "line" in marker else "")
    if shape := marker.get("pattern", {}).get("shape"):
        name = f"h{ord(shape)}"
        yield f'<pattern id="{name}" width="8" height="8" patternUnits="userSpaceOnUse">'
        yield _path(_HATCHES[shape], stroke="#fff", stroke_width=1, opacity=0.6) + "</pattern>"
        yield _path(steps, fill=f"url(#{name})")


def _bars(mark: Part, x: Scale, y: Scale) -> Iterator[str]:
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
            labels.append(_text(x(a), place, label, more=' fill="#fff"' if pale else ""))
        else:
            box = _box(x(base), y(b - 0.4), x(base + a), y(b + 0.4))
            inside = mark.get("textposition") == "inside"
            place = x(base + a / 2) if inside else x(base + max(0, a)) + 5
            labels.append(_text(place, y(b), label, "" if inside else "start"))
        colour = marker["color"]
        boxes[colour if isinstance(colour, str) else colour[n]].append(box)
    for colour, steps in boxes.items():
        yield from _filled("".join(steps), colour, marker)
    yield from labels


def _stroke(steps: str, mark: Part) -> str:
    line = mark["line"]
    return _path(
        steps,
        fill="none",
        stroke=line["color"],
        stroke_width=line.get("width", 2),
        stroke_dasharray=_DASHES.get(line.get("dash")),
        opacity=mark.get("opacity"),
    )


def _dots(points: list[tuple[float, float]], mark: Part) -> str:
    marker = mark.get("marker") or mark["line"]
    shape = "m-5-5l10 10m0-10l-10 10" if marker.get("symbol") == "x" else "h0"
    steps = "".join(f"M{a:g} {b:g}{shape}" for a, b in points)
    width = 7 if shape == "h0" else 3
    return _path(steps, stroke=marker["color"], stroke_width=width, stroke_linecap="round")


def _line(mark: Part, x: Scale, y: Scale) -> Iterator[str]:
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


def _cells(mark: Part, x: Scale, y: Scale) -> Iterator[str]:
    rows, labels = mark["z"], []
    if len(rows) * len(rows[0]) > _MOST_CELLS:
        yield _text(WIDTH / 2, (y.start + y.end) / 2, "Too many cells for a still: run this cell.")
        return
    pale, deep = (hex_to_rgb(mark["colorscale"][end][1]) for end in (0, -1))
    boxes: dict[float, list[str]] = defaultdict(list)
    for m, row in enumerate(rows):
        for r, value in enumerate(row):
            depth = round(value / mark["zmax"] * 40) / 40
            boxes[depth].append(_box(x(r - 0.5), y(m - 0.5), x(r + 0.5), y(m + 0.5)))
            if "texttemplate" in mark:
                labels.append(_text(x(r), y(m), f"{value:,}"))
    for depth, steps in boxes.items():
        colour = "#" + bytes(map(round, find_intermediate_color(pale, deep, depth))).hex()
        yield _path("".join(steps), fill=colour, stroke="#fff" if labels else "")
    yield from labels or [_text(x.end, y.end - 10, f"darkest: {mark['zmax']:,}", "end")]


def _note(note: Part, x: Scale, y: Scale) -> Iterator[str]:
    a, b = x(note["x"]), y(note["y"]) - (10 if note.get("yanchor") == "bottom" else 0)
    if border := note.get("bordercolor"):
        half = round(len(plain(note["text"])) * _LETTER / 2) + 7
        box = _box(a - half, b - 13, a + half, b + 13)
        yield _path(box, fill="#fff", stroke=border, stroke_width=2)
    yield _text(a, b, note["text"])


def _legend(marks: list[Part], left: float, y: float) -> Iterator[str]:
    named = [mark for mark in marks if "name" in mark and mark.get("showlegend", True)]
    widths = [36 + round(len(plain(mark["name"])) * 6.8) for mark in named]
    x = min(left, max(12, WIDTH - sum(widths)))
    for mark, width in zip(named, widths, strict=True):
        if x + width > WIDTH:
            x, y = 12, y + 15
        if mark["type"] == "bar":
            yield from _filled(
                _box(x + 6, y - 7, x + 20, y + 7), mark["marker"]["color"], mark["marker"]
            )
        elif "lines" in mark["mode"]:
            yield _stroke(f"M{x} {y}h21", mark)
        else:
            yield _dots([(x + 13, y)], mark)
        yield _text(x + 25, y, mark["name"], "start")
        x += width

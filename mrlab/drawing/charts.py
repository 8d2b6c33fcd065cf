"""Parts of a chart, in plotly's JSON. Plotly draws a chart live, and still.py as an image.

A "mark" is a set of bars, a line or a heat map. Plotly calls it a trace, but that word is taken.
"""

import html
import re
from collections.abc import Sequence
from typing import Any

from mrlab.display import clip

Json = dict[str, Any]  # a mark, an axis, a note or a layout, with plotly's names for its fields


def layout(title: str, marks: list[Json], *, left: int = 80, **more: Any) -> Json:
    """A layout with room for its title and its legend."""
    more = {"height": 380, "showlegend": False, **more}
    wraps = sum(60 + 7 * len(mark["name"]) for mark in in_legend(marks)) > 750  # at 900 px wide
    top = (100 if wraps else 80) if more["showlegend"] else 64
    return {"title": {"text": title}, "margin": {"l": left, "r": 30, "t": top, "b": 60}, **more}


def in_legend(marks: list[Json]) -> list[Json]:
    return [mark for mark in marks if "name" in mark and mark.get("showlegend", True)]


def bars(values: Sequence[float], colour: str) -> Json:
    """Level bars, each with its number at its end."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(values))),
        "text": [amount(value) for value in values],
        "textposition": "outside",
        "hoverinfo": "x",
        "marker": {"color": colour},
    }


def plain(label: str) -> str:
    """A plotly label, without its tags and escapes."""
    return html.unescape(re.sub(r"<[^>]*>", "", label))


def literal(text: object, width: int = 40) -> str:
    """Plotly reads tags and TeX in every label, so a user's words are escaped."""
    return html.escape(clip(str(text), width), quote=False).replace("$", "&#36;")


def named_axis(names: list[str], *, most: int, downward: bool = False) -> Json:
    """An axis with a place for each name, and no more than `most` of them written out."""
    places = list(range(0, len(names), -(-len(names) // most) or 1))
    ends = [-0.6, len(names) - 0.4]
    return {
        "tickvals": places,
        "ticktext": [names[place] for place in places],
        "range": ends[::-1] if downward else ends,
        "showgrid": False,
    }


def room_for(names: list[str]) -> int:
    """The margin, in pixels, that these labels need."""
    return 28 + 8 * max((len(plain(name)) for name in names), default=0)


def note(text: str, x: float, y: float, **more: Any) -> Json:
    """Words placed by shares of the plot's width and height."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "showarrow": False}
    return {"text": text, "xanchor": "center", "yanchor": "bottom", **place, **more}


def panels(count: int, gap: float) -> list[list[float]]:
    """Where each of `count` panels begins and ends, as shares of the whole."""
    size = (1 - gap * (count - 1)) / count
    starts = [n * (size + gap) for n in range(count)]
    return [[round(start, 4), round(start + size, 4)] for start in starts]


def suffix(panel: int) -> str:
    """Plotly's axes are x, x2, x3 and so on."""
    return str(panel + 1) if panel else ""


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"

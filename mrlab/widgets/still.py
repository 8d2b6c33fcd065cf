"""A small SVG drawing, for the still picture that stands in for a widget in static viewers."""

import re
import unicodedata
from html import escape

from mrlab.widgets import bundle

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
INK, MUTED, LINE, PANEL, PAPER = "#1b2230", "#566072", "#c5ccd8", "#f3f5f9", "#ffffff"
GOOD, BAD = "#00775a", "#b84300"

# The variables of mrlab.css, as they are in the light theme.
_VARIABLES = {
    "paper": PAPER,
    "panel": PANEL,
    "raised": PAPER,
    "line": LINE,
    "ink": INK,
    "muted": MUTED,
    "accent": COLOURS[0],
    "good": GOOD,
    "warn": "#8a5f00",
    "bad": BAD,
    "mono": "Menlo,Consolas,monospace",
    **{f"p{n}": colour for n, colour in enumerate(COLOURS)},
}

_CHARACTER_WIDTH = 0.61  # of the font size, in a monospaced font; others are narrower on average


def colour(partition: int) -> str:
    return COLOURS[partition % len(COLOURS)]


def ink_on(partition: int) -> str:
    """The colour of text that can be read on `colour(partition)`."""
    return "#fff" if partition % len(COLOURS) == 0 else "#000"


def text_width(text: str, size: float) -> float:
    columns = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
    return columns * size * _CHARACTER_WIDTH


def fit(text: str, width: float, size: float) -> str:
    """`text`, cut with an ellipsis if it would be wider than `width`."""
    if text_width(text, size) <= width:
        return text
    while text and text_width(text + "…", size) > width:
        text = text[:-1]
    return text + "…"


def styles(view: str) -> str:
    """The rules after the last comment in a view's stylesheet, made to stand alone, and small."""
    rules = bundle.stylesheet(view).rpartition("*/")[2]
    rules = re.sub(r"var\(--mr-(\w+)\)", lambda found: _VARIABLES[found[1]], rules)
    return re.sub(r"\s*([{};,])\s*", r"\1", rules.replace(": ", ":"))


class Still:
    """Shapes and text on white paper. `str(still)` is the SVG document.

    Further keywords become attributes: `stroke_width=2` is `stroke-width="2"`.
    """

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._shapes: list[str] = []

    def add(self, tag: str, content: str = "", **attributes: object) -> None:
        written = "".join(
            f' {name.replace("_", "-")}="{_value(value)}"'
            for name, value in attributes.items()
            if value is not None
        )
        # XML has no way to write a control character.
        text = escape("".join(c if c.isprintable() else " " for c in content), quote=False)
        self._shapes.append(f"<{tag}{written}>{text}</{tag}>" if text else f"<{tag}{written}/>")

    def box(self, x: float, y: float, width: float, height: float, **more: object) -> None:
        style = {"rx": 5, "fill": PANEL} | more
        self.add("rect", "", x=x, y=y, width=width, height=height, **style)

    def line(self, x1: float, y1: float, x2: float, y2: float, **more: object) -> None:
        self.add("line", "", x1=x1, y1=y1, x2=x2, y2=y2, **({"stroke": LINE} | more))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = 13,
        width: float | None = None,
        anchor: str | None = None,
        bold: bool = False,
        fill: str | None = None,
    ) -> None:
        """Write `text` with its baseline at `y`, cut to `width`. `anchor` is "middle" or "end"."""
        self.add(
            "text",
            text if width is None else fit(text, width, size),
            x=x,
            y=y,
            font_size=None if size == 13 else size,
            text_anchor=anchor,
            font_weight="bold" if bold else None,
            fill=fill,
        )

    def __str__(self) -> str:
        width, height = _value(self.width), _value(self.height)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="system-ui,sans-serif" font-size="13" '
            f'fill="{INK}">'
            f'<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>{"".join(self._shapes)}</svg>'
        )


def _value(value: object) -> str:
    return f"{round(value, 1):g}" if isinstance(value, float) else escape(str(value))

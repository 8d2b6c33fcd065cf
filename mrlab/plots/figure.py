"""The figure that every plot returns, and the look that they share."""

import base64
import html
import json
from typing import Any

import plotly.graph_objects as go
import plotly.io as pio

from mrlab.display import clip
from mrlab.plots.still import GRID, INK, draw, plain

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
BLUE, ORANGE, SKY, GREY = COLOURS[0], COLOURS[1], COLOURS[4], COLOURS[7]
DASHES = ("solid", "dash", "dot", "dashdot")

_READ_PLOTLYS_JSON = {"plotly_mimetype", "jupyterlab", "nteract", "vscode"}  # plotly's renderers
_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "automargin": True,
    "exponentformat": "SI",
    "ticks": "",
    "ticklabelstandoff": 5,
    "title": {"font": {"size": 14}, "standoff": 8},
}
# This stands in for plotly's own template, which would add 7 KB to a notebook for each figure.
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 14, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "colorway": COLOURS,
        "title": {"x": 0.015, "y": 1, "yanchor": "top", "pad": {"t": 16}, "font": {"size": 17}},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


class Figure(go.Figure):
    """A plotly `Figure` that is small in a saved notebook, and shows in a static viewer too."""

    _summary = ""  # its figures in words, if they are the same on every run

    def __repr__(self) -> str:
        summary = f" ({self._summary})" if self._summary else ""
        return f"<Figure: {plain(self.layout.title.text or 'untitled')}{summary}>"

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        content = json.loads(self.to_json())
        bundle = {"application/vnd.plotly.v1+json": content, "text/plain": repr(self)}
        if still := draw(content):
            source = f"data:image/svg+xml;base64,{base64.b64encode(still.encode()).decode()}"
            words = html.escape(repr(self)[1:-1])
            bundle["text/html"] = f'<img alt="{words}" style="max-width:100%" src="{source}">'
        return bundle

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if _needs_plotlys_renderer():
            super()._ipython_display_()
        else:
            display(self._repr_mimebundle_(), raw=True)


def _needs_plotlys_renderer() -> bool:
    """Whether plotly, or the user, chose a way to draw that is not Jupyter's. Colab has its own."""
    chosen = pio.renderers.default
    return bool(chosen) and _READ_PLOTLYS_JSON.isdisjoint(chosen.split("+"))


def figure(
    title: str, marks: list[dict[str, Any]], *, summary: str = "", left: int = 80, **layout: Any
) -> Figure:
    """`marks` are what plotly calls traces: here that word is taken."""
    layout = {"height": 380, "showlegend": False, **layout}
    entries = [mark["name"] for mark in marks if "name" in mark and mark.get("showlegend", True)]
    wraps = sum(60 + 7 * len(name) for name in entries) > 750  # at a width of 900 px
    top = (100 if wraps else 80) if layout["showlegend"] else 64
    margin = {"l": left, "r": 30, "t": top, "b": 60}
    made = Figure(marks, {"template": _TEMPLATE, "title": title, "margin": margin, **layout})
    made._summary = summary
    return made


def literal(text: object, width: int = 40) -> str:
    """Plotly reads tags and TeX in every label, so a user's words are escaped."""
    return html.escape(clip(str(text), width), quote=False).replace("$", "&#36;")


def named_axis(names: list[str], *, most: int, downward: bool = False) -> dict[str, Any]:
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


def note(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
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

"""The figure that every plot returns, and the look that they share."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

import plotly.graph_objects as go
import plotly.io as pio

from mrlab.drawing import charts, front_end, still, svg
from mrlab.drawing.charts import Json, plain
from mrlab.drawing.palette import COLOURS, DARKENED, GRID, INK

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
# Python is not told the theme, and plotly takes no colour from a stylesheet. So this goes before a
# figure, as an output that hides itself.
_MARK = ".jp-OutputArea-child:has(.mrlab-figure)"
_FOLLOW_THE_THEME = (
    f'<style class="mrlab-figure">{_MARK}{{display:none}}'
    f'[data-jp-theme-light="false"] {_MARK} + * .js-plotly-plot{{{DARKENED}}}</style>'
)


class Figure(go.Figure):
    """A plotly `Figure` that is small in a saved notebook, and shows in a static viewer too."""

    _summary = ""  # its figures in words, if they are the same on every run

    def __repr__(self) -> str:
        summary = f" ({self._summary})" if self._summary else ""
        return f"<Figure: {plain(self.layout.title.text or 'untitled')}{summary}>"

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        content = json.loads(self.to_json())
        bundle = {"application/vnd.plotly.v1+json": content, "text/plain": repr(self)}
        # A user may have given the figure things that only plotly can draw. It then has no still.
        with suppress(LookupError, TypeError, ValueError, ZeroDivisionError):
            picture = still.draw(content["data"], content["layout"])
            bundle["text/html"] = svg.image(picture, repr(self)[1:-1])
        return bundle

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if _needs_plotlys_renderer():
            super()._ipython_display_()
        else:
            if front_end.is_jupyters_own():
                display({"text/html": _FOLLOW_THE_THEME}, raw=True)
            display(self._repr_mimebundle_(), raw=True)


def _needs_plotlys_renderer() -> bool:
    """Whether plotly, or the user, chose a way to draw that is not Jupyter's. Colab has its own."""
    unasked = "plotly.io._renderers" not in sys.modules and "PLOTLY_RENDERER" not in os.environ
    if unasked and front_end.is_jupyters_own():
        return False  # asking plotly would load 20 MB into every kernel
    chosen = pio.renderers.default
    return bool(chosen) and _READ_PLOTLYS_JSON.isdisjoint(chosen.split("+"))


def figure(title: str, marks: list[Json], *, summary: str = "", **layout: Any) -> Figure:
    made = Figure(marks, {"template": _TEMPLATE, **charts.layout(title, marks, **layout)})
    made._summary = summary
    return made

"""Plots of runs, simulations and GFS. Each is a plotly figure, with a still for static viewers.

>>> compare({"pairs": 1200, "stripes": 300}, measure="records shuffled")
<Figure: Records shuffled (pairs: 1,200; stripes: 300)>
"""

from mrlab.plots.comparing import compare, gfs_throughput, lines
from mrlab.plots.flows import dataflow, reducer_load, shuffle_matrix
from mrlab.plots.over_time import rates, timeline

__all__ = [
    "compare",
    "dataflow",
    "gfs_throughput",
    "lines",
    "rates",
    "reducer_load",
    "shuffle_matrix",
    "timeline",
]

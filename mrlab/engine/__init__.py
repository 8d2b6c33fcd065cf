"""Run a job on a cluster, and open each of its stages afterwards.

`launch.py` starts a job, `supervisor.py` sees it through, and `runs.py` is what the user holds.
"""

from mrlab.engine.launch import run, start
from mrlab.engine.runs import Run

__all__ = ["Run", "run", "start"]

"""The Dask back end: the only code that imports Dask.

Dask supplies worker processes, messages between them, and a scheduler that runs each attempt
where it is told to. What to run, and what to do after a failure, is the coordinator's business.
Read `driver.py` first.
"""

from mrlab.cluster.cluster import Cluster

__all__ = ["Cluster"]

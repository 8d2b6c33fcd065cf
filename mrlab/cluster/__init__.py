"""The Dask back end: the only code that imports Dask.

Dask supplies worker processes, messages between them, and a scheduler that runs each attempt
where it is told to. What to run, and what to do after a failure, is the coordinator's business.
Read `driver.py` first.

When a worker's process dies, the news goes from `LocalWorkers.watch` through the `Driver` and the
`Scheduler` to `Coordinator._worker_lost`. A reducer that is fetching from it hears in the next
`Pings.ping`. `Agent.fetch` then gives up, and the coordinator is told `FetchFailed`.
"""

from typing import TYPE_CHECKING

from mrlab.lazy import loader

if TYPE_CHECKING:
    from mrlab.cluster.cluster import Cluster

__all__ = ["Cluster"]
__getattr__ = loader(__name__, {"Cluster": "cluster"})  # a worker does not need the driver's side

"""The cluster that starts by itself for a job that names none, and rests when it is idle."""

import asyncio
import math
import threading
import time
from collections.abc import Callable

from mrlab.cluster.cluster import Cluster, control_of, entered
from mrlab.cluster.driver import Driver
from mrlab.cluster.local import LocalWorkers

IDLE_SECONDS = 120  # so that notebooks left open do not fill Binder's memory with workers

_cluster: Cluster | None = None
_resting: set[str] = set()  # its workers that were stopped for having nothing to do
_lock = threading.Lock()


def cluster_for(chosen: Cluster | None) -> Cluster:
    """The chosen cluster, or that of the innermost `with` block, or else the automatic one."""
    global _cluster
    if chosen is None and entered:
        chosen = entered[-1]
    if chosen is not None:
        if chosen is _cluster:
            _call(chosen, _wake, False)
        return chosen
    with _lock:
        if _cluster is None or not control_of(_cluster).is_open:
            # Two workers whatever the machine, so that a lesson tells everyone the same story.
            _cluster = Cluster(workers=2)
            _call(_cluster, lambda driver: driver.workers.spawn(_rest_when_idle(driver)))
        _call(_cluster, _wake, True)
        return _cluster


def _call(cluster: Cluster, function: Callable[..., object], *args: object) -> None:
    control = control_of(cluster)
    control.call(function, control.driver, *args)


def _wake(driver: Driver, the_dead_too: bool) -> None:
    """A job that names this cluster finds a worker that was killed by hand still dead."""
    assert isinstance(driver.workers, LocalWorkers)
    driver.idle_since = math.inf  # a job is on its way
    if not any(job.scheduled.status == "running" for job in driver.jobs.values()):
        driver.workers.revive(driver.workers.racks if the_dead_too else _resting)
    _resting.clear()


async def _rest_when_idle(driver: Driver) -> None:
    assert isinstance(driver.workers, LocalWorkers)
    while True:
        await asyncio.sleep(IDLE_SECONDS / 8)
        if not driver.jobs and time.monotonic() - driver.idle_since > IDLE_SECONDS:
            for name in list(driver.workers.processes):
                _resting.add(name)
                driver.workers.kill(name, "it had nothing to do")

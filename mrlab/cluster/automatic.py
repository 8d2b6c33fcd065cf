"""The cluster that starts by itself for a job that names none, and rests when it is idle."""

import asyncio
import math
import threading
import time

from mrlab.cluster.cluster import Cluster, entered
from mrlab.cluster.driver import Driver
from mrlab.cluster.local import LocalBackend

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
            chosen._call(_wake, chosen._driver, False)
        return chosen
    with _lock:
        if _cluster is None or not _cluster._close.alive:
            # Two workers whatever the machine, so that a lesson tells everyone the same story.
            _cluster = Cluster(workers=2)
            _cluster._call(_watch_for_idleness, _cluster._driver)
        _cluster._call(_wake, _cluster._driver, True)
        return _cluster


def _watch_for_idleness(driver: Driver) -> None:
    driver.spawn(_rest_when_idle(driver))


def _wake(driver: Driver, the_dead_too: bool) -> None:
    """A job that names this cluster finds a worker that was killed by hand still dead."""
    assert isinstance(driver.backend, LocalBackend)
    driver.idle_since = math.inf  # a job is on its way
    if not any(state.status == "running" for state in driver.plans):
        driver.backend.revive(driver.backend.racks if the_dead_too else _resting)
    _resting.clear()


async def _rest_when_idle(driver: Driver) -> None:
    assert isinstance(driver.backend, LocalBackend)
    while True:
        await asyncio.sleep(IDLE_SECONDS / 8)
        if not driver.plans and time.monotonic() - driver.idle_since > IDLE_SECONDS:
            for name in list(driver.backend.processes):
                _resting.add(name)
                driver.backend.kill(name, "it had nothing to do")

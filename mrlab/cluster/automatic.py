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
_lock = threading.Lock()


def current_cluster() -> Cluster:
    """The cluster of the innermost `with` block, or else the automatic one."""
    global _cluster
    if entered:
        return entered[-1]
    with _lock:
        if _cluster is None or not _cluster._close.alive:
            # Two workers whatever the machine, so that a lesson tells everyone the same story.
            _cluster = Cluster(workers=2)
            _cluster._call(_watch_for_idleness, _cluster._driver)
        _cluster._call(_wake, _cluster._driver)
        return _cluster


def _watch_for_idleness(driver: Driver) -> None:
    driver.spawn(_rest_when_idle(driver))


def _wake(driver: Driver) -> None:
    assert isinstance(driver.backend, LocalBackend)
    driver.idle_since = math.inf  # a job is on its way
    if not any(state.status == "running" for state in driver.plans):
        driver.backend.revive()


async def _rest_when_idle(driver: Driver) -> None:
    assert isinstance(driver.backend, LocalBackend)
    while True:
        await asyncio.sleep(IDLE_SECONDS / 8)
        if not driver.plans and time.monotonic() - driver.idle_since > IDLE_SECONDS:
            for name in list(driver.backend.processes):
                driver.backend.kill(name, "it had nothing to do")

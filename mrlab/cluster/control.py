"""A cluster's driver on its own thread. This is how the rest of mrlab works a `Cluster`."""

import atexit
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mrlab.cluster.driver import Driver
from mrlab.cluster.local import LocalWorkers
from mrlab.cluster.loop import LoopThread
from mrlab.cluster.workers import Workers
from mrlab.errors import MrlabError, did_you_mean


class Control:
    def __init__(self, workers: Workers) -> None:
        self._loop, self.driver, self.workers = LoopThread(), Driver(workers), workers
        self.close = weakref.finalize(self, _shut_down, self._loop, self.driver)
        try:
            self.call(self.driver.start)
        except BaseException:
            self.close()
            raise
        # Exit handlers run last to first, and this one needs Dask's and the folders' still to come.
        self.close.atexit = False
        atexit.register(self.close)

    @property
    def is_open(self) -> bool:
        return self.close.alive

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        if not self.is_open:
            raise MrlabError("This cluster is closed. Make a new one, or leave out cluster=.")
        return self._loop.call(function, *args)

    def ask_each(self, function: Callable[..., Any], *args: Any) -> dict[str, Any]:
        """The answers of the workers that give one."""
        return self.call(self.workers.ask_each, function, *args)

    def cancel_soon(self, job: str) -> None:
        if self.is_open:
            self._loop.soon(self.driver.cancel, job)

    def owner_of(self, name: str) -> LocalWorkers:
        """Refuses a connected cluster, and a name that is no worker's."""
        if not isinstance(self.workers, LocalWorkers):
            raise MrlabError(
                "mrlab kills and restarts only workers that it started, and this cluster is "
                "somebody else's. Use a local mrlab.Cluster() to try failures."
            )
        if not isinstance(name, str) or name not in self.workers.racks:
            raise MrlabError(
                f"There is no worker {name!r}.{did_you_mean(name, self.workers.racks)} "
                f"The workers are {', '.join(self.workers.racks)}."
            )
        return self.workers


def _shut_down(loop: LoopThread, driver: Driver) -> None:
    if loop.is_current:  # the garbage collector can run on any thread
        threading.Thread(target=_shut_down, args=(loop, driver), daemon=True).start()
        return
    with suppress(Exception):
        loop.soon(driver.close).result(timeout=10)
    loop.stop()

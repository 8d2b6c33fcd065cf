"""The `Cluster` that users hold."""

import atexit
import threading
import weakref
from contextlib import suppress
from typing import Any, Self

from dask.system import CPU_COUNT
from dask.utils import parse_bytes

from mrlab.cluster.backend import Backend
from mrlab.cluster.connected import ConnectedBackend
from mrlab.cluster.driver import Driver, Plan
from mrlab.cluster.local import LocalBackend
from mrlab.cluster.loop import LoopThread
from mrlab.display import Table, plural, short
from mrlab.errors import MrlabError, did_you_mean, whole_number

MOST_WORKERS = 64

entered: list["Cluster"] = []  # those whose `with` blocks are open, the innermost last


class Cluster:
    """Dask worker processes on this machine, listening on 127.0.0.1 only.

    You need one only to choose these options, since `mrlab.run` starts two workers by itself.
    Inside `with Cluster(...):` jobs use it without being told.

    - `workers`: how many. The default is one for each core, from 2 to 8.
    - `racks`: worker i is said to sit in rack i % racks.
    - `memory`: a limit for each worker, such as "500MB". One that goes over it is killed.
    - `dashboard`: serve Dask's own live view, at `dashboard_link`.
    """

    def __init__(
        self,
        *,
        workers: int | None = None,
        racks: int = 1,
        memory: int | str | None = None,
        dashboard: bool = False,
    ) -> None:
        workers = min(8, max(2, CPU_COUNT)) if workers is None else workers
        if whole_number("workers", workers, least=1) > MOST_WORKERS:
            raise MrlabError(
                f"workers is {workers:,}, but each is a real process, and the most is "
                f"{MOST_WORKERS}. To try thousands of machines, use mrlab.simulate."
            )
        racks = whole_number("racks", racks, least=1)
        limit = None if memory is None else size_in_bytes("memory", memory, least=100 * 10**6)
        self._open(LocalBackend(workers, racks, limit, dashboard))

    @classmethod
    def connect(cls, client_or_address: Any) -> Self:
        """Use a Dask cluster that is already running, given its address or a Dask `Client`."""
        address, security = client_or_address, getattr(client_or_address, "security", None)
        if not isinstance(address, str):
            address = getattr(getattr(address, "scheduler", None), "address", None)
        if not address:
            raise MrlabError(
                f"Cluster.connect needs an open Dask Client, or an address like "
                f"'tcp://127.0.0.1:8786', but it was given {short(client_or_address)}."
            )
        cluster = cls.__new__(cls)
        cluster._open(ConnectedBackend(address, security))
        return cluster

    @property
    def workers(self) -> list[str]:
        """The names of the live workers."""
        if not self._close.alive:
            return []
        self._call(self._driver.settle)
        return sorted(self._driver.backend.links, key=lambda name: (len(name), name))

    @property
    def dashboard_link(self) -> str | None:
        """Where Dask's dashboard is, if there is one."""
        return self._driver.backend.dashboard_link

    def kill(self, name: str) -> None:
        """End a worker's process, and lose its disk. It stays dead until you `restart` it."""
        self._call(self._local(name).kill, name, "it was killed by hand")

    def restart(self, name: str) -> None:
        """Start a new process, with an empty disk, under a worker's name."""
        backend = self._local(name)
        self._call(lambda: backend.restart(name, "it was restarted by hand", by_hand=True))
        self._call(self._driver.settle)

    def close(self) -> None:
        """Cancel its jobs, and end its workers if they are local. Finished runs stay readable."""
        self._close()

    def __enter__(self) -> Self:
        entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        entered.remove(self)
        self.close()

    def __repr__(self) -> str:
        kind = "local" if self._is_local else "connected"
        state = plural(len(self.workers), "worker") if self._close.alive else "closed"
        return f"<Cluster: {kind}, {state}>"

    def _repr_html_(self) -> str:
        backend, alive = self._driver.backend, self.workers
        racks = getattr(backend, "racks", None) or dict.fromkeys(alive, "")
        rows = [(name, rack, "alive" if name in alive else "dead") for name, rack in racks.items()]
        note = f"Dask's dashboard: {self.dashboard_link}" if self.dashboard_link else ""
        return Table(repr(self)[1:-1], ["worker", "rack", "state"], rows, note).html()

    # For the engine and the control room

    @property
    def _is_local(self) -> bool:
        return self._driver.backend.is_local

    def _open(self, backend: Backend) -> None:
        self._loop, self._driver = LoopThread(), Driver(backend)
        self._close = weakref.finalize(self, _shut_down, self._loop, self._driver)
        try:
            self._call(self._driver.start)
        except BaseException:
            self.close()
            raise
        # Exit handlers run last to first, and this one needs Dask's and the folders' still to come.
        self._close.atexit = False
        atexit.register(self._close)

    def _call(self, function: Any, *args: Any) -> Any:
        if not self._close.alive:
            raise MrlabError("This cluster is closed. Make a new one, or leave out cluster=.")
        return self._loop.call(function, *args)

    def _ask_each(self, function: Any, *args: Any) -> dict[str, Any]:
        """The answers of the workers that give one."""
        return self._call(self._driver.backend.ask_each, function, *args)

    def _cancel_soon(self, plan: Plan) -> None:
        if self._close.alive:
            self._loop.soon(self._driver.cancel, plan)

    def _local(self, name: str) -> LocalBackend:
        backend = self._driver.backend
        if not isinstance(backend, LocalBackend):
            raise MrlabError(
                "mrlab kills and restarts only workers that it started, and this cluster is "
                "somebody else's. Use a local mrlab.Cluster() to try failures."
            )
        if not isinstance(name, str) or name not in backend.racks:
            raise MrlabError(
                f"There is no worker {name!r}.{did_you_mean(name, backend.racks)} "
                f"The workers are {', '.join(backend.racks)}."
            )
        return backend

    def _freeze(self, name: str) -> None:
        if process := self._local(name).processes.get(name):
            process.process.suspend()

    def _slow_down(self, name: str, seconds: float) -> None:
        if name in (backend := self._local(name)).processes:
            self._call(lambda: self._driver.spawn(backend.slow_down(name, seconds)))


def size_in_bytes(name: str, size: Any, *, least: int) -> int:
    with suppress(ValueError, AttributeError, TypeError):
        if parse_bytes(size) >= least:
            return int(parse_bytes(size))
    raise MrlabError(
        f"{name} must be a size like '500MB', of {least:,} bytes or more: not {size!r}."
    )


def _shut_down(loop: LoopThread, driver: Driver) -> None:
    if loop.is_current:  # the garbage collector can run on any thread
        threading.Thread(target=_shut_down, args=(loop, driver), daemon=True).start()
        return
    with suppress(Exception):
        loop.soon(driver.close).result(timeout=10)
    loop.stop()

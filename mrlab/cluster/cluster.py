"""The `Cluster` that users hold."""

import time
from contextlib import suppress
from typing import Any, Self

from dask.system import CPU_COUNT
from dask.utils import parse_bytes

from mrlab.cluster import tabs
from mrlab.cluster.connected import ConnectedWorkers
from mrlab.cluster.control import Control
from mrlab.cluster.local import LocalWorkers
from mrlab.display import Table, plural, short
from mrlab.errors import MrlabError, whole_number

MOST_WORKERS = 64

entered: list["Cluster"] = []  # those whose `with` blocks are open, the innermost last


class Cluster:
    """Dask worker processes on this machine, listening on 127.0.0.1 only.

    You need one only to choose these options, since `mrlab.run` starts workers by itself.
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
        self._control = Control(LocalWorkers(workers, racks, limit, dashboard))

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
        cluster._control = Control(ConnectedWorkers(address, security))
        return cluster

    @property
    def workers(self) -> list[str]:
        """The names of the live workers."""
        if not self._control.is_open:
            return []
        self._control.call(self._control.driver.settle)
        return sorted(self._control.workers.connections, key=lambda name: (len(name), name))

    @property
    def dashboard_link(self) -> str | None:
        """Where Dask's dashboard is, if there is one."""
        return self._control.workers.dashboard_link

    def kill(self, name: str) -> None:
        """End a worker's process, and lose its disk. It stays dead until you `restart` it.

        The cluster that starts by itself also restarts it for the next job that names no cluster.
        """
        self._control.call(self._control.owner_of(name).kill, name, "it was killed by hand")
        self._control.call(self._control.driver.tell)

    def restart(self, name: str) -> None:
        """Start a new process, with an empty disk, under a worker's name."""
        workers = self._control.owner_of(name)
        self._control.driver.idle_since = time.monotonic()  # or it could be stopped again as idle
        tabs.note_job()
        self._control.call(lambda: workers.restart(name, "it was restarted by hand", by_hand=True))
        self._control.call(self._control.driver.settle)

    def close(self) -> None:
        """Cancel its jobs, and end its workers if they are local. Finished runs stay readable."""
        self._control.close()

    def __enter__(self) -> Self:
        entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        entered.remove(self)
        self.close()

    def __repr__(self) -> str:
        kind = "local" if self._control.workers.is_local else "connected"
        state = plural(len(self.workers), "worker") if self._control.is_open else "closed"
        return f"<Cluster: {kind}, {state}>"

    def _repr_html_(self) -> str:
        workers, alive = self._control.workers, self.workers
        racks = getattr(workers, "racks", None) or dict.fromkeys(alive, "")
        rows = [(name, rack, "alive" if name in alive else "dead") for name, rack in racks.items()]
        note = f"Dask's dashboard: {self.dashboard_link}" if self.dashboard_link else ""
        return Table(repr(self)[1:-1], ["worker", "rack", "state"], rows, note).html()


def control_of(cluster: Cluster) -> Control:
    return cluster._control


def size_in_bytes(name: str, size: Any, *, least: int) -> int:
    with suppress(ValueError, AttributeError, TypeError):
        if parse_bytes(size) >= least:
            return int(parse_bytes(size))
    raise MrlabError(
        f"{name} must be a size like '500MB', of {least:,} bytes or more: not {size!r}."
    )

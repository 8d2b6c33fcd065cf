"""Somebody else's Dask cluster. mrlab changes none of its settings and ends no worker."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from distributed import Client
from distributed.comm import get_address_host

from mrlab.cluster import on_worker
from mrlab.cluster.streams import send_at_once
from mrlab.cluster.workers import CALL_SECONDS, Connection, Workers
from mrlab.errors import MrlabError
from mrlab.mapreduce.messages import AttemptId, LastGasp

_NANNY_SECONDS = 5
_BEATS_WITHOUT_NANNY = 600  # a minute


class ConnectedWorkers(Workers):
    is_local = False
    patience = 15

    def __init__(self, address: str, security: Any) -> None:
        super().__init__()
        self.address, self._security = address, security
        self._nannies: dict[str, str | None] = {}
        self._adding: dict[str, asyncio.Task[None]] = {}
        self._refused: dict[str, str] = {}  # why each unusable worker is so
        self._looked = 0.0

    async def start(self) -> None:
        try:
            self.client = Client(
                self.address,
                asynchronous=True,
                set_as_default=False,
                security=self._security,
                timeout=CALL_SECONDS,
            )
            await self.client
        except (OSError, ValueError) as error:
            raise MrlabError(
                f"No Dask scheduler answers at {self.address} ({error}). Check that "
                "`dask scheduler` is running, and copy the address that it prints."
            ) from None
        send_at_once(self.client.scheduler_comm)
        self.dashboard_link = self.client.dashboard_link
        await self._look()
        if self._adding:
            await asyncio.wait(self._adding.values(), timeout=3 * CALL_SECONDS)
        if self._refused and not self.connections:
            raise MrlabError(next(iter(self._refused.values())))

    async def close(self) -> None:
        await self._wait_for_chores("deleting", timeout=2)
        await super().close()
        if hasattr(self, "client"):
            await self.client.close()

    async def watch(self, busy: bool) -> None:
        if time.monotonic() - self._looked >= (0.25 if busy else 5):
            await self._look()

    async def _look(self) -> None:
        self._looked = time.monotonic()
        try:
            asking = self.client.scheduler.identity(n_workers=-1)
            workers = (await asyncio.wait_for(asking, 3 * CALL_SECONDS))["workers"]
        except Exception:
            raise MrlabError(
                f"The Dask scheduler at {self.address} has stopped answering. When it is back, "
                "connect again with Cluster.connect(...)."
            ) from None
        self._nannies = {address: about["nanny"] for address, about in workers.items()}
        for connection in list(self.connections.values()):
            if connection.address not in workers:
                self.drop(connection, "its connection to the scheduler closed", crashed=True)
        for address, about in workers.items():
            name = str(about["name"])
            if name not in self.connections and address not in self._adding | self._refused:
                self._adding[address] = self.spawn(self._try_to_add(name, address))

    async def _try_to_add(self, name: str, address: str) -> None:
        try:
            await self.add(name, "rack-0", address)
        except OSError:
            pass  # it is gone again, or frozen; the next look will tell
        except MrlabError as error:
            self._refused[address] = str(error)
        except Exception as error:
            self._refused[address] = (
                f"The worker {name} cannot load mrlab ({error!r}). Install mrlab in the Python "
                "that runs `dask worker`, on every machine."
            )
        finally:
            del self._adding[address]

    async def examine(self, connection: Connection) -> None:
        if not self._nannies.get(connection.address):
            # With nobody to ask, carry on without it, and give up only after a long time.
            self.stall(connection, "has gone silent, so its task gets a backup")
            if connection.silence > _BEATS_WITHOUT_NANNY:
                self.drop(connection, "it has answered no pings for a minute", crashed=True)
            return
        try:
            if await self.call(
                connection.address, on_worker.is_stopped, nanny=True, seconds=_NANNY_SECONDS
            ):
                self.drop(
                    connection, "it answers no pings, and its process is frozen", crashed=False
                )
            connection.unheard = 0
        except Exception:
            connection.unheard += 1  # once may only mean that this process was too busy to listen
            if connection.unheard > 1 and connection.silence:
                self.drop(connection, "neither it nor its machine answers", crashed=False)

    def last_gasp(self, connection: Connection, name: str, attempt: AttemptId) -> list[LastGasp]:
        host = get_address_host(connection.address)
        path = on_worker.gasp_path(connection.folder, name)
        self.spawn(self._ask_for_gasp(host, path, attempt)).set_name("searching")
        return []

    async def gasps_heard(self) -> None:
        await self._wait_for_chores("searching", timeout=None)

    async def _wait_for_chores(self, name: str, timeout: float | None) -> None:
        if chores := [chore for chore in self._chores if chore.get_name() == name]:
            await asyncio.wait(chores, timeout=timeout)

    async def _ask_for_gasp(self, host: str, path: str, attempt: AttemptId) -> None:
        """The file is on the dead worker's machine, so ask its neighbours, or its successor."""
        deadline = time.monotonic() + self.patience
        while time.monotonic() < deadline:
            for connection in list(self.connections.values()):
                with suppress(OSError, KeyError):
                    if get_address_host(connection.address) == host:
                        record = await self.call(connection.address, on_worker.take_gasp, path)
                        if record is not None and record >= 0:
                            self.post(LastGasp(attempt, record))
                        return
            await asyncio.sleep(0.1)

"""A cluster on this machine: Dask's scheduler in this process, and workers in their own.

Loopback keeps out other machines, but not other accounts on this one. So every connection must
show this cluster's own TLS key, which is made when it starts and known only to its processes.
"""

import asyncio
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress

import dask.config
import psutil
from dask.utils import format_bytes
from distributed import Client, Future, Scheduler, Security
from distributed.comm import inproc
from distributed.gc import disable_gc_diagnosis

from mrlab.cluster import on_worker
from mrlab.cluster.dashboard import keep_private
from mrlab.cluster.processes import WorkerProcess
from mrlab.cluster.streams import send_at_once
from mrlab.cluster.workers import CALL_SECONDS, Connection, OutOfMemory, Workers
from mrlab.errors import MrlabError
from mrlab.machine import memories
from mrlab.machine.folders import new_folder, remove
from mrlab.mapreduce.messages import AttemptId, LastGasp, WorkerLost

_START_SECONDS = 120
# Recovery is the coordinator's job, so Dask must not move, retry or give up on anything itself.
_SETTINGS: dict[str, object] = {
    "distributed.scheduler.allowed-failures": 0,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.low-level-log-length": 100,
    "distributed.admin.tick.interval": "500ms",
}


class LocalWorkers(Workers):
    is_local = True
    patience = _START_SECONDS

    def __init__(self, workers: int, racks: int, memory: int | None, dashboard: bool) -> None:
        super().__init__()
        self.racks = {f"worker-{i}": f"rack-{i % racks}" for i in range(workers)}
        self.processes: dict[str, WorkerProcess] = {}
        self.extras: list[str] = []  # the workers that a job can do without
        self._memory, self._dashboard = memory, dashboard
        self._starting: dict[str, asyncio.Task[None]] = {}
        self._scheduler: Scheduler | None = None
        self._gasps: dict[str, int] = {}  # by attempt, saved from dead workers' disks
        self._folder = new_folder("scheduler")

    async def start(self) -> None:
        self.processes = {name: WorkerProcess(name) for name in self.racks}  # they load meanwhile
        settings = _SETTINGS | {"temporary-directory": str(self._folder)}
        if not self._dashboard:
            settings["distributed.scheduler.http.routes"] = []
        self._security, secret = Security.temporary(), secrets.token_urlsafe()
        with dask.config.set(settings):
            # Left to itself, Dask's web server would listen on every network interface.
            scheduler = self._scheduler = Scheduler(
                host="127.0.0.1",
                port=0,
                protocol="tls://",
                security=self._security,
                dashboard=self._dashboard,
                dashboard_address="127.0.0.1:0",
                http_prefix=f"/{secret}",
            )
        if self._dashboard:
            self.dashboard_link = keep_private(scheduler.http_server, secret)
        else:
            scheduler.http_server.stop()
        scheduler.extensions.pop("spans", None)  # it would remember every attempt for ever
        await scheduler
        disable_gc_diagnosis()
        # The client is in this process too, so its messages need no socket. Dask would find a
        # host name for that by asking for a route to the internet.
        inproc.global_manager._ip = inproc.global_manager._ip or "127.0.0.1"
        await scheduler.listen(within_process := inproc.new_address())
        self.client = await Client(
            within_process,
            security=self._security,
            asynchronous=True,
            set_as_default=False,
        )
        send_at_once(self.client.scheduler_comm, scheduler.client_comms[self.client.id])
        await asyncio.gather(*(self._join(name) for name in self.racks))

    async def close(self) -> None:
        await super().close()
        for name in list(self.processes):
            self.kill(name, "the cluster was closed")
        if hasattr(self, "client"):
            await self.client.close()
        if self._scheduler:
            await self._scheduler.close()
        remove(self._folder)

    @property
    def settled(self) -> bool:
        return not self._starting

    async def watch(self, busy: bool) -> None:
        for name in list(self.connections):
            process = self.processes[name]
            if why := process.ending():
                self.restart(name, why, crashed=True)
            elif busy and self._memory and process.memory() > self._memory:
                why = f"it went over its memory limit of {format_bytes(self._memory)}"
                self.restart(name, why, crashed=True)
        if busy and not self._memory:
            self._spare_the_machine()

    def _spare_the_machine(self) -> None:
        sizes = {name: self.processes[name].memory() for name in self.connections}
        if not (why := memories.overrun(list(sizes.values()))):
            return
        if self.extras:  # the job may well fit without them
            for name in list(self.extras):
                self.dismiss(name, "the job's tasks need too much memory for so many workers")
        else:
            name = max(sizes, key=sizes.__getitem__)
            self.post(OutOfMemory(name, why))
            self.restart(name, why, crashed=True)

    async def ping(
        self, connection: Connection, unwanted: list[str], lost: list[str]
    ) -> on_worker.Pong:
        # Straight to the worker. The scheduler would open a new connection for every ping.
        asking = self.client.rpc(connection.address).mrlab_ping(unwanted=unwanted, lost=lost)
        return await asyncio.wait_for(asking, CALL_SECONDS)

    async def outcome_of(self, attempt: Future[bytes]) -> bytes:
        """It came with the news that the task had finished. To fetch it takes two round trips."""
        assert self._scheduler
        if error := await attempt.exception():
            raise error
        return (self._scheduler.tasks[attempt.key].metadata or {})["outcome"]

    async def examine(self, connection: Connection) -> None:
        if self.is_current(connection) and self.processes[connection.name].is_stopped():
            self.restart(connection.name, "it answers no pings, and its process is frozen")

    def peek_at_gasp(self, connection: Connection, name: str) -> int | None:
        path = on_worker.gasp_path(connection.folder, name)
        return self._gasps.get(name, on_worker.read_gasp(path))

    def last_gasp(self, connection: Connection, name: str, attempt: AttemptId) -> list[LastGasp]:
        record = self._gasps.pop(name, -1)
        return [LastGasp(attempt, record)] if record >= 0 else []

    def kill(self, name: str, why: str, *, crashed: bool = False, returning: bool = False) -> None:
        """End a worker's process. Its disk goes with it."""
        if starting := self._starting.pop(name, None):
            starting.cancel()
        if process := self.processes.pop(name, None):
            process.kill()
        if connection := self.connections.get(name):
            self._gasps |= on_worker.gasps_left_by(connection.folder) if crashed else {}
            self.drop(connection, why, crashed=crashed, returning=returning)
        else:
            self.post(WorkerLost(name, "it is not running", returning=returning))
        if process:
            remove(process.folder)

    def add_extra(self, name: str) -> None:
        if name not in self.racks:
            self.racks[name] = "rack-0"
            self.extras.append(name)
            self.restart(name, "")

    def dismiss(self, name: str, why: str) -> None:
        self.kill(name, why)
        self.extras.remove(name)
        del self.racks[name]

    def revive(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.processes:
                self.restart(name, "")

    async def slow_down(self, name: str, seconds: float) -> None:
        """Let a worker's process run for only a tenth of the time, as on an overloaded machine."""
        process, end = self.processes[name].process, time.monotonic() + seconds
        with suppress(psutil.Error):
            while time.monotonic() < end:
                process.suspend()
                await asyncio.sleep(0.18)
                process.resume()
                await asyncio.sleep(0.02)

    def restart(self, name: str, why: str, *, crashed: bool = False, by_hand: bool = False) -> None:
        self.kill(name, why, crashed=crashed, returning=True)
        self.processes[name] = WorkerProcess(name)
        self._starting[name] = self.spawn(self._join(name, by_hand))

    async def _join(self, name: str, by_hand: bool = False) -> None:
        scheduler, process = self._scheduler, self.processes[name]
        assert scheduler
        try:
            if name in scheduler.aliases:  # its predecessor, if Dask has not missed it yet
                await scheduler.remove_worker(scheduler.aliases[name], stimulus_id="mrlab")
            process.connect(scheduler.address, self._security)
            address = await self._address_of(name, process)
            send_at_once(scheduler.stream_comms[address])
            process.identify(scheduler.workers[address].pid)
            await self.add(name, self.racks[name], address, by_hand=by_hand)
        except (OSError, KeyError, MrlabError, psutil.Error) as error:
            ending, log = process.ending(), process.log()
            self._starting.pop(name, None)
            if ending and process.was_killed():  # from outside, while it was starting
                return self.restart(name, ending, by_hand=by_hand)
            if name in self.extras:
                return self.dismiss(name, "it did not start")
            self.kill(name, "")
            raise MrlabError(
                f"The process for {name} did not start: {ending or error}. Check that this machine "
                f"has memory to spare, and lets programs connect to 127.0.0.1.\n{log}".strip()
            ) from None
        self._starting.pop(name, None)
        return None

    async def _address_of(self, name: str, process: WorkerProcess) -> str:
        assert self._scheduler
        deadline = time.monotonic() + _START_SECONDS
        while not process.ending() and time.monotonic() < deadline:
            for worker in self._scheduler.running:
                if worker.name == name:
                    return worker.address
            await asyncio.sleep(0.01)
        raise TimeoutError(f"it was not ready after {_START_SECONDS} s")

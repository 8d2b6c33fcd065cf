"""What runs inside a Dask worker: attempts, pings, and both ends of the shuffle.

Dask fills in the `dask_worker` parameter of the functions that the driver calls.
"""

import asyncio
import concurrent.futures
import ctypes
import mmap
import os
import pickle
import struct
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
from distributed import get_worker

from mrlab import __version__
from mrlab.cluster.folders import remove
from mrlab.tasks.attempt import Outcome, perform
from mrlab.tasks.orders import Unfetched
from mrlab.tasks.site import NO_RECORD, Piece, Site, Stopped, read_pieces

FETCH_SECONDS = 15
_GASP = struct.Struct("q")

Pong = tuple[str, dict[str, float]]  # who is answering, and how far its attempts have got


class Agent:
    """mrlab's state on one worker."""

    def __init__(self, worker: Any) -> None:
        self.worker = worker
        # An address can come back with a new process behind it, so the id is part of the name.
        self.holder = f"{worker.address}#{worker.id}"
        self.folder = Path(worker.local_directory, "mrlab")
        self.lock = threading.Lock()
        self.running: dict[str, tuple[Site, int]] = {}  # each attempt's site and thread
        self.unwanted: set[str] = set()
        self.lost: set[str] = set()
        worker.handlers |= {"mrlab_fetch": self.serve, "mrlab_ping": self.ping}

    def ping(self, unwanted: list[str], lost: list[str]) -> Pong:
        """Take the coordinator's news, and answer with each attempt's progress."""
        with self.lock:
            self.unwanted, self.lost = set(unwanted), set(lost)
            for name, (site, thread) in self.running.items():
                if name in unwanted and not site.stop.is_set():
                    site.stop.set()
                    _raise_in(thread, Stopped)
            return self.holder, {name: site.progress() for name, (site, _) in self.running.items()}

    def serve(self, pieces: list[Piece]) -> bytes | None:
        try:
            return read_pieces(self.folder, pieces)
        except FileNotFoundError:
            return None

    def fetch(self, holder: str, pieces: list[Piece]) -> bytes:
        """Map output from `holder`. Dask would wait for a frozen one for ever; this does not."""
        deadline = time.monotonic() + FETCH_SECONDS
        data = self.serve(pieces) if holder == self.holder else self._ask(holder, pieces, deadline)
        if data is None:
            raise Unfetched(holder)
        return data

    def _ask(self, holder: str, pieces: list[Piece], deadline: float) -> bytes | None:
        asking = self._keep_asking(holder.partition("#")[0], pieces)
        reply = asyncio.run_coroutine_threadsafe(asking, self.worker.loop.asyncio_loop)
        try:
            while holder not in self.lost and time.monotonic() < deadline:
                if concurrent.futures.wait([reply], timeout=0.05).done:
                    return reply.result()
            return None
        finally:
            reply.cancel()

    async def _keep_asking(self, address: str, pieces: list[Piece]) -> bytes | None:
        while True:  # until the coordinator says that the worker is lost
            with suppress(OSError):
                return await self.worker.rpc(address).mrlab_fetch(pieces=pieces)
            await asyncio.sleep(0.1)

    @contextmanager
    def site(self, name: str, run: str) -> Iterator[Site]:
        with _gasp_file(gasp_path(self.worker.local_directory, name)) as gasp:
            site = Site(self.folder / run, self.fetch, gasp, on_worker=True)
            try:
                with self.lock:
                    if name in self.unwanted:
                        raise Stopped
                    self.lost = set()
                    self.running[name] = site, threading.get_ident()
                yield site
            finally:
                with self.lock:
                    self.running.pop(name, None)
                    _raise_in(threading.get_ident(), None)  # a stop that came too late


def _agent(worker: Any) -> Agent:
    return worker.extensions["mrlab"]


def install(dask_worker: Any) -> tuple[str, str, str]:
    if "mrlab" not in dask_worker.extensions:
        dask_worker.extensions["mrlab"] = Agent(dask_worker)
    return _agent(dask_worker).holder, dask_worker.local_directory, versions()


def versions() -> str:
    return f"mrlab {__version__} on Python {sys.version_info.major}.{sys.version_info.minor}"


def attempt(packed: bytes, holder: str, surroundings: tuple[str, list[str]] | None) -> bytes:
    """The function behind every Dask task."""
    agent = get_worker().extensions.get("mrlab")
    outcome = Outcome(None)
    # Dask tries a crashed task again if a new process takes the same address. That is not wanted.
    if agent and agent.holder == holder:
        if surroundings:  # the user's working folder and import path
            os.chdir(surroundings[0])
            sys.path[:] = surroundings[1]
        order = pickle.loads(packed)
        with suppress(Stopped), agent.site(order.name, order.run) as site:
            outcome = perform(order, site)
    return cloudpickle.dumps(outcome)


def ping(unwanted: list[str], lost: list[str], dask_worker: Any) -> Pong:
    agent = dask_worker.extensions.get("mrlab")  # a new process at an old address has none
    return agent.ping(unwanted, lost) if agent else ("", {})


def _raise_in(thread: int, error: type[BaseException] | None) -> None:
    """Dask cannot cancel a task that has started. This ends any Python loop, but no C call."""
    raised = ctypes.py_object(error) if error else None
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), raised)


def forget(runs: list[str], dask_worker: Any) -> None:
    for run in runs:
        remove(_agent(dask_worker).folder / run)


def held(files: list[str], dask_worker: Any) -> list[str]:
    return [file for file in files if (_agent(dask_worker).folder / file).exists()]


def unreachable(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.path.exists(path)]


def is_stopped(dask_worker: Any) -> bool:
    """Asked of a nanny, the small process that Dask keeps beside each worker."""
    return psutil.Process(dask_worker.pid).status() == psutil.STATUS_STOPPED


def gasp_path(worker_folder: str, attempt_name: str) -> str:
    """Beside the worker's folder, since that is swept away when the worker dies."""
    return os.path.join(os.path.dirname(worker_folder), f"mrlab-{attempt_name}.gasp")


@contextmanager
def _gasp_file(path: str) -> Iterator[Any]:
    Path(path).write_bytes(_GASP.pack(NO_RECORD))
    try:
        with (
            open(path, "r+b") as file,
            mmap.mmap(file.fileno(), 0) as memory,
            memoryview(memory) as view,
            view.cast("q") as gasp,
        ):
            yield gasp
    finally:
        with suppress(OSError):
            os.unlink(path)


def take_gasp(path: str) -> int | None:
    """The record that a dead worker was on, or None if it left no word."""
    try:
        [record] = _GASP.unpack(Path(path).read_bytes())
        os.unlink(path)
    except (OSError, struct.error):
        return None
    return record

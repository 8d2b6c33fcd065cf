"""What runs inside a Dask worker: attempts, pings, and both ends of the shuffle.

Dask fills in the `dask_worker` parameter of the functions that the driver calls.
"""

import asyncio
import concurrent.futures
import gc
import mmap
import os
import pickle
import struct
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from distributed import get_worker

from mrlab import __version__
from mrlab.machine.folders import remove
from mrlab.machine.memories import trim_memory
from mrlab.machine.threads import imports_under_way, raise_in, take_back
from mrlab.mapreduce.shuffle import Piece
from mrlab.tasks.attempt import AttemptOutcome, perform
from mrlab.tasks.context import NO_RECORD, AttemptContext, Stopped, read_pieces
from mrlab.tasks.orders import Unfetched

FETCH_SECONDS = 15
_GASP = struct.Struct("q")

_WORTH_COLLECTING = 20 * 2**20  # bytes
_one_attempt = threading.Lock()  # it has this process's modules, output and counters to itself

Pong = tuple[str, dict[str, tuple[float, int]]]  # who answers; each attempt's progress and record


class Agent:
    """mrlab's state on one worker."""

    def __init__(self, worker: Any) -> None:
        self.worker = worker
        # An address can come back with a new process behind it, so the id is part of the name.
        self.holder = f"{worker.address}#{worker.id}"
        self.folder = Path(worker.local_directory, "mrlab")
        self.lock = threading.Lock()
        self.running: dict[str, tuple[AttemptContext, int]] = {}  # with each attempt's thread
        self.unwanted: set[str] = set()
        self.lost: set[str] = set()
        self.process, self.memory = psutil.Process(), 0
        worker.handlers |= {"mrlab_fetch": self.serve, "mrlab_ping": self.ping}

    def ping(self, unwanted: list[str], lost: list[str]) -> Pong:
        """Take the driver's news, and answer with each attempt's progress."""
        with self.lock:
            self.unwanted, self.lost = set(unwanted), set(lost)
            for name, (context, thread) in self.running.items():
                if name in unwanted and not (context.stop.is_set() or imports_under_way(thread)):
                    context.stop.set()
                    raise_in(thread, Stopped)
            return self.holder, {
                name: (context.progress(), context.gasp[0])
                for name, (context, _) in self.running.items()
            }

    def serve(self, pieces: list[Piece]) -> bytes | None:
        try:
            return read_pieces(self.folder, pieces)
        except FileNotFoundError:
            return None

    def fetch(self, holder: str, pieces: list[Piece]) -> bytes:
        """Map output from `holder`. Dask would wait for a frozen one for ever; this does not."""
        data = self.serve(pieces) if holder == self.holder else self._ask(holder, pieces)
        if data is None:
            raise Unfetched(holder)
        return data

    def _ask(self, holder: str, pieces: list[Piece]) -> bytes | None:
        deadline = time.monotonic() + FETCH_SECONDS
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
        while True:  # until `_ask` gives up
            with suppress(OSError):
                return await self.worker.rpc(address).mrlab_fetch(pieces=pieces)
            await asyncio.sleep(0.1)

    def perform(self, envelope: bytes, name: str, run: str) -> bytes:
        with _one_attempt, _gasp_file(gasp_path(self.worker.local_directory, name)) as gasp:
            context = AttemptContext(self.folder / run, self.fetch, gasp)
            context.stoppable = partial(self._stoppable, name, context)
            outcome = perform(pickle.loads(envelope), context)
        del context
        self._give_memory_back()
        return outcome

    @contextmanager
    def _stoppable(self, name: str, context: AttemptContext) -> Iterator[None]:
        try:
            with self.lock:
                if name in self.unwanted:
                    raise Stopped
                self.lost = set()
                self.running[name] = context, threading.get_ident()
            yield
        finally:
            with self.lock:
                self.running.pop(name, None)
                take_back()  # a stop that came too late

    def _give_memory_back(self) -> None:
        """A job's functions and their variables refer to each other, so only `gc` can free them."""
        memory = self.process.memory_info().rss
        if memory > self.memory + _WORTH_COLLECTING:
            gc.collect()
            trim_memory()
            memory = self.memory = self.process.memory_info().rss
        self.memory = min(self.memory, memory)


def _agent(worker: Any) -> Agent:
    return worker.extensions["mrlab"]


def install(dask_worker: Any) -> tuple[str, str, str]:
    if "mrlab" not in dask_worker.extensions:
        dask_worker.extensions["mrlab"] = Agent(dask_worker)
    return _agent(dask_worker).holder, dask_worker.local_directory, versions()


def versions() -> str:
    return f"mrlab {__version__} on Python {sys.version_info.major}.{sys.version_info.minor}"


def attempt(envelope: bytes, name: str, run: str, holder: str, is_local: bool) -> bytes:
    """The function behind every Dask task."""
    worker = get_worker()
    agent = worker.extensions.get("mrlab")
    # Dask tries a crashed task again if a new process takes the same address. That is not wanted.
    if agent and agent.holder == holder:
        outcome = agent.perform(envelope, name, run)
    else:
        outcome = pickle.dumps(AttemptOutcome(None))
    if is_local:  # see `LocalWorkers.outcome_of`
        worker.state.tasks[worker.get_current_task()].metadata["outcome"] = outcome
    return outcome


def ping(unwanted: list[str], lost: list[str], dask_worker: Any) -> Pong:
    agent = dask_worker.extensions.get("mrlab")  # a new process at an old address has none
    return agent.ping(unwanted, lost) if agent else ("", {})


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


def read_gasp(path: str) -> int | None:
    """The record that a worker is on, or was when it died; or None if it has left no word."""
    with suppress(OSError, struct.error):
        return _GASP.unpack(Path(path).read_bytes())[0]
    return None


def gasps_left_by(worker_folder: str) -> dict[str, int]:
    """For a worker that has the folder around its own to itself."""
    paths = Path(worker_folder).parent.glob("mrlab-*.gasp")
    found = {path.stem.removeprefix("mrlab-"): read_gasp(str(path)) for path in paths}
    return {name: record for name, record in found.items() if record is not None}


def take_gasp(path: str) -> int | None:
    record = read_gasp(path)
    with suppress(OSError):
        os.unlink(path)
    return record

"""The two processes in which a job is tried.

Python's hash seed is fixed when a process starts, so trying two takes two processes. It also
keeps the job away from the notebook: it may print, exit, crash or never end.
"""

import gc
import os
import pickle
import queue
import random
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from typing import IO, Any

from mrlab.checking.execution import execute
from mrlab.checking.plans import Execution, Failure, Plan, Record
from mrlab.errors import JobError
from mrlab.job import Job
from mrlab.tasks.shipping import pack

HASH_SEEDS = (1, 9)
PATIENCE = 30.0  # seconds for one execution
_INSIDE = "MRLAB_CHECKING"


class Processes:
    """Executes plans for one job. A context manager."""

    def __init__(self, job: Job) -> None:
        if _INSIDE in os.environ:  # or each process would start two more, without end
            raise JobError(
                "Loading the job calls check() again. In the job's module, put that call under "
                '`if __name__ == "__main__":`.'
            )
        # `from random import choice` puts the generator's state of the moment into the pickle.
        # Such a job gives other answers next time, so later attempts get a later state.
        state = random.getstate()
        try:
            self._packed = [_pack_with_seed(job, seed) for seed in range(2)]
        finally:
            random.setstate(state)
        self._children = [self._spawn(seed) for seed in HASH_SEEDS]
        self._briefed: set[int] = set()

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *error: object) -> None:
        for child in self._children:
            _end(child)

    def execute(self, records: list[Record], plan: Plan) -> Execution:
        child = self._children[plan.process]
        assert child.stdin and child.stdout
        packed = None if plan.process in self._briefed else self._packed
        self._briefed.add(plan.process)
        hung = threading.Event()

        def give_up() -> None:
            hung.set()
            child.kill()

        alarm = threading.Timer(PATIENCE, give_up)
        alarm.start()
        try:
            _send((packed, records, plan), child.stdin)
            return pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _end(child)
            self._children[plan.process] = self._spawn(HASH_SEEDS[plan.process])
            self._briefed.remove(plan.process)
            return Execution(plan, failure=_lost(hung.is_set()))
        finally:
            alarm.cancel()

    def _spawn(self, hash_seed: int) -> "subprocess.Popen[bytes]":
        path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
        return subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            env=os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": path, _INSIDE: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )


def _pack_with_seed(job: Job, seed: int) -> bytes:
    random.seed(seed)
    return pack(job)


def _lost(hung: bool) -> Failure:
    if hung:
        text = (
            f"It was still running after {PATIENCE:g} seconds. Look for a loop that never ends, "
            "or for a wait on something outside the job."
        )
        return Failure("job", "hang", text, ours=True)
    text = (
        "Its process died, as it does on os._exit(), on a crash in a C library, or when memory "
        "runs out. On a cluster that would take a worker down."
    )
    return Failure("job", "exit", text, ours=True)


def _end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with suppress(OSError), child:  # closes the pipes, and waits
        pass


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    """The other end: execute each plan that arrives, and send back the result."""
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # so that the job's own input() and print() cannot reach the pipes
        os.dup2(nowhere, stream)
    # Each task imports the user's modules anew. Compiling them once is enough.
    SourceFileLoader.get_code = cache(SourceFileLoader.get_code)  # type: ignore[method-assign]
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)  # the notebook has gone, and the job may be in an endless loop

    threading.Thread(target=listen, daemon=True).start()
    gc.set_threshold(200_000)  # an execution makes many small objects, and next to no cycles
    job: list[bytes] = []
    while True:
        packed, records, plan = requests.get()
        job = packed or job
        _send(execute(job, records, plan), outgoing)

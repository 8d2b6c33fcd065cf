"""Start a Python process for a job, talk to it, and end it with all that it has started."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, NoReturn

import psutil

from mrlab.machine.folders import remove

HASH_SEED = "1"  # sets then keep one order, so that a job's output repeats
_HOME = Path(__file__).parents[2]  # the folder that mrlab is imported from
_ENVIRONMENT = {
    # Give a spilled buffer's memory back to the system, but keep enough for the next block.
    "MALLOC_TRIM_THRESHOLD_": str(16 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def start_python(
    module: str, *arguments: object, settings: Mapping[str, str], **pipes: Any
) -> "subprocess.Popen[bytes]":
    """Not through `multiprocessing`, which would run the user's script all over again."""
    environment = os.environ | _ENVIRONMENT | dict(settings)
    if _HOME.name not in ("site-packages", "dist-packages"):  # it is run from a checkout
        paths = [str(_HOME), os.environ.get("PYTHONPATH", "")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        env=environment,
        # A group of its own, out of Ctrl-C's reach: one option for POSIX, one for Windows.
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **pipes,
    )


def send(message: object, pipe: IO[bytes] | None) -> None:
    assert pipe
    with suppress(OSError):  # the reader has died, as the sender will see for itself
        pipe.write(pickle.dumps(message))
        pipe.flush()


def messages_from_parent(when_gone: Callable[[], object]) -> Iterator[Any]:
    """What the parent sends to our standard input. That closes when it dies, however it dies."""
    pipe, inbox = os.fdopen(os.dup(0), "rb"), SimpleQueue[Any]()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that a job's own input() fails at once

    def listen() -> None:  # in a thread, since the job may be in an endless loop
        try:
            while True:
                inbox.put(pickle.load(pipe))
        finally:
            when_gone()

    threading.Thread(target=listen, daemon=True).start()
    return iter(inbox.get, None)


def private_stdout() -> IO[bytes]:
    """The pipe to the parent, moved to where no print() and no child of ours can write to it."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return pipe


def family_of(pid: int) -> list[psutil.Process]:
    """A process, and those that it has started."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def memory_of(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def end_family(child: "subprocess.Popen[Any]") -> None:
    """End a process that we started, and what it has started in turn."""
    family = family_of(child.pid) if child.poll() is None else []
    _end(family, group=child.pid)
    child.wait()
    if sys.platform == "win32":  # where a file cannot be deleted until its users have quite gone
        psutil.wait_procs(family, timeout=5)


def end_own_family(folder: str) -> NoReturn:
    """Tidy up after a parent that has gone."""
    remove(Path(folder))
    _end(family_of(os.getpid())[1:], group=os.getpid())
    os._exit(0)


class Descendants:
    """All that one process has started. It remembers them, since an orphan shows no descent."""

    def __init__(self, pid: int) -> None:
        self._ancestor = psutil.Process(pid)
        self._seen: set[psutil.Process] = set()
        self._all_ids: set[int] = set()  # on the machine, at the last look

    def members(self) -> list[psutil.Process]:
        # Finding descendants means reading about every process, so wait until there is a new one.
        before, self._all_ids = self._all_ids, set(psutil.pids())
        if self._all_ids - before:
            with suppress(psutil.Error):
                self._seen.update(self._ancestor.children(recursive=True))
        self._seen = set(filter(_is_alive, self._seen))
        return list(self._seen)

    def megabytes(self) -> float:
        return memory_of(self.members()) / 2**20

    def end(self) -> None:
        # One may start another just before it is killed, so look again until none is left.
        for _ in range(100):
            self._all_ids.clear()  # a new process may have been given an old id
            if not (members := self.members()):
                return
            _kill(members)
            psutil.wait_procs(members, timeout=0.05)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):  # psutil also makes sure that the id has not been reused
            process.kill()


def _end(processes: Iterable[psutil.Process], group: int) -> None:
    _kill(processes)
    if sys.platform != "win32":  # one whose parent has died is found only by its group
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)

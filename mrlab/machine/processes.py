"""Start a Python process for a job, and end one with all that it has started."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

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


def end_own_family() -> NoReturn:
    _end(family_of(os.getpid())[1:], group=os.getpid())
    os._exit(0)


def _end(processes: Iterable[psutil.Process], group: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":  # one whose parent has died is found only by its group
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)

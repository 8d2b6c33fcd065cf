"""A local worker's operating-system process."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from mrlab import errors
from mrlab.cluster.folders import new_folder, remove, session_folder
from mrlab.tasks.shipping import is_installed

_ENVIRONMENT = {
    "PYTHONHASHSEED": "1",  # sets then keep one order, so that a job's output repeats
    # Give a spilled buffer's memory back to the system, but keep enough for the next block.
    "MALLOC_TRIM_THRESHOLD_": str(16 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "DASK_DISTRIBUTED__COMM__OFFLOAD": "False",  # it weighs each message, and ours are plain bytes
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__LOW_LEVEL_LOG_LENGTH": "100",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
    "DASK_LOGGING__DISTRIBUTED": "error",
}


class WorkerProcess:
    def __init__(self, name: str) -> None:
        self.folder = new_folder(name)
        environment = os.environ | _ENVIRONMENT
        if not is_installed(errors.__file__):  # mrlab is being run from a checkout
            paths = [str(Path(errors.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        program = [sys.executable, "-P", "-m", "mrlab.cluster.worker_main"]
        with (self.folder / "log").open("wb") as log:
            self._popen = subprocess.Popen(
                [*program, name, str(self.folder), str(session_folder())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=environment,
                # A group of its own, out of Ctrl-C's reach: one option for POSIX, one for Windows.
                process_group=0,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self.process = psutil.Process(self._popen.pid)

    def connect(self, scheduler: str) -> None:
        assert self._popen.stdin
        with suppress(OSError):  # if it has died already, `ending` will tell
            self._popen.stdin.write(f"{scheduler}\n".encode())
            self._popen.stdin.flush()

    def ending(self) -> str | None:
        """How the process ended, or None if it has not."""
        code = self._popen.poll()
        if code is None or code >= 0:
            return None if code is None else f"its process exited with code {code}"
        names = {number.value: number.name for number in signal.Signals}
        return f"its process was ended by signal {names.get(-code, -code)}"

    def is_stopped(self) -> bool:
        with suppress(psutil.Error):
            return self.process.status() == psutil.STATUS_STOPPED
        return False

    def memory(self) -> int:
        with suppress(psutil.Error):
            return self.process.memory_info().rss
        return 0

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")[-2000:]

    def kill(self) -> None:
        """End the process, and any programs that its tasks started."""
        family = []
        with suppress(psutil.Error):
            family = self.process.children(recursive=True)
        self._popen.kill()
        for child in family:
            with suppress(psutil.Error):
                child.kill()
        self._popen.wait()
        assert self._popen.stdin
        with suppress(OSError):
            self._popen.stdin.close()

    def erase_disk(self) -> None:
        remove(self.folder)

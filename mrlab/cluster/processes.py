"""A local worker's operating-system process."""

import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
from distributed import Security

from mrlab.machine.folders import new_folder, session_folder
from mrlab.machine.processes import HASH_SEED, end_family, family_of, memory_of, send, start_python

_SETTINGS = {
    "PYTHONHASHSEED": HASH_SEED,
    "DASK_DISTRIBUTED__COMM__OFFLOAD": "False",  # it weighs each message, and ours are plain bytes
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__LOW_LEVEL_LOG_LENGTH": "100",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
    "DASK_LOGGING__DISTRIBUTED": "error",
}
_FAMILY_SECONDS = 0.5  # between two searches for the programs that its tasks have started


class WorkerProcess:
    def __init__(self, name: str) -> None:
        self.folder = new_folder(name)
        with (self.folder / "log").open("wb") as log:
            self._popen = start_python(
                "mrlab.cluster.worker_main",
                *(name, self.folder, session_folder()),
                settings=_SETTINGS,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )
        self.process = psutil.Process(self._popen.pid)
        self._family, self._searched_at = [self.process], 0.0

    def connect(self, scheduler: str, security: Security) -> None:
        """The key goes through a pipe, since other accounts can read a command line."""
        credentials = security.get_tls_config_for_role("worker")
        send((scheduler, credentials["cert"], credentials["key"]), self._popen.stdin)

    def identify(self, pid: int) -> None:
        """In a virtual environment on Windows, what we started only launches the real Python."""
        self.process = psutil.Process(pid)

    def was_killed(self) -> bool:
        code = self._popen.poll()
        # Windows has no signals. There, psutil and os.kill leave SIGTERM's number as the exit code.
        return code == signal.SIGTERM if sys.platform == "win32" else (code or 0) < 0

    def ending(self) -> str | None:
        """How the process ended, or None if it has not."""
        if (code := self._popen.poll()) is None:
            return None
        if not self.was_killed():
            return f"its process exited with code {code}"
        if sys.platform == "win32":
            return "its process was killed"
        names = {number.value: number.name for number in signal.Signals}
        return f"its process was ended by signal {names.get(-code, -code)}"

    def is_stopped(self) -> bool:
        with suppress(psutil.Error):
            return self.process.status() == psutil.STATUS_STOPPED
        return False

    def memory(self) -> int:
        """With that of any programs that its tasks have started."""
        if time.monotonic() - self._searched_at > _FAMILY_SECONDS:
            self._family, self._searched_at = family_of(self.process.pid), time.monotonic()
        return memory_of(self._family)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")[-2000:]

    def kill(self) -> None:
        """End the process, and any programs that its tasks started."""
        end_family(self._popen)
        assert self._popen.stdin
        with suppress(OSError):
            self._popen.stdin.close()

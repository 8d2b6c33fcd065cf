"""Notebooks that are open in one Jupyter take turns to keep idle workers.

A student leaves lessons open in tabs, and Binder has no memory for two workers behind each. The
notebooks cannot see each other, so each signs the same file when it starts a job.
"""

import os
from contextlib import suppress
from pathlib import Path

_GRACE_SECONDS = 2  # two notebooks that are both running should not stop each other's workers


def note_job() -> None:
    if path := _file():
        with suppress(OSError):
            path.write_text(f"{_jupyter()} {os.getpid()}")


def another_has_the_turn(idle_seconds: float) -> bool:
    if idle_seconds > _GRACE_SECONDS and (path := _file()):
        with suppress(OSError, ValueError):
            jupyter, kernel = path.read_text().split()
            return jupyter == _jupyter() and kernel != str(os.getpid())
    return False


def _jupyter() -> str | None:
    """The process that started this kernel, if it is one."""
    return os.environ.get("JPY_PARENT_PID")


def _file() -> Path | None:
    if not _jupyter():
        return None
    from jupyter_core.paths import jupyter_runtime_dir  # a folder that only this user can open

    return Path(jupyter_runtime_dir(), "mrlab-latest-job")

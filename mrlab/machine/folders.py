"""One temporary folder for all that this process leaves on disk, gone when the process is."""

import atexit
import functools
import os
import shutil
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

_parent: str | None = None


def keep_within(folder: str) -> None:
    """For a process that will be killed, and so cannot tidy up after itself."""
    global _parent
    _parent = folder


@functools.cache
def session_folder() -> Path:
    folder, owner = Path(tempfile.mkdtemp(prefix="mrlab-", dir=_parent)), os.getpid()
    # A process that the user forks inherits this handler, and must not run it.
    atexit.register(lambda: remove(folder) if os.getpid() == owner else None)
    return folder


def new_folder(prefix: str) -> Path:
    session_folder().mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=session_folder()))


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def write_whole(path: Path, content: bytes) -> None:
    """By rename, so that a crash leaves the old file or the new, and never half of one."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()

"""The folder that one kernel works in. Once a notebook has run, nothing in it can be trusted."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="mrlab-", ignore_cleanup_errors=True) as name:
        for part in ("work", "tmp", "shm", "sockets", "runner"):
            Path(name, part).mkdir()
        try:
            yield Path(name)
        finally:
            if os.name == "posix":
                _remove(name)


def _remove(folder: str) -> None:
    # Python's own clean-up fails on deep folders, and before 3.11.8 it follows a link out of a
    # locked folder and changes the permissions of its target. These two programs do neither.
    script = 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'
    subprocess.run(["/bin/sh", "-c", script, folder], stderr=subprocess.DEVNULL)

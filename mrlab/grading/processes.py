"""Counts and ends what a notebook started. Workers leave its process group, so go by descent."""

import ctypes
import math
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

_FRESH = 0.1  # seconds


def adopt_orphans() -> None:
    """On Linux, become the parent of any descendant whose own parent ends, so none slips away."""
    if sys.platform == "linux":
        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def offer_first(pid: int) -> None:
    """On Linux, if memory runs out, this process and its children are ended before the grader."""
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


class Family:
    """The descendants of one process. It remembers them, since an orphan shows no descent."""

    def __init__(self, pid: int) -> None:
        self._ancestor = psutil.Process(pid)
        self._seen: set[psutil.Process] = set()
        self._looked = -math.inf

    def members(self) -> list[psutil.Process]:
        self._looked = time.monotonic()
        with suppress(psutil.Error):
            self._seen.update(self._ancestor.children(recursive=True))
        self._seen = set(filter(_is_alive, self._seen))
        return list(self._seen)

    def megabytes(self) -> float:
        # Finding new members means reading about every process, which is too slow for each cell.
        is_recent = time.monotonic() - self._looked < _FRESH
        used = 0
        for process in self._seen if is_recent else self.members():
            with suppress(psutil.Error):
                used += process.memory_info().rss
        return used / 2**20

    def end(self) -> None:
        # One may start another just before it is killed, so look again until none is left.
        for _ in range(100):
            if not (members := self.members()):
                return
            _kill(members)
            psutil.wait_procs(members, timeout=0.05)


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):  # psutil also makes sure that the id has not been reused
            process.kill()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

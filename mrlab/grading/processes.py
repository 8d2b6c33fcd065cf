"""Counts and ends what a notebook started. Workers leave its process group, so go by descent."""

import ctypes
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from mrlab.machine.processes import memory_of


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


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):  # psutil also makes sure that the id has not been reused
            process.kill()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

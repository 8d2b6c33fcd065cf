"""How much memory there is, and how much of it a job's processes may take."""

import ctypes
import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
ALWAYS_ALLOWED = 300 * 10**6  # enough for a worker with a full buffer of pairs
_LEAST_RESERVE = 200 * 10**6  # what a process can take between two looks at it


class _ControlGroup(NamedTuple):
    """One of Linux's control groups, by which a container limits its processes' memory."""

    limit: int
    usage: Path
    file_caches: tuple[str, ...]  # the lines of memory.stat that can be freed when needed

    def left(self) -> int:
        lines = (self.usage.parent / "memory.stat").read_text().splitlines()
        cached = sum(int(n) for name, n in map(str.split, lines) if name in self.file_caches)
        return self.limit - int(self.usage.read_text()) + cached


def memory() -> int:
    """The bytes that this machine has, or that its container allows."""
    return min([psutil.virtual_memory().total, *(group.limit for group in _groups())])


def memory_left() -> int:
    left = [psutil.virtual_memory().available]
    for group in _groups():
        with suppress(OSError):
            left.append(group.left())
    return min(left)


def allowance(sizes: Sequence[int]) -> int:
    """The most that the largest of a job's processes may hold, given what each holds now.

    Together they get half of the memory, or less if other programs have left less than that.
    """
    largest, total = max(sizes), memory()
    share = total // 2 - (sum(sizes) - largest)
    reserve = max(_LEAST_RESERVE, total // 20)
    return max(ALWAYS_ALLOWED, min(share, largest + memory_left() - reserve))


def room_for_workers(running: int) -> int:
    """How many workers, each with a full buffer, fit in half of the memory and of what is left."""
    return min(memory() // 2 // ALWAYS_ALLOWED, running + memory_left() // 2 // ALWAYS_ALLOWED)


def overrun(sizes: Sequence[int]) -> str | None:
    """Why the largest of these processes must be stopped, if it must."""
    if max(sizes, default=0) <= ALWAYS_ALLOWED or max(sizes) <= (most := allowance(sizes)):
        return None
    return f"it went over {size_text(most)} of memory, which is all that this machine can spare"


def trim_memory() -> None:
    """Have the C library return what Python has freed, where it would keep it."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # not glibc
            ctypes.CDLL(None).malloc_trim(0)


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


@cache
def _groups() -> list[_ControlGroup]:
    try:
        lines = _OWN_GROUPS.read_text().splitlines()
    except OSError:  # not Linux
        return []
    return [group for line in lines for group in _limited_groups(*line.split(":", 2)[1:])]


def _limited_groups(controllers: str, path: str) -> Iterator[_ControlGroup]:
    """A process's own group and those around it, as far as they have limits."""
    if not controllers:
        root, limit, usage, prefix = _GROUPS, "memory.max", "memory.current", ""
    elif "memory" in controllers.split(","):  # the older layout
        root, prefix = _GROUPS / "memory", "total_"
        limit, usage = "memory.limit_in_bytes", "memory.usage_in_bytes"
    else:
        return
    own, caches = Path(path.lstrip("/")), (f"{prefix}active_file", f"{prefix}inactive_file")
    for folder in (own, *own.parents):
        with suppress(OSError, ValueError):  # no such group is visible, or its limit is "max"
            yield _ControlGroup(
                int((root / folder / limit).read_text()), root / folder / usage, caches
            )


@contextmanager
def not_collecting() -> Iterator[None]:
    """Millions of pairs are live objects, which Python would search for cycles over and over.

    This is not for a mapper or a reducer, whose own garbage would pile up.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def collecting_the_young() -> Iterator[None]:
    """Search a task's new objects for cycles as often as usual, but its old ones more seldom.

    The old ones are mostly its buffer of pairs, which is not garbage.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 5 * old)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)

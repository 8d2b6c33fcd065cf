"""Stop Python code that is running in a thread."""

import ctypes
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from mrlab.errors import JobError
from mrlab.machine import memories
from mrlab.machine.processes import family_of, memory_of


def raise_in(thread: int, error: type[BaseException]) -> None:
    """This ends any Python loop, but no C call."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def modules_running_in(thread: int) -> list[str]:
    frame = sys._current_frames().get(thread)
    stack = traceback.walk_stack(frame) if frame else ()
    return [str(f.f_globals.get("__name__")) for f, _ in stack]


def imports_under_way(thread: int) -> int:
    """Above 0 during an import. A library that is stopped half way may never load again."""
    return modules_running_in(thread).count("importlib._bootstrap")


class _Harmless(BaseException):
    pass


def take_back() -> None:
    """Cancel an error that is on its way to this thread, by letting another land in its place.

    Python has a call for this. But after it, 3.11 looks for the error at every step for ever, which
    slows all code and hangs a debugger.
    """
    try:
        raise_in(threading.get_ident(), _Harmless)
        while True:
            pass
    except _Harmless:
        pass


class _TookTooMuch(BaseException):
    pass


@contextmanager
def sparing_the_machine() -> Iterator[None]:
    """Stop the block, in this very process, if it takes more memory than a worker may."""
    thread, over, reasons = threading.get_ident(), threading.Event(), list[str]()

    def watch() -> None:
        if over.wait(0.1):  # most blocks are over by then
            return
        process = family_of(os.getpid())[:1]
        before = memory_of(process)
        while not over.wait(0.05):
            if why := memories.overrun([memory_of(process) - before]):
                reasons.append(why)
                raise_in(thread, _TookTooMuch)
                return

    guard = threading.Thread(target=watch, daemon=True)
    guard.start()
    try:
        try:
            yield
        finally:
            over.set()
            guard.join()
    except _TookTooMuch:
        raise JobError(
            f"The job was stopped: {reasons[0]}. Look for a loop that never ends."
        ) from None

"""A process aside from the notebook's, in which to call a job without a cluster.

There the job can have a worker's hash seed. It may also print, exit, crash, take all the memory or
never end, and the notebook comes to no harm.
"""

import math
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mrlab.machine import folders, memories, processes
from mrlab.machine.processes import end_family, end_own_family, family_of, memory_of, start_python

_GLANCE = 0.05  # seconds between two looks at its memory
is_aside = False  # whether this very process is one


class Lost(Exception):
    """The process is gone. `how` is "hang", "memory" or "exit"."""

    def __init__(self, how: str, why: str = "") -> None:
        super().__init__(how)
        self.how, self.why = how, why


class Aside:
    def __init__(self, hash_seed: str) -> None:
        self._folder = folders.new_folder("aside")
        self._child = start_python(
            "mrlab.machine.aside",
            self._folder,
            settings={"PYTHONHASHSEED": hash_seed},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._deadline: float | None = None  # during a call
        self._lost = Lost("exit")
        self._closed = threading.Event()
        self._guard = threading.Thread(target=self._watch, daemon=True)
        self._guard.start()

    def call(self, function: Callable[..., Any], *arguments: Any, seconds: float = math.inf) -> Any:
        """The function must not raise. After `Lost`, the process is of no more use."""
        assert self._child.stdout
        self._deadline = time.monotonic() + seconds
        try:
            processes.send((function, arguments), self._child.stdin)
            return pickle.load(self._child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise self._lost from None
        finally:
            self._deadline = None

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            end_family(self._child)
            self._guard.join()
            with suppress(OSError), self._child:  # closes the pipes
                pass
            folders.remove(self._folder)

    def _watch(self) -> None:
        family, glances = family_of(self._child.pid), 0
        while not self._closed.wait(_GLANCE):
            if (deadline := self._deadline) is None:
                continue
            glances += 1
            family = family if glances % 10 else family_of(self._child.pid)
            if why := memories.overrun([memory_of(family)]):
                self._lost = Lost("memory", why)
            elif time.monotonic() > deadline:
                self._lost = Lost("hang")
            elif self._child.poll() is None:  # else a child of its own may hold its pipe open
                continue
            return end_family(self._child)
        return None


def serve(folder: str) -> None:
    """The other end: make each call that arrives, and send back its result."""
    global is_aside
    is_aside = True
    folders.keep_within(folder)
    parent = processes.private_stdout()
    for function, arguments in processes.messages_from_parent(lambda: end_own_family(folder)):
        processes.send(function(*arguments), parent)


if __name__ == "__main__":
    from mrlab.machine import aside  # as others will import it, and not as __main__

    aside.serve(*sys.argv[1:])

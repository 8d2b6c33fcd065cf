"""nbval's kernel, held to the limits.

Left alone, nbval sleeps until a cell replies. It would wait out the whole time limit on a dead
kernel, and let output and memory grow meanwhile. This kernel watches while it waits.
"""

import os
import time
from collections import deque
from queue import Empty
from typing import Any

from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel

from mrlab.grading.limits import Limits
from mrlab.grading.processes import Family
from mrlab.grading.results import KERNEL_DIED, OUT_OF_MEMORY, TIMED_OUT, TOO_MUCH_OUTPUT

STARTUP_SECONDS = 120
_LOOK_EVERY = 0.1
_GRACE = 3  # seconds that an interrupted cell has to stop in
_PREPARE = "__import__('mrlab.grading.inside').grading.inside.prepare(get_ipython())"


class KernelLost(Exception):
    """The cell will never reply."""


class WatchedKernel(RunningKernel):
    def __init__(self, folder: str, limits: Limits) -> None:
        self.limits = limits
        self.family = Family(os.getpid())
        self.breach = ""  # the limit that the latest cell broke
        self.reply: dict[str, Any] = {}
        self._cell_id = ""
        self._messages: deque[dict[str, Any]] = deque()
        self._printed = 0
        super().__init__(CURRENT_ENV_KERNEL_NAME, folder, STARTUP_SECONDS)
        self.kc.execute(_PREPARE, silent=True, reply=True, timeout=STARTUP_SECONDS)
        self._own_processes = len(self.family.members())

    def has_workers(self) -> bool:
        return len(self.family.members()) > self._own_processes

    def execute_cell_input(self, cell_input: str, allow_stdin: bool | None = None) -> str:
        self.breach, self.reply, self._printed = "", {}, 0
        self._messages.clear()
        # Unlike nbval, keep the history: it numbers the cells, so a traceback can name them.
        self._cell_id = self.kc.execute(cell_input, allow_stdin=False, stop_on_error=False)
        return self._cell_id

    def await_reply(self, msg_id: str, timeout: float | None = None) -> None:
        if msg_id != self._cell_id:
            super().await_reply(msg_id, timeout)
            return
        self.breach = self._watch(self.limits.timeout)
        if self.breach in (TIMED_OUT, TOO_MUCH_OUTPUT):
            # An interrupt keeps what the cell has defined so far, and shows where it was.
            self.interrupt()
            if not self._watch(_GRACE, interrupted=True):
                return
        if self.breach:
            raise KernelLost

    def get_message(self, stream: str, timeout: float | None = None) -> dict[str, Any]:
        if stream == "iopub" and self._messages:
            return self._messages.popleft()
        return super().get_message(stream, timeout)

    def _watch(self, seconds: float, interrupted: bool = False) -> str:
        """Collect the cell's messages until it ends. If it breaks a limit first, say which."""
        deadline = time.monotonic() + seconds
        while not self._collect(time.monotonic() + _LOOK_EVERY):
            if not self.is_alive():
                return KERNEL_DIED
            if self.family.megabytes() > self.limits.memory:
                return OUT_OF_MEMORY
            if self._is_flooded() and not interrupted:
                return TOO_MUCH_OUTPUT
            if time.monotonic() > deadline:
                return TIMED_OUT
        if self.family.megabytes() > self.limits.memory:
            return OUT_OF_MEMORY  # blame this cell, and not the next slow one
        return TOO_MUCH_OUTPUT if self._is_flooded() and not interrupted else ""

    def _collect(self, until: float) -> bool:
        """Take messages for a while. True once the cell has both gone idle and replied."""
        while not self._is_idle() or not self.reply:
            if (wait := until - time.monotonic()) <= 0:
                return False
            receive = self.kc.get_shell_msg if self._is_idle() else self.kc.get_iopub_msg
            try:
                message = receive(timeout=wait)
            except Empty:
                return False
            if message["parent_header"].get("msg_id") == self._cell_id:
                self._keep(message)
        return True

    def _keep(self, message: dict[str, Any]) -> None:
        kind, content = message["msg_type"], message["content"]
        if kind == "execute_reply":
            self.reply = content
        elif kind in ("status", "error"):
            self._messages.append(message)
        elif kind in ("stream", "display_data", "execute_result"):
            self._printed += len(content["text"] if kind == "stream" else str(content))
            # A warning on stderr is no reason to lose points, so it is never compared.
            if not self._is_flooded() and content.get("name") != "stderr":
                self._messages.append(message)

    def _is_idle(self) -> bool:
        last = self._messages[-1]["content"] if self._messages else {}
        return last.get("execution_state") == "idle"

    def _is_flooded(self) -> bool:
        return self._printed > self.limits.max_output * 2**20

"""nbval's kernel, held to the limits.

Left alone, nbval sleeps until a cell replies. It would wait out the whole time limit on a dead
kernel, and let output and memory grow meanwhile. This kernel watches while it waits.
"""

import os
import shutil
import signal
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty

import zmq
from jupyter_client.manager import KernelManager
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, NbvalKernelspecManager, RunningKernel

from mrlab.grading.notebooks.limits import Limits
from mrlab.grading.notebooks.notebook import Json
from mrlab.grading.notebooks.results import KERNEL_DIED, OUT_OF_MEMORY, TIMED_OUT, TOO_MUCH_OUTPUT
from mrlab.machine.processes import Descendants

STARTUP_SECONDS = 120
_LOOK_EVERY = 0.1
_GRACE = 3  # seconds that an interrupted cell has to stop in
# IPython puts the working folder back on the path, once its own modules are loaded.
_PROGRAM = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "from mrlab.grading.running.inside import main; main()"
)
# These lead to the same places from the runner's folder, and from the kernel's, confined or not.
# They are also short, as a socket's path must be.
_WORK, _SOCKETS = Path("../work"), Path("../sockets")


class KernelLost(Exception):
    """The cell will never reply."""


class _Manager(KernelManager):
    command: list[str]

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        return self.command


class WatchedKernel(RunningKernel):
    def __init__(self, confining: list[str], variables: dict[str, str], limits: Limits) -> None:
        """Start a kernel, behind the words `confining` if there are any."""
        self.limits = limits
        self.family = Descendants(os.getpid())
        self.breach = ""  # the limit that the latest cell broke
        self.reply: Json = {}
        self._cell_id = ""
        self._messages: deque[Json] = deque()
        self._printed = 0
        self._is_confined = bool(confining)
        self._log = tempfile.TemporaryFile(dir=".")  # noqa: SIM115  (closed in `stop`)
        self._context = zmq.Context()
        self._context.setsockopt(zmq.RECONNECT_IVL, 10)  # milliseconds, while the kernel loads
        self.km = _Manager(
            kernel_name=CURRENT_ENV_KERNEL_NAME,
            kernel_spec_manager=NbvalKernelspecManager(),
            connection_file=str(_SOCKETS / "kernel.json"),
            context=self._context,
            # A confined kernel's network is not ours.
            **({"transport": "ipc", "ip": str(_SOCKETS / "kernel")} if confining else {}),
        )
        self.km.command = [*confining, sys.executable, "-c", _PROGRAM]
        self.km.command += ["-f", self.km.connection_file]
        self.km.start_kernel(
            cwd=_WORK, env=variables, stderr=self._log, independent=bool(confining)
        )
        self.kc = self.km.client(context=self._context)
        self.kc.start_channels(stdin=False, hb=False, control=False)

    def get_ready(self) -> None:
        deadline = time.monotonic() + STARTUP_SECONDS
        self.kc.kernel_info()
        while not self.kc.shell_channel.socket.poll(100):
            if not self.is_alive() or time.monotonic() > deadline:
                self._log.seek(0)
                raise KernelLost(self._log.read().decode(errors="replace"))
        self._ensure_iopub_up()
        if self._is_confined:
            # Or the notebook could put a link in a socket's place, and we would connect to that.
            shutil.rmtree(_SOCKETS)
        own = self.family.members()
        self._own_processes = len(own)
        self._pid = next(process.pid for process in own if not process.children())
        with suppress(OSError):  # if memory runs out, Linux ends the notebook before the grader
            Path(f"/proc/{self._pid}/oom_score_adj").write_text("1000")

    def interrupt(self) -> None:
        if sys.platform == "linux" and self._is_confined:  # bubblewrap passes no signal on
            with suppress(ProcessLookupError):
                os.killpg(os.getpgid(self._pid), signal.SIGINT)
        else:
            super().interrupt()

    def stop(self) -> None:
        self.family.end()
        self.km.is_alive()  # which collects its exit status
        self.km.cleanup_resources()
        self._context.destroy(linger=0)
        self._log.close()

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

    def get_message(self, stream: str, timeout: float | None = None) -> Json:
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

    def _keep(self, message: Json) -> None:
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

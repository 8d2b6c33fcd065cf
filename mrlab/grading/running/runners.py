"""The grader's end of the runner processes: how they are started, heard, kept and ended."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mrlab.grading.notebooks.limits import Deadline, Limits
from mrlab.grading.notebooks.results import CellStep, Outcome
from mrlab.grading.running.confinement import Confinement
from mrlab.machine.processes import Descendants, end_family, send

# nbformat's validator would spend a second of each start building a URL parser that it never uses.
_PROGRAM = (
    "import sys; sys.modules['rfc3987_syntax'] = None; "
    "from mrlab.grading.running.runner import main; main()"
)
READY, ENDED = "ready", "ended"  # a runner says these before and after the cells' outcomes


@dataclass(frozen=True)
class Orders:
    """What a runner needs to run one notebook."""

    steps: list[CellStep]
    scratch: Path
    confining: list[str]  # the words to put before the kernel's command
    variables: dict[str, str]
    limits: Limits
    deadline: Deadline
    later_tests: int  # in the assignment's other notebooks


class Cancelled(Exception):
    """The batch was interrupted."""


class Runner:
    """One process, which runs one notebook at a time."""

    def __init__(self) -> None:
        self.is_idle = True
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed in `end`)
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            env=variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # ignored on Windows, which has the flag below
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._family = Descendants(self._process.pid)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def tell(self, orders: Orders) -> None:
        self.is_idle = False
        send(orders, self._process.stdin)

    def hear(self, seconds: float, cancelled: threading.Event) -> Outcome | str | None:
        """Its next event, or None if it has died or stays silent for that long."""
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if cancelled.is_set():
                raise Cancelled
            try:
                line = self._lines.get(timeout=min(left, 0.25))
            except queue.Empty:
                self._family.members()  # note them now, in case they are orphans by the end
                continue
            if not line.endswith(b"\n"):
                break
            event = json.loads(line)
            if event == READY:
                self._family.members()
            self.is_idle = event == ENDED
            return Outcome(**event) if isinstance(event, dict) else event
        return None

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def end(self) -> None:
        assert self._process.stdin
        self._family.end()
        end_family(self._process)
        self._family.end()
        self._log.close()
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for line in pipe:
                self._lines.put(line)
        self._lines.put(b"")


class Runners:
    """The terms on which notebooks run, and the processes that run them. A context manager.

    Loading pytest and nbval takes longer than starting a kernel, so a runner is used again. It
    never runs a student's code itself, and each notebook has a new kernel.
    """

    def __init__(self, confinement: Confinement | None = None) -> None:
        self.confinement, self.deadline = confinement, Deadline()
        self.cancelled = threading.Event()
        self._idle: queue.SimpleQueue[Runner] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        while not self._idle.empty():
            self._idle.get().end()

    @property
    def terms(self) -> str:
        """Results that were found on other terms do not hold on these."""
        return self.confinement.terms if self.confinement else "unconfined"

    @contextmanager
    def borrow(self) -> Iterator[Runner]:
        """A runner. By the end of the block, all that its notebook started has ended."""
        try:
            runner = self._idle.get_nowait()
        except queue.Empty:
            runner = Runner()
        try:
            yield runner
        finally:
            if runner.is_idle:
                self._idle.put(runner)
            else:
                runner.end()

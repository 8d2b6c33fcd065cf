"""The process that runs notebooks through pytest and nbval, one after another.

It reads the Orders for each from a pipe. It writes a line of JSON when the kernel is ready, as
each cell ends, and when all the notebook's processes have ended. The expected outputs stay in
this process; the kernel gets only code, a cell at a time.
"""

import ctypes
import io
import json
import os
import re
import sys
import time
import traceback
from contextlib import chdir
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TextIO

import nbformat
import pytest
from nbval.plugin import NbCellError

from mrlab.display import clip
from mrlab.grading.notebooks import results
from mrlab.grading.notebooks.notebook import Json, plain_text, writable
from mrlab.grading.notebooks.results import CellStep, Outcome
from mrlab.grading.running.kernel import KernelLost, WatchedKernel
from mrlab.grading.running.runners import ENDED, READY, Orders
from mrlab.machine.processes import Descendants, messages_from_parent, private_stdout

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_LARGEST_FILE = 2**30
_PYTEST_OPTIONS = """-p nbval.plugin --nbval -p no:cacheprovider -p no:faulthandler -p no:logging
    -p no:unraisableexception --assert=plain --capture=no --noconftest -qq"""
_ADVICE = {
    results.TIMED_OUT: "It was stopped after {timeout:g} s. Look for a loop that never ends.",
    results.OUT_OF_MEMORY: "It was stopped on using over {memory:g} MB of memory. "
    "Look for a list or dict that keeps growing.",
    results.TOO_MUCH_OUTPUT: "It was stopped on printing over {max_output:g} MB. "
    "Remove print() from loops and mappers.",
    results.KERNEL_DIED: "Python itself stopped, as it does after os._exit() or a crash.",
    results.ASKED_FOR_INPUT: "Nobody is there to type during grading. Remove input().",
    results.CALLED_EXIT: "It tried to end Python. Remove exit(), or use return.",
}
_TELLING_ERRORS = {
    "StdinNotImplementedError": results.ASKED_FOR_INPUT,
    "SystemExit": results.CALLED_EXIT,
    "MemoryError": results.OUT_OF_MEMORY,
}


class Grader:
    """A pytest plugin that decides what nbval may skip or compare, and reports on each cell."""

    def __init__(self, orders: Orders, kernel: WatchedKernel, events: TextIO) -> None:
        self.orders, self.kernel, self.events = orders, kernel, events
        self.labels: dict[str, str] = {}  # by the number that the kernel gave the cell

    def pytest_runtestloop(self, session: Any) -> bool:
        """In place of pytest's own loop, under which nbval would start a kernel of its own."""
        file = session.items[0].parent
        file.path.unlink()  # nbval has read it, and the kernel must not
        file.kernel = self.kernel
        self.kernel.get_ready()
        _tell(self.events, READY)
        for item, step in zip(session.items, self.orders.steps, strict=True):
            outcome = self._run(item, step)
            _tell(self.events, asdict(outcome))
            if outcome.fatal:
                break
        return True

    def _run(self, item: Any, step: CellStep) -> Outcome:
        check = step.expected is not None
        item.options.update(skip=False, check=check, check_exception=step.raises)
        self.kernel.limits = replace(self.orders.limits, timeout=self._seconds_for(item.cell_num))
        began, failure = time.monotonic(), None
        try:
            item.runtest()
        except Exception as error:
            failure = error
        try:
            outcome = self._judge(item, step, failure)
        except Exception:  # a notebook can make its kernel say anything
            outcome = self._stopped(results.KERNEL_DIED, "", fatal=True)
        return replace(outcome, seconds=time.monotonic() - began)

    def _seconds_for(self, number: int) -> float:
        steps, timeout = self.orders.steps, self.orders.limits.timeout
        after = {step.id for step in steps[number:] if step.role == "test"} - {steps[number].id}
        allowed = self.orders.deadline.allows(len(after) + self.orders.later_tests)
        return min(timeout, round(max(0.1, allowed), 1))

    def _judge(self, item: Any, step: CellStep, failure: Exception | None) -> Outcome:
        reply = self.kernel.reply
        self.labels[str(reply.get("execution_count"))] = step.label
        where = self._where(reply.get("traceback", []))
        if failure is not None and not isinstance(failure, NbCellError):
            breach = self.kernel.breach if isinstance(failure, KernelLost) else ""
            return self._stopped(breach or results.KERNEL_DIED, where, fatal=True)
        if self.kernel.breach:
            # Workers may still be stuck in this test's job, and would fail the next test too.
            stuck = step.role == "test" and self.kernel.has_workers()
            return self._stopped(self.kernel.breach, where, fatal=stuck)
        error = str(reply.get("ename", ""))
        if error in _TELLING_ERRORS:
            return self._stopped(_TELLING_ERRORS[error], where, fatal=False)
        # nbval looks only for a displayed traceback, and a notebook can switch those off.
        if reply.get("status") != "ok" and not step.raises:
            message = _tidy(str(reply.get("evalue", "")))
            return Outcome(results.FAILED, clip(error, 80) or "Error", message, where)
        outputs = item.test_outputs or []
        if failure is not None:
            message = f"Expected:\n{_shown(step.expected or [])}\nGot:\n{_shown(outputs)}"
            return Outcome(results.FAILED, message=f"The output is not as expected.\n{message}")
        wanted = step.role == "test" or step.shown is not None
        return Outcome(results.PASSED, outputs=outputs if wanted else [])

    def _stopped(self, state: str, where: str, *, fatal: bool) -> Outcome:
        advice = _ADVICE[state].format(**asdict(self.kernel.limits))
        return Outcome(state, message=advice, where=where, fatal=fatal)

    def _where(self, trace: list[str]) -> str:
        """The notebook's own frames, each under the name of its cell."""
        frames = []
        for frame in trace:
            found = re.match(r"\s*Cell In\[(\d+)\](?::|, line )(\d+)(.*)", _tidy(frame), re.DOTALL)
            if found:
                rest = re.sub(r"^( in )?<(module|cell line: \d+)>|^ in <module>", "", found[3])
                frames.append(f"In {self.labels.get(found[1], 'a cell')}, line {found[2]}{rest}")
        return "\n".join(clip(frame, 600) for frame in list(dict.fromkeys(frames))[-6:])


def _tell(events: TextIO, event: object) -> None:
    print(json.dumps(event), file=events, flush=True)


def _tidy(text: str) -> str:
    """Plain text of a size to read. The end is kept too, since a mistake's name may be there."""
    if len(text) > 6000:
        text = f"{text[:4000]}\n...\n{text[-2000:]}"
    return writable(_COLOURS.sub("", text)).rstrip()


def _shown(outputs: list[Json]) -> str:
    return _tidy("\n".join(plain_text(output).rstrip("\n") for output in outputs)) or "(nothing)"


def _write_notebook(steps: list[CellStep], path: Path) -> None:
    cells = [
        {
            "cell_type": "code",
            "metadata": {},
            "source": step.code,
            "execution_count": 1,  # nbval compares no cell that has never been run
            "outputs": [out for out in step.expected or [] if out.get("name") != "stderr"],
        }
        for step in steps
    ]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    nbformat.write(nbformat.from_dict(notebook), path)


def _run(orders: Orders, events: TextIO) -> None:
    kernel = WatchedKernel(orders.confining, orders.variables, orders.limits)
    grader = Grader(orders, kernel, events)
    _write_notebook(orders.steps, Path("graded.ipynb"))  # while the kernel loads
    Path("pytest.ini").touch()  # or pytest would take settings from the folders above
    status = pytest.main([*_PYTEST_OPTIONS.split(), "graded.ipynb"], plugins=[grader])
    kernel.stop()
    if status != pytest.ExitCode.OK:
        _quit()  # pytest has said why


def _quit() -> None:
    Descendants(os.getpid()).end()
    os._exit(0)


def _adopt_orphans() -> None:
    """On Linux, become the parent of any descendant whose own parent ends, so none slips away."""
    if sys.platform == "linux":
        set_child_subreaper = 36
        ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def _limit_files() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))


def main() -> None:
    events = io.TextIOWrapper(private_stdout())
    sys.stdout = sys.stderr  # where the grader looks if this process fails
    _adopt_orphans()
    _limit_files()
    try:
        for orders in messages_from_parent(when_gone=_quit):
            with chdir(orders.scratch / "runner"):
                _run(orders, events)
            _tell(events, ENDED)
    except BaseException:
        traceback.print_exc()
        _quit()  # a normal exit would wait for the thread that reads orders

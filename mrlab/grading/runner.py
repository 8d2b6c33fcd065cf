"""The process that runs one notebook through pytest and nbval.

It reads its orders as one line of JSON, and writes a line as each cell starts and ends. The
expected outputs stay in this process; the kernel gets only code, a cell at a time.
"""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Generator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TextIO

import nbformat
import pytest
from nbval.plugin import IPyNbFile, NbCellError

from mrlab.display import clip
from mrlab.grading import results
from mrlab.grading.kernel import KernelLost, WatchedKernel
from mrlab.grading.limits import Limits
from mrlab.grading.notebook import writable
from mrlab.grading.processes import Family, adopt_orphans
from mrlab.grading.results import Outcome, Step

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_LARGEST_FILE = 2**30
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


class GradedFile(IPyNbFile):
    def setup(self) -> None:
        pass  # the Grader starts the kernel: nbval would start it beside the notebook


class Grader:
    """A pytest plugin that decides what nbval may skip or compare, and reports on each cell."""

    def __init__(self, steps: list[Step], folder: str, limits: Limits, events: TextIO) -> None:
        self.steps, self.folder, self.limits, self.events = steps, folder, limits, events
        self.labels: dict[str, str] = {}  # by the number that the kernel gave the cell

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> GradedFile:
        return GradedFile.from_parent(parent, path=file_path)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[0].path.unlink()  # nbval has read it, and the kernel must not
        self.kernel = items[0].parent.kernel = WatchedKernel(self.folder, self.limits)
        for item, step in zip(items, self.steps, strict=True):
            item.options.update(
                skip=False, check=step.expected is not None, check_exception=step.raises
            )

    def pytest_runtest_setup(self, item: Any) -> None:
        self._tell({"started": item.cell_num})

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, None, None]:
        step, began, failure = self.steps[item.cell_num], time.monotonic(), None
        try:
            yield
        except Exception as error:
            failure = error
        outcome = replace(self._judge(item, step, failure), seconds=time.monotonic() - began)
        self._tell({"outcome": asdict(outcome)})
        if outcome.fatal or item.cell_num == len(self.steps) - 1:
            _quit()

    def _judge(self, item: Any, step: Step, failure: Exception | None) -> Outcome:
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
        advice = _ADVICE[state].format(**asdict(self.limits))
        return Outcome(state, message=advice, where=where, fatal=fatal)

    def _where(self, traceback: list[str]) -> str:
        """The notebook's own frames, each under the name of its cell."""
        frames = []
        for frame in traceback:
            found = re.match(r"\s*Cell In\[(\d+)\](?::|, line )(\d+)(.*)", _tidy(frame), re.DOTALL)
            if found:
                rest = re.sub(r"^( in )?<(module|cell line: \d+)>|^ in <module>", "", found[3])
                frames.append(f"In {self.labels.get(found[1], 'a cell')}, line {found[2]}{rest}")
        return "\n".join(clip(frame, 600) for frame in list(dict.fromkeys(frames))[-6:])

    def _tell(self, event: dict[str, Any]) -> None:
        print(json.dumps(event), file=self.events, flush=True)


def _tidy(text: str) -> str:
    """Plain text of a size to read. The end is kept too, since a mistake's name may be there."""
    if len(text) > 6000:
        text = f"{text[:4000]}\n...\n{text[-2000:]}"
    return writable(_COLOURS.sub("", text)).rstrip()


def _shown(outputs: list[dict[str, Any]]) -> str:
    texts = (out.get("text") or out.get("data", {}).get("text/plain", "") for out in outputs)
    return _tidy("\n".join("".join(text).rstrip("\n") for text in texts)) or "(nothing)"


def _write_notebook(steps: list[Step], path: Path) -> None:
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


def _quit() -> None:
    Family(os.getpid()).end()
    os._exit(0)


def _quit_when_abandoned() -> None:
    while os.read(0, 1):  # the pipe closes when the grader ends, however it ends
        pass
    _quit()


def main() -> None:
    orders = json.loads(sys.stdin.readline())
    # The kernel inherits our standard output, so events go through a copy that it does not get.
    events = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    adopt_orphans()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))
    threading.Thread(target=_quit_when_abandoned, daemon=True).start()

    steps = [Step(**step) for step in orders["steps"]]
    _write_notebook(steps, Path("graded.ipynb"))
    Path("pytest.ini").touch()  # or pytest would take settings from the folders above
    grader = Grader(steps, orders["folder"], Limits(**orders["limits"]), events)
    options = "-p nbval.plugin -p no:cacheprovider -p no:faulthandler --assert=plain --capture=no"
    sys.stdout = sys.stderr  # where the grader looks if this process fails
    pytest.main([*options.split(), "graded.ipynb"], plugins=[grader])
    _quit()

"""Runs a rebuilt notebook to its end, whatever its cells do.

When a cell costs us the kernel, a new one starts in a fresh folder, runs the earlier cells
again without that one, and goes on. The first outcome of each cell is the one that counts.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from mrlab.errors import MrlabError
from mrlab.grading.assignment import Assignment
from mrlab.grading.processes import Family
from mrlab.grading.results import KERNEL_DIED, NOT_RUN, TIMED_OUT, Outcome, Step
from mrlab.grading.validation import GRADING_VARIABLE

# nbformat's validator would spend a second of each run building a URL parser that it never uses.
_RUNNER = (
    "import sys; sys.modules['rfc3987_syntax'] = None; "
    "from mrlab.grading.runner import main; main()"
)
_PATIENCE = 150  # seconds past a cell's limit, after which the runner itself counts as stuck
_STARTS = 3  # a kernel can fail to start by chance, if another takes its port
_ADDED_CELLS_SHARE = 4  # added cells have, in all, this many times one cell's time limit
_MOST_LOST_TO_ADDED = 4  # and may cost this many kernels
_OVER_BUDGET = Outcome(NOT_RUN, message="It was not run: the cells that you added took too long.")


class GraderError(MrlabError):
    """No kernel would start. That is no fault of the notebook's."""


class Cancelled(Exception):
    """The batch was interrupted."""


def execute(
    assignment: Assignment, steps: list[Step], cancel: threading.Event | None = None
) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    dropped: set[int] = set()  # steps that a later kernel does not run again
    failed_starts = 0
    while len(outcomes) < len(steps):
        plan = [index for index in range(len(steps)) if index not in dropped]
        run = _run(assignment, [steps[index] for index in plan], cancel or threading.Event())
        try:
            with closing(run):
                for index, outcome in zip(plan, run, strict=False):
                    outcomes.setdefault(index, outcome)
                    slow_test = outcome.state == TIMED_OUT and steps[index].role == "test"
                    if outcome.fatal or slow_test:
                        dropped.add(index)
                    if spared := _added_past_budget(assignment, steps, outcomes):
                        outcomes |= dict.fromkeys(spared, _OVER_BUDGET)
                        dropped |= spared | {i for i in outcomes if outcomes[i].state == TIMED_OUT}
                        break
        except GraderError:
            failed_starts += 1
            if failed_starts == _STARTS:
                raise
    return [outcomes[index] for index in range(len(steps))]


def _added_past_budget(
    assignment: Assignment, steps: list[Step], outcomes: dict[int, Outcome]
) -> set[int]:
    """A student can add any number of cells, so those share a budget. The tests still run."""
    added = {index for index, step in enumerate(steps) if step.role == "added"}
    done = [outcomes[index] for index in added & outcomes.keys()]
    slow = sum(o.seconds for o in done) >= _ADDED_CELLS_SHARE * assignment.limits.timeout
    deadly = sum(o.fatal for o in done) >= _MOST_LOST_TO_ADDED
    return added - outcomes.keys() if slow or deadly else set()


def _run(
    assignment: Assignment, steps: list[Step], cancel: threading.Event
) -> Generator[Outcome, None, None]:
    """The outcomes of `steps` in one kernel, up to the first that is fatal."""
    with (
        tempfile.TemporaryDirectory(prefix="mrlab-", ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile() as log,
    ):
        root = Path(scratch)
        for name in ("work", "runner", "tmp"):
            (root / name).mkdir()
        assignment.copy_files(root / "work")
        runner = subprocess.Popen(
            [sys.executable, "-c", _RUNNER],
            cwd=root / "runner",
            env=_environment(root),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # ignored on Windows, which has the flag below
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert runner.stdin and runner.stdout
        family = Family(runner.pid)
        orders = {
            "steps": [asdict(step) for step in steps],
            "folder": str(root / "work"),
            "limits": asdict(assignment.limits),
        }
        try:
            with suppress(OSError):  # a runner that could not start is dealt with below
                runner.stdin.write(json.dumps(orders).encode() + b"\n")
                runner.stdin.flush()
            patience = assignment.limits.timeout + _PATIENCE
            yield from _outcomes(_events(runner.stdout, family, patience, cancel), log)
        finally:
            family.end()
            runner.kill()
            runner.wait()
            family.end()
            with suppress(OSError):
                runner.stdin.close()


def _outcomes(events: Iterator[dict[str, Any]], log: IO[bytes]) -> Iterator[Outcome]:
    started = False
    for event in events:
        started = True
        if "outcome" in event:
            yield (outcome := Outcome(**event["outcome"]))
            if outcome.fatal:
                return
    if not started:
        log.seek(0)
        last_words = "\n".join(log.read().decode(errors="replace").strip().splitlines()[-6:])
        raise GraderError(f"No kernel would start. Check that ipykernel works.\n{last_words}")
    yield Outcome(KERNEL_DIED, message="It stopped the process that was grading it.", fatal=True)


def _events(
    pipe: IO[bytes], family: Family, patience: float, cancel: threading.Event
) -> Iterator[dict[str, Any]]:
    """What the runner says, until it ends or falls silent."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with pipe:
            for line in pipe:
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    heard = time.monotonic()
    while time.monotonic() - heard < patience:
        if cancel.is_set():
            raise Cancelled
        family.members()  # note them now, in case they are orphans by the end
        with suppress(queue.Empty):
            line = lines.get(timeout=0.25)
            if not line.endswith(b"\n"):
                return
            heard = time.monotonic()
            yield json.loads(line)


def _environment(root: Path) -> dict[str, str]:
    withheld = ("PYTEST_", "JPY_", "PWD", "OLDPWD")
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(withheld)}
    temporary = ["TMPDIR", "TEMP", "TMP", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "PIP_TARGET"]
    return {
        **inherited,
        **dict.fromkeys(temporary, str(root / "tmp")),
        # Scripts that a notebook starts should find the Python that it runs in.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        GRADING_VARIABLE: "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONHASHSEED": "0",  # so that a regrade gives the same score
        "PIP_NO_INDEX": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }

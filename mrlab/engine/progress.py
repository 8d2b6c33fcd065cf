"""A line of progress for a long job, in a notebook or a terminal. It vanishes at the end."""

import shutil
import sys
import threading
import time
from contextlib import suppress
from itertools import islice
from typing import Any, Self

from tqdm import tqdm

from mrlab.engine.supervisor import Supervisor
from mrlab.errors import MrlabError
from mrlab.inputs.source import ignore
from mrlab.mapreduce.messages import MAP, REDUCE
from mrlab.mapreduce.tables import Task

QUIET_SECONDS = 1.5
STUCK_SECONDS = 10  # on one record
_PAUSE_SECONDS = 0.2  # between two updates


class _ProgressBar(tqdm):
    monitor_interval, _lock = 0, threading.RLock()  # or tqdm starts a thread, and perhaps a process


class _BarInCell(_ProgressBar):
    """It starts empty and ends empty, so a saved notebook is the same on a slow machine."""

    _handle: Any = None

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        from IPython.display import display

        self._handle = self._handle or display({}, raw=True, display_id=True)
        self._handle.update({} if msg == "" else {"text/plain": str(self)}, raw=True)


class ProgressLine:
    def __init__(self, supervisor: Supervisor) -> None:
        self._job, self._tables = supervisor.scheduled, supervisor.scheduled.tables
        self._splits, self._positions = supervisor.execution.splits, supervisor.positions
        self._began, self._shown_at = time.monotonic(), 0.0
        self._places: dict[tuple[int, int], str] = {}
        self._bar: _ProgressBar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self) -> None:
        seconds = time.monotonic() - self._began
        if seconds < max(QUIET_SECONDS, self._shown_at + _PAUSE_SECONDS):
            return
        self._shown_at = seconds
        shares = {kind: self._share(kind) for kind in (MAP, REDUCE) if self._tables.of_kind[kind]}
        text = ", ".join(f"{kind} {share:.0%}" for kind, share in shares.items())
        if not self._job.trace.attempts:
            text = "waiting for a worker; an earlier run has them until it ends, or you cancel() it"
        if self._bar is None:
            self._bar = _new_bar()
        self._bar.n = min(1, sum(shares.values()) / len(shares))
        self._bar.set_description_str(f"{self._job.name}: {text}, {seconds:.0f} s{self._stuck()}")

    def _stuck(self) -> str:
        for attempt in list(self._tables.running):
            at = self._positions.get(attempt)
            if at and (seconds := time.monotonic() - at.since) >= STUCK_SECONDS:
                place = self._place(self._tables.tasks[attempt.task], at.record)
                return f". {attempt.task} has been on {place} for {seconds:.0f} s. Is it stuck?"
        return ""

    def _place(self, task: Task, number: int) -> str:
        if task.kind != MAP:
            return "one key"
        if (wanted := (task.index, number)) not in self._places:
            split, self._places[wanted] = self._splits[task.index], "one record"
            with suppress(MrlabError, StopIteration):
                key, _ = next(islice(split.read(ignore), number, None))
                self._places[wanted] = split.where(key)
        return self._places[wanted]

    def _share(self, kind: str) -> float:
        total, attempts = len(self._tables.of_kind[kind]), list(self._tables.running.values())
        running = {a.id.task: a.progress for a in attempts if a.id.task.startswith(kind)}
        return (total - self._tables.left[kind] + sum(running.values())) / total


def _new_bar() -> _ProgressBar:
    options = {"total": 1, "leave": False, "bar_format": "|{bar:10}| {desc}"}
    if (ipython := sys.modules.get("IPython")) and hasattr(ipython.get_ipython(), "kernel"):
        return _BarInCell(disable=False, ncols=299, nrows=20, **options)
    columns, rows = shutil.get_terminal_size()
    return _ProgressBar(disable=None, ncols=columns - 1, nrows=rows, **options)  # if on a terminal

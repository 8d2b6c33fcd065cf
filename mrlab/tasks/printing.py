"""Catch what an attempt prints, so that it can be shown in the cell that is waiting for the job."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

_printed: ContextVar["Printed | None"] = ContextVar("printed", default=None)


class Printed(io.StringIO):
    """Keeps the start of what is written, and counts the lines of the rest."""

    def __init__(self, limit: int = 2_000) -> None:
        super().__init__()
        self.limit, self.dropped_lines = limit, 0

    def write(self, text: str) -> int:
        room = max(0, self.limit - self.tell())
        super().write(text[:room])
        self.dropped_lines += text.count("\n", room)
        return len(text)

    def text(self) -> str:
        more = f"\n... and {self.dropped_lines:,} more lines\n" if self.dropped_lines else ""
        return self.getvalue() + more


class _Switch:
    """Stands in for stdout or stderr. What other threads print goes to `others`."""

    def __init__(self, stream: TextIO, others: TextIO | None) -> None:
        self.stream, self._others = stream, others or stream

    def write(self, text: str) -> int:
        return (_printed.get() or self._others).write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def catching_prints(*, all_threads: bool = False) -> Iterator[Printed]:
    printed = Printed()
    token = _printed.set(printed)
    switched = [
        name for name in ("stdout", "stderr") if not isinstance(getattr(sys, name), _Switch)
    ]
    for name in switched:
        setattr(sys, name, _Switch(getattr(sys, name), printed if all_threads else None))
    try:
        yield printed
    finally:
        _printed.reset(token)
        for name in switched:
            if isinstance(switch := getattr(sys, name), _Switch):
                setattr(sys, name, switch.stream)

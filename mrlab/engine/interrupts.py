"""An interrupt cancels the job, and says so in one line: its traceback would be all mrlab's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SAID = "Interrupted, so the job was cancelled."


@contextmanager
def briefly_interrupted() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:  # it stays one, so a script or "Run All" still stops
        if not hasattr(interrupt, "_render_traceback_"):
            interrupt._render_traceback_ = lambda: [_SAID]  # type: ignore[attr-defined]  # Jupyter
            if sys.excepthook is sys.__excepthook__:
                sys.excepthook = _in_a_terminal
        raise


def _in_a_terminal(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    if kind is KeyboardInterrupt and hasattr(error, "_render_traceback_"):
        print(_SAID, file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)

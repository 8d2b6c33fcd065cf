"""A later attempt finds a later time on the clock."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType

_LATER = 400 * 86_400 + 5 * 3_600 + 7 * 60 + 11  # changes every field of the date and the time


@contextmanager
def later_clock(attempt: int) -> Iterator[None]:
    with _time_machine().travel(time.time() + attempt * _LATER):
        yield


@cache
def _time_machine() -> ModuleType:
    # It imports pytest if it can, to offer a fixture, which takes longer than a small check does.
    if "pytest" not in sys.modules:
        sys.modules["pytest"] = None  # type: ignore[assignment]
        import_module("time_machine")
        del sys.modules["pytest"]
    return import_module("time_machine")

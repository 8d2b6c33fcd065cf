"""Give an attempt what it would find on a real worker: fresh modules, and a later clock."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType

from mrlab.errors import is_mrlabs
from mrlab.tasks.shipping import is_installed

_LATER = 400 * 86_400 + 5 * 3_600 + 7 * 60 + 11  # changes every field of the date and the time
_kept_modules = set(sys.modules)


def is_users_file(path: str) -> bool:
    return not is_mrlabs(path) and not is_installed(path)


def forget_users_modules() -> None:
    """A module that a job imports by name holds state too, so each task imports it anew."""
    for name in sys.modules.keys() - _kept_modules:
        about = getattr(sys.modules[name], "__dict__", {})
        if str(about.get("__file__")).endswith(".py") and is_users_file(about["__file__"]):
            del sys.modules[name]
        else:
            _kept_modules.add(name)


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

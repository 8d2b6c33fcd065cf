"""Send a job to a worker. Each attempt unpacks its own copy, so no state leaks between them."""

import inspect
import io
import marshal
import pickle
import sys
import sysconfig
import threading
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from mrlab.errors import JobError
from mrlab.job import Job

_LIBRARY = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib"))
_registry_lock = threading.Lock()


def is_installed(path: str) -> bool:
    """Whether a source file belongs to Python or a library, rather than to the user."""
    return path.startswith((*_LIBRARY, "<frozen")) or "-packages" in path


def pack(job: Job) -> bytes:
    try:
        return dumps(job)
    except Exception as error:
        raise JobError(_why_not(job, error)) from None


def unpack(packed: bytes) -> Job:
    try:
        return pickle.loads(packed)
    except ModuleNotFoundError as error:
        raise JobError(
            f"The job uses the package {error.name!r}, which a worker does not have. Install it on "
            "every machine. Only notebook code and single .py files are sent along with a job."
        ) from None


def dumps(thing: Any) -> bytes:
    """Pickle code from the user's own modules whole, as cloudpickle does a notebook's.

    Sent by name, a helper file would be missing on another machine, and stale on a worker that
    imported it before the last edit.
    """
    with _registry_lock:
        theirs = cloudpickle.list_registry_pickle_by_value()
        modules = [
            m for name, m in list(sys.modules.items()) if name not in theirs and _own(name, m)
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            packed = io.BytesIO()
            _Pickler(packed).dump(thing)
            return packed.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle drops its file name, which errors need
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def _own(name: str, module: Any) -> bool:
    if "." in name or type(module) is not ModuleType:
        return False
    about = vars(module)
    path = about.get("__file__") or ""
    is_plain_file = path.endswith(".py") and "__path__" not in about
    return is_plain_file and about.get("__name__") == name and not is_installed(path)


def _why_not(job: Job, error: Exception) -> str:
    role = next((role for role, part in vars(job).items() if not can_pickle(part)), "job")
    function = getattr(job, role, None)
    culprit = ""
    if inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        for name, value in {**used.globals, **used.nonlocals}.items():
            if not can_pickle(value):
                culprit = f" It uses `{name}`, a {type(value).__name__}, which is made outside it."
                break
    return (
        f"The {role} cannot be sent to the workers, because it cannot be pickled ({error})."
        f"{culprit} Open files, sockets, locks and generators belong to one process. Make the "
        f"thing inside the {role}, or in a class's __init__, so that each worker makes its own."
    )


def can_pickle(thing: Any) -> bool:
    try:
        dumps(thing)
    except Exception:
        return False
    return True

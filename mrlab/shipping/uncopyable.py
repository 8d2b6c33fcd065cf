"""What to do when a job cannot be pickled.

A module may keep a lock or a connection, which no other process can be given. Importing it on the
worker makes another, so such a variable is made anew there. Anything else is the user's to fix.
"""

import inspect
import threading
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from mrlab.errors import JobError
from mrlab.shipping import names
from mrlab.shipping.packer import OF_IMPORT, Packer, remake

_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}


def packer_of(job: Any, uses: list[Any]) -> "Packer":
    """A packer that has got through the job. Variables are searched only if one has stopped it."""
    remade: dict[int, tuple[Any, ...]] = {}
    while True:
        packer = Packer(remade)
        try:
            packer.pack(job, uses)
            return packer
        except Exception as error:
            found = dict(_uncopyable(packer.reached))
            if found.keys() <= remade.keys():
                raise JobError(_why_not(job, error)) from None
            remade |= found


class _Probe(Packer):
    """Tries one variable by itself, and notes the locks in it."""

    def __init__(self, value: Any) -> None:
        super().__init__({})
        self._value = value
        self.locks: dict[int, tuple[Any, ...]] = {}

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) in _LOCKS:
            self.locks[id(thing)] = _LOCKS[type(thing)], ()
            return object, ()
        has_own_turn = names.is_users(thing) and names.is_in_its_module(thing)
        if isinstance(thing, ModuleType) or (has_own_turn and thing is not self._value):
            return _stand_in, ()
        if isinstance(thing, FunctionType) and names.is_users(thing):  # its globals have theirs
            return _stand_in, (thing.__defaults__, thing.__kwdefaults__, thing.__closure__)
        return super().reducer_override(thing)


def _stand_in(*parts: Any) -> None:
    """A probe's pickle is never opened."""


def _uncopyable(reached: dict[str, ModuleType]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    for module in reached.values():
        if getattr(module.__spec__, "_initializing", False):
            continue  # it starts this job as it loads, and would do so again on the worker
        for name, value in list(vars(module).items()):
            probe = _Probe(value)
            try:
                probe.dump(None if name in OF_IMPORT else value)
                yield from probe.locks.items()
            except Exception:
                yield id(value), (remake, (module.__name__, name, type(value).__name__))


def _why_not(job: Any, error: Exception) -> str:
    parts = {} if callable(job) else getattr(job, "__dict__", {})
    role = next((role for role, part in parts.items() if not _can_pack(part)), "job")
    function, culprit = parts.get(role, job), ""
    if inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        for name, value in {**used.globals, **used.nonlocals}.items():
            if not _can_pack(value):
                culprit = f" It uses `{name}`, a {type(value).__name__}, which is made outside it."
                break
    return (
        f"The {role} cannot be sent to the workers, because it cannot be pickled ({error})."
        f"{culprit} Open files, sockets, locks and generators belong to one process. Make the "
        f"thing inside the {role}, or in a class's __init__, so that each worker makes its own."
    )


def _can_pack(thing: Any) -> bool:
    try:
        Packer({}).dump(thing)
    except Exception:
        return False
    return True

"""What to do when a job cannot be pickled.

A module may keep a lock or a connection, which no other process can be given. A lock is simply made
again. For anything else that the code mentions, the worker runs the module again, which makes
another. In a notebook's own variable, such a thing is the user's to fix.
"""

import dis
import inspect
import io
import sys
import threading
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from mrlab.errors import JobError
from mrlab.shipping import names
from mrlab.shipping.packer import OF_IMPORT, LeftOut, Packer, can_pack, likeness, remake

_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}


def packer_of(job: Any, uses: list[Any]) -> "Packer":
    """A packer that has got through the job. Variables are searched only if one has stopped it."""
    remade: dict[int, tuple[Any, ...]] = {}
    while True:
        packer = Packer(remade)
        try:
            packer.pack(job, uses)
        except Exception as error:
            found = dict(_uncopyable(packer.reached))
            if found.keys() <= remade.keys():
                raise JobError(_why_not(job, error)) from None
            remade = found | remade
            continue
        left_out = ((id, details) for id, (make, details) in remade.items() if make is LeftOut)
        needed = {id: how for id, details in left_out if (how := _remaking(packer, *details))}
        if not needed:
            return packer
        remade |= needed


def _remaking(packer: Packer, module: str, name: str, kind: str) -> tuple[Any, ...] | None:
    variables = vars(sys.modules[module])
    value = variables[name]
    is_written_to = isinstance(value, io.IOBase) and value.writable()  # opening would empty it
    if name not in packer.mentioned or is_written_to:
        return None
    codes = (f.__code__ for f in variables.values() if isinstance(f, FunctionType))
    steps = (step for code in codes for step in dis.get_instructions(code))
    # If a function sets it, importing can give only the None that it starts as, and not its like.
    is_set_later = any(step.opname == "STORE_GLOBAL" and step.argval == name for step in steps)
    return remake, (module, name, kind, likeness(None if is_set_later else value))


class _TrialPacker(Packer):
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
            defaults = thing.__defaults__, thing.__kwdefaults__
            return _stand_in, (defaults, thing.__closure__, vars(thing))
        return super().reducer_override(thing)


def _stand_in(*parts: Any) -> None:
    """A trial's pickle is never opened."""


def _uncopyable(reached: dict[str, ModuleType]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    for module in reached.values():
        if getattr(module.__spec__, "_initializing", False):
            continue  # it starts this job as it loads, and would do so again on the worker
        for name, value in list(vars(module).items()):
            trial = _TrialPacker(value)
            try:
                trial.dump(None if name in OF_IMPORT else value)
                yield from trial.locks.items()
            except Exception:
                yield id(value), (LeftOut, (module.__name__, name, type(value).__name__))


def _why_not(job: Any, error: Exception) -> str:
    parts = {} if callable(job) else getattr(job, "__dict__", {})
    role = next((role for role, part in parts.items() if not can_pack(part)), "job")
    function, culprit = parts.get(role, job), ""
    if inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        for name, value in {**used.globals, **used.nonlocals}.items():
            if not can_pack(value):
                culprit = f" It uses `{name}`, a {type(value).__name__}, which is made outside it."
                break
    return (
        f"The {role} cannot be sent to the workers, because it cannot be pickled ({error})."
        f"{culprit} Open files, sockets, locks and generators belong to one process. Make the "
        f"thing inside the {role}, or in a class's __init__, so that each worker makes its own."
    )

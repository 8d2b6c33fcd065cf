"""A name for each of the user's classes and functions, by which data can refer to it.

Pickle's own names will not do. A worker's `__main__` is not the notebook, and a cell that is run
twice makes two classes of one name.
"""

import functools
import importlib
import sys
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from mrlab.errors import JobError
from mrlab.shipping.modules import ModuleSource, importing, origin_of, source_of

CachedFunction: Any = type(functools.cache(len))
CODE = (type, FunctionType, CachedFunction)
_MADE_IN_PYTHON = 1 << 9  # a class's flag, which those built into Python lack


class Name(NamedTuple):
    module: str
    qualname: str
    serial: str  # empty if only attempts imported its module: it is then found by importing


@dataclass
class Copies:
    """One attempt's copies of the user's code, and those of them that its data has named."""

    by_name: dict[Name, Any]
    used: dict[Any, None] = field(default_factory=dict)


_names: WeakKeyDictionary[Any, Name] = WeakKeyDictionary()  # of originals and copies alike
_originals: WeakValueDictionary[Name, Any] = WeakValueDictionary()
_last_copies: WeakValueDictionary[Name, Any] = WeakValueDictionary()  # for a job run by a mapper
copies: ContextVar[Copies | None] = ContextVar("copies", default=None)


def is_users(thing: Any) -> bool:
    """Whether this is a class or function that no worker could import from a library."""
    if not isinstance(thing, CODE):
        return False
    if isinstance(thing, type) and not thing.__flags__ & _MADE_IN_PYTHON:
        return False
    return not is_in_its_module(thing) or origin_of(sys.modules[thing.__module__]) is not None


def is_in_its_module(thing: Any) -> bool:
    module = getattr(thing, "__module__", None)
    if module == "__main__" or module not in sys.modules:
        return False
    return _look_up(sys.modules[module], getattr(thing, "__qualname__", "")) is thing


def _look_up(module: Any, qualname: str) -> Any:
    return functools.reduce(lambda at, part: getattr(at, part, None), qualname.split("."), module)


def name_of(thing: Any) -> Name | None:
    """None for something that an attempt has made, which is known nowhere else."""
    name = _names.get(thing)
    if name and _originals.get(name, thing) is thing:
        return name
    if copies.get():
        return name or (_new_name(thing)._replace(serial="") if is_in_its_module(thing) else None)
    name = _new_name(thing)
    _names[thing], _originals[name] = name, thing
    return name


def _new_name(thing: Any) -> Name:
    return Name(str(thing.__module__), getattr(thing, "__qualname__", ""), uuid.uuid4().hex[:12])


def table_for(things: Iterable[Any]) -> dict[Name, Any]:
    """Every name that these classes and functions go by."""
    table = {_serial_name(thing): thing for thing in things}
    sent = set(table.values())
    return table | {name: thing for name, thing in list(_originals.items()) if thing in sent}


def _serial_name(thing: Any) -> Name:
    return name_of(thing) or _new_name(thing)


def own_names(table: dict[Name, Any]) -> list[Name]:
    """One name for each thing in the table."""
    return list(map(_serial_name, dict.fromkeys(table.values())))


def adopt(earlier: Sequence[Name], table: dict[Name, Any]) -> None:
    """Let the `own_names` of an earlier run of the same job stand for this run's code."""
    namesakes = defaultdict(list)
    for name in own_names(table):
        namesakes[name[:2]].append(table[name])
    for name in earlier:
        if name.serial and namesakes[name[:2]]:
            _originals[name] = namesakes[name[:2]].pop(0)


@contextmanager
def meaning(table: dict[Name, Any]) -> Iterator[None]:
    """Inside the block, names mean these copies."""
    for name, copy in table.items():
        _names[copy], _last_copies[name] = name, copy
    token = copies.set(Copies(table))
    try:
        yield
    finally:
        copies.reset(token)


def named_so_far() -> list[Any]:
    """The classes and functions that this attempt's data has named."""
    return list(here.used) if (here := copies.get()) else []


def recall(module: str, qualname: str, serial: str) -> Any:
    """What a name means here."""
    name, here = Name(module, qualname, serial), copies.get()
    for known in (here.by_name if here else {}, _originals, _last_copies):
        if (thing := known.get(name)) is not None:
            return thing
    thing = None if serial else _import(name, in_attempt=here is not None)
    if thing is None:
        raise JobError(
            f"The data holds a {qualname} from {module}, which no longer has one. "
            "Run the job that made the data again."
        )
    return thing


def _import(name: Name, *, in_attempt: bool) -> Any:
    if in_attempt or name.module in sys.modules:
        return _look_up(importlib.import_module(name.module), name.qualname)
    source = source_of(name.module)
    if thing := source and _look_up(_private_import(name.module, source), name.qualname):
        _names[thing] = name
    return thing


@functools.lru_cache(maxsize=64)
def _private_import(module: str, source: ModuleSource) -> Any:
    """Left in `sys.modules`, it would hide the user's next edit of a file they never imported."""
    with importing({module: source}, fresh=False):
        return importlib.import_module(module)

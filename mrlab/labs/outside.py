"""What a class touches outside its own objects: the real clock, and state that they all share.

Neither is wrong in itself, for a class may only be keeping a log. So these are notes that help to
explain a failure. The search decides by what happens when the shared state is taken away.
"""

import datetime
import dis
import inspect
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from mrlab.errors import is_mrlabs

_READINGS = ("time", "monotonic", "perf_counter", "process_time")
CLOCKS = [getattr(time, name + unit) for name in _READINGS for unit in ("", "_ns")]
CLOCKS += [datetime.datetime.now, datetime.datetime.utcnow, datetime.datetime.today]
WAITS = [time.sleep, threading.Thread, threading.Timer]

_LARGEST = 1_000  # items. Anything larger when the check starts is data, or an old log
_ABSENT = object()


def functions_of(cls: type) -> list[FunctionType]:
    """The class's methods, and the functions and classes of the same author that they name."""
    homes = {base.__module__ for base in cls.__mro__} - {"builtins", "typing", "abc"}
    found: dict[int, Any] = {}
    waiting: list[Any] = [cls]
    while waiting:
        thing = waiting.pop()
        thing = thing.fget if isinstance(thing, property) else getattr(thing, "__func__", thing)
        if id(thing) in found or getattr(thing, "__module__", None) not in homes:
            continue
        if inspect.isclass(thing):
            found[id(thing)] = thing
            waiting += [*thing.__bases__, *vars(thing).values()]
        elif inspect.isfunction(thing) and not is_mrlabs(thing.__code__.co_filename):
            found[id(thing)] = thing
            waiting += [value for value in _named_by(thing).values() if callable(value)]
    return [thing for thing in found.values() if inspect.isfunction(thing)]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _codes(inner)


def _instructions(function: FunctionType) -> Iterator[dis.Instruction]:
    return (step for code in _codes(function.__code__) for step in dis.get_instructions(code))


def _named_by(function: FunctionType) -> dict[str, Any]:
    """The globals, enclosing variables and default values that a function uses."""
    names = {step.argval for step in _instructions(function) if step.opname.endswith("_GLOBAL")}
    named = {name: function.__globals__.get(name, _ABSENT) for name in sorted(names)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        named[name] = _contents(cell)
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return named | {p.name: p.default for p in parameters if p.default is not p.empty}


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


def first_use(cls: type, wanted: list[Any]) -> str | None:
    """Such as "time.sleep, in line 7 (on_ready)", if the class's code names one of `wanted`."""
    for function in functions_of(cls):
        named, thing, path = _named_by(function), _ABSENT, ""
        for step in _instructions(function):
            name = step.argval[-1] if "FAST_LOAD" in step.opname else step.argval
            if step.opname == "IMPORT_NAME":
                thing, path = sys.modules.get(name, _ABSENT), name
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"):
                is_home = inspect.ismodule(thing) or thing is datetime.datetime
                thing, path = (
                    getattr(thing, name, _ABSENT) if is_home else _ABSENT,
                    f"{path}.{name}",
                )
            elif step.opname == "STORE_FAST":
                named[name] = thing
            elif step.opname.startswith(("LOAD_GLOBAL", "LOAD_FAST", "LOAD_DEREF")):
                thing, path = named.get(name, _ABSENT), name
            else:
                thing = _ABSENT
            if (inspect.isbuiltin(thing) or inspect.isclass(thing)) and thing in wanted:
                line = step.positions and step.positions.lineno
                return f"{path}, in line {line} ({function.__name__})"
    return None


@dataclass
class _Place:
    label: str
    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], None]


class SharedState:
    """Class attributes, globals and default values, as they were when this was made."""

    def __init__(self, cls: type) -> None:
        self._places = list(_places(cls))
        self._at_first = self._read()

    def changed(self) -> list[str]:
        places = zip(self._places, self._at_first, strict=True)
        return list({place.label: None for place, was in places if _differ(place.read(), was)})

    def restore(self, *_: object) -> None:
        self._write(self._at_first)

    @contextmanager
    def as_at_first(self) -> Iterator[None]:
        """Afterwards it is as it was just before, so a student's log loses nothing."""
        just_before = self._read()
        self.restore()
        try:
            yield
        finally:
            self._write(just_before)

    def _read(self) -> list[list[Any]]:
        return [place.read() for place in self._places]

    def _write(self, contents: list[list[Any]]) -> None:
        for place, items in zip(self._places, contents, strict=True):
            if _differ(place.read(), items):
                place.write(items)


def _differ(these: list[Any], those: list[Any]) -> bool:
    return len(these) != len(those) or any(a is not b for a, b in zip(these, those, strict=True))


def _places(cls: type) -> Iterator[_Place]:
    seen: set[int] = set()
    for base in [base for base in cls.__mro__[:-1] if not base.__module__.startswith("mrlab.")]:
        label = f"an attribute of the class {base.__name__}"
        yield _Place(label, partial(_items, vars(base)), partial(_set_attributes, base))
        for name, value in vars(base).items():
            if not name.startswith(("__", "_abc")):
                yield from _inside(f"{base.__name__}.{name}", value, seen)
    for function in functions_of(cls):
        for name, value in _named_by(function).items():
            yield from _inside(name, value, seen)
        for name in {s.argval for s in _instructions(function) if s.opname == "STORE_GLOBAL"}:
            if name in (home := function.__globals__):
                yield _Place(name, partial(_one, home, name), partial(_set_one, home, name))


def _inside(label: str, value: Any, seen: set[int]) -> Iterator[_Place]:
    if inspect.isroutine(getattr(value, "cache_clear", None)):  # functools.cache
        yield _Place(
            label, lambda: [bool(value.cache_info().currsize)], lambda _: value.cache_clear()
        )
    if not callable(value) and type(value).__module__ in ("__main__", "types"):
        value = getattr(value, "__dict__", value)
    if id(value) in seen or not isinstance(value, list | dict | set | deque | bytearray | tuple):
        return
    seen.add(id(value))
    if len(value) <= _LARGEST:
        if not isinstance(value, tuple):
            yield _Place(label, partial(_items, value), partial(_refill, value))
        for item in _items(value):
            yield from _inside(label, item, seen)


def _items(container: Any) -> list[Any]:
    """What it holds; for a dict, the keys and then the values."""
    return [*container, *container.values()] if hasattr(container, "values") else list(container)


def _as_dict(items: list[Any]) -> dict[Any, Any]:
    return dict(zip(items, items[len(items) // 2 :], strict=False))


def _refill(container: Any, items: list[Any]) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, value in _as_dict(items).items():
            container[key] = value
    else:
        (container.update if isinstance(container, set) else container.extend)(items)


def _set_attributes(cls: type, items: list[Any]) -> None:
    wanted = _as_dict(items)
    for name in vars(cls).keys() - wanted.keys():
        delattr(cls, name)
    for name, value in wanted.items():
        if vars(cls).get(name, _ABSENT) is not value:
            setattr(cls, name, value)


def _one(home: dict[str, Any], name: str) -> list[Any]:
    return [home[name]]


def _set_one(home: dict[str, Any], name: str, items: list[Any]) -> None:
    home[name] = items[0]

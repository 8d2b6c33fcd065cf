"""A digest of a job that is the same in every process, and changes when its functions are edited.

A pickle will not do: it holds file names and line numbers, and its sets change order.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mrlab.tasks.shipping import is_installed


def fingerprint(thing: Any) -> str:
    return hashlib.sha256(ascii(_describe(thing, ())).encode()).hexdigest()


def _describe(thing: Any, inside: tuple[int, ...]) -> Any:
    if thing is None or isinstance(thing, str | bytes | int | float):
        return thing
    if id(thing) in inside:  # a function that calls itself, say
        return "again"
    inside = (*inside, id(thing))
    if type(thing) in (set, frozenset):
        return sorted(ascii(_describe(item, inside)) for item in thing)
    return [_describe(part, inside) for part in _parts(thing)]


def _parts(thing: Any) -> list[Any]:
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) is dict:
        return list(thing.items())
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, FunctionType | type | ModuleType):
        name = getattr(thing, "__qualname__", thing.__name__)
        return [name] if _is_library(thing) else _parts_of_code(thing)
    if isinstance(thing, staticmethod | classmethod | property):
        return [thing.fget if isinstance(thing, property) else thing.__func__]
    if isinstance(thing, Iterator):
        return list(thing)  # from __reduce_ex__: the items of a dict or list subclass
    try:
        recipe = copyreg.dispatch_table.get(type(thing), lambda x: x.__reduce_ex__(4))(thing)
    except TypeError:
        return [type(thing).__qualname__]
    return [recipe] if isinstance(recipe, str) else list(recipe)


def _parts_of_code(thing: Any) -> list[Any]:
    if not isinstance(thing, FunctionType):  # a class or a module: all that it defines
        own = {n: v for n, v in vars(thing).items() if n[:2] != "__" or isinstance(v, FunctionType)}
        return [getattr(thing, "__bases__", ()), sorted(own.items())]
    cells = []
    for cell in thing.__closure__ or ():
        with suppress(ValueError):  # not filled yet
            cells.append(cell.cell_contents)
    used = [
        (n, thing.__globals__[n]) for n in _global_names(thing.__code__) if n in thing.__globals__
    ]
    return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _is_library(thing: Any) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    if name.partition(".")[0] in sys.stdlib_module_names or name == "mrlab":
        return True
    if name.startswith("mrlab."):  # but a ready-made mapper may close over the user's values
        return "<locals>" not in getattr(thing, "__qualname__", "")
    return name != "__main__" and is_installed(getattr(sys.modules.get(name), "__file__", "") or "")

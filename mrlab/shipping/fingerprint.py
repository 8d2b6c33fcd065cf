"""A digest of a job that is the same in every process, and changes when its code is edited.

The packed job will not do: it holds line numbers, and its sets change order. So this takes the
job apart as the packer does, which makes it cover exactly what is sent, and leaves those out.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mrlab.shipping import names
from mrlab.shipping.data import named_in
from mrlab.shipping.packer import Packer, texts_near
from mrlab.shipping.uncopyable import packer_of

# What Python notes for itself, which changes with no edit.
_NOTES = {"__annotations__", "__doc__", "__firstlineno__", "__slotnames__", "__warningregistry__"}
_NOTES |= {"_cloudpickle_submodules"}


def fingerprint(job: Any, data: Iterable[Any] = ()) -> str:
    packer = packer_of(job, uses := named_in(data))
    sources = []
    for name, source in sorted(packer.sources.items()):
        with suppress(SyntaxError, ValueError):
            sources.append((name, source.compiled()))
    walk = _Walk(packer)
    whole = walk.describe([job, set(uses), packer.imported, sources], ())
    return hashlib.sha256(ascii([whole, sorted(walk.definitions)]).encode()).hexdigest()


class _Walk:
    def __init__(self, packer: Packer) -> None:
        self._packer = packer
        self._defined: dict[int, Any] = {}
        self.definitions: list[str] = []  # of what has a name, so that each is described once

    def describe(self, thing: Any, inside: tuple[int, ...]) -> Any:
        if thing is None or type(thing) in (str, bytes, int, bool, float):
            return thing
        if (name := _name(thing)) and "<" not in name:
            if id(thing) not in self._defined:
                self._defined[id(thing)] = thing
                self.definitions.append(ascii([name, self._parts(thing, ())]))
            return name
        if id(thing) in inside:  # a local function that calls itself, say
            return "again"
        return self._parts(thing, (*inside, id(thing)))

    def _parts(self, thing: Any, inside: tuple[int, ...]) -> list[Any]:
        if type(thing) in (set, frozenset):
            return sorted(ascii(self.describe(item, inside)) for item in thing)
        return [type(thing).__name__, *(self.describe(p, inside) for p in self._taken_apart(thing))]

    def _taken_apart(self, thing: Any) -> Iterable[Any]:
        if type(thing) in (list, tuple):
            return thing
        if type(thing) is dict:
            return [item for item in thing.items() if item[0] not in _NOTES]
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_exceptiontable]
        if isinstance(thing, FunctionType) and names.is_users(thing):
            read = sorted(set(texts_near(thing, "environ", "getenv")) & os.environ.keys())
            return [*self._recipe(thing), [(name, os.environ[name]) for name in read]]
        return self._recipe(thing)

    def _recipe(self, thing: Any) -> list[Any]:
        recipe = self._packer.reducer_override(thing)
        if recipe is NotImplemented and isinstance(thing, names.CODE):  # a library's
            return []
        if recipe is NotImplemented:
            reduce = self._packer.dispatch_table.get(type(thing))
            recipe = reduce(thing) if reduce else thing.__reduce_ex__(4)
        parts = [recipe] if isinstance(recipe, str) else recipe
        return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _name(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, names.CODE):
        return f"{thing.__module__}.{getattr(thing, '__qualname__', '<unnamed>')}"
    return ""

"""Pickle data, in which a user's class or function is only a name; and copy or compare it."""

import datetime
import functools
import io
import marshal
import os
import pickle
import random
import sys
import typing
import weakref
import zlib
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import CodeType, ModuleType
from typing import IO, Any

import cloudpickle

from mrlab.display import short
from mrlab.errors import InputError, JobError
from mrlab.shipping import names

loads = pickle.loads  # a name finds its own meaning, through `names.recall`

# Values of these types cannot change, so they need no copy.
FIXED: set[type[Any]] = {str, int, float, bool, bytes, complex, type(None), Decimal, Fraction}
FIXED |= {datetime.date, datetime.time, datetime.datetime, datetime.timedelta}
_all_fixed = FIXED.issuperset


class Pickler(cloudpickle.Pickler):
    """cloudpickle, and the things that it gets wrong for a job or cannot pickle at all."""

    def reducer_override(self, thing: Any) -> Any:
        if own := _process_wide(thing):
            return getattr, own
        match thing:
            case CodeType():  # cloudpickle drops its file name, which errors need
                return marshal.loads, (marshal.dumps(thing),)
            case names.CachedFunction() if names.is_users(thing):
                settings = thing.cache_parameters()
                return _cached, (thing.__wrapped__, settings), _without(vars(thing), _OF_CACHE)
            case functools.cached_property():
                return type(thing), (thing.func,), {"attrname": thing.attrname}
            case weakref.WeakKeyDictionary():  # as in a singledispatch function
                return type(thing), (dict(thing),)
            case typing.TypeVar() | typing.NewType() if thing.__module__ != "typing":
                return type(thing), (thing.__name__, *_base_of(thing))
        return super().reducer_override(thing)


_OF_CACHE = ("cache_parameters", "__wrapped__")


def _process_wide(thing: Any) -> tuple[ModuleType, str] | None:
    """What each process has one of. A copy would give every task the same "random" numbers."""
    if thing is random.random.__self__:  # type: ignore[attr-defined]
        return random, "_inst"
    if thing is os.environ:
        return os, "environ"
    numpy = sys.modules.get("numpy.random.mtrand")
    return (numpy, "_rand") if numpy and thing is getattr(numpy, "_rand", numpy) else None


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _without(attributes: dict[str, Any], unwanted: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if name not in unwanted}


def _base_of(hint: Any) -> list[Any]:
    return [hint.__supertype__] if isinstance(hint, typing.NewType) else []


class _ByName(Pickler):
    def __init__(self, file: IO[bytes], uses: dict[Any, None]) -> None:
        super().__init__(file)
        self._uses = uses

    def reducer_override(self, thing: Any) -> Any:
        if names.is_users(thing):
            self._uses[thing] = None
            if name := names.name_of(thing):
                return names.recall, tuple(name)
        return super().reducer_override(thing)


def dumps(data: Any, uses: dict[Any, None] | None = None) -> bytes:
    """`data` as bytes. The user's classes and functions that it names are added to `uses`."""
    if uses is None:
        uses = here.used if (here := names.copies.get()) else {}
    file = io.BytesIO()
    _ByName(file, uses).dump(data)
    return file.getvalue()


def named_in(data: Iterable[Any]) -> list[Any]:
    """The user's classes and functions that these things name."""
    uses: dict[Any, None] = {}
    for thing in data:
        try:
            dumps(thing, uses)
        except Exception as error:
            raise InputError(f"The input cannot be sent to a worker: {error}.") from None
    return list(uses)


def as_emitted(value: Any) -> Any:
    """A copy of `value` that no later change to it can reach. Hadoop serialises at this point."""
    kind = type(value)
    if kind in FIXED:
        return value
    if kind is tuple or kind is list:
        if _all_fixed(map(type, value)):
            return value[:]
    elif kind in _FLAT_COPIES:
        if _all_fixed(map(type, value)) and (kind is set or _all_fixed(map(type, value.values()))):
            return kind.copy(value)
    elif _cannot_change(value):
        return value
    if kind is tuple and len(value) <= 4:  # such as ("left", row)
        return tuple(map(as_emitted, value))
    return _copied(value)


_FLAT_COPIES: set[type[Any]] = {dict, set, Counter}


def copied_flat(kind: type[Any]) -> type[Any]:
    """Mark a subclass of dict whose `copy()` is whole if its cells are plain."""
    _FLAT_COPIES.add(kind)
    return kind


def _cannot_change(value: Any) -> bool:
    if isinstance(value, tuple | frozenset) and not hasattr(value, "__dict__"):  # a named tuple
        return _all_fixed(map(type, value))
    if type(value).__module__ == "numpy" and isinstance(value, sys.modules["numpy"].number):
        FIXED.add(type(value))
    return type(value) in FIXED or isinstance(value, Enum)


_kept: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _same(identity: int) -> Any:
    return _kept[identity]


class _Copier(Pickler):
    """The copy never leaves this process, so it can share its classes with the original."""

    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, names.CODE):
            return super().reducer_override(thing)
        if thing is _same:
            return NotImplemented
        _kept[id(thing)] = thing
        return _same, (id(thing),)


def _copied(value: Any) -> Any:
    file = io.BytesIO()
    try:
        _Copier(file).dump(value)
        return loads(file.getvalue())
    except JobError:
        raise
    except Exception as error:
        raise JobError(
            f"{short(value, 120)} cannot be sent between machines, because it cannot be pickled "
            f"({error}). Emit plain data, such as text, numbers, tuples, lists and dicts. Turn a "
            "generator into a list first."
        ) from None


class Digest:
    """A checksum of data that is the same in every process with the same hash seed."""

    def __init__(self) -> None:
        self.value = 0

    def add(self, data: Any) -> None:
        pickler = _Describer(self)
        pickler.fast = True  # two equal strings then look the same, be they one object or two
        try:
            pickler.dump(data)
        except (ValueError, pickle.PicklingError):  # it has a cycle
            _Describer(self).dump(data)

    def write(self, chunk: bytes) -> None:
        self.value = zlib.crc32(chunk, self.value)


class _Describer(Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if thing is not str and isinstance(thing, names.CODE):
            return str, (getattr(thing, "__qualname__", ""),)
        return super().reducer_override(thing)

"""Pickle data, in which a user's class or function is only a name, and take its checksum."""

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
from collections import Counter, defaultdict
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import IO, Any

import cloudpickle

from mrlab.errors import InputError
from mrlab.shipping import names

loads = pickle.loads  # a name finds its own meaning, through `names.recall`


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
                state = {
                    name: value for name, value in vars(thing).items() if name not in _OF_CACHE
                }
                return _cached, (thing.__wrapped__, settings), state
            case functools.cached_property():
                return type(thing), (thing.func,), {"attrname": thing.attrname}
            case weakref.WeakKeyDictionary():  # as in a singledispatch function
                return type(thing), (dict(thing),)
            case typing.TypeVar() | typing.NewType() if thing.__module__ != "typing":
                return type(thing), (thing.__name__, *_base_of(thing))
            case io.IOBase() if thing.closed:  # left by a `with open(...) as file:`
                return _closed_file, ()
            case Counter() | defaultdict() if _pickles_as(type(thing), Counter, defaultdict):
                return _whole_dict(thing)
        if isinstance(type(thing).__new__, FunctionType) and _pickles_as(type(thing), object):
            # Its own __new__ might hand out a shared instance, which unpickling would overwrite.
            return object.__new__, (type(thing),), thing.__getstate__()
        return super().reducer_override(thing)


_PICKLING = {"__reduce__", "__reduce_ex__", "__getnewargs__", "__getnewargs_ex__"}
_OF_CACHE = ("cache_parameters", "__wrapped__")


def _process_wide(thing: Any) -> tuple[ModuleType, str] | None:
    """What each process has one of. A copy would give every task the same "random" numbers."""
    if thing is random.random.__self__:  # type: ignore[attr-defined]
        return random, "_inst"
    if thing is os.environ:
        return os, "environ"
    numpy = sys.modules.get("numpy.random.mtrand")
    return (numpy, "_rand") if numpy and thing is getattr(numpy, "_rand", numpy) else None


def _pickles_as(kind: type, *bases: type) -> bool:
    """Whether a class of the user's is built on one of `bases`, and leaves pickling to it."""
    own = [cls for cls in kind.__mro__ if names.is_users(cls)]
    has_own_way = any(_PICKLING & vars(cls).keys() for cls in own)
    return bool(own) and not has_own_way and next(c for c in kind.__mro__ if c not in own) in bases


def _whole_dict(mapping: Any) -> tuple[Any, ...]:
    """Counter and defaultdict drop a subclass's attributes, and call its __init__ wrongly."""
    factory = (
        {"default_factory": mapping.default_factory} if isinstance(mapping, defaultdict) else {}
    )
    return _empty, (type(mapping),), (vars(mapping), factory), None, iter(mapping.items())


def _empty(kind: Any) -> Any:
    return dict.__new__(kind) if issubclass(kind, Counter) else defaultdict.__new__(kind)


def _closed_file() -> IO[str]:
    with io.StringIO() as file:
        return file


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _base_of(hint: Any) -> list[Any]:
    return [hint.__supertype__] if isinstance(hint, typing.NewType) else []


class ForData(Pickler):
    """Asks about a class once, and not about each of its million instances."""

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self._ordinary: set[type] = set()

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) in self._ordinary:
            return NotImplemented
        if isinstance(thing, names.CODE):
            return self._reduce_code(thing)
        recipe = super().reducer_override(thing)
        if recipe is NotImplemented and not isinstance(thing, io.IOBase | random.Random):
            self._ordinary.add(type(thing))
        return recipe

    def _reduce_code(self, thing: Any) -> Any:
        return super().reducer_override(thing)


class _ByName(ForData):
    def __init__(self, file: IO[bytes], uses: dict[Any, None]) -> None:
        super().__init__(file)
        self._uses = uses

    def _reduce_code(self, thing: Any) -> Any:
        if names.is_users(thing):
            self._uses[thing] = None
            if name := names.name_of(thing):
                return names.recall, tuple(name)
        return super()._reduce_code(thing)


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


class Checksum:
    """A checksum of data that is the same in every process with the same hash seed."""

    def __init__(self) -> None:
        self.value = self._size = 0

    def add(self, data: Any) -> int:
        """Returns about how many bytes `data` takes when it is written out in full."""
        self._size, pickler = 0, _Describer(self)
        pickler.fast = True  # two equal strings then look the same, be they one object or two
        try:
            pickler.dump(data)
        except (ValueError, pickle.PicklingError):  # it has a cycle
            self._size = 0
            _Describer(self).dump(data)
        return self._size

    def write(self, chunk: bytes) -> None:
        self.value = zlib.crc32(chunk, self.value)
        self._size += memoryview(chunk).nbytes


class _Describer(ForData):
    def _reduce_code(self, thing: Any) -> Any:
        return NotImplemented if thing is str else (str, (getattr(thing, "__qualname__", ""),))

"""The pickler for a job: the user's functions, classes and modules go whole."""

import importlib
import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from cloudpickle.cloudpickle import _dynamic_class_reduce

from mrlab.errors import JobError
from mrlab.shipping import modules, names
from mrlab.shipping.data import Pickler
from mrlab.shipping.modules import Importer, ModuleSource, Origin

OF_IMPORT = ("__builtins__", "__cached__", "__loader__", "__path__", "__spec__")
_IPYTHONS = re.compile(r"__\w+__|_+|_i*\d*|_[iod]h|In|Out|exit|quit|get_ipython")
opening_with: ContextVar[Importer] = ContextVar("importer")


class Packer(Pickler):
    """Pickles the user's code whole, wherever it was written, and a library's by name."""

    def __init__(self, remade: dict[int, tuple[Any, ...]]) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self._remade = remade  # how to make each uncopyable thing, by its id
        self._copied: dict[Any, None] = {}  # classes and functions
        self._wanted: set[str] = set()  # modules that the job may import while it runs
        self.mentioned: set[str] = set()  # the names of variables and attributes in their code
        self.reached: dict[str, ModuleType] = {}  # modules that are sent, whole or in part
        self.imported: list[ModuleType] = []
        self.sources: dict[str, ModuleSource] = {}
        self.table: dict[names.Name, Any] = {}

    def pack(self, job: Any, uses: list[Any]) -> None:
        self.dump(job)
        self.dump([thing for thing in uses if not self._is_found_by_import(thing)])
        if "__subclasses__" in self.mentioned:
            self.dump([sub for thing in list(self._copied) for sub in _subclasses(thing)])
        done: set[str] = set()
        while waiting := sorted(self._wanted - done):
            done.update(waiting)
            self.dump([module for name in waiting if (module := self._add_import(name))])
        self.table = names.table_for(self._copied)
        self.dump((list(self._members()), self.table))

    def reducer_override(self, thing: Any) -> Any:
        if recipe := self._remade.get(id(thing)):
            if recipe[0] is remake:
                self._will_run(recipe[1][0])
            return recipe
        if isinstance(thing, ModuleType) and (origin := self._reach(thing)):
            return self._module(thing, origin)
        if not names.is_users(thing):
            return super().reducer_override(thing)
        self._copied[thing] = None
        self._reach(sys.modules.get(thing.__module__))
        if isinstance(thing, FunctionType):
            return self._function(thing)
        return _class(thing) if isinstance(thing, type) else super().reducer_override(thing)

    def _module(self, module: ModuleType, origin: Origin) -> tuple[Any, ...]:
        self._add_source(module.__name__)
        state = {name: value for name, value in vars(module).items() if name not in OF_IMPORT}
        return _empty_module, (module.__name__, origin), state, None, None, _fill_module

    def _function(self, function: FunctionType) -> Any:
        variables = function.__globals__
        module = sys.modules.get(variables.get("__name__", ""))
        if module and vars(module) is variables and (origin := self._reach(module)):
            # So that `helper.LIMIT` and the `LIMIT` in helper's functions stay one variable.
            self.globals_ref.setdefault(id(variables), _Variables(module.__name__, origin))
        self._wanted |= modules.imports_in(function.__code__, variables.get("__package__") or "")
        self.mentioned.update(*(code.co_names for code in _nested(function.__code__)))
        recipe = self._dynamic_function_reduce(function)
        recipe[2][1]["__globals__"] |= self._reached_by_text(function)
        self._wanted.update(*map(modules.with_packages, self._imported_by_text(function)))
        return recipe

    def _imported_by_text(self, function: FunctionType) -> Iterator[str]:
        """Modules that only text names, as in `import_module("plugin_" + name)`."""
        for text in texts_near(function, "import_module", "__import__"):
            if all(map(str.isidentifier, text.strip(".").split("."))):
                yield text.strip(".")
                for name, module in modules.users_modules().items():
                    if name.startswith(text) and can_pack(module):  # a guess must not stop the job
                        yield name

    def _reached_by_text(self, function: FunctionType) -> dict[str, Any]:
        """Variables that only text names, as in `globals()[name]` or `df.query("x > @N")`."""
        texts = texts_near(function, "eval", "exec", "query")
        names = {name for text in texts for name in re.findall(r"\w+", text)}
        if any("globals" in code.co_names for code in _nested(function.__code__)):
            names |= {name for name in function.__globals__ if not _IPYTHONS.fullmatch(name)}
        found = {
            name: function.__globals__[name] for name in sorted(names & {*function.__globals__})
        }
        return {name: value for name, value in found.items() if can_pack(value)}

    def _reach(self, module: Any) -> Origin | None:
        origin = modules.origin_of(module)
        name: str = getattr(module, "__name__", "")
        if not origin or sys.modules.get(name) is not module:
            return None
        self.reached[name] = sys.modules[name]
        return origin

    def _is_found_by_import(self, thing: Any) -> bool:
        if (name := names.name_of(thing)) and not name.serial:
            self._wanted.update(modules.with_packages(name.module))
            return True
        return False

    def _add_import(self, name: str) -> ModuleType | None:
        """A module goes as the user's process has it, or else as its file stands."""
        if self._reach(module := sys.modules.get(name)):
            self.imported.append(sys.modules[name])
            return module
        self._will_run(name)
        return None

    def _will_run(self, name: str) -> None:
        for package in modules.with_packages(name):
            if source := self._add_source(package):
                within = package if source.origin.folders else package.rpartition(".")[0]
                with suppress(SyntaxError, ValueError):  # the import will say so, in its place
                    self._wanted |= modules.imports_in(source.compiled(), within)

    def _add_source(self, name: str) -> ModuleSource | None:
        if name not in self.sources and (source := modules.source_of(name)):
            self.sources[name] = source
        return self.sources.get(name)

    def _members(self) -> Iterator[tuple[str, Origin | None, str, Any]]:
        """The copies that have a place in a module, where pickle would look for them."""
        for thing in self._copied:
            module = self.reached.get(thing.__module__)
            name = getattr(thing, "__qualname__", "")
            if module and vars(module).get(name) is thing:
                yield module.__name__, modules.origin_of(module), name, thing


class _PlainPacker(Packer):
    def _reached_by_text(self, function: FunctionType) -> dict[str, Any]:
        return {}

    def _imported_by_text(self, function: FunctionType) -> Iterator[str]:
        return iter(())


def can_pack(thing: Any) -> bool:
    try:
        _PlainPacker({}).dump(thing)
    except Exception:
        return False
    return True


def _subclasses(thing: Any) -> Iterator[type]:
    subclasses: list[type] = type.__subclasses__(thing) if isinstance(thing, type) else []
    for subclass in subclasses:
        yield subclass
        yield from _subclasses(subclass)


def texts_near(function: FunctionType, *calls: str) -> Iterator[str]:
    """If a function mentions one of `calls`, the strings that it could be passing to it."""
    codes = list(_nested(function.__code__))
    mentioned = {name for code in codes for name in (*code.co_names, *code.co_freevars)}
    if mentioned.isdisjoint(calls):
        return
    values = [value for code in codes for value in code.co_consts]
    values += [*map(function.__globals__.get, mentioned), *(function.__defaults__ or ())]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not filled yet
            values.append(cell.cell_contents)
    yield from (value for value in values if isinstance(value, str))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


# Modules


@dataclass
class _Variables:
    module: str
    origin: Origin

    def __reduce__(self) -> tuple[Any, ...]:
        return _variables, (self.module, self.origin)


def _variables(name: str, origin: Origin) -> dict[str, Any]:
    return vars(_empty_module(name, origin))


def _empty_module(name: str, origin: Origin) -> ModuleType:
    return opening_with.get().copy(name, origin)


def _fill_module(module: ModuleType, variables: dict[str, Any]) -> None:
    vars(module).update(variables)
    sys.modules[module.__name__] = module


# Classes


def _class(cls: type) -> tuple[Any, ...]:
    """cloudpickle's recipe, which makes an empty class and then fills it, with four corrections."""
    make, (*arguments, _serial, _), state, _, _, fill = _dynamic_class_reduce(cls)
    attributes, members = state[0], {}
    if issubclass(cls, Enum):  # it leaves out aliases, and what __init__ gave each member
        arguments[3] = {name: member._value_ for name, member in cls.__members__.items()}
        members = {name: vars(member) for name, member in cls.__members__.items()}
        for name in members:
            attributes.pop(name, None)
    else:
        arguments[2] = tuple(tuple if base is NamedTuple else base for base in arguments[2])
        if "__slots__" in vars(cls):  # or the copy's instances would not fit the original
            arguments[3] |= {"__slots__": vars(cls)["__slots__"]}
    # Given its serial number, it would find the class itself, and overwrite its methods.
    return make, (*arguments, None, None), (fill, state, members), None, None, _fill_class


def _fill_class(cls: Any, parts: tuple[Any, Any, dict[str, dict[str, Any]]]) -> None:
    fill, state, members = parts
    fill(cls, state)
    for name, attributes in members.items():
        vars(getattr(cls, name)).update(attributes)


def remake(module: str, name: str, kind: str, wanted: dict[str, str]) -> Any:
    """A module's variable that could not be pickled, if importing the module makes its like."""
    value = getattr(importlib.import_module(module), name, None)
    return value if likeness(value) == wanted else LeftOut(module, name, kind)


def likeness(value: Any) -> dict[str, str]:
    """An object's type and settings, such as a file's name or a database's count of changes."""
    found = {"": type(value).__name__}
    for name in (name for name in dir(value) if not name.startswith("_")):
        with suppress(Exception):
            if isinstance(setting := getattr(value, name), str | int | float):
                found[name] = repr(setting)
    return found


@dataclass
class LeftOut:
    """Stands for a module's variable that could be neither pickled nor made again."""

    _module: str
    _name: str
    _kind: str

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        raise JobError(
            f"The job uses `{self._module}.{self._name}`, a {self._kind}, which cannot be sent to "
            "a worker. Make it inside the mapper, or in a class's __init__."
        )

    __call__ = __enter__ = __exit__ = __iter__ = __next__ = __getitem__ = __contains__ = _refuse

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name[:1] == "_" else self._refuse()

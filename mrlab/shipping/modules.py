"""The user's own modules, as opposed to libraries, and how an attempt imports them.

A library is the same on every worker, so its name is enough. A helper file is not: it is missing
on another machine, and stale on a worker that imported it before the last edit.
"""

import dis
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from mrlab.errors import is_mrlabs

_PYTHON = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib"))
_libraries = {"__main__", "__mp_main__"}  # names in sys.modules that need no second look


class Origin(NamedTuple):
    """Where a module is from."""

    file: str | None  # None for a package with no __init__.py
    folders: tuple[str, ...] | None  # for a package, where its modules are


class ModuleSource(NamedTuple):
    origin: Origin
    text: bytes

    def compiled(self) -> CodeType:
        return _compiled(self.text, self.origin.file or "")


@cache
def is_installed(path: str) -> bool:
    """Whether a source file belongs to Python or a library, rather than to the user."""
    file = Path(path)
    if path.startswith((*_PYTHON, "<frozen")) or {"site-packages", "dist-packages"} & {*file.parts}:
        return True
    places = (file, *file.parents) if file.is_absolute() else ()
    return any(place.name in _installed_in(place.parent) for place in places)


@cache
def _installed_in(folder: Path) -> set[str]:
    """What `pip install --target` has put in a folder."""
    with suppress(OSError):
        records = [record.read_text("utf-8") for record in folder.glob("*.dist-info/RECORD")]
        return {line.split(",")[0].split("/")[0] for text in records for line in text.splitlines()}
    return set()


def is_users_file(path: str) -> bool:
    return not is_mrlabs(path) and not is_installed(path)


def origin_of(module: Any) -> Origin | None:
    """Where a module is from, if it is the user's own."""
    about = vars(module) if isinstance(module, ModuleType) else {}
    if about.get("__name__") in ("__main__", "__mp_main__"):
        return None
    return _users_origin(about.get("__file__"), about.get("__path__"))


def _users_origin(file: Any, folders: Any) -> Origin | None:
    if file is not None and not (str(file).endswith(".py") and is_users_file(str(file))):
        return None
    origin = Origin(file, None if folders is None else tuple(folders))
    return origin if file or (origin.folders and all(map(is_users_file, folders))) else None


def users_modules() -> dict[str, ModuleType]:
    found = {}
    for name in sys.modules.keys() - _libraries:
        if origin_of(module := sys.modules.get(name)):
            found[name] = module
        else:
            _libraries.add(name)
    return found  # type: ignore[return-value]


def source_at(origin: Origin) -> ModuleSource | None:
    with suppress(OSError):
        return ModuleSource(origin, Path(origin.file).read_bytes() if origin.file else b"")
    return None


def source_of(name: str) -> ModuleSource | None:
    """The file that `import name` would run, if it is the user's own. Nothing is imported."""
    if name in sys.modules:
        origin = origin_of(sys.modules[name])
        return origin and source_at(origin)
    folders = None
    if package := name.rpartition(".")[0]:
        parent = source_of(package)
        if not parent or not (folders := parent.origin.folders):
            return None
    return _on_disk(name, folders)


def _on_disk(name: str, folders: Sequence[str] | None) -> ModuleSource | None:
    for finder in sys.meta_path:
        with suppress(AttributeError, ImportError, KeyError, ValueError):
            if not isinstance(finder, Importer) and (spec := finder.find_spec(name, folders)):
                origin = _users_origin(spec.origin, spec.submodule_search_locations)
                return origin and source_at(origin)
    return None


@lru_cache(maxsize=1024)
def imports_in(code: CodeType, package: str) -> frozenset[str]:
    """Every module that the import statements in some code could load, with its packages."""
    found: set[str] = set()
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for dots, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):  # a relative import outside a package
                name = importlib.util.resolve_name("." * dots.argval + step.argval, package)
                found |= {*with_packages(name), *(f"{name}.{m}" for m in members.argval or ())}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return frozenset(found.union(*(imports_in(constant, package) for constant in inner)))


def with_packages(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: i + 1]) for i in range(len(parts))]


@lru_cache(maxsize=256)
def _compiled(text: bytes, file: str) -> CodeType:
    # Not from __pycache__, which misses an edit made within a second of the last one.
    return compile(text, file, "exec", dont_inherit=True)


class Importer:
    """Gives one attempt its own copies of the user's modules.

    A module that was sent whole goes straight into `sys.modules`. Any other is run from its
    source when it is first imported, and then gets back whatever parts of it were sent.
    """

    def __init__(self, sources: Mapping[str, ModuleSource]) -> None:
        self._sources = sources
        self.copies: dict[str, ModuleType] = {}

    def copy(self, name: str, origin: Origin) -> ModuleType:
        if name not in self.copies:
            self.copies[name] = importlib.util.module_from_spec(self._spec(name, origin, b""))
        return self.copies[name]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        source = self._sources.get(name) or _on_disk(name, path)
        return source and self._spec(name, *source)

    def _spec(self, name: str, origin: Origin, text: bytes) -> ModuleSpec:
        spec = ModuleSpec(name, _Loader(name, ModuleSource(origin, text), self), origin=origin.file)
        spec.has_location = origin.file is not None
        spec.submodule_search_locations = None if origin.folders is None else list(origin.folders)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: ModuleSource, importer: Importer) -> None:
        super().__init__(name, source.origin.file or "")
        self._source, self._importer = source, importer

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._importer.copies.get(self.name)

    def exec_module(self, module: ModuleType) -> None:
        sent = {name: value for name, value in vars(module).items() if name != "__doc__"}
        exec(self._source.compiled(), vars(module))
        vars(module).update(sent)


@contextmanager
def importing(sources: Mapping[str, ModuleSource], *, fresh: bool = True) -> Iterator[Importer]:
    """Import the user's modules again inside the block, and leave `sys.modules` as it was."""
    before = users_modules() | {name: sys.modules[name] for name in sources if name in sys.modules}
    importer = Importer(sources)
    sys.meta_path.insert(0, importer)
    try:
        for name in before if fresh else ():
            del sys.modules[name]
        yield importer
    finally:
        sys.meta_path.remove(importer)
        for name in {*users_modules(), *sources} - before.keys():
            sys.modules.pop(name, None)
        sys.modules.update(before)

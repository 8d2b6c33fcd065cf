"""Names that load on first use, so that each process loads no more than it needs."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def loader(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` gives the module of each name, which may be the name."""

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = import_module(f"{package}.{homes[name]}")
        setattr(sys.modules[package], name, home if homes[name] == name else getattr(home, name))
        return getattr(sys.modules[package], name)

    return load

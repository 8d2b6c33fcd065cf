"""Pictures to play with in a notebook. Each is drawn from the trace of a real run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mrlab.widgets.census import Census
    from mrlab.widgets.control_room import ControlRoom
    from mrlab.widgets.gfs_view import Gfs
    from mrlab.widgets.predict import Predict
    from mrlab.widgets.shuffle import Shuffle

__all__ = ["Census", "ControlRoom", "Gfs", "Predict", "Shuffle"]

_MODULES = {
    "Census": "census",
    "ControlRoom": "control_room",
    "Gfs": "gfs_view",
    "Predict": "predict",
    "Shuffle": "shuffle",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"mrlab.widgets has no {name!r}. It has {', '.join(__all__)}.")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Pictures to play with in a notebook. Each is drawn from the trace of a real run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mrlab.widgets.census.widget import Census
    from mrlab.widgets.control_room.widget import ControlRoom
    from mrlab.widgets.gfs.widget import Gfs
    from mrlab.widgets.predict.widget import Predict
    from mrlab.widgets.shuffle.widget import Shuffle

__all__ = ["Census", "ControlRoom", "Gfs", "Predict", "Shuffle"]

_PACKAGES = {
    "Census": "census",
    "ControlRoom": "control_room",
    "Gfs": "gfs",
    "Predict": "predict",
    "Shuffle": "shuffle",
}


def __getattr__(name: str) -> Any:
    if name not in _PACKAGES:
        raise AttributeError(f"mrlab.widgets has no {name!r}. It has {', '.join(__all__)}.")
    return getattr(import_module(f"{__name__}.{_PACKAGES[name]}.widget"), name)


def __dir__() -> list[str]:
    return __all__

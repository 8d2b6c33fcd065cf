"""Pictures to play with in a notebook. Each is drawn from the trace of a real run."""

import re
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mrlab.widgets.census.widget import Census
    from mrlab.widgets.control_room.widget import ControlRoom
    from mrlab.widgets.gfs.widget import Gfs
    from mrlab.widgets.practice.widget import Practice
    from mrlab.widgets.predict.widget import Predict
    from mrlab.widgets.shuffle.widget import Shuffle

__all__ = ["Census", "ControlRoom", "Gfs", "Practice", "Predict", "Shuffle"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"mrlab.widgets has no {name!r}. It has {', '.join(__all__)}.")
    package = re.sub(r"\B(?=[A-Z])", "_", name).lower()  # ControlRoom is in control_room
    return getattr(import_module(f"{__name__}.{package}.widget"), name)


def __dir__() -> list[str]:
    return __all__

"""A split of a GFS file. It stands alone so that a worker can read it without loading GFS."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mrlab.inputs.memory import MemorySplit

if TYPE_CHECKING:
    from mrlab.gfs import FileSystem


@dataclass
class GfsSplit(MemorySplit):
    replicas: tuple[str, ...] = ()
    racks: tuple[str, ...] = ()
    fs: FileSystem | None = None

    def __getstate__(self) -> object:
        return vars(self) | {"fs": None}

    def where(self, key: Any) -> str:
        return super().where(key) if self.noun == "pair" else f"{key[0]}, {self.noun} {key[1]}"

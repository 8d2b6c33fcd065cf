"""Where a job's output ends up. Attempts write privately, and the winner commits by rename."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from mrlab.outputs.folder import TEMPORARY, PartFolder, part_name
from mrlab.tasks.orders import Sink
from mrlab.tasks.scratch import ScratchFolder


class Destination(ABC):
    folder: PartFolder | ScratchFolder  # what the client reads the output back from
    sink: Sink | None  # what workers write to; None if they must send the output back
    name: str | None = None  # what the user gave as `output=`

    @abstractmethod
    def commit(self, attempt_name: str, index: int, output_file: bytes | None) -> None: ...

    @abstractmethod
    def path(self, index: int) -> Path: ...

    def discard(self, attempt_name: str) -> None:
        self.folder.discard(attempt_name)

    def open(self, *, reopen: bool) -> None:
        return

    def finish(self) -> None:
        return

    def abandon(self) -> None:
        return

    def shared_paths(self) -> list[str]:
        return []


class InScratch(Destination):
    """The client's scratch folder, which only local workers can write to."""

    folder: ScratchFolder

    def __init__(self, folder: Path, *, is_local: bool) -> None:
        self.folder = ScratchFolder(folder)
        self.sink = self.folder if is_local else None

    def commit(self, attempt_name: str, index: int, output_file: bytes | None) -> None:
        if output_file is not None:
            self.folder.draft(attempt_name).write_bytes(output_file)
        self.folder.commit(attempt_name, index)

    def path(self, index: int) -> Path:
        return self.folder.part(index)


class InFolder(Destination):
    folder: PartFolder

    def __init__(self, path: Any) -> None:
        self.folder = self.sink = path if isinstance(path, PartFolder) else PartFolder(path)
        self.name = self.folder.path

    def commit(self, attempt_name: str, index: int, output_file: bytes | None) -> None:
        self.folder.commit(attempt_name, index)

    def path(self, index: int) -> Path:
        return Path(self.folder.path, part_name(index))

    def open(self, *, reopen: bool) -> None:
        self.folder.open(reopen=reopen)

    def finish(self) -> None:
        self.folder.finish()

    def abandon(self) -> None:
        self.folder.abandon()

    def shared_paths(self) -> list[str]:
        return [os.path.join(self.folder.path, TEMPORARY)]

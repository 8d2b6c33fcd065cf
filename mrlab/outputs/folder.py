"""The folder that a job writes, in which no reader can ever see half a file.

Every attempt writes a file of its own under `_temporary`. The winner's file is renamed to
`part-00000`, `part-00001`... and a rename is atomic (MapReduce paper, section 3.3). `_SUCCESS`
comes last, so a folder that has it is complete.
"""

import errno
import json
import os
import re
import shutil
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.machine.folders import write_whole
from mrlab.outputs.lines import decode_pair, encode_pair

FORMAT = "mrlab-parts"
VERSION = 1
SUCCESS = "_SUCCESS"
TEMPORARY = "_temporary"

Meter = Callable[[int], None]  # is told the size of each write


def unmetered(size: int) -> None:
    pass


def part_name(index: int) -> str:
    return f"part-{index:05d}"


def success_marker(parts: int) -> bytes:
    """The contents of `_SUCCESS`."""
    return json.dumps({"format": FORMAT, "version": VERSION, "parts": parts}).encode() + b"\n"


def part_names(marker: bytes, folder: str) -> list[str]:
    """The files that `folder` must have, going by the contents of its `_SUCCESS`."""
    try:
        header = json.loads(marker)
    except ValueError:
        header = None
    check_format(header, FORMAT, VERSION, f"{folder}/{SUCCESS}")
    if not isinstance(header.get("parts"), int) or not 0 <= header["parts"] <= 10**6:
        raise InputError(f"{SUCCESS} in {folder} is damaged. Run the job that wrote it again.")
    return [part_name(index) for index in range(header["parts"])]


class OutputFolder(ABC):
    """Where a job's output ends up. Workers `write`; only the coordinator does the rest."""

    path: str
    name: str | None = None  # what the user gave as `output=`

    @abstractmethod
    def draft(self, attempt_name: str) -> Path: ...

    @abstractmethod
    def part(self, index: int) -> Path: ...

    @abstractmethod
    def write(self, attempt_name: str, pairs: Iterable[Pair], meter: Meter) -> int | None:
        """Write an attempt's draft. Return a checksum, if users can touch the file."""

    @abstractmethod
    def read(self, index: int, checksum: int | None = None) -> Iterator[Pair]:
        """Stream the pairs that task `index` committed."""

    def commit(self, attempt_name: str, index: int) -> None:
        """Make an attempt's draft the output of task `index`."""
        os.replace(self.draft(attempt_name), self.part(index))

    def discard(self, attempt_name: str) -> None:
        """Drop the draft of an attempt that failed, or lost to another."""
        with suppress(OSError):  # it may have none; and Windows keeps a file that is still open
            self.draft(attempt_name).unlink()

    def open(self, *, reopen: bool) -> None:
        return

    def finish(self) -> None:
        return

    def abandon(self) -> None:
        return


class PartFolder(OutputFolder):
    """The folder that `output=` names."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise InputError(f"output= takes the path of a new folder, but it is {short(path)}.")
        if "://" in os.fspath(path):
            raise InputError(f"output= takes a folder on a disk, but {path} is a URL.")
        self.path = self.name = os.path.abspath(os.path.expanduser(path))
        self._temporary = Path(self.path, TEMPORARY)
        self._made_folders: list[Path] = []  # innermost first
        self._made_parts: list[Path] = []
        self._is_open = False

    def draft(self, attempt_name: str) -> Path:
        return self._temporary / attempt_name

    def part(self, index: int) -> Path:
        return Path(self.path, part_name(index))

    def open(self, *, reopen: bool = False) -> None:
        """Make the folder. One that exists is refused, unless a job is being resumed in it."""
        folder = Path(self.path)
        with self._writing():
            missing = [path for path in (folder, *folder.parents) if not path.exists()]
            try:
                folder.mkdir(parents=True, exist_ok=reopen)
            except FileExistsError:
                raise InputError(
                    f"The output folder {self.path} already exists, and a job never writes over "
                    "earlier results. Give the output a new name, or delete that folder first."
                ) from None
            self._made_folders += missing
            self._is_open = True
            self._temporary.mkdir(exist_ok=True)
            (folder / SUCCESS).unlink(missing_ok=True)

    def write(self, attempt_name: str, pairs: Iterable[Pair], meter: Meter = unmetered) -> int:
        checksum = 0
        with self._writing():
            file = self.draft(attempt_name).open("wb", 2**18)
        try:
            # The loop runs the user's reducer, whose own OSErrors are not the disk's fault.
            for data in self.encoded(pairs):
                try:
                    meter(file.write(data))
                except OSError as error:
                    raise self._cannot_write(error) from None
                checksum = zlib.crc32(data, checksum)
            with self._writing():
                file.close()
        except BaseException:
            with suppress(OSError):  # closing tries again to write what the disk refused
                file.close()
            self.discard(attempt_name)
            raise
        return checksum

    def encoded(self, pairs: Iterable[Pair]) -> Iterator[bytes]:
        return (encode_pair(key, value).encode() for key, value in pairs)

    def commit(self, attempt_name: str, index: int) -> None:
        with self._writing():
            super().commit(attempt_name, index)
        self._made_parts.append(self.part(index))

    def read(self, index: int, checksum: int | None = None) -> Iterator[Pair]:
        path = self.part(index)
        changed = f"The output file {path} was moved or changed after the job wrote it"
        # A later job may have been given this folder.
        if checksum is not None and checksum != _checksum_of(path):
            raise InputError(f"{changed}. Run the job again.")
        try:
            yield from self.decoded(path)
        except (OSError, UnicodeError, InputError) as error:
            raise InputError(f"{changed}: {str(error).rstrip('.')}. Run the job again.") from None

    def decoded(self, path: Path) -> Iterator[Pair]:
        with path.open(encoding="utf-8") as lines:
            yield from map(decode_pair, lines)

    def finish(self) -> None:
        """Clear away the attempts' files, and mark the folder complete."""
        shutil.rmtree(self._temporary, ignore_errors=True)
        with self._writing():
            self.mark_complete()
        self._is_open = False

    def mark_complete(self) -> None:
        parts = sum(bool(re.fullmatch(r"part-\d+", name)) for name in os.listdir(self.path))
        # Whole, since an empty _SUCCESS would pass for Hadoop's.
        write_whole(Path(self.path, SUCCESS), success_marker(parts))

    def abandon(self) -> None:
        """Undo an unfinished job, so that it can run again with the same `output=`."""
        if not self._is_open:
            return
        self._is_open = False
        shutil.rmtree(self._temporary, ignore_errors=True)
        for part in self._made_parts:
            with suppress(OSError):
                part.unlink()
        for folder in self._made_folders:
            with suppress(OSError):  # it stays if anyone else has put something in it
                folder.rmdir()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> InputError:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return InputError(
                f"The disk is full, so the output in {self.path} is not complete. Free some "
                "space, or give output= a folder on another disk."
            )
        return InputError(
            f"The output folder {self.path} cannot be written: {error.strerror or error}. Give "
            "output= a folder that you, and every worker, can write to."
        )


def _checksum_of(path: Path) -> int:
    checksum = 0
    with suppress(OSError), path.open("rb") as file:
        while data := file.read(2**20):
            checksum = zlib.crc32(data, checksum)
    return checksum

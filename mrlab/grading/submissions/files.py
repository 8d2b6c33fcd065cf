"""The files in a folder or zip of submissions. Nothing here writes to either."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from mrlab.errors import InputError
from mrlab.grading.notebooks.notebook import LARGEST, Unreadable, writable

# Browsers add an ending of their own to a notebook that they save.
_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)
_MOST_IN_A_STUDENTS_ZIP = 20  # notebooks
MOST_MEMBERS = 50_000  # files of any kind, where scripts are handed in
TIMESTAMP = "timestamp.txt"  # nbgrader writes it when a student hands in
_INSTALLED = {"site-packages", "node_modules"}  # other people's code, with a reduce.py of its own
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class HandedFile:
    path: PurePosixPath  # within the folder or zip; ada.zip/hw1.ipynb if a student zipped it
    modified: tuple[float, ...]
    read: Callable[[], bytes]
    size: int = 0
    link: Callable[[], str] | None = None  # if it is a symbolic link, this gives its target

    @property
    def is_notebook(self) -> bool:
        return _NOTEBOOK.search(self.path.name) is not None

    @property
    def stem(self) -> str:
        return _NOTEBOOK.sub("", self.path.name) if self.is_notebook else self.path.stem

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each folder on the way to it, and then its own, all without endings."""
        return (*without_zips(self.path.parent.parts), self.stem)

    @property
    def is_zipped(self) -> bool:
        return without_zips(self.path.parent.parts) != self.path.parent.parts


def without_zips(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(re.sub(r"(?i)\.zip$", "", name) for name in folders)


def files_at(
    place: Path, leave_out: list[Path], *, scripts: bool = False, of_class: bool = True
) -> list[HandedFile]:
    """From a student's zip come its notebooks or, with `scripts`, all its files."""
    found = _files(place, leave_out, inside=scripts and not of_class)
    files = [file for file in found if not _is_system_file(file.path)]
    by_path = {file.path: file for file in files}
    return [found for file in files for found in _opened(file, by_path, scripts)]


def _opened(
    file: HandedFile, by_path: dict[PurePosixPath, HandedFile], scripts: bool
) -> list[HandedFile]:
    """What is wanted from `file` if it is a student's zip, and otherwise the file itself."""
    if file.path.suffix.lower() != ".zip" or (scripts and file.link):
        return [file]
    try:
        members = _members(lambda: io.BytesIO(file.read()))
        inner = [m for m in members if (scripts or m.is_notebook) and not _is_system_file(m.path)]
        for folder in (file.path.parent, file.path.with_suffix("")):
            twins = [(by_path.get(folder / member.path), member) for member in inner]
            if twins and all(twin for twin, _ in twins):
                few = twins[:_MOST_IN_A_STUDENTS_ZIP]
                if all(twin and twin.read() == member.read() for twin, member in few):
                    return []  # it has been unpacked where it lies
    except (Unreadable, *_ZIP_ERRORS):
        return [file]
    if not 0 < len(inner) <= (MOST_MEMBERS if scripts else _MOST_IN_A_STUDENTS_ZIP):
        return [file]
    return [replace(m, path=file.path / m.path, modified=file.modified + m.modified) for m in inner]


def _is_system_file(path: PurePosixPath) -> bool:
    starts = (".", "__MACOSX", "__pycache__", "~$")
    return any(part.startswith(starts) or part in _INSTALLED for part in path.parts)


def _files(place: Path, leave_out: list[Path], *, inside: bool) -> Iterator[HandedFile]:
    if place.is_dir():
        skipped = [path.resolve() for path in leave_out]
        for path in _walk(place, inside=inside):
            if not any(map(path.resolve().is_relative_to, skipped)):
                yield _on_disk(path, path.relative_to(place).as_posix())
    elif not place.is_file():
        raise InputError(f"There is no folder or zip called {place}. Check the path.")
    elif _NOTEBOOK.search(place.name):
        yield _on_disk(place, place.name)
    else:
        try:
            yield from _members(lambda: place)
        except _ZIP_ERRORS:
            raise InputError(
                f"{place} is not a folder or a whole zip. Download it again, or unpack it."
            ) from None


def _walk(folder: Path, *, inside: bool) -> Iterator[Path]:
    """The files under `folder`. Unlike rglob, it goes into a student's folder that is a link."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check its rights.") from None
    for path in paths:
        if path.is_file():
            yield path
        elif path.is_dir() and not (inside and path.is_symlink()):
            yield from _walk(path, inside=True)


def _on_disk(path: Path, name: str) -> HandedFile:
    def read() -> bytes:
        try:
            with path.open("rb") as file:
                return file.read(LARGEST + 1)
        except OSError as error:
            raise Unreadable(
                "damaged file", f"The file cannot be read: {error.strerror}."
            ) from None

    status, link = path.stat(), partial(os.readlink, path) if path.is_symlink() else None
    return HandedFile(_path(name), (status.st_mtime,), read, status.st_size, link)


def _members(archive: Callable[[], Path | IO[bytes]]) -> list[HandedFile]:
    with zipfile.ZipFile(archive()) as opened:
        members = [member for member in opened.infolist() if not member.is_dir()]
    return [_member(archive, member) for member in members]


def _member(archive: Callable[[], Path | IO[bytes]], member: zipfile.ZipInfo) -> HandedFile:
    read = partial(_unzip, archive, member)
    is_link = stat.S_ISLNK(member.external_attr >> 16)  # its content is then its target
    link = (lambda: read().decode(errors="replace")) if is_link else None
    return HandedFile(_path(_name(member)), member.date_time, read, member.file_size, link)


def _unzip(archive: Callable[[], Path | IO[bytes]], member: zipfile.ZipInfo) -> bytes:
    try:
        with zipfile.ZipFile(archive()) as opened, opened.open(member) as file:
            return file.read(LARGEST + 1)
    except _ZIP_ERRORS as error:
        raise Unreadable("damaged file", f"The file cannot be unpacked: {error}") from None


def _name(member: zipfile.ZipInfo) -> str:
    # macOS writes names in UTF-8 without setting the flag that says so.
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _path(name: str) -> PurePosixPath:
    parts = unicodedata.normalize("NFC", writable(name)).replace("\\", "/").split("/")
    return PurePosixPath(*(part for part in parts if part != ".."))

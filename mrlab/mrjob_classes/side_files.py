"""The files that each task finds in its own folder: FILES, DIRS, and those that options name."""

import os
from pathlib import Path

from mrjob.conf import combine_path_lists
from mrjob.setup import name_uniquely, parse_legacy_hash_path

from mrlab.errors import InputError

MOST_BYTES = 64 * 2**20  # they travel with every task

Contents = dict[str, bytes | None]  # by path within the task's folder; None is a folder


class SideFiles:
    """Reads the files when the job starts, so that every attempt sees the same."""

    def __init__(self) -> None:
        self.contents: Contents = {}
        self._sources: dict[str, str] = {}  # by name
        self._room = MOST_BYTES

    def add_listed(self, listed: list[str], kind: str) -> None:
        """Each is a path or a pattern, of the kind "file" or "dir". `path#name` renames one."""
        for written in combine_path_lists(listed):
            found = parse_legacy_hash_path(kind, written, must_name=kind)
            self.add(found["path"], found["name"])

    def add(self, path: str, name: str | None) -> str:
        """The name by which tasks know this file."""
        path = os.path.abspath(os.path.expanduser(path))
        others = {known for known, source in self._sources.items() if source != path}
        name = name or name_uniquely(path, names_taken=others)
        if name in others:
            raise InputError(
                f"Two side files are called {name}: {self._sources[name]} and {path}. Give one "
                f"another name, as in {os.path.basename(path)}#other."
            )
        if name in (os.curdir, os.pardir):
            raise InputError(f"The side file {path} cannot be called {name}. Choose a plain name.")
        if name not in self._sources:
            self._sources[name] = path
            self._read(Path(path), name)
        return name

    def _read(self, top: Path, name: str) -> None:
        for path in [top, *sorted(top.rglob("*"))] if top.is_dir() else [top]:
            inside = (name / path.relative_to(top)).as_posix()
            self.contents[inside] = None if path.is_dir() else self._bytes_of(path)

    def _bytes_of(self, path: Path) -> bytes:
        try:
            self._room -= path.stat().st_size
            if self._room >= 0:
                return path.read_bytes()
        except OSError as error:
            raise InputError(
                f"The side file {path} cannot be read: {error.strerror}. A path in FILES or DIRS "
                "starts from the folder of the job's file. In a notebook or an option, it starts "
                "from the current folder."
            ) from None
        raise InputError(
            f"With {path}, the side files come to over {MOST_BYTES // 2**20} MB, which is the "
            "limit. Have the job open the large ones by their full paths."
        )


def unpack(contents: Contents, folder: Path) -> None:
    for name, data in contents.items():
        if data is None:
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(data)
            (folder / name).chmod(0o700)

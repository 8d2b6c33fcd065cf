"""The input of an mrjob class: lines, whatever the files are called; or whole files."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, repeat
from pathlib import Path
from typing import Any

from mrlab.contract import Pair
from mrlab.display import plural, short
from mrlab.errors import InputError
from mrlab.inputs.convert import as_source
from mrlab.inputs.file_source import FileSource, FileSplit
from mrlab.inputs.files import InputFile, is_url
from mrlab.inputs.finding import find_any_files, find_files
from mrlab.inputs.formats import Text, split_lines
from mrlab.inputs.memory import fingerprint_of
from mrlab.inputs.source import OnUnreadable, Source, Split, refuse


@dataclass(frozen=True)
class StepInput:
    """What a step's records are. Lines go through INPUT_PROTOCOL, and pairs go straight in."""

    has_lines: bool = False
    paths: dict[str, str] = field(default_factory=dict)  # of the files, by their names in keys

    def line_of(self, key: Any, value: Any) -> bytes | None:
        if self.has_lines and (key is None or _position(key)):
            if isinstance(value, str):
                return value.encode("utf-8", "surrogateescape")
            if isinstance(value, bytes):
                return value
        return None

    def file_of(self, key: Any) -> str | None:
        return position[0] if self.has_lines and (position := _position(key)) else None

    def jobconf(self, first_key: Any) -> dict[str, str]:
        """For a map task that begins at this record."""
        name, line = (self.has_lines and _position(first_key)) or ("STDIN", 1)
        path = self.paths.get(name, name)
        return {
            "mapreduce.map.input.file": path if is_url(path) else f"file://{path}",
            "mapreduce.map.input.start": str(line - 1),
        }


def _position(key: Any) -> tuple[str, int] | None:
    """The file and the line number, if that is what the key is."""
    match key:
        case (str(name), int(line)) if type(key) is tuple:
            return name, line
        case (str(name), inner) if type(key) is tuple and (position := _position(inner)):
            return f"{name}/{position[0]}", position[1]  # from `named`
    return ("STDIN", key) if type(key) is int else None


def first_input(data: Any, *, whole_files: bool) -> tuple[Source, StepInput]:
    if whole_files:
        if not _is_paths(data):
            raise InputError(
                f"mapper_raw is given the path of each input file, but the data is {short(data)}. "
                "Pass a file, a folder, a pattern or a list of Paths."
            )
        files = find_any_files(data)
        return WholeFiles(files), StepInput(True, {file.name: file.path for file in files})
    source = FileSource(find_files(data), AnyBytes()) if _is_paths(data) else as_source(data)
    if isinstance(source, FileSource):
        paths = {file.name: file.path for file in source.files}
        return FileByFile(source), StepInput(source.is_keyed_by_line, paths)
    return source, StepInput(has_lines=not hasattr(type(data), "as_source"))  # an earlier run


def _is_paths(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return any(isinstance(item, os.PathLike) for item in data[:1])
    return isinstance(data, str | os.PathLike)


@dataclass(frozen=True)
class AnyBytes(Text):
    """The protocol decodes each line. Until then, bytes that are not UTF-8 are lone surrogates."""

    def begin(self, file: InputFile, line: int, data: bytes) -> tuple[Text | None, int]:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in data[:100]:
            raise InputError(
                f"{file.name} is saved as UTF-16, which mrjob cannot read. Save it as UTF-8, or "
                "pass mrlab.read_text(path, encoding='utf-16') as the data."
            )
        return self, 0

    def pairs(self, name: str, line: int, data: bytes, bad: OnUnreadable) -> Iterator[Pair]:
        lines = split_lines(data.decode("utf-8", "surrogateescape"))
        return zip(zip(repeat(name), count(line)), lines, strict=False)


class FileByFile(Source):
    """The same records, in splits that never span two files."""

    def __init__(self, source: FileSource) -> None:
        self._source, self.name = source, source.name

    def split(self, count: int | None = None) -> list[Split]:
        splits = self._source.split(count)
        return [part for each in splits if isinstance(each, FileSplit) for part in each.apart()]

    def fingerprint(self) -> str:
        return self._source.fingerprint()


class WholeFile(Split):
    """One record: the file's path."""

    def __init__(self, file: InputFile) -> None:
        if is_url(file.path):
            raise InputError(f"mapper_raw needs a file on a disk, so download {file.path} first.")
        self._file, self.label, self.records = file, file.name, 1
        self.size, self.modified = file.size() or 0, os.stat(file.path).st_mtime_ns

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        if (self._file.size(), os.stat(self._file.path).st_mtime_ns) != (self.size, self.modified):
            raise InputError(f"{self._file.path} has changed since the job began. Run it again.")
        yield (self._file.name, 1), Path(self._file.path)

    def where(self, key: Any) -> str:
        return self.label

    def paths(self) -> list[str]:
        return [self._file.path]


class WholeFiles(Source):
    def __init__(self, files: list[InputFile]) -> None:
        self._splits, self.name = list(map(WholeFile, files)), plural(len(files), "file")

    def split(self, count: int | None = None) -> list[Split]:
        return list(self._splits)

    def fingerprint(self) -> str:
        return fingerprint_of((each.label, each.size, each.modified) for each in self._splits)

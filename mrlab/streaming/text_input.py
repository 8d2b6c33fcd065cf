"""Files cut into splits and lines as Hadoop's TextInputFormat cuts them.

Splits are ranges of bytes, chosen without reading the file. So a line may straddle two of them,
and the rule is that split [start, end) owns the lines that begin at p with start < p <= end.
"""

import bz2
import gzip
import os
import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from mrlab.contract import Pair
from mrlab.display import plural
from mrlab.errors import InputError
from mrlab.inputs.finding import files_in, matching, names_of
from mrlab.inputs.memory import fingerprint_of
from mrlab.inputs.source import OnUnreadable, Source, Split, refuse
from mrlab.streaming import properties as names
from mrlab.streaming.lines import chunks_of, to_text, whole_lines
from mrlab.streaming.properties import Properties

SLOP = 1.1  # the last split may be a tenth larger than the rest, so that none is tiny
MOST_SPLITS = 100_000
_SAMPLE_LINES = 1000
_DECOMPRESS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


@dataclass(frozen=True)
class HadoopFile:
    path: Path
    name: str
    size: int
    modified: int

    def lines(self, offset: int) -> Iterator[tuple[int, bytes]]:
        """From `offset` on, each line with its ending, and where it begins."""
        try:
            status = self.path.stat()
            if (status.st_size, status.st_mtime_ns) != (self.size, self.modified):
                raise InputError(f"{self.name} has changed since the job began. Run it again.")
            with _DECOMPRESS.get(self.path.suffix, open)(self.path, "rb") as file:
                file.seek(offset)
                for block in whole_lines(chunks_of(file), self.name):
                    for line in block.splitlines(keepends=True):
                        yield offset, line
                        offset += len(line)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"{self.path} cannot be read: {error}. Fix the file, or leave it out of the input."
            ) from None


class ByteRange(Split):
    def __init__(self, file: HadoopFile, start: int, size: int, key_separator: str | None) -> None:
        self.file, self.start, self.size, self._key_separator = file, start, size, key_separator
        whole = size == file.size
        self.label = file.name if whole else f"{file.name}, bytes {start}-{start + size - 1}"
        sample = [len(line) for _, line in islice(self._lines(), _SAMPLE_LINES)]
        self.records = len(sample)
        if len(sample) == _SAMPLE_LINES:
            unpacked = size * (4 if file.path.suffix in _DECOMPRESS else 1)  # a guess will do
            self.records = max(len(sample), unpacked * len(sample) // sum(sample))

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        name, separator = self.file.name, self._key_separator
        for offset, line in self._lines():
            text = to_text(line.rstrip(b"\r\n"))
            yield ((name, offset), text.partition(separator)[::2] if separator else text)

    def where(self, key: Any) -> str:
        return f"{self.file.name}, the line at byte {key[1]}"

    def paths(self) -> list[str]:
        return [str(self.file.path)]

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        end, to_the_end = self.start + self.size, self.start + self.size == self.file.size
        # The first line, or what is left of it, is read by the split before this one.
        for offset, line in islice(self.file.lines(self.start), int(self.start > 0), None):
            if offset > end and not to_the_end:
                return
            if offset == 0 and line.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and b"\0" in line:
                raise InputError(
                    f"{self.file.name} is saved as UTF-16, whose lines Hadoop cannot find. Save "
                    "it as UTF-8."
                )
            yield offset, line if offset else line.removeprefix(BOM_UTF8)


class TextInput(Source):
    """Records are ((file name, offset), line). With `key_separator`, the line is a pair."""

    def __init__(
        self, patterns: Iterable[Any], properties: Properties, key_separator: str | None = None
    ) -> None:
        self._files = _find_files(patterns, properties.flag(names.RECURSIVE))
        self.name = plural(len(self._files), "text file")
        total = sum(file.size for file in self._files)
        largest = min(
            total // max(1, properties.number(names.MAPS, least=0)),
            properties.number(names.BLOCK_SIZE, least=1),
            properties.number(names.LARGEST_SPLIT, least=1),
        )
        size = max(1, properties.number(names.SMALLEST_SPLIT, least=0), largest)
        if total // size > MOST_SPLITS:
            raise InputError(
                f"Splits of {plural(size, 'byte')} would make over {MOST_SPLITS:,} map tasks, "
                "which is the limit. Ask for larger splits, or for fewer maps."
            )
        self.ranges = [
            ByteRange(file, *span, key_separator)
            for file in self._files
            for span in _spans(file, size)
        ]

    def split(self, count: int | None = None) -> list[Split]:
        return list(self.ranges)  # the job's properties have settled the count

    def fingerprint(self) -> str:
        return fingerprint_of(map(repr, self._files))

    def owner(self, key: tuple[str, int] | None) -> int:
        """The number of the split that has this record; for None, of one that has no records."""
        for number, split in enumerate(self.ranges):
            if key is None and not split.records:
                return number
            last = split.start + split.size
            if key and key[0] == split.file.name and (key[1] <= last or last == split.file.size):
                return number
        return 0


def _spans(file: HadoopFile, size: int) -> Iterator[tuple[int, int]]:
    start = 0
    while (file.size - start) / size > SLOP and file.path.suffix not in _DECOMPRESS:
        yield start, size
        start += size
    yield start, file.size - start


def local_path(path: Any) -> str:
    text = os.fspath(path)
    if text.startswith("file:/"):
        from urllib.request import url2pathname

        return url2pathname(text.removeprefix("file:").removeprefix("//"))
    if "://" in text or not text:
        raise InputError(f"{text!r} is not a path on this machine's disk. Give one that is.")
    return os.path.expanduser(text)


def _find_files(patterns: Iterable[Any], recursive: bool) -> list[HadoopFile]:
    patterns = list(patterns)
    paths = [
        path
        for written in patterns
        for pattern in _cut_at_commas(local_path(written))
        for path in _files_for(local_path(pattern), recursive)
    ]
    if not paths:
        raise InputError(
            f"The input {', '.join(map(str, patterns))} has no files to read. Names that start "
            "with _ or . are skipped, as on Hadoop."
        )
    unique = list(dict.fromkeys(paths))  # but as on Hadoop, a file given twice is read twice
    called = dict(zip(unique, names_of(unique), strict=True))
    return [
        HadoopFile(Path(path), called[path], status.st_size, status.st_mtime_ns)
        for path, status in zip(paths, map(os.stat, paths), strict=True)
    ]


def _cut_at_commas(written: str) -> list[str]:
    """Commas separate one pattern from the next, except within braces or in a real file's name."""
    if os.path.exists(written):
        return [written]
    patterns: list[str] = []
    for piece in written.split(","):
        if patterns and patterns[-1].count("{") > patterns[-1].count("}"):
            patterns[-1] += f",{piece}"
        else:
            patterns.append(piece)
    return patterns


def _files_for(pattern: str, recursive: bool) -> Iterator[str]:
    choices = map(os.path.abspath, _choices(pattern))
    found = dict.fromkeys(path for choice in choices for path in matching(choice, lambda _: False))
    if pattern.endswith(("/", os.sep)):
        found = dict.fromkeys(filter(os.path.isdir, found))
    if not found:
        raise InputError(
            f"The input {pattern} does not exist, or matches no file. Check the path: it is "
            f"taken from {os.getcwd()}."
        )
    for path in (path for path in found if not _is_hidden(os.path.basename(path))):
        inside = [] if recursive else sorted(Path(path).glob("*"))
        if folders := [one for one in inside if one.is_dir() and not _is_hidden(one.name)]:
            raise InputError(
                f"{folders[0]} is in the input folder, but is not a file. Name the files with a "
                f"pattern or, to read folders within folders, set {names.RECURSIVE}=true."
            )
        yield from files_in(path, _is_hidden)


def _choices(pattern: str) -> list[str]:
    """Hadoop's patterns have {a,b}, and their ** is the same as *."""
    if os.path.exists(pattern):
        return [pattern]
    if braces := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: braces.start()], pattern[braces.end() :]
        return [one for part in braces[1].split(",") for one in _choices(before + part + after)]
    return [re.sub(r"\*+", "*", pattern)]


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))

"""Files cut into splits and lines as Hadoop's input formats cut them.

Splits are ranges of bytes, chosen without reading the file. So a line may straddle two of them,
and the rule is that split [start, end) owns the lines that begin at p with start < p <= end.
Only NLineInputFormat reads the file first, to put the same number of lines in each split.
"""

import bz2
import gzip
import os
import re
import sys
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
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

FORMATS = TEXT, KEY_VALUE, N_LINE = "TextInputFormat", "KeyValueTextInputFormat", "NLineInputFormat"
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


@dataclass(frozen=True)
class LineShape:
    """What a mapper is given for a line. An input format makes a key and a value of each."""

    separator: str | None  # the key ends here. With None, the key is the line's offset
    with_key: bool

    def of(self, offset: int, line: str) -> str | tuple[object, str]:
        key, value = line.partition(self.separator)[::2] if self.separator else (offset, line)
        return (key, value) if self.with_key else value


class ByteRange(Split):
    def __init__(self, file: HadoopFile, start: int, size: int, shape: LineShape) -> None:
        self.file, self.start, self.size, self._shape = file, start, size, shape
        whole = size == file.size
        self.label = file.name if whole else f"{file.name}, bytes {start}-{start + size - 1}"
        self.records = self._count()

    def _count(self) -> int:
        sample = [len(line) for _, line in islice(self._lines(), _SAMPLE_LINES)]
        if len(sample) < _SAMPLE_LINES:
            return len(sample)
        unpacked = self.size * (4 if self.file.path.suffix in _DECOMPRESS else 1)  # a guess will do
        return max(len(sample), unpacked * len(sample) // sum(sample))

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        name, shape = self.file.name, self._shape
        is_plain = shape == LineShape(None, with_key=False)  # the usual case, with no call
        for offset, line in self._lines():
            text = to_text(line.rstrip(b"\r\n"))
            yield (name, offset), text if is_plain else shape.of(offset, text)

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
            yield offset, line if offset else self._without_mark(line)

    def _without_mark(self, first_line: bytes) -> bytes:
        if first_line.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and b"\0" in first_line:
            raise InputError(
                f"{self.file.name} is saved as UTF-16, whose lines Hadoop cannot find. Save "
                "it as UTF-8."
            )
        return first_line.removeprefix(BOM_UTF8)


class LineRange(ByteRange):
    """So many lines, from `begin` up to `end`. `first` is the number of the first of them."""

    def __init__(
        self, file: HadoopFile, begin: int, end: int, first: int, lines: int, shape: LineShape
    ) -> None:
        self._begin, self.records = begin, lines
        # As on Hadoop, the range is moved back by a byte, so that the usual rule gives these lines.
        start = max(0, begin - 1)
        super().__init__(file, start, end - 1 - start, shape)
        last = first + lines - 1
        self.label = f"{file.name}, " + (f"lines {first}-{last}" if lines > 1 else f"line {first}")

    def _count(self) -> int:
        return self.records

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        for offset, line in islice(self.file.lines(self._begin), self.records):
            yield offset, line if offset else self._without_mark(line)


class TextInput(Source):
    """Records are ((file name, offset), line). If the mapper gets keys, the line is a pair."""

    def __init__(
        self, patterns: Iterable[Any], properties: Properties, input_format: str = TEXT
    ) -> None:
        self._files = _find_files(patterns, properties)
        self.name = plural(len(self._files), "text file")
        # Hadoop Streaming drops the keys of TextInputFormat alone, unless it is told otherwise.
        told = properties[names.IGNORE_KEY]
        shape = LineShape(
            properties[names.INPUT_SEPARATOR] if input_format == KEY_VALUE else None,
            with_key=not properties.flag(names.IGNORE_KEY) if told else input_format != TEXT,
        )
        cut = _by_lines if input_format == N_LINE else _by_bytes
        self.ranges = cut(self._files, properties, shape)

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


def _by_bytes(files: list[HadoopFile], properties: Properties, shape: LineShape) -> list[ByteRange]:
    total = sum(file.size for file in files)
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
    return [ByteRange(file, *span, shape) for file in files for span in _spans(file, size)]


def _by_lines(files: list[HadoopFile], properties: Properties, shape: LineShape) -> list[ByteRange]:
    each = properties.number(names.LINES_PER_MAP, least=1)
    every = (split for file in files for split in _line_ranges(file, each, shape))
    if len(ranges := list(islice(every, MOST_SPLITS + 1))) > MOST_SPLITS:
        raise InputError(
            f"Splits of {plural(each, 'line')} would make over {MOST_SPLITS:,} map tasks, "
            f"which is the limit. Raise {names.LINES_PER_MAP}."
        )
    if not ranges:
        raise InputError(f"The input has no lines, so {N_LINE} would make no map task. Check it.")
    return ranges


def _line_ranges(file: HadoopFile, each: int, shape: LineShape) -> Iterator[ByteRange]:
    if file.path.suffix in _DECOMPRESS:
        raise InputError(f"{N_LINE} cannot cut {file.name}, which is compressed. Unpack it first.")
    begin, first = 0, 1
    for number, (offset, line) in enumerate(file.lines(0), 1):
        end = offset + len(line)
        if number % each == 0 or end == file.size:
            yield LineRange(file, begin, end, first, number - first + 1, shape)
            begin, first = end, number + 1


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


def _find_files(patterns: Iterable[Any], properties: Properties) -> list[HadoopFile]:
    patterns = list(patterns)
    paths = [
        path
        for written in patterns
        for pattern in _cut_at_commas(local_path(written))
        for path in _files_for(local_path(pattern), properties)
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


def _files_for(pattern: str, properties: Properties) -> Iterator[str]:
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
        is_flat = os.path.isdir(path) and not properties.flag(names.RECURSIVE)
        folders = _subfolders(path, properties) if is_flat else []
        yield from files_in(path, partial(_is_left_out, folders))


def _subfolders(path: str, properties: Properties) -> list[str]:
    """The folders in an input folder. madoop skips them, and Hadoop stops unless told to skip."""
    inside = [one for one in sorted(Path(path).glob("*")) if not _is_hidden(one.name)]
    folders = [one.name for one in inside if one.is_dir()]
    cure = f"To read folders within folders, set {names.RECURSIVE}=true."
    if folders and (len(folders) == len(inside) or not properties.flag(names.SKIP_FOLDERS)):
        raise InputError(
            f"{os.path.join(path, folders[0])} is in the input folder, but is not a file. "
            f"Name the files with a pattern. {cure}"
        )
    if folders:
        listed = ", ".join(f"{name}/" for name in folders[:5]) + ", ..." * (len(folders) > 5)
        print(f"Warning: skipped {listed} in {path}. {cure}", file=sys.stderr)
    return folders


def _is_left_out(folders: list[str], name: str) -> bool:
    return _is_hidden(name) or name in folders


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

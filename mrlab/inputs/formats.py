"""How bytes become records, for the formats that have one record to a line.

Every method is given a block: some whole lines of a file. The fast paths leave all the work on
a block to C, so the map loop runs no Python of ours between one record and the next.
"""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, count, repeat
from typing import ClassVar

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import InputError
from mrlab.inputs.files import InputFile, is_wide
from mrlab.inputs.source import OnUnreadable

MAX_RECORD_BYTES = 16 * 2**20


def count_lines(data: bytes) -> int:
    """How many lines there are. One ends at LF, CRLF or CR, or at the end of the data."""
    breaks = data.count(b"\n")
    if b"\r" in data:
        breaks += data.count(b"\r") - data.count(b"\r\n")
    return breaks + (data[-1:] not in b"\r\n")


def split_lines(text: str) -> list[str]:
    # Not str.splitlines, which also breaks at form feeds and so disagrees with every editor.
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def may_have_blank_line(data: bytes, filler: bytes) -> bool:
    """Whether a line might hold nothing but `filler`. It is much quicker than counting them."""
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return True
    pattern = b"\n[" + re.escape(filler) + b"\r]*+\n"
    return re.search(pattern, b"\n" + data.removesuffix(b"\n") + b"\n") is not None


@dataclass(frozen=True)
class Text:
    """Each line is a record, blank or not. The other formats build on this one."""

    encoding: str = "utf-8"
    skip_lines: int = 0

    noun: ClassVar[str] = "text file"
    unit: ClassVar[str] = "line"  # what the numbers in keys and labels count
    keyed_by_line: ClassVar[bool] = True
    max_record_bytes: ClassVar[float] = MAX_RECORD_BYTES

    @property
    def codec(self) -> str:
        """The encoding of a block."""
        return "utf-8" if is_wide(self.encoding) else self.encoding

    def begin(self, file: InputFile, line: int, data: bytes) -> "tuple[Text | None, int]":
        """Read a file's header: the format for the rest (None if not yet), and the bytes used."""
        return self, 0

    def measure(self, data: bytes, lines: int, last: bool) -> tuple[int, int]:
        """How many bytes at the start of these `lines` lines are whole records, and how many."""
        return len(data), lines

    def count(self, data: bytes) -> int:
        """How many of the format's units a block has."""
        return count_lines(data)

    def starts(self, data: bytes) -> list[int]:
        """The offset of each record in a block."""
        return list(accumulate(map(len, data.splitlines(keepends=True)), initial=0))[:-1]

    def pairs(self, name: str, line: int, data: bytes, bad: OnUnreadable) -> Iterator[Pair]:
        """The pairs in a block that starts at line `line` of the file `name`."""
        try:
            lines = split_lines(data.decode(self.codec))
        except UnicodeError:
            return self._decoded(name, line, data.splitlines(), bad)
        return zip(zip(repeat(name), count(line)), lines, strict=False)

    def _decoded(
        self, name: str, first: int, raws: list[bytes], bad: OnUnreadable
    ) -> Iterator[Pair]:
        """One record at a time, to find those that are in another encoding."""
        for line, raw in enumerate(raws, first):
            try:
                text = raw.decode(self.codec)
            except UnicodeError:
                bad((name, line), raw, self.undecodable(name, line, raw))
            else:
                yield (name, line), text

    def undecodable(self, name: str, line: int, raw: bytes) -> InputError:
        if raw.startswith(b"PK\3\4"):
            return InputError(f"{name} is an Excel, Word or zip file. Save it as CSV or text.")
        likely = "utf-16-be" if raw[:1] == b"\0" else "utf-16-le" if b"\0" in raw else "cp1252"
        if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            likely = "utf-16"
        return InputError(
            f"{name}, {self.unit} {line} is not {self.encoding} text: {short(raw)}. Pass the "
            f"encoding that the file was saved in, such as encoding={likely!r}, to read_text, "
            "read_csv or read_jsonl; or save the file again as UTF-8."
        )

    def too_long(self, name: str, line: int) -> InputError:
        return InputError(
            f"{name}, line {line} is longer than {MAX_RECORD_BYTES // 2**20} MB, the limit for "
            "one record. Check that the file is text, with one record to a line."
        )


@dataclass(frozen=True)
class ParsedLines(Text):
    """Each line that is not blank is parsed by itself."""

    blank: ClassVar[str] = " \t"

    def parse(self, key: tuple[str, int], text: str) -> Pair:
        """The pair for one line. An InputError from here says what is wrong, but not where."""
        raise NotImplementedError

    def measure(self, data: bytes, lines: int, last: bool) -> tuple[int, int]:
        blanks = may_have_blank_line(data, self.blank.encode())
        return len(data), len(self.starts(data)) if blanks else lines

    def starts(self, data: bytes) -> list[int]:
        lines = zip(super().starts(data), data.splitlines(), strict=True)
        blank = self.blank.encode()
        return [start for start, raw in lines if raw.strip(blank)]

    def pairs(self, name: str, line: int, data: bytes, bad: OnUnreadable) -> Iterator[Pair]:
        for key, text in super().pairs(name, line, data, bad):
            if text.strip(self.blank):
                try:
                    pair = self.parse(key, text)
                except InputError as error:
                    bad(key, text, InputError(f"{name}, line {key[1]}: {error}"))
                else:
                    yield pair


@dataclass(frozen=True)
class JsonLines(ParsedLines):
    noun: ClassVar[str] = "JSON file"

    def parse(self, key: tuple[str, int], text: str) -> Pair:
        try:
            return key, json.loads(text)
        except (ValueError, RecursionError) as error:
            why = str(error)
            if isinstance(error, json.JSONDecodeError):
                why = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise InputError(
                f"{short(text)} is not JSON ({why}). JSON Lines has one whole value to a line. "
                "If the file is one JSON document, its name must end in .json. Any title above "
                "the JSON needs skip_lines=."
            ) from None

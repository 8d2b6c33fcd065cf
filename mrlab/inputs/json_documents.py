"""A JSON file that is not JSON Lines: one list, or objects that each take several lines.

Its records are the list's items, or the objects. They are found one at a time, so a list may be
larger than memory, and is cut into splits like any other file.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise, repeat
from typing import ClassVar

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import InputError
from mrlab.inputs.formats import MAX_RECORD_BYTES, Text, count_lines
from mrlab.inputs.source import OnUnreadable

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_GAP = re.compile(r"[ \t\r\n]*,?[ \t\r\n]*")
_LONGEST_WORD = len("-Infinity")


def is_document(lines: list[bytes]) -> bool:
    """Whether a file whose first one or two lines are these is something other than JSON Lines."""
    first = lines[0].lstrip() if lines else b""
    if first.startswith(b"["):
        return len(lines) == 1 or not _is_value(first)
    # One broken line does not make a document of JSON Lines.
    return first.startswith(b"{") and not any(map(_is_value, lines))


def _is_value(line: bytes) -> bool:
    try:
        json.loads(line.decode("latin-1"))
    except (ValueError, RecursionError):
        return False
    return len(line) <= MAX_RECORD_BYTES


@dataclass(frozen=True)
class JsonDocument(Text):
    """A block is some whole items, each with the comma and the spaces that follow it.

    Items are found in the bytes read as Latin-1, where an index is also an offset.
    """

    is_list: bool = False

    unit: ClassVar[str] = "item"

    def opening(self, data: bytes) -> int:
        """How many bytes at the top of the file come before the first item."""
        rest = data.lstrip()
        return len(data) - len(rest.removeprefix(b"[").lstrip())

    def whole_items(self, data: bytes, last: bool) -> tuple[int, int]:
        """How many bytes at the start are whole items, and how many. Raises json's own error."""
        text, used, items = data.decode("latin-1"), 0, 0
        while True:
            try:
                end = _past(_SPACE, text, _value_end(text, used))
                if last and self._is_ending(text, end):
                    return end, items + 1
                if self.is_list and not text.startswith(",", end):
                    closed = text.startswith("]", end)
                    problem = "Extra data" if closed else "Expecting ',' or ']'"
                    raise json.JSONDecodeError(problem, text, _past(_SPACE, text, end + closed))
            except json.JSONDecodeError as error:
                cut_off = len(text) - error.pos <= _LONGEST_WORD or "Unterminated" in error.msg
                if cut_off and not last:
                    return used, items
                raise
            following = _past(_SPACE, text, end + self.is_list)
            if following == len(text) and not last:
                return used, items  # what comes next may be the end of the file
            used, items = following, items + 1

    def count(self, data: bytes) -> int:
        return len(self.starts(data))

    def starts(self, data: bytes) -> list[int]:
        text, starts = data.decode("latin-1"), [0]
        while starts[-1] < len(text):
            starts.append(_past(_GAP, text, _value_end(text, starts[-1])))
        return starts[:-1]

    def pairs(self, name: str, line: int, data: bytes, bad: OnUnreadable) -> Iterator[Pair]:
        if self.is_list:
            try:
                items = json.loads(f"[{data.rstrip().removesuffix(b',').decode(self.codec)}]")
            except UnicodeError:
                pass  # the slow way finds out which item it is
            else:
                return zip(zip(repeat(name), count(line)), items, strict=False)
        raws = [data[start:end] for start, end in pairwise([*self.starts(data), len(data)])]
        texts = self._decoded(name, line, raws, bad)
        return ((key, _DECODER.raw_decode(text)[0]) for key, text in texts)

    def too_long(self, name: str, line: int) -> InputError:
        return InputError(
            f"{name}, line {line} starts a value longer than {MAX_RECORD_BYTES // 2**20} MB, the "
            "limit for one record. If the records are a list inside it, load the file with "
            "json.load and pass that list."
        )

    def broken(self, name: str, line: int, error: json.JSONDecodeError) -> InputError:
        """The error for bytes that start on line `line`."""
        line += count_lines(error.doc[: error.pos].encode("latin-1") + b".") - 1
        rest = error.doc[error.pos : error.pos + 40].encode("latin-1").decode(self.codec, "ignore")
        place = short(rest.splitlines()[0]) if rest.strip() else "the end of the file"
        return InputError(
            f"{name}, line {line} is not JSON: {error.msg.removesuffix(' at')} at {place}. Fix "
            "the file there. If it is cut short, get it again."
        )

    def _is_ending(self, text: str, index: int) -> bool:
        if self.is_list:
            return text.startswith("]", index) and _past(_SPACE, text, index + 1) == len(text)
        return index == len(text)


def _past(pattern: re.Pattern[str], text: str, index: int) -> int:
    found = pattern.match(text, index)
    return found.end() if found else index


def _value_end(text: str, index: int) -> int:
    try:
        return _DECODER.raw_decode(text, index)[1]
    except json.JSONDecodeError:
        raise
    except (ValueError, RecursionError) as error:  # thousands of digits, or of brackets
        raise json.JSONDecodeError(str(error).partition(":")[0], text, index) from None

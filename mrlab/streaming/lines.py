r"""Lines of bytes as pairs of text, and back, without changing a byte.

Bytes that are not UTF-8 travel as Python's lone surrogates, so the stages show readable text and
the programs still get exactly what was written.

>>> to_bytes(to_text(b"caf\xe9"))
b'caf\xe9'
>>> Fields(".", 2).pair("11.12.1.2")
('11.12', '1.2')
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from operator import itemgetter
from typing import IO, NamedTuple

from mrlab.errors import InputError
from mrlab.inputs.formats import split_lines

CHUNK_BYTES = 2**16
LONGEST_LINE = 64 * 2**20


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def whole_lines(chunks: Iterable[bytes], source: str) -> Iterator[bytes]:
    """The same bytes, in blocks that end where a line does: at LF, CRLF or a lone CR."""
    held = bytearray()
    for chunk in chunks:
        # A CR at the very end may be the first half of a CRLF.
        if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1:
            yield bytes(held) + chunk[:end]
            held.clear()
        held += chunk[end:]
        if len(held) > LONGEST_LINE:
            raise InputError(
                f"{source} has a line longer than {LONGEST_LINE // 2**20} MB, the limit for one "
                "record. End each record with a line break."
            )
    if held:
        yield bytes(held)


def lines_in(block: bytes) -> list[str]:
    return split_lines(to_text(block))


class Fields(NamedTuple):
    """A line's key is its first `in_key` fields. A line with no more than that is all key."""

    separator: str = "\t"
    in_key: int = 1

    def pair(self, line: str) -> tuple[str, str]:
        fields = line.split(self.separator, self.in_key)
        if len(fields) <= self.in_key:
            return line, ""
        return self.separator.join(fields[:-1]), fields[-1]

    def pairs(self, block: bytes) -> Iterator[tuple[str, str]]:
        lines = lines_in(block)
        if self.in_key == 1:  # the usual case, with no Python loop
            return map(itemgetter(0, 2), map(str.partition, lines, repeat(self.separator)))
        return map(self.pair, lines)

"""Records that can be found again among padding, fragments and duplicates (§2.7.2).

    mark (2 bytes) | checksum (4) | writer (2) | sequence (4) | length (4) | the record's bytes

The checksum covers all that follows it. Writer and sequence together are the record's id.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

MARK = b"\xabR"
_PREFIX = struct.Struct(">2sI")
_FIELDS = struct.Struct(">HII")
OVERHEAD = _PREFIX.size + _FIELDS.size


class Piece(NamedTuple):
    """Part of a file: a "record", a "duplicate", "padding" (or a hole), or a "fragment"."""

    start: int
    end: int
    kind: str
    id: tuple[int, int] | None
    data: bytes


def frame(record_id: tuple[int, int], data: bytes) -> bytes:
    checked = _FIELDS.pack(*record_id, len(data)) + data
    return _PREFIX.pack(MARK, crc32(checked)) + checked


def record_at(data: bytes, start: int) -> Piece | None:
    if not data.startswith(MARK, start) or start + OVERHEAD > len(data):
        return None
    _, checksum = _PREFIX.unpack_from(data, start)
    writer, sequence, length = _FIELDS.unpack_from(data, start + _PREFIX.size)
    end = start + OVERHEAD + length
    if end > len(data) or crc32(data[start + _PREFIX.size : end]) != checksum:
        return None
    return Piece(start, end, "record", (writer, sequence), data[start + OVERHEAD : end])


def scan(data: bytes) -> Iterator[Piece]:
    """All of `data`, in pieces. After bytes that fail the checksum, look for the next mark."""
    seen = set()
    done = position = 0
    while (position := data.find(MARK, position)) >= 0:
        if not (record := record_at(data, position)):
            position += 1
            continue
        yield from _junk(data, done, position)
        yield record._replace(kind="duplicate") if record.id in seen else record
        seen.add(record.id)
        done = position = record.end
    yield from _junk(data, done, len(data))


def _junk(data: bytes, start: int, end: int) -> Iterator[Piece]:
    if start < end:
        fragment = data[start:end].strip(b"\0")
        yield Piece(start, end, "fragment" if fragment else "padding", None, fragment)

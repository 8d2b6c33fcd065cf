"""The pre-scan: one pass over a file that notes where its records are, and keeps none of them.

It leaves a list of blocks. A block starts and ends between records, and knows its first line
number and its checksum, so a worker can start reading at any block and can tell if it has changed.
"""

import json
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO, NamedTuple

from mrlab.errors import InputError
from mrlab.inputs.files import InputFile, read_exactly
from mrlab.inputs.formats import JsonLines, Text, count_lines
from mrlab.inputs.json_documents import JsonDocument, is_document

BLOCK_BYTES = 2**18  # small enough that a block's lines stay in the processor's cache


@dataclass(frozen=True)
class ScannedFile:
    file: InputFile
    format: Text  # for a CSV file, with the columns from its own header
    size: int | None  # on disk, at the time of the scan


class Block(NamedTuple):
    origin: ScannedFile
    start: int
    size: int
    line: int  # the number of its first line; in a JSON document, of its first item
    lines: int
    records: int
    checksum: int

    def verified(self, stream: BinaryIO) -> bytes:
        """Its bytes, from a stream that stands at its start."""
        data = read_exactly(stream, self.size)
        if len(data) != self.size or zlib.crc32(data) != self.checksum:
            raise changed(self.origin.file)
        return data


def changed(file: InputFile) -> InputError:
    return InputError(
        f"{file.path} has changed since the job started, so its splits no longer fit it. "
        "Run the job again."
    )


def scan(file: InputFile, format: Text) -> Iterator[tuple[Block, bytes]]:
    """Each block of a file that has any records, with its bytes."""
    if isinstance(format, JsonLines) and file.extension not in (".jsonl", ".ndjson"):
        start, top = _top_of_json(file, format)
        if is_document(_first_two_lines(top)):
            document = JsonDocument(format.encoding, is_list=top.lstrip().startswith(b"["))
            opening = document.opening(top)
            if document.is_list and top[opening:].strip() == b"]":
                return iter(())
            line = format.skip_lines + count_lines(top[:opening] + b".")
            return _scan_items(file, document, start + opening, line)
    return _scan_lines(file, format)


def _scan_lines(file: InputFile, format: Text) -> Iterator[tuple[Block, bytes]]:
    size = file.size()
    origin = None  # until the header, if the format has one, is read
    start, line, waiting = 0, 1, b""  # `waiting` is read but in no block; it begins at `start`
    with file.open(format.encoding) as stream:
        while True:
            waiting, last = _read_on(stream, waiting, file, format, line)
            if start == 0 and waiting.startswith(BOM_UTF8):
                start, waiting = len(BOM_UTF8), waiting.removeprefix(BOM_UTF8)
            data = waiting if last else _whole_lines(waiting)

            if origin is None:
                ready, used = _read_top(file, format, line, data)
                start, line = start + used, line + count_lines(data[:used])
                data, waiting = data[used:], waiting[used:]
                if ready and line > format.skip_lines:
                    origin = ScannedFile(file, ready, size)

            if origin and data:
                lines = count_lines(data)
                used, records = origin.format.measure(data, lines, last)
                if used < len(data):
                    data = data[:used]
                    lines = count_lines(data)
                if records:
                    yield Block(origin, start, used, line, lines, records, zlib.crc32(data)), data
                start, line, waiting = start + used, line + lines, waiting[used:]
            if last:
                return


def _scan_items(
    file: InputFile, format: JsonDocument, start: int, line: int
) -> Iterator[tuple[Block, bytes]]:
    origin, number, waiting, last = ScannedFile(file, format, file.size()), 1, b"", False
    with file.open(format.encoding, start) as stream:
        while not last:
            waiting, last = _read_on(stream, waiting, file, format, line)
            try:
                used, items = format.whole_items(waiting, last)
            except json.JSONDecodeError as error:
                raise format.broken(file.name, line, error) from None
            data, waiting = waiting[:used], waiting[used:]
            if items:
                yield Block(origin, start, used, number, items, items, zlib.crc32(data)), data
                start, number = start + used, number + items
                line += count_lines(data + b".") - 1


def _read_on(
    stream: BinaryIO, waiting: bytes, file: InputFile, format: Text, line: int
) -> tuple[bytes, bool]:
    """`waiting` with some more of the file, and whether that is the last of it."""
    room = format.max_record_bytes + 3 - len(waiting)  # with slack for its line break
    if room <= 0:
        raise format.too_long(file.name, line)
    # Reads double while a record is unfinished, so that a long one costs linear time.
    wanted = int(min(max(BLOCK_BYTES, len(waiting)), room))
    fresh = read_exactly(stream, wanted)
    return waiting + fresh, len(fresh) < wanted


def _top_of_json(file: InputFile, format: Text) -> tuple[int, bytes]:
    """Where the JSON starts, and enough of it to tell its form: two whole lines, if it has them."""
    data = b""
    with file.open(format.encoding) as stream:
        while True:
            fresh = read_exactly(stream, max(BLOCK_BYTES, len(data)))
            data += fresh
            lines = data.removeprefix(BOM_UTF8).splitlines(keepends=True)[format.skip_lines :]
            enough = sum(not line.isspace() for line in lines) > 2
            if enough or not fresh or len(data) > format.max_record_bytes:
                top = b"".join(lines)
                return len(data) - len(top), top


def _first_two_lines(data: bytes) -> list[bytes]:
    return list(islice(filter(bytes.strip, data.splitlines()), 2))


def _whole_lines(data: bytes) -> bytes:
    # A CR at the very end may be half of a CRLF.
    end = data.rfind(b"\n") + 1
    return data[: max(end, data.rfind(b"\r", end, -1) + 1)]


def _read_top(file: InputFile, format: Text, line: int, data: bytes) -> tuple[Text | None, int]:
    """As `format.begin`, but past any of its `skip_lines` that are still to come."""
    to_skip = max(0, format.skip_lines + 1 - line)
    skipped = data.splitlines(keepends=True)[:to_skip] if to_skip else []
    size = sum(map(len, skipped))
    ready, header_size = format.begin(file, line + len(skipped), data[size:])
    return ready, size + header_size

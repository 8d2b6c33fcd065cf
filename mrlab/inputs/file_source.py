"""Files as a job's input. The client scans them; each worker then reads only its own blocks."""

import copy
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

from mrlab.contract import Pair
from mrlab.display import plural
from mrlab.inputs.cutting import cut
from mrlab.inputs.files import InputFile, is_url, skip
from mrlab.inputs.formats import Text
from mrlab.inputs.memory import fingerprint_of
from mrlab.inputs.scan import Block, changed, scan
from mrlab.inputs.source import OnUnreadable, Source, Split, refuse, span, split_count


class FileSplit(Split):
    """Some consecutive blocks, of one file or of several.

    mrlab's own data is `carried` to another machine, which would have it at another path.
    """

    def __init__(self, blocks: list[Block], carried: bool) -> None:
        self._carried = carried
        self._contents: list[tuple[Block, bytes]] = []  # once it has been made portable
        self.label = _label(blocks)
        self.records = sum(block.records for block in blocks)
        self.size = sum(block.size for block in blocks)
        self._by_file = [list(run) for _, run in groupby(blocks, lambda block: id(block.origin))]

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        return chain.from_iterable(
            block.origin.format.pairs(block.origin.file.name, block.line, data, on_unreadable)
            for block, data in self._contents or self._open()
        )

    def where(self, key: Any) -> str:
        for origin in (blocks[0].origin for blocks in self._by_file):
            match key:
                case (origin.file.name, number) if origin.format.keyed_by_line:
                    return f"{origin.file.name}, {origin.format.unit} {number}"
        return f"{super().where(key)} in {self.label}"

    def paths(self) -> list[str]:
        paths = (blocks[0].origin.file.path for blocks in self._by_file)
        return [path for path in paths if not is_url(path) and not self._contents]

    def portable(self) -> Split:
        sent = copy.copy(self)
        sent._contents = list(self._open()) if self._carried else []
        return sent

    def apart(self) -> list["FileSplit"]:
        """A split for each of its files."""
        return [FileSplit(blocks, self._carried) for blocks in self._by_file] or [self]

    def _open(self) -> Iterator[tuple[Block, bytes]]:
        # A checksum cannot show that lines were added after the last block, but the size can.
        for origin in (blocks[0].origin for blocks in self._by_file):
            if origin.file.size() != origin.size:
                raise changed(origin.file)
        return chain.from_iterable(map(_load, self._by_file))


class FileSource(Source):
    """Some files, all in one format."""

    def __init__(
        self, files: list[InputFile], format: Text, name: str = "", *, carried: bool = False
    ) -> None:
        self.name = name or (files[0].name if len(files) == 1 else plural(len(files), format.noun))
        self.files, self.is_keyed_by_line = files, format.keyed_by_line
        self._format = format
        self._carried = carried
        self._scans: dict[InputFile, tuple[object, list[Block]]] = {}

    def split(self, count: int | None = None) -> list[Split]:
        split_count(count, size=0)  # refuse a bad count before a long scan
        blocks = self._blocks()
        count = split_count(count, size=sum(block.size for block in blocks))
        return [FileSplit(run, self._carried) for run in cut(blocks, count)]

    def fingerprint(self) -> str:
        return fingerprint_of(
            (b.origin.file.name, b.origin.format, b.line, b.size, b.checksum)
            for b in self._blocks()
        )

    def __iter__(self) -> Iterator[Pair]:
        # No pre-scan: a look at the first records of a huge file should be instant.
        return chain.from_iterable(
            block.origin.format.pairs(file.name, block.line, data, refuse)
            for file in self.files
            for block, data in scan(file, self._format)
        )

    def _blocks(self) -> list[Block]:
        """The blocks of every file. A file is scanned again only if it may have changed."""
        for file in self.files:
            stamp = file.stamp()
            if file not in self._scans or self._scans[file][0] != stamp:
                self._scans[file] = stamp, [block for block, _ in scan(file, self._format)]
        return [block for file in self.files for block in self._scans[file][1]]


def _load(blocks: list[Block]) -> Iterator[tuple[Block, bytes]]:
    """Some blocks of one file, in order, with their bytes."""
    origin, position = blocks[0].origin, blocks[0].start
    with origin.file.open(origin.format.encoding, position) as stream:
        for block in blocks:
            skip(stream, block.start - position)  # blank lines between blocks
            yield block, block.verified(stream)
            position = block.start + block.size


def _label(blocks: list[Block]) -> str:
    if not blocks:
        return "no records"
    first, last = blocks[0], blocks[-1]
    if first.origin is not last.origin:
        return f"{first.origin.file.name} to {last.origin.file.name}"
    numbers = span(first.origin.format.unit, first.line, last.line + last.lines - 1)
    return f"{first.origin.file.name}, {numbers}"

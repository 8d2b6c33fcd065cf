"""Part files as Hadoop's TextOutputFormat writes them: raw bytes, with nothing quoted."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mrlab.contract import Pair
from mrlab.outputs.folder import SUCCESS, PartFolder
from mrlab.streaming.lines import Fields, chunks_of, lines_in, to_bytes, whole_lines


class TextOutput(PartFolder):
    def __init__(self, path: Any, fields: Fields, *, lazy: bool) -> None:
        super().__init__(path)
        self._fields, self._lazy = fields, lazy
        self._left_out: set[Path] = set()

    def encoded(self, pairs: Iterable[Pair]) -> Iterator[bytes]:
        lines = (f"{key}{self._fields.separator}{value}\n" for key, value in pairs)
        while batch := "".join(islice(lines, 1024)):
            yield to_bytes(batch)

    def decoded(self, path: Path) -> Iterator[Pair]:
        if path not in self._left_out:
            with path.open("rb") as file:
                for block in whole_lines(chunks_of(file), path.name):
                    yield from self._pairs(block)

    def _pairs(self, block: bytes) -> Iterable[Pair]:
        separator, in_key = self._fields
        if in_key == 1:
            return self._fields.pairs(block)
        # `write` puts a separator after every key, even one with too few fields.
        rows = (line.split(separator, in_key) for line in lines_in(block))
        return ((separator.join(row[:-1]), row[-1]) for row in rows)

    def mark_complete(self) -> None:
        for part in Path(self.path).glob("part-*") if self._lazy else []:
            if not part.stat().st_size:
                self._left_out.add(part)
                part.unlink()
        Path(self.path, SUCCESS).touch()

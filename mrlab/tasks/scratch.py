"""Where a job's output goes when it has no `output=`: a private folder that lives with the run.

Nobody exchanges these files, so they are pickles, and can hold any value.
"""

import os
import pickle
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Self

from mrlab.contract import Pair
from mrlab.mapreduce.spills import BLOCK_BYTES, weight
from mrlab.outputs.folder import Meter, OutputFolder, unmetered
from mrlab.shipping import dumps


class ScratchFolder(OutputFolder):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)

    def write(self, attempt_name: str, pairs: Iterable[Pair], meter: Meter) -> None:
        with BlockWriter(self.draft(attempt_name).open("wb"), meter) as writer:
            writer.add_all(iter(pairs))

    def read(self, index: int, checksum: int | None = None) -> Iterator[Pair]:
        return read_blocks(self.part(index))

    def draft(self, attempt_name: str) -> Path:
        return Path(self.path, f"{attempt_name}.draft")

    def part(self, index: int) -> Path:
        return Path(self.path, f"part-{index:05d}.pickle")


class BlockWriter:
    """Pickles pairs a block at a time, as two flat lists: a tuple for each is slower."""

    def __init__(self, file: IO[bytes], meter: Meter = unmetered) -> None:
        self._file, self._meter = file, meter
        self._waiting: list[Any] = []  # a key, its value, a key, its value...
        self._room = 0

    def add(self, key: Any, value: Any) -> None:
        self._waiting += key, value
        self._room -= 1
        if self._room < 0:
            self._flush()
            self._room = min(BLOCK_BYTES // weight((key, value)), 1_000)

    def add_all(self, pairs: Iterator[Pair]) -> None:
        for key, value in pairs:
            self.add(key, value)
            self._waiting += chain.from_iterable(islice(pairs, self._room))  # with no Python loop
            self._room = 0

    def _flush(self) -> None:
        block = dumps((self._waiting[::2], self._waiting[1::2]))
        self._meter(len(block))
        self._file.write(block)
        self._waiting = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        with self._file:
            if self._waiting and not failure:
                self._flush()


def read_blocks(path: Path) -> Iterator[Pair]:
    return chain.from_iterable(blocks_in(path))


def blocks_in(path: Path) -> Iterator[Iterator[Pair]]:
    with path.open("rb") as file:
        while file.peek(1):
            yield zip(*pickle.load(file), strict=True)

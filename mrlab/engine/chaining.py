"""One run's output as the next one's input."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import accumulate, chain, islice, pairwise
from typing import TYPE_CHECKING, Any

from mrlab.contract import Pair
from mrlab.display import plural
from mrlab.inputs.memory import MemorySource, canonical
from mrlab.inputs.source import OnUnreadable, Source, Split, refuse, span, split_count

if TYPE_CHECKING:
    from mrlab.engine.execution import Execution


def part_starts(execution: Execution) -> list[int]:
    """Where each part begins in the whole output, and last of all where it ends."""
    return [0, *accumulate(execution.writers[i].outputs for i in range(execution.parts))]


def output_bytes(execution: Execution) -> int:
    paths = map(execution.destination.path, range(execution.parts))
    return sum(path.stat().st_size for path in paths if path.exists())


class RunSplit(Split):
    """The pairs from `first` to `stop` of an earlier run's output."""

    def __init__(self, earlier: Execution, first: int, stop: int, size: int) -> None:
        self.earlier, self.first = earlier, first  # for `why`; this also keeps its files alive
        self.records, self.size = stop - first, size
        self.label = span("pair", first + 1, stop) if stop > first else "no records"
        self._folder = earlier.destination.folder
        self._pieces = [
            (index, max(first, low) - low, min(stop, high) - low)
            for index, (low, high) in enumerate(pairwise(part_starts(earlier)))
            if low < stop and first < high
        ]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"earlier": None}

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        pieces = (islice(self._folder.read(i), start, stop) for i, start, stop in self._pieces)
        return chain.from_iterable(pieces)

    def paths(self) -> list[str]:
        return self.earlier.destination.shared_paths() and [self._folder.path]

    def portable(self) -> Split:
        return self if self.paths() else MemorySource(list(self.read())).split(1)[0]


class RunSource(Source):
    def __init__(self, earlier: Execution) -> None:
        self._earlier, self._total = earlier, part_starts(earlier)[-1]
        self.name = f"{plural(self._total, 'pair')} from {earlier.job.name!r}"

    def split(self, count: int | None = None) -> list[Split]:
        size, total = output_bytes(self._earlier), self._total
        count = max(1, min(split_count(count, size), total))
        edges = [i * total // count for i in range(count + 1)]
        return [RunSplit(self._earlier, *edge, size // count) for edge in pairwise(edges)]

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for pair in self:
            digest.update(canonical(pair).encode())
        return digest.hexdigest()

"""One run's output as the next one's input."""

from itertools import accumulate, pairwise
from typing import Any

from mrlab.display import plural
from mrlab.engine.execution import Execution
from mrlab.inputs.memory import MemorySource, fingerprint_of
from mrlab.inputs.source import Source, Split, even_shares, span, split_count
from mrlab.outputs.folder import PartFolder
from mrlab.tasks.parts import PartsSplit


def part_starts(execution: Execution) -> list[int]:
    """Where each part begins in the whole output, and last of all where it ends."""
    return [0, *accumulate(execution.writers[i].outputs for i in range(execution.parts))]


def output_bytes(execution: Execution) -> int:
    paths = map(execution.destination.part, range(execution.parts))
    return sum(path.stat().st_size for path in paths if path.exists())


class RunSplit(PartsSplit):
    """The pairs from `first` to `stop` of an earlier run's output."""

    def __init__(self, earlier: Execution, first: int, stop: int, size: int) -> None:
        self.earlier, self.first = earlier, first  # for `why`; this also keeps its files alive
        pieces = [
            (earlier.part(index), max(first, low) - low, min(stop, high) - low)
            for index, (low, high) in enumerate(pairwise(part_starts(earlier)))
            if low < stop and first < high
        ]
        uses = [thing for part, _, _ in pieces for thing in earlier.writers[part.number].uses]
        label = span("pair", first + 1, stop) if stop > first else "no records"
        super().__init__(label, stop - first, size, pieces, uses)

    def __reduce__(self) -> tuple[Any, ...]:
        return PartsSplit, (self.label, self.records, self.size, self.pieces, self.uses)

    def paths(self) -> list[str]:
        folder = self.earlier.destination
        return [folder.path] if isinstance(folder, PartFolder) else []

    def portable(self) -> Split:
        return self if self.paths() else MemorySource(list(self.read())).split(1)[0]


class RunSource(Source):
    def __init__(self, earlier: Execution) -> None:
        self._earlier, self._total = earlier, part_starts(earlier)[-1]
        self.name = f"{plural(self._total, 'pair')} from {earlier.job.name!r}"

    def split(self, count: int | None = None) -> list[Split]:
        size = output_bytes(self._earlier)
        shares = even_shares(self._total, split_count(count, size))
        return [RunSplit(self._earlier, *share, size // len(shares)) for share in shares]

    def fingerprint(self) -> str:
        return fingerprint_of(self)

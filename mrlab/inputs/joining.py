"""Several inputs for one job, with each key saying which input it came from."""

from collections.abc import Iterator
from typing import Any

from mrlab.contract import Pair
from mrlab.inputs.memory import fingerprint_of
from mrlab.inputs.source import OnUnreadable, Source, Split, refuse, split_count


class NamedSplit(Split):
    """A split of one of the inputs. Its keys are (name, key)."""

    def __init__(self, name: str, inner: Split) -> None:
        self.name = name
        self.inner = inner
        self.label = f"{name}: {inner.label}"
        self.records, self.size = inner.records, inner.size
        self.replicas, self.racks = inner.replicas, inner.racks

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        name = self.name
        pairs = self.inner.read(lambda key, text, error: on_unreadable((name, key), text, error))
        return (((name, key), value) for key, value in pairs)

    def where(self, key: Any) -> str:
        return f"{self.inner.where(key[1])} ({self.name})"

    def paths(self) -> list[str]:
        return self.inner.paths()

    def portable(self) -> Split:
        return NamedSplit(self.name, self.inner.portable())


def unwrapped(split: Split) -> Split:
    """The split itself, without the names that `named` has put around it."""
    return unwrapped(split.inner) if isinstance(split, NamedSplit) else split


class NamedSource(Source):
    def __init__(self, sources: dict[str, Source]) -> None:
        self.name = " and ".join(f"{name} ({source.name})" for name, source in sources.items())
        self._sources = sources

    def split(self, count: int | None = None) -> list[Split]:
        wholes = {name: source.split(1) for name, source in self._sources.items()}
        sizes = {name: sum(split.size for split in splits) for name, splits in wholes.items()}
        count = split_count(count, size=sum(sizes.values()))
        # An input may give fewer splits than its share (a gzip file does); the others make it up.
        most = {name: max(1, sum(s.records for s in splits)) for name, splits in wholes.items()}
        while True:
            shares = _share_out(count, sizes, most)
            cuts = {
                name: wholes[name] if share == 1 else self._sources[name].split(share)
                for name, share in shares.items()
            }
            fewer = {name: len(cuts[name]) for name in cuts if len(cuts[name]) < shares[name]}
            if not fewer:
                return [NamedSplit(name, split) for name in cuts for split in cuts[name]]
            most |= fewer

    def fingerprint(self) -> str:
        return fingerprint_of((name, each.fingerprint()) for name, each in self._sources.items())

    def __iter__(self) -> Iterator[Pair]:
        for name, source in self._sources.items():
            yield from (((name, key), value) for key, value in source)

    def _sample(self) -> list[Pair]:
        heads = ((name, source.head(3)) for name, source in self._sources.items())
        return [((name, key), value) for name, head in heads for key, value in head]


def _share_out(count: int, sizes: dict[str, int], most: dict[str, int]) -> dict[str, int]:
    """One split each; then each further one goes to the input whose splits are the largest."""
    shares = dict.fromkeys(sizes, 1)
    for _ in range(count - len(shares)):
        with_room = [name for name in shares if shares[name] < most[name]]
        if not with_room:
            break
        shares[max(with_room, key=lambda name: sizes[name] / shares[name])] += 1
    return shares

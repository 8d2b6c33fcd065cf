"""Records that are already in the client's memory. They travel to the workers in their splits."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mrlab.contract import Pair
from mrlab.display import plural, short
from mrlab.encoding import to_json
from mrlab.errors import InputError
from mrlab.inputs.source import OnUnreadable, Source, Split, even_shares, refuse, span, split_count
from mrlab.shipping import dumps, loads
from mrlab.shipping.data import Checksum


@dataclass
class MemorySplit(Split):
    """A snapshot of some pairs. Each read unpickles it, so no mapper can change the originals."""

    label: str
    records: int
    size: int
    noun: str
    snapshot: bytes = field(repr=False)
    uses: list[Any] = field(default_factory=list, kw_only=True)  # the user's classes that it names

    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        return iter(loads(self.snapshot))

    def where(self, key: Any) -> str:
        return super().where(key) if self.noun == "pair" else f"{self.noun} {key} of the input"


class MemorySource(Source):
    """A list of pairs. Unless `noun` is "pair", their keys number lines, rows or items from 1."""

    def __init__(self, pairs: list[Pair], noun: str = "pair", name: str = "") -> None:
        self.name = name or plural(len(pairs), noun)
        self._pairs = pairs
        self._noun = noun

    def split(self, count: int | None = None) -> list[Split]:
        splits = self._cut(split_count(count, size=0))
        # The size is known only once the records are pickled. Few lists need a second cut.
        wanted = split_count(count, size=sum(split.size for split in splits))
        return self._cut(wanted) if min(wanted, len(self._pairs)) > len(splits) else splits

    def fingerprint(self) -> str:
        return fingerprint_of(self._pairs)

    def head(self, n: int = 5) -> list[Pair]:
        return list(self.snapshot(0, n).read())

    def _cut(self, count: int) -> list[Split]:
        return [self.snapshot(*share) for share in even_shares(len(self._pairs), count)]

    def snapshot(self, start: int, stop: int) -> MemorySplit:
        pairs = self._pairs[start:stop]
        uses: dict[Any, None] = {}
        snapshot = _pickled(pairs, uses)
        label = span(self._noun, start + 1, stop) if pairs else "no records"
        return MemorySplit(label, len(pairs), len(snapshot), self._noun, snapshot, uses=list(uses))


def fingerprint_of(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(canonical(value).encode())
    return digest.hexdigest()


def canonical(value: Any) -> str:
    """Text for a value that is the same in every process. A pickle is not: sets change order."""
    try:
        return ascii(to_json(value, otherwise=_object_state))
    except RecursionError:
        return _digest(value)


def _object_state(value: Any) -> Any:
    if code := getattr(value, "__code__", None):
        constants = [item for item in code.co_consts if not isinstance(item, type(code))]
        return [code.co_code, code.co_names, constants]
    if name := getattr(value, "__qualname__", None):
        return name
    return [type(value).__qualname__, getattr(value, "__dict__", None) or _digest(value)]


def _digest(value: Any) -> str:
    digest = Checksum()
    digest.add(value)
    return hex(digest.value)


def _pickled(pairs: list[Pair], uses: dict[Any, None]) -> bytes:
    try:
        return dumps(pairs, uses)
    except Exception as error:
        if len(pairs) > 1:  # halve the list until the record to blame is alone
            _pickled(pairs[: len(pairs) // 2], uses)
            _pickled(pairs[len(pairs) // 2 :], uses)
        raise InputError(
            f"The input record {short(pairs[0])} cannot be sent to a worker: {error}. Records "
            "must be plain data, such as text, numbers, lists and dicts."
        ) from None

"""What the engine needs of any input: a source that can be cut into splits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from mrlab.display import Table, short
from mrlab.errors import InputError

Pair = tuple[Any, Any]

# A reader calls this with (key, text, error) for a record that it cannot parse, and then
# goes on to the next record. That is how skip_bad_records reaches malformed lines.
OnUnreadable = Callable[[Any, Any, InputError], None]

# The default cut depends on the data alone, so every machine gives the same counters.
SPLIT_BYTES = 16 * 2**20
FEWEST_SPLITS = 4


def refuse(key: Any, text: Any, error: InputError) -> None:
    raise error


class Split(ABC):
    """The share of the input that one map task reads. It is pickled and sent to a worker."""

    label: str  # for people: "lines 1-2", "a.txt to k.txt"
    records: int  # how many records it holds; used for progress, so a close guess will do
    size: int  # about how many bytes
    replicas: tuple[str, ...] = ()  # the workers whose disks hold it, where that is known

    @abstractmethod
    def read(self, on_unreadable: OnUnreadable = refuse) -> Iterator[Pair]:
        """Stream the pairs, as fresh objects. Raises InputError if the input has changed."""

    def where(self, key: Any) -> str:
        """Where to look for the record with this key, such as "a.txt, line 3"."""
        return f"the record with key {short(key)}"

    def paths(self) -> list[str]:
        """The files that a worker must be able to open to read this split."""
        return []

    def portable(self) -> "Split":
        """This split, fit for a worker that cannot see the client's scratch folder."""
        return self


class Source(ABC):
    """Input for a job. Loop over it to see the pairs that the mapper will be given."""

    name: str  # for people: "249 text files"

    @abstractmethod
    def split(self, count: int | None = None) -> list[Split]:
        """Cut the input, in order, into `count` splits, or fewer if records are too few.

        An empty input gives one empty split. With no count, `default_splits` decides.
        """

    @abstractmethod
    def fingerprint(self) -> str:
        """A digest that is the same in every process, and differs if the records do."""

    def __iter__(self) -> Iterator[Pair]:
        for split in self.split():
            yield from split.read()

    def head(self, n: int = 5) -> list[Pair]:
        """The first `n` pairs."""
        return list(islice(self, n))

    def __repr__(self) -> str:
        return f"<Input: {self.name}>"

    def _repr_html_(self) -> str:
        rows = [(short(key), short(value, 100)) for key, value in self.head()]
        note = "The first records, as a mapper will get them."
        return Table(f"Input: {self.name}", ["key", "value"], rows, note).html()


def default_splits(size: int) -> int:
    return max(FEWEST_SPLITS, math.ceil(size / SPLIT_BYTES))

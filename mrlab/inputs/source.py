"""What the engine needs of any input: a source that can be cut into splits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from mrlab.contract import Pair
from mrlab.display import Table, short
from mrlab.errors import InputError, whole_number

if TYPE_CHECKING:
    import pandas

# A reader calls this with (key, text, error) for a record that it cannot parse, and then
# goes on to the next record. That is how skip_bad_records reaches malformed lines.
OnUnreadable = Callable[[Any, Any, InputError], None]

# The default cut depends on the data alone, so every machine gives the same counters.
SPLIT_BYTES = 16 * 2**20
FEWEST_SPLITS = 4


def refuse(key: Any, text: Any, error: InputError) -> None:
    raise error


def ignore(key: Any, text: Any, error: InputError) -> None:
    """For a second look at records, when the job itself handles the bad ones."""


class Split(ABC):
    """The share of the input that one map task reads. It is pickled and sent to a worker."""

    label: str  # for people: "lines 1-2", "a.txt to k.txt"
    records: int  # how many records it holds; used for progress, so a close guess will do
    size: int  # about how many bytes
    replicas: tuple[str, ...] = ()  # the workers whose disks hold it, where that is known
    racks: tuple[str, ...] = ()  # the racks that those disks are in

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

        An empty input gives one empty split. With no count, its size decides.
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

    def to_frame(self) -> "pandas.DataFrame":
        """Every record, in memory. Dict rows give their own columns, with the keys as the index.

        Any other values give the two columns `key` and `value`.
        """
        import pandas

        pairs = list(self)
        if not pairs or not all(isinstance(value, dict) for _, value in pairs):
            return pandas.DataFrame(pairs, columns=["key", "value"])
        keys = pandas.Index([key for key, _ in pairs], tupleize_cols=False)
        return pandas.DataFrame([row for _, row in pairs], index=keys)

    def __repr__(self) -> str:
        return f"<Input: {self.name}>"

    def _repr_html_(self) -> str:
        try:
            return _preview(f"Input: {self.name}", self._sample()).html()
        except InputError as error:  # Jupyter would print it under a page of its own frames
            return Table(f"Input: {self.name}", [], [], f"It cannot be read. {error}").html()

    def _sample(self) -> list[Pair]:
        return self.head()


def _preview(title: str, pairs: list[Pair]) -> Table:
    note = "The first records, as a mapper will get them." if pairs else "It has no records."
    shapes = {tuple(value) if isinstance(value, dict) else () for _, value in pairs}
    columns = shapes.pop() if len(shapes) == 1 else ()
    if not 0 < len(columns) <= 20:
        rows = [[short(key), short(value, 100)] for key, value in pairs]
        return Table(title, ["key", "value"], rows, note)
    rows = [[short(key), *(short(cell, 40) for cell in row.values())] for key, row in pairs]
    note += " Each value is a dict with these columns."
    return Table(title, ["key", *map(str, columns)], rows, note)


def split_count(count: int | None, size: int) -> int:
    """How many splits to make of `size` bytes, when the user asked for `count`."""
    if count is None:
        return max(FEWEST_SPLITS, math.ceil(size / SPLIT_BYTES))
    return whole_number("splits", count, least=1, error=InputError)


def even_shares(total: int, count: int) -> list[tuple[int, int]]:
    """Where each of `count` splits starts and stops. With too few records, there are fewer."""
    count = max(1, min(count, total))
    return [(i * total // count, (i + 1) * total // count) for i in range(count)]


def span(noun: str, first: int, last: int) -> str:
    return f"{noun} {first}" if first == last else f"{noun}s {first}-{last}"

"""Three ways to join two tables (chapter 3.5). Each gives `(join key, (left row, right row))`.

They are inner joins. As in SQL, a row whose join key is None matches nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from mrlab import keys
from mrlab.algorithms.common import Field, Pairs, first_part, getter, on_first_part
from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.inputs.convert import as_source
from mrlab.inputs.source import Split
from mrlab.job import Job

LEFT, RIGHT = 0, 1


def reduce_side_join(*, partitions: int = 4, **on: Field) -> Job:
    """Join the two inputs of `named(...)` by shuffling both. Give each name its join field.

    The first one named is the left. Its rows for one key are held in memory, so name the
    smaller first.

    >>> from mrlab import named, reference
    >>> tables = named(people=[{"name": "Ada"}], pets=[{"owner": "Ada", "pet": "cat"}])
    >>> reference.run(reduce_side_join(people="name", pets="owner"), tables)
    [('Ada', ({'name': 'Ada'}, {'owner': 'Ada', 'pet': 'cat'}))]
    """
    if len(on) != 2:
        raise JobError(
            "reduce_side_join needs the join field of each of two inputs, by the names that "
            "named(...) gives them: reduce_side_join(airports='iata', routes='origin')."
        )
    tables = {name: (side, getter(on[name])) for side, name in enumerate(on)}

    def mapper(key: Any, row: Any) -> Pairs:
        if not isinstance(key, tuple) or key[0] not in tables:
            wanted = ", ".join(f"{name}=..." for name in tables)
            raise JobError(f"This join's data must be named({wanted}), but a key is {short(key)}.")
        side, field_of = tables[key[0]]
        if (join_key := field_of(key[1], row)) is not None:
            yield (join_key, side), (side, row)  # a secondary sort puts left rows first

    def reducer(key: tuple[Any, int], rows: Iterable[tuple[int, Any]]) -> Pairs:
        left_rows = []
        for side, row in rows:
            if side == LEFT:
                left_rows.append(row)
            else:
                for left_row in left_rows:
                    yield key[0], (left_row, row)

    return Job(
        mapper,
        reducer,
        partitioner=on_first_part,
        group_key=first_part,
        partitions=partitions,
        name="reduce-side join",
    )


def memory_join(left: Any, *, left_on: Field, right_on: Field) -> Job:
    """Join a small table, `left`, to the job's data. It is map-only: every mapper holds `left`."""
    left_key, right_key = getter(left_on), getter(right_on)
    table = defaultdict(list)  # travels to the workers with the mapper
    for key, row in as_source(left):
        if (join_key := left_key(key, row)) is not None:
            table[join_key].append(row)

    def mapper(key: Any, row: Any) -> Pairs:
        join_key = right_key(key, row)
        for left_row in table.get(join_key, ()):
            yield join_key, (left_row, row)

    return Job(mapper, name="memory-backed join")


def map_side_join(left: Any, *, left_on: Field, right_on: Field) -> Job:
    """Join `left` to the job's data by merging. Both must be sorted by their join fields.

    It is map-only, and holds only one key's rows in memory. The output of `sort` will do for
    either side.
    """
    left_key, right_key = getter(left_on), getter(right_on)

    def keyed(split: Split) -> Iterator[Pair]:
        return ((left_key(key, row), row) for key, row in split.read())

    # Hadoop asks that both sides be cut at the same keys. Noting where each part of the left
    # side ends lets a mapper find the parts that match its split, however that was cut.
    parts, last = [], None
    for split in as_source(left).split(16):
        for join_key, _ in keyed(split):
            last = _in_order(last, join_key, "left side")
        parts.append((last, split))

    def left_groups(start: Any) -> Iterator[tuple[Any, list[Any]]]:
        needed = (split for end, split in parts if end is not None and end >= start)
        rows = (pair for split in needed for pair in keyed(split))
        for join_key, group in groupby(rows, first_part):
            yield keys.order(join_key), [row for _, row in group]

    class JoiningMapper:
        def __init__(self) -> None:
            self.at: Any = None  # the latest join key on the right, as keys.order ranks it
            self.groups: Iterator[Any] = iter(())
            self.group: Any = None  # the first on the left that is not before it

        def __call__(self, key: Any, row: Any) -> Pairs:
            join_key, is_first = right_key(key, row), self.at is None
            self.at = _in_order(self.at, join_key, "job's data")
            if is_first:
                self.groups = left_groups(self.at)
                self.group = next(self.groups, None)
            while self.group and self.group[0] < self.at:
                self.group = next(self.groups, None)
            if self.group and self.group[0] == self.at and join_key is not None:
                for left_row in self.group[1]:
                    yield join_key, (left_row, row)

    return Job(JoiningMapper, name="map-side join")


def _in_order(before: Any, join_key: Any, what: str) -> Any:
    keys.encode(join_key)  # refuses NaN, which has no place in any order
    rank = keys.order(join_key)
    if before is not None and rank < before:
        raise JobError(
            f"A map-side join needs both sides sorted by the join key, but in the {what} "
            f"{short(join_key)} comes after a larger key. Sort it first, with "
            "algorithms.sort(data, by=...), or use reduce_side_join."
        )
    return rank

"""Let the shuffle do the sorting: of all records, and of one key's values (chapter 3.4)."""

from collections.abc import Iterable
from typing import Any

from mrlab import partitioners
from mrlab.algorithms.chain import Chain, ChainDriver
from mrlab.algorithms.common import (
    Field,
    Pairs,
    first_part,
    getter,
    its_key,
    its_value,
    on_first_part,
)
from mrlab.inputs.convert import as_source
from mrlab.job import Job


def sort(data: Any, *, by: Field = its_key, partitions: int = 4, **options: Any) -> Chain:
    """Every record, in order of `by` (by default, the key) from the first part to the last.

    This is the sort of the MapReduce paper (section 5.3). `options` are passed to `mrlab.run`.
    """
    driver, data = ChainDriver(options), as_source(data)
    driver.run(in_total_order(data, by, partitions), data, last=True)
    return driver.chain()


def in_total_order(data: Any, by: Field, partitions: int) -> Job:
    field_of = getter(by)

    def mapper(key: Any, value: Any) -> Pairs:
        yield field_of(key, value), (key, value)

    def reducer(field: Any, records: Iterable[Any]) -> Pairs:
        yield from records

    # Each reducer sorts its own keys. Give each a range of keys, and not a hash of them, and
    # the parts are in order too. A sample of the keys tells where the ranges should meet.
    return partitioners.sampled(Job(mapper, reducer, partitions=partitions, name="sort"), data)


def secondary_sort(
    *, group: Field, by: Field, value: Field = its_value, partitions: int = 4
) -> Job:
    """`(group, [value, ...])`, with each group's values in order of `by`.

    A tie goes to the record with the smaller key.

    >>> from mrlab import reference
    >>> readings = [(1, ("JFK", 9, 41.0)), (2, ("JFK", 8, 39.5))]
    >>> reference.run(secondary_sort(group=0, by=1, value=2), readings)
    [('JFK', [39.5, 41.0])]
    """
    group_of, field_of, value_of = getter(group), getter(by), getter(value)

    # Values are never sorted, but keys are, so the field moves into the key.
    def mapper(key: Any, row: Any) -> Pairs:
        yield (group_of(key, row), field_of(key, row), key), value_of(key, row)

    def reducer(key: tuple[Any, ...], values: Iterable[Any]) -> Pairs:
        yield key[0], list(values)  # they stream past in order: no sort in memory

    return Job(
        mapper,
        reducer,
        partitioner=on_first_part,  # a group's keys go to one reducer,
        group_key=first_part,  # and there to one call
        partitions=partitions,
        name="secondary sort",
    )

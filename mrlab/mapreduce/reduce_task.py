"""A reduce task (the paper's 3.1, step 6), once the shuffle has brought it its input."""

from collections.abc import Iterable, Iterator
from itertools import chain

from mrlab.contract import Function, Pair, Values, close, emitted_pair, items_from
from mrlab.mapreduce.shuffle import Group


def reduce_groups(reducer: Function, groups: Iterable[Group]) -> Iterator[Pair]:
    """Pass each key and its values to the reducer. These are the pairs for its output file."""
    for (key, first), rest in groups:
        # A key may have more values than fit in memory, so the rest are read only when asked for.
        values = chain(first, chain.from_iterable(more for _, more in rest)) if rest else first
        for item in items_from(reducer(key, Values(values)), "reducer"):
            yield emitted_pair(item, "reducer")
    yield from close(reducer, "reducer")

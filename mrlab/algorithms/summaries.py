"""Two summaries that are easy to get wrong: the mean (chapter 3.1.3) and the top k."""

import heapq
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from mrlab import keys
from mrlab.algorithms.common import Field, Pairs, getter, its_key, its_value
from mrlab.counters import count
from mrlab.errors import JobError, whole_number
from mrlab.job import Job


def mean(*, of: Field = its_value, by: Field = its_key, partitions: int = 4) -> Job:
    """`(group, mean)`: the mean `of` one field `by` another; by default, of values by key.

    None and NaN are left out, and counted in the counter "missing".

    >>> from mrlab import reference
    >>> reference.run(mean(), [("x", 0), ("x", 0), ("x", 3)], splits=2)
    [('x', 1.0)]
    """
    number_of, group_of = getter(of), getter(by)

    # A mean of means is not the mean, but sums and counts add up. The mapper makes the
    # (sum, count) pair itself, because the combiner may never run.
    def mapper(key: Any, value: Any) -> Pairs:
        number = _number(number_of(key, value))
        if number is None:
            count("missing")
        else:
            yield group_of(key, value), (number, 1)

    def combiner(group: Any, parts: Iterable[tuple[Any, int]]) -> Pairs:
        total, n = 0, 0
        for part_total, part_n in parts:
            total += part_total
            n += part_n
        yield group, (total, n)

    def reducer(group: Any, parts: Iterable[tuple[Any, int]]) -> Pairs:
        for _, (total, n) in combiner(group, parts):
            yield group, total / n

    return Job(mapper, reducer, combiner=combiner, partitions=partitions, name="mean")


def top_k(k: int, *, by: Field = its_value) -> Job:
    """The `k` records with the largest number in `by` (by default, the value), largest first.

    A tie goes to the smaller key. None and NaN are left out, and counted in "missing".

    >>> from mrlab import reference
    >>> reference.run(top_k(2), {"an": 2, "the": 3, "apple": 3})
    [('apple', 3), ('the', 3)]
    """
    whole_number("k", k, least=1, error=JobError)
    score_of = getter(by)

    def largest(candidates: Iterable[tuple[Any, Any, Any]]) -> list[tuple[Any, Any, Any]]:
        # With no rule for ties, the answer would depend on which candidate came first.
        def rank(candidate: tuple[Any, Any, Any]) -> Any:
            score, key, value = candidate
            return -score, keys.order(key), repr(value)

        return heapq.nsmallest(k, candidates, key=rank)  # holds only k at a time

    def mapper(key: Any, value: Any) -> Pairs:
        score = _number(score_of(key, value))
        if score is None:
            count("missing")
        else:
            yield "top", (score, key, value)  # one key, so that all meet in one reducer

    # The top k of all is among the top k of each split, so each map task sends only those.
    def combiner(top: str, candidates: Iterable[Any]) -> Pairs:
        for candidate in largest(candidates):
            yield top, candidate

    def reducer(top: str, candidates: Iterable[Any]) -> Pairs:
        for _, key, value in largest(candidates):
            yield key, value

    return Job(mapper, reducer, combiner=combiner, partitions=1, name=f"top {k}")


def _number(number: Any) -> Any:
    """None if it is missing."""
    if isinstance(number, str):
        raise JobError(
            f"{number!r} is text, not a number. Convert it as you read it, as in "
            "read_csv(path, types={'price': float})."
        )
    if isinstance(number, Integral):
        return int(number)  # NumPy's integers wrap round when they are added up or negated
    return None if number != number else number

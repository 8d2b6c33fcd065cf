"""Salting: share one hot key out among the reducers, and add its parts up in a second job."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle
from typing import Any

from mrlab.algorithms.common import Pairs
from mrlab.contract import Function, class_of, close, pairs_from, set_up
from mrlab.errors import JobError
from mrlab.job import Job, partition_of
from mrlab.keys import hash_key


def salted(job: Job, hot: Iterable[Any]) -> Job:
    """`job` with each `hot` key spread over all its reducers. Run `unsalt(job)` on the output.

    The output is `((key, salt), partial result)`. The reducer must be one that could also be a
    combiner, as a sum or a maximum could, because `unsalt` applies it to its own results.

    >>> from mrlab import reference
    >>> from mrlab.algorithms import word_count
    >>> job = word_count(method="plain", partitions=2)
    >>> parts = reference.run(salted(job, ["the"]), [(1, "the the the the end")])
    >>> sorted(parts)
    [(('end', 0), 1), (('the', 0), 2), (('the', 1), 2)]
    >>> sorted(reference.run(unsalt(job), parts))
    [('end', 1), ('the', 4)]
    """
    reducer = _reducer_of(job)
    if isinstance(hot, str):
        raise JobError(f"hot is a list of keys. For one key, write [{hot!r}].")
    hot_keys = frozenset(hot)

    class SaltingMapper:
        def __init__(self) -> None:
            self.mapper = set_up(job.mapper)

        def __call__(self, key: Any, value: Any) -> Pairs:
            # The salt comes from the record, not from chance, so a repeated attempt agrees.
            return salt(pairs_from(self.mapper(key, value), "mapper"), hash_key(key))

        def close(self) -> Pairs:
            return salt(close(self.mapper, "mapper"), 0)

    def salt(pairs: Pairs, start: int) -> Pairs:
        salts = cycle((start + i) % job.partitions for i in range(job.partitions))
        for key, value in pairs:
            yield (key, next(salts) if key in hot_keys else 0), value

    def partitioner(key: tuple[Any, int], partitions: int) -> int:
        return (partition_of(job, key[0]) + key[1]) % partitions

    return replace(
        job,
        mapper=SaltingMapper,
        reducer=_keeping_salt(reducer),
        combiner=job.combiner and _keeping_salt(job.combiner),
        partitioner=partitioner,
        sort_key=None,
        name=f"{job.name}, salted",
    )


def unsalt(job: Job) -> Job:
    """The job that turns the output of `salted(job, hot)` into that of `job`."""
    _reducer_of(job)

    def mapper(key: tuple[Any, int], partial_result: Any) -> Pairs:
        yield key[0], partial_result

    return replace(job, mapper=mapper, name=f"{job.name}, unsalted")


def _keeping_salt(reducer: Function) -> Function:
    def keeping_salt(key: tuple[Any, int], values: Iterable[Any]) -> Pairs:
        for new_key, value in pairs_from(set_up(reducer)(key[0], values), "reducer"):
            yield (new_key, key[1]), value

    return keeping_salt


def _reducer_of(job: Job) -> Function:
    if not isinstance(job, Job) or job.reducer is None or job.group_key is not None:
        raise JobError("Salting needs a Job that has a reducer, and no group_key.")
    if hasattr(class_of(job.reducer) or job.reducer, "close"):
        raise JobError("A reducer with a close() method cannot be salted. Use a plain function.")
    return job.reducer

"""The rules between MapReduce and a user's functions, and what to say when one is broken."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from types import GeneratorType
from typing import Any, NoReturn

from mrlab.display import short
from mrlab.errors import JobError
from mrlab.shipping.copying import FIXED, as_emitted

Pair = tuple[Any, Any]
Function = Callable[..., Any]

_flatten = chain.from_iterable


def class_of(function: Function) -> type | None:
    """The class behind a mapper or reducer that was given as a class, or a `partial` of one."""
    while isinstance(function, functools.partial):
        function = function.func
    return function if isinstance(function, type) else None


def set_up(function: Function) -> Function:
    """What to call for each record. Each attempt makes its own instance of a class."""
    return function() if class_of(function) else function


def close(function: Function, role: str) -> Iterator[Pair]:
    """The last pairs of a mapper or reducer that has a `close()` method."""
    return pairs_from(function.close() if hasattr(function, "close") else None, role)


def pairs_from(result: Any, role: str) -> Iterator[Pair]:
    """The pairs that one call yielded or returned, each of them checked."""
    for item in items_from(result, role):
        yield emitted_pair(item, role)


def emitted_pair(item: Any, role: str) -> Pair:
    """The pair as it is now. Its maker may go on to change it, or emit it again."""
    key, value = item if type(item) is tuple and len(item) == 2 else as_pair(item, role)
    return (
        key if type(key) in FIXED else as_emitted(key),
        value if type(value) in FIXED else as_emitted(value),
    )


def items_from(result: Any, role: str) -> Iterable[Any]:
    if type(result) is GeneratorType or type(result) is list:
        return result
    if result is None:
        return ()
    if isinstance(result, tuple) and len(result) == 2:
        raise JobError(
            f"The {role} returned {short(result)}. Write `yield key, value`, not "
            f"`return key, value`: a {role} may emit any number of pairs, so it yields each one."
        )
    if isinstance(result, dict):
        raise JobError(
            f"The {role} returned a dict. To emit its entries as pairs, write "
            "`yield from counts.items()`."
        )
    if isinstance(result, str | bytes) or not isinstance(result, Iterable):
        raise JobError(
            f"The {role} returned {short(result)}, which is not a list of pairs. "
            "Write `yield key, value` for each pair that it should emit."
        )
    return result


def as_pair(item: Any, role: str) -> Pair:
    if type(item) is tuple and len(item) == 2:
        return item
    # Unpacking is no check: the word "an" would pass as the key "a" with the value "n".
    if not isinstance(item, tuple | list):
        cure = "Write `yield key, value`, as in `yield word, 1`."
        if isinstance(item, Iterator):
            cure = "To pass on another generator's pairs, write `yield from`."
        raise JobError(
            f"The {role} emitted {short(item)}, which is not a (key, value) pair. {cure}"
        )
    if len(item) != 2:
        raise JobError(
            f"The {role} emitted {short(item)}, which has {len(item)} parts, but a pair has 2. "
            "Write `yield key, value`. To send more, put it in a tuple: `yield key, (a, b)`."
        )
    return item[0], item[1]


def checked_partition(partitioner: Function, key: Any, partitions: int) -> int:
    answer = partitioner(key, partitions)
    if hasattr(answer, "__index__") and 0 <= answer < partitions:
        return operator.index(answer)
    cure = "End it with `% partitions`."
    if isinstance(answer, float):
        cure = "Divide with // instead of /, or wrap the result in int()."
    elif answer is None:
        cure = "Check that every path through it ends in a `return`."
    raise JobError(
        f"The partitioner returned {short(answer)} for the key {short(key)}. With {partitions} "
        f"partitions it must return a whole number from 0 to {partitions - 1}. {cure}"
    )


def combined_values(
    combiner: Function, key: Any, values: Iterable[Any], take: Function = as_emitted
) -> list[Any]:
    """The values that the combiner leaves for one key."""
    kept = []
    for item in items_from(combiner(key, Values(values)), "combiner"):
        new_key, value = as_pair(item, "combiner")
        if new_key != key:
            raise JobError(
                f"The combiner was given the key {short(key)} and emitted the key "
                f"{short(new_key)}. A combiner must keep its key: the pair has already been "
                "assigned to a reducer, and the combiner may not run at all. Change keys in the "
                "mapper or the reducer."
            )
        kept.append(value if type(value) in FIXED else take(value))
    return kept


_ONE_PASS = (
    "On a cluster one key's values may not fit in memory, so they stream past once. Work out all "
    "you need in one loop or, if they are few, begin with `values = list(values)`."
)
# Made once, since `list(values)` meets this error for every key.
_NO_LENGTH = f"len(values) is not known until they have been read. {_ONE_PASS}"


class _NotAList(JobError, TypeError):
    """Also a TypeError, because `list(values)` tries `len()` first and forgives only that."""


class Values:
    """One key's values: an iterator that complains, where a plain one would just be empty."""

    __slots__ = ("_begun", "_parts", "_rest")

    def __init__(self, values: Iterable[Any]) -> None:
        self._begun = False
        self._parts = iter((values, ()))  # the () is taken when a loop runs off the last value
        self._rest = _flatten(self._parts)

    def __iter__(self) -> Iterator[Any]:
        if self._begun and not operator.length_hint(self._parts):
            raise JobError(f"The values were read a second time, but they are used up. {_ONE_PASS}")
        self._begun = True
        return self._rest

    def __next__(self) -> Any:
        self._begun = True
        return next(self._rest)

    def __len__(self) -> NoReturn:
        raise _NotAList(_NO_LENGTH)

    def __getitem__(self, index: object) -> NoReturn:
        raise _NotAList(f"The values are not a list, so values[...] cannot work. {_ONE_PASS}")

    def __bool__(self) -> bool:
        return True  # a key has at least one value

    def __reduce__(self) -> NoReturn:
        raise JobError("The values themselves cannot be emitted. Write `yield key, list(values)`.")

    def __repr__(self) -> str:
        return "<one key's values; list(values) shows them>"

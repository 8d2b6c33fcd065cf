"""The small parts that many of the jobs share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import JobError, did_you_mean
from mrlab.keys import hash_partition

T = TypeVar("T")
Pairs = Iterator[Pair]
Tokenizer = Callable[[str], Iterable[str]]
Field = str | int | tuple[str | int, ...] | Callable[[Any, Any], Any]


def split_words(line: str) -> list[str]:
    return line.lower().split()


def identity(key: Any, value: Any) -> Pairs:
    yield key, value


def add_up(key: Any, numbers: Iterable[Any]) -> Pairs:
    yield key, sum(numbers)


def first_part(key: tuple[Any, ...]) -> Any:
    return key[0]


def on_first_part(key: tuple[Any, ...], partitions: int) -> int:
    """The partitioner for a key whose later parts are there only to be sorted on."""
    return hash_partition(key[0], partitions)


def its_key(key: Any, value: Any) -> Any:
    return key


def its_value(key: Any, value: Any) -> Any:
    return value


def getter(field: Field) -> Callable[[Any, Any], Any]:
    """How to get a field from a record: by a column, by several, or by `field(key, value)`."""
    if callable(field):
        return field
    if isinstance(field, tuple | list):
        return lambda key, row: tuple(_cell(row, column) for column in field)
    return lambda key, row: _cell(row, field)


def _cell(row: Any, column: str | int) -> Any:
    try:
        return row[column]
    except (LookupError, TypeError):
        hint = did_you_mean(column, map(str, row)) if isinstance(row, Mapping) else ""
        raise JobError(
            f"The value {short(row)} has no column {column!r}.{hint} Name one of its columns, or "
            "pass a function of (key, value)."
        ) from None


def choose(method: str, choices: Mapping[str, T]) -> T:
    if not isinstance(method, str) or method not in choices:
        raise JobError(
            f"method must be one of {', '.join(map(repr, choices))}, but it is {short(method)}."
            f"{did_you_mean(method, choices)}"
        )
    return choices[method]

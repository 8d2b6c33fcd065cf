"""The mapper and reducers that Hadoop supplies itself: the identities, and `aggregate`."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.streaming.lines import Fields, to_bytes
from mrlab.streaming.roles import line_for


def identity_mapper(separator: str, fields: Fields, key: Any, value: Any) -> Iterator[Pair]:
    yield fields.pair(line_for(key, value, separator))


def identity_reducer(key: str, values: Iterable[str]) -> Iterator[Pair]:
    for value in values:
        yield key, value


def _double_sum(values: Iterable[str]) -> str:
    """The sum as Java prints it: 1.0E7 where Python has 10000000.0."""
    total = 0.0
    for value in values:
        total += float(value)  # sum() rounds more carefully than Java does
    number = Decimal(repr(total))
    if not number.is_finite():
        return str(number)
    if total == 0 or 1e-3 <= abs(total) < 1e7:
        return repr(total)
    digits, _, exponent = f"{number.normalize():E}".partition("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


_AGGREGATORS: dict[str, Callable[[Iterable[str]], object]] = {
    "LongValueSum": lambda values: sum(map(int, values)),
    "LongValueMax": lambda values: max(map(int, values)),
    "LongValueMin": lambda values: min(map(int, values)),
    "DoubleValueSum": _double_sum,
    "StringValueMax": partial(max, key=to_bytes),
    "StringValueMin": partial(min, key=to_bytes),
    "UniqValueCount": lambda values: len(set(values)),
}


def aggregate_reducer(key: str, values: Iterable[str]) -> Iterator[Pair]:
    yield key.partition(":")[2], _aggregate(key, values)


def aggregate_combiner(key: str, values: Iterable[str]) -> Iterator[Pair]:
    if key.startswith("UniqValueCount:"):  # counts of distinct values cannot be added up
        yield from identity_reducer(key, dict.fromkeys(values))
    else:
        yield key, _aggregate(key, values)


def _aggregate(key: str, values: Iterable[str]) -> str:
    kind, colon, _ = key.partition(":")
    if not colon or kind not in _AGGREGATORS:
        raise JobError(
            f"The reducer `aggregate` does not support the key {short(key)}. Have the mapper "
            f"write KIND:NAME, a tab and a value, where KIND is one of {', '.join(_AGGREGATORS)}."
        )
    try:
        return str(_AGGREGATORS[kind](values))
    except ValueError as error:
        raise JobError(
            f"`aggregate` needs numbers as the values of {short(key)}: {error}. Fix the mapper."
        ) from None

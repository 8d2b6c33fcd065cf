"""What a key may be, how keys are ordered, and which partition a key falls in.

Python's own `hash()` differs from one process to the next, so two mappers would disagree about
where a key goes. mrlab takes the CRC-32 of `encode(key)`, which never changes.
"""

import datetime
import math
import numbers
import zlib
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import chain
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError

_INSTEAD: dict[type, str] = {
    list: "Use a tuple: (a, b) or tuple(items).",
    dict: "Use one of its fields, or tuple(sorted(d.items())).",
    set: "Use tuple(sorted(items)).",
    frozenset: "Use tuple(sorted(items)).",
}


def hash_key(key: Any) -> int:
    return zlib.crc32(encode(key))


def hash_partition(key: Any, partitions: int) -> int:
    """The default partitioner: the CRC-32 of the key, modulo the number of partitions."""
    return zlib.crc32(encode(key)) % partitions


def hash_texts(texts: Iterable[str]) -> list[int]:
    """`hash_key` of many keys at once, with no Python loop. They must all be ordinary text."""
    return list(map(zlib.crc32, map(str.encode, texts)))


def encode(key: Any) -> bytes:
    """The bytes that are hashed. Keys that are equal in Python, like 1 and 1.0, encode alike."""
    if isinstance(key, str):
        return key.encode("utf-8", "surrogatepass")
    if isinstance(key, int):
        return b"%d" % key
    if isinstance(key, tuple):
        return b"(" + b",".join(map(encode, key)) + b")"
    if isinstance(key, bytes):
        return key
    if key is None:
        return b""
    if _is_numpy_scalar(key):
        return encode(_from_numpy(key))
    if not isinstance(key, numbers.Real | Decimal | datetime.date):
        cure = _INSTEAD.get(
            type(key), "Use text, a number, a date, bytes, None or a tuple of them."
        )
        raise JobError(
            f"A {type(key).__name__} cannot be a key, or part of one, because keys must be "
            f"hashed and sorted: {short(key)}. {cure}"
        )
    if key != key:
        raise JobError(
            "NaN cannot be a key, or part of one: it is not equal to itself, so its values could "
            "never be grouped. It usually marks a missing value. Skip that record, or use None."
        )
    return _encode_date(key) if isinstance(key, datetime.date) else _encode_number(key)


def _encode_number(number: Any) -> bytes:
    if number in (math.inf, -math.inf):
        return b"inf" if number > 0 else b"-inf"
    top, bottom = number.as_integer_ratio()
    return b"%d" % top if bottom == 1 else b"%d/%d" % (top, bottom)


def _encode_date(date: datetime.date) -> bytes:
    if isinstance(date, datetime.datetime) and date.tzinfo:
        date = date.astimezone(datetime.UTC)
    return date.isoformat().encode()


def order(key: Any) -> tuple[Any, ...]:
    """A sort key under which mixed keys compare: None, numbers, text, bytes, dates, tuples.

    Wherever Python can compare two keys itself, this order agrees with it.
    """
    if isinstance(key, str):
        return (2, key)
    if isinstance(key, int | float):
        return (1, key)
    if isinstance(key, tuple | list):
        return (5, tuple(map(order, key)))
    if key is None:
        return (0,)
    if isinstance(key, bytes):
        return (3, key)
    if isinstance(key, datetime.datetime):
        return (4, key.tzinfo is not None, key, 1)
    if isinstance(key, datetime.date):
        return (4, False, datetime.datetime.combine(key, datetime.time()), 0)
    if _is_numpy_scalar(key):
        return order(_from_numpy(key))
    if isinstance(key, numbers.Real | Decimal):
        return (1, key)
    return (6, key)  # what a sort_key returned, such as functools.cmp_to_key's objects


def _from_numpy(scalar: Any) -> Any:
    if scalar.dtype.kind != "M":
        return scalar.item()
    import pandas  # `item()` would give a date, a datetime or an integer, by the unit

    return math.nan if scalar != scalar else pandas.Timestamp(scalar)


def are_simple(keys: Collection[Any]) -> bool:
    """Whether `==` can tell which of these keys are the same. With NumPy's types it cannot."""
    kinds = set(map(type, keys))
    if kinds == {tuple}:
        return are_simple(list(chain.from_iterable(keys)))
    return kinds <= {str, int, float, bool, bytes, type(None)}


def _is_numpy_scalar(key: Any) -> bool:
    return type(key).__module__ == "numpy" and type(key).__name__ not in ("ndarray", "longdouble")

"""Copy a value at the moment that it is emitted, as quickly as its type allows."""

import datetime
import io
import sys
import weakref
from collections import Counter
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError
from mrlab.shipping.data import ForData, loads

# Values of these types cannot change, so they need no copy.
FIXED: set[type[Any]] = {str, int, float, bool, bytes, complex, type(None), Decimal, Fraction}
FIXED |= {datetime.date, datetime.time, datetime.datetime, datetime.timedelta}


def as_emitted(value: Any) -> Any:
    """A copy of `value` that no later change to it can reach. Hadoop serialises at this point."""
    kind = type(value)
    # The loops are written out, since most values have so few parts that a call would cost more.
    # Text is asked about first, as that is quicker than a look in the set.
    if kind is tuple or kind is list or kind is set:
        for part in value:
            if type(part) is not str and type(part) not in FIXED:
                break
        else:
            return value if kind is tuple else value.copy()
        if kind is tuple and len(value) <= 4:  # such as ("left", row)
            return tuple(map(as_emitted, value))
    elif kind in _FLAT_COPIES:
        for name, part in value.items():
            if type(part) not in FIXED or (type(name) is not str and type(name) not in FIXED):
                break
        else:
            return kind.copy(value)
    elif kind in FIXED or _cannot_change(value):
        return value
    return _copied(value)


_FLAT_COPIES: set[type[Any]] = {dict, Counter}


def copied_flat(kind: type[Any]) -> type[Any]:
    """Mark a subclass of dict whose `copy()` is whole if its cells are plain."""
    _FLAT_COPIES.add(kind)
    return kind


def _cannot_change(value: Any) -> bool:
    if isinstance(value, tuple | frozenset) and not hasattr(value, "__dict__"):  # a named tuple
        return FIXED.issuperset(map(type, value))
    if type(value).__module__ == "numpy" and isinstance(value, sys.modules["numpy"].number):
        FIXED.add(type(value))
    return type(value) in FIXED or isinstance(value, Enum)


_kept: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _same(identity: int) -> Any:
    return _kept[identity]


class _Copier(ForData):
    """The copy never leaves this process, so it can share its classes with the original."""

    def _reduce_code(self, thing: Any) -> Any:
        if thing is _same:
            return NotImplemented
        _kept[id(thing)] = thing
        return _same, (id(thing),)


def _copied(value: Any) -> Any:
    file = io.BytesIO()
    try:
        _Copier(file).dump(value)
        return loads(file.getvalue())
    except JobError:
        raise
    except Exception as error:
        raise JobError(
            f"{short(value, 120)} cannot be sent between machines, because it cannot be pickled "
            f"({error}). Emit plain data, such as text, numbers, tuples, lists and dicts. Turn a "
            "generator into a list first."
        ) from None

"""One tagged JSON encoding for part files and traces, so that a tuple comes back a tuple.

Text, numbers, None, lists and dicts with text keys are plain JSON. Anything else is an object
with a single tag, such as {"$tuple": [1, "a"]}. docs/data.md has the whole table.
"""

import base64
import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

from mrlab.display import short
from mrlab.errors import InputError

_DECODERS: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$bytes": base64.b64decode,
    "$int": lambda digits: int(digits, 16),
    "$float": float,
    "$complex": complex,
    "$decimal": Decimal,
    "$fraction": Fraction,
    "$date": datetime.date.fromisoformat,
    "$datetime": datetime.datetime.fromisoformat,
    "$time": datetime.time.fromisoformat,
    "$timedelta": lambda parts: datetime.timedelta(*parts),
}


def _refuse(value: Any) -> NoReturn:
    raise InputError(
        f"{short(value)} cannot be written to a file, because it is a {type(value).__name__}. "
        "Use text, numbers, dates, bytes or None, or tuples, lists, sets and dicts of them."
    )


def to_json(value: Any, otherwise: Callable[[Any], Any] = _refuse) -> Any:
    """`value` as data that `json.dumps` takes and `from_json` turns back.

    `otherwise` is called for an object that has no encoding, and returns a stand-in that has.
    """
    match value:
        case None | str():
            return value
        case int():  # Python refuses to write or read a very long number in decimal
            return value if value.bit_length() <= 14_000 else {"$int": hex(value)}
        case float():
            return value if math.isfinite(value) else {"$float": str(value)}
        case list():
            return [to_json(item, otherwise) for item in value]
        case tuple():
            return {"$tuple": [to_json(item, otherwise) for item in value]}
        case dict() if all(isinstance(key, str) and key[:1] != "$" for key in value):
            return {key: to_json(item, otherwise) for key, item in value.items()}
        case dict():
            return {"$dict": [to_json(list(item), otherwise) for item in value.items()]}
        case set() | frozenset():
            # Sorted, or the file would differ with the hash seed.
            tag = "$set" if isinstance(value, set) else "$frozenset"
            return {tag: sorted((to_json(item, otherwise) for item in value), key=repr)}
        case _ if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
            return None
        case bytes() | bytearray():
            return {"$bytes": base64.b64encode(value).decode()}
        case Decimal():
            return {"$decimal": str(value)}
        case Fraction():
            return {"$fraction": str(value)}
        case complex():
            return {"$complex": str(complex(value))}
        case datetime.datetime():
            return {"$datetime": value.isoformat()}
        case datetime.date():
            return {"$date": value.isoformat()}
        case datetime.time():
            return {"$time": value.isoformat()}
        case datetime.timedelta():
            return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    return to_json(_stand_in(value, otherwise), otherwise)


def _stand_in(value: Any, otherwise: Callable[[Any], Any]) -> Any:
    if type(value).__module__ != "numpy" or not hasattr(type(value), "tolist"):
        return otherwise(value)
    if value.dtype.kind in "mM" and value.dtype.name.endswith("[ns]"):
        value = value.astype(value.dtype.name.replace("[ns]", "[us]"))  # or tolist gives an int
    plain = value.tolist()
    return otherwise(value) if type(plain) is type(value) else plain


def from_json(data: Any) -> Any:
    """The value that `to_json` turned into `data`."""
    if isinstance(data, list):
        return [from_json(item) for item in data]
    if not isinstance(data, dict):
        return data
    decoded = {key: from_json(item) for key, item in data.items()}
    if len(decoded) == 1:
        [(tag, content)] = decoded.items()
        if tag in _DECODERS:
            return _DECODERS[tag](content)
    return decoded


def check_format(header: Any, name: str, newest: int, path: object) -> None:
    """Refuse a file whose header names another format, or a version from a later mrlab."""
    if not isinstance(header, dict) or header.get("format") != name:
        raise InputError(f"{path} is not in the {name} format. Check that it is the right file.")
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is damaged: its version is {short(version)}. Make it again.")
    if version > newest:
        raise InputError(
            f"{path} has {name} version {version}, and this mrlab reads up to "
            f"version {newest}. Upgrade mrlab to open it."
        )

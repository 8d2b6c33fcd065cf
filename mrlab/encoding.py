"""One tagged JSON encoding for part files and traces, so that a tuple comes back a tuple.

Text, numbers, None, lists and dicts with text keys are plain JSON. Anything else is an object
with a single tag, such as {"$tuple": [1, "a"]}. docs/formats.md has the whole table.
"""

import base64
import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from mrlab.display import short
from mrlab.errors import InputError

_DECODERS: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$bytes": base64.b64decode,
    "$float": float,
    "$decimal": Decimal,
    "$fraction": Fraction,
    "$date": datetime.date.fromisoformat,
    "$datetime": datetime.datetime.fromisoformat,
    "$time": datetime.time.fromisoformat,
    "$timedelta": lambda parts: datetime.timedelta(*parts),
}


def to_json(value: Any) -> Any:
    """`value` as data that `json.dumps` takes and `from_json` turns back."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else {"$float": str(value)}
        case list():
            return [to_json(item) for item in value]
        case tuple():
            return {"$tuple": [to_json(item) for item in value]}
        case dict() if all(isinstance(key, str) and key[:1] != "$" for key in value):
            return {key: to_json(item) for key, item in value.items()}
        case dict():
            return {"$dict": [[to_json(key), to_json(item)] for key, item in value.items()]}
        case set() | frozenset():
            # Sorted, or the file would differ with the hash seed.
            tag = "$set" if isinstance(value, set) else "$frozenset"
            return {tag: sorted(map(to_json, value), key=repr)}
    return _scalar_to_json(value)


def _scalar_to_json(value: Any) -> Any:
    match value:
        case bytes() | bytearray():
            return {"$bytes": base64.b64encode(value).decode()}
        case Decimal():
            return {"$decimal": str(value)}
        case Fraction():
            return {"$fraction": str(value)}
        case datetime.datetime():
            return {"$datetime": value.isoformat()}
        case datetime.date():
            return {"$date": value.isoformat()}
        case datetime.time():
            return {"$time": value.isoformat()}
        case datetime.timedelta():
            return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return to_json(value.tolist())
    raise InputError(
        f"{short(value)} cannot be written to a file, because it is a {type(value).__name__}. "
        "Use text, numbers, dates, bytes or None, or tuples, lists, sets and dicts of them."
    )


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
    if not isinstance(header.get("version"), int) or header["version"] > newest:
        raise InputError(
            f"{path} has {name} version {header.get('version')}, and this mrlab reads up to "
            f"version {newest}. Upgrade mrlab to open it."
        )

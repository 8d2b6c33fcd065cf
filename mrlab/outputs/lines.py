r"""A pair as one line: key, tab, value. Each is plain text if it can be, and JSON if not.

>>> encode_pair("the", 167669)
'the\t167669\n'
>>> encode_pair("123", ("a", None))
'"123"\t{"$tuple":["a",null]}\n'
>>> decode_pair('"123"\t123')
('123', 123)
"""

import json
import re
from typing import Any

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.encoding import from_json, to_json
from mrlab.errors import InputError

_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_reads_as_json = re.compile(rf'["\[{{]|(?:{_NUMBER}|true|false|null)\Z').match
# Tabs, whatever some program takes for a line break, a byte order mark, and what UTF-8 cannot hold.
_UNSAFE = re.compile(r"[\x00-\x1f\x85\u2028\u2029\ufeff\ud800-\udfff]")
_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def encode_pair(key: Any, value: Any) -> str:
    """The line for a pair, with its line break."""
    return f"{_encode(key)}\t{_encode(value)}\n"


def decode_pair(line: str) -> Pair:
    """The pair on a line, with or without its line break."""
    key, tab, value = line.rstrip("\r\n").partition("\t")
    if not tab:
        raise InputError(f"{short(line)} has no tab between a key and a value.")
    try:
        return _decode(key), _decode(value)
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{short(line)} is not a pair as mrlab writes it ({error}).") from None


def _encode(item: Any) -> str:
    if type(item) is int and item.bit_length() < 64:
        return str(item)
    if isinstance(item, str) and item and not _reads_as_json(item) and not _is_unsafe(item):
        return str.__str__(item)  # a subclass, such as an enum, may print as something else
    try:
        text = _dumps(to_json(item))
    except RecursionError:
        raise InputError(
            f"{short(item)} cannot be written to a file, because it contains itself or is nested "
            "too deeply. Emit a flatter value."
        ) from None
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) if _is_unsafe(text) else text


def _is_unsafe(text: str) -> bool:
    return not text.isprintable() and _UNSAFE.search(text) is not None


def _decode(field: str) -> Any:
    if not _reads_as_json(field):
        return field
    return int(field) if field.isdigit() else from_json(json.loads(field))

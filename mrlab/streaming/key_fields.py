"""Where Hadoop sends a key, and how it sorts keys: whole, or by the fields that `-k` picks.

>>> text_hash("apple"), hash_partition("orange", 4)
(121658361, 3)
"""

import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from mrlab.errors import JobError
from mrlab.streaming.lines import to_bytes

_OPTION = re.compile(
    r"\s*(?:-(?P<everywhere>[nr]+)|-k\s*(\d+)(?:\.(\d+))?([nr]*)(?:,(\d+)(?:\.(\d+))?([nr]*))?)"
    r"(?=\s|$)"
)
_NUMBER = re.compile(rb"-?(?:\d+\.?\d*|\.\d+)")


def _java_hash(numbers: Iterable[int], start: int) -> int:
    for number in numbers:
        start = (31 * start + number) & 0xFFFFFFFF
    return start - 2**32 if start >= 2**31 else start


def _signed(data: bytes) -> Iterable[int]:
    return memoryview(data).cast("b")  # Java's bytes run from -128 to 127


def text_hash(key: str) -> int:
    return _java_hash(_signed(to_bytes(key)), 1)


def hash_partition(key: str, partitions: int) -> int:
    """Hadoop's HashPartitioner. It drops the sign bit, which is not the same as abs()."""
    return (text_hash(key) & 0x7FFFFFFF) % partitions


@dataclass(frozen=True)
class KeySpec:
    """One `-k`. Fields and characters count from 1; a last one of 0 means "to the end"."""

    first_field: int = 1
    first_char: int = 1
    last_field: int = 0
    last_char: int = 0
    flags: str = ""

    def select(self, key: bytes, separator: bytes) -> bytes | None:
        """The bytes that this picks from the key, or None if the key stops short of them."""
        fields = key.split(separator)

        def start_of(field: int) -> int:
            return sum(len(before) + len(separator) for before in fields[: field - 1])

        start, end = start_of(self.first_field) + self.first_char - 1, len(key)
        if start >= len(key):
            return None
        if 0 < self.last_field <= len(fields):
            end = start_of(self.last_field) + (self.last_char or len(fields[self.last_field - 1]))
        return key[start:end]

    def rank(self, key: bytes, separator: bytes) -> tuple[Any, ...]:
        """Something that Python sorts in the order that the flags ask for."""
        chosen, backwards = self.select(key, separator), "r" in self.flags
        if chosen is None:
            return (2,) if backwards else (0,)
        if "n" in self.flags:
            found = _NUMBER.match(chosen)
            number = Decimal(found[0].decode() if found else 0)
            return 1, number.copy_negate() if backwards else number
        if backwards:  # the last character puts a prefix after the longer keys that it starts
            return 1, "".join(chr(255 - byte) for byte in chosen) + chr(256)
        return 1, chosen


def parse_specs(name: str, options: str) -> tuple[KeySpec, ...]:
    """The specs in options such as "-k1,1 -k2,2nr", which the property `name` holds."""
    specs, everywhere, rest = [], "", options.strip()
    while rest:
        found = _OPTION.match(rest)
        if not found or any(n and int(n) == 0 for n in found.group(2, 3, 5)):
            raise JobError(
                f"{name} has {rest.split()[0]!r}, which is not supported. Write -n, -r or "
                "-kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]], counting from 1, as in '-k1,1 -k2,2nr'."
            )
        flags, field, char, first_flags, last_field, last_char, last_flags = found.groups("")
        everywhere += flags
        if field:
            ends = int(field), int(char or 1), int(last_field or 0), int(last_char or 0)
            specs.append(KeySpec(*ends, first_flags + last_flags))
        rest = rest[found.end() :]
    if everywhere and not specs:
        specs = [KeySpec()]
    return tuple(replace(spec, flags=spec.flags or everywhere) for spec in specs)


@dataclass(frozen=True)
class KeyFields:
    specs: tuple[KeySpec, ...]
    separator: bytes

    def partition(self, key: str, partitions: int) -> int:
        """Hadoop's KeyFieldBasedPartitioner."""
        data = to_bytes(key)
        if self.specs:
            units = _signed(b"".join(s.select(data, self.separator) or b"" for s in self.specs))
        else:  # the hash of a Java String, which is made of UTF-16 units
            utf16 = data.decode("utf-8", "replace").encode("utf-16-be")
            units = struct.unpack(f">{len(utf16) // 2}H", utf16)
        return (_java_hash(units, 0) & 0x7FFFFFFF) % partitions

    def rank(self, key: str) -> tuple[Any, ...]:
        """Hadoop's KeyFieldBasedComparator. Unlike `sort`, it leaves ties as ties."""
        data = to_bytes(key)
        return tuple(spec.rank(data, self.separator) for spec in self.specs)

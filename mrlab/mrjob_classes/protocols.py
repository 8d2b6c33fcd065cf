"""In mrjob, each pair travels as a line that a *protocol* writes and reads.

That shows in the answer: under JSON a tuple arrives as a list, and the key 10 sorts before 9. So
here too each pair is written and read back. It then goes on as a pair, which the stages can show.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.shipping import names
from mrlab.shipping.copying import as_emitted


class EncodedKey(bytes):
    """Stands in the shuffle for a `key` that mrlab would refuse, or would take for another.

    A dict is one. So are 1.0 and True, which equal 1 in Python, but not once they are encoded.
    """

    key: Any

    def __repr__(self) -> str:
        return repr(self.key)


class OutputLine(str):
    """A line of output that its own protocol cannot read back. It is kept as it was written."""


class _Home(ModuleType):
    """A notebook or a script as `pickle` looks for it, holding this attempt's copies of classes."""

    def __getattr__(self, name: str) -> Any:
        copies = names.copies.get()
        for known, thing in copies.by_name.items() if copies else ():
            if (known.module, known.qualname) == (self.__name__, name):
                return thing
        raise AttributeError(name)


@dataclass(frozen=True)
class LineCodec:
    """How one task writes its pairs, and how whatever comes next reads them."""

    write: Callable[[Any, Any], bytes]
    read: Callable[[bytes], Pair]
    home: str | None  # the module of the user's classes, if no worker could import it

    @property
    def protocol(self) -> type:
        return type(getattr(self.write, "__self__", self.write))

    def line(self, key: Any, value: Any) -> bytes:
        try:
            line = self._call(self.write, key, value)
        except Exception as error:
            if not self._is_mrjobs():
                raise
            raise JobError(self._cannot_write(key, value, error)) from None
        if not isinstance(line, bytes):
            raise JobError(
                f"{self.protocol.__name__}.write() gave {short(line)} for the pair "
                f"{short((key, value))}, but a line must be bytes. Use .encode() on text."
            )
        return line

    def pair(self, line: bytes) -> Pair:
        key, value = self._call(self.read, line)
        return key, value

    def passed_on(self, key: Any, value: Any) -> list[Pair]:
        """What the next task gets for this pair. A line break within it makes two."""
        line = self.line(key, value)
        return [self.pair(part.rstrip(b"\r")) for part in line.split(b"\n")]

    def as_output(self, key: Any, value: Any) -> list[Pair]:
        return list(map(self.output_pair, self.line(key, value).split(b"\n")))

    def output_pair(self, line: bytes) -> Pair:
        """A pair from which `output_line` can make this line again. An output protocol need not
        be able to read: many only write CSV, or a report.
        """
        with suppress(Exception):
            pair = self.pair(line)
            if self._is_mrjobs() or self.line(*pair) == line:
                return pair
        return None, OutputLine(line.decode("utf-8", "surrogateescape"))

    def output_line(self, key: Any, value: Any) -> bytes:
        if isinstance(value, OutputLine):
            return value.encode("utf-8", "surrogateescape")
        return self.line(key, value)

    def _is_mrjobs(self) -> bool:
        return self.protocol.__module__ == "mrjob.protocol"

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The protocol may use `pickle`, which finds a class by the name of its module."""
        if self.home is None or names.copies.get() is None:
            return function(*arguments)
        before = sys.modules.get(self.home)
        sys.modules[self.home] = _Home(self.home)
        try:
            return function(*arguments)
        finally:
            if before is None:
                del sys.modules[self.home]
            else:
                sys.modules[self.home] = before

    def _cannot_write(self, key: Any, value: Any, error: Exception) -> str:
        name = self.protocol.__name__
        if "JSON" in name:
            cure = (
                "JSON holds only text, numbers, None, lists and dicts. Turn a set or a generator "
                "into a list, or choose PickleProtocol."
            )
        elif name.startswith(("Text", "Bytes")):
            kind = "text: use str()" if name.startswith("Text") else "bytes: use .encode()"
            cure = f"This protocol takes only {kind} on what you yield."
        else:
            cure = "Yield plain data, such as text, numbers, tuples, lists and dicts."
        return f"The pair {short((key, value), 120)} cannot be written by {name} ({error}). {cure}"


@dataclass(frozen=True)
class ShuffleCodec:
    """A step's keys and values between its mapper and its reducer. It is the Job's `sort_key`."""

    lines: LineCodec
    sorts_values: bool

    def __call__(self, shuffled: Any) -> bytes:
        """The key as it is written, which is what mrjob sorts by."""
        if isinstance(shuffled, EncodedKey):
            return bytes(shuffled)
        if shuffled is None and self._has_no_keys():
            return b""
        return self.lines.line(shuffled, None).partition(b"\t")[0]

    def shuffled(self, key: Any, value: Any = None) -> Any:
        """The key that crosses the shuffle: a plain one if possible, with tuples for lists."""
        if key is None or isinstance(key, EncodedKey):
            return key
        with suppress(Exception):
            plain = _plain(key)
            if self(plain) and repr(self.received(plain)) == repr(key):
                return plain
        encoded = EncodedKey(self.lines.line(key, value).partition(b"\t")[0])
        encoded.key = as_emitted(key)
        return encoded

    def received(self, shuffled: Any) -> Any:
        """The key as a combiner or reducer is given it."""
        if isinstance(shuffled, EncodedKey):
            return as_emitted(shuffled.key)
        if shuffled is None:
            return None
        return as_emitted(self.lines.pair(self.lines.line(shuffled, None))[0])

    def named(self, key: Any) -> Any:
        """The key that crossed the shuffle, from one that a user asks about."""
        with suppress(Exception):
            if not isinstance(key, EncodedKey):
                return self.shuffled(self.lines.pair(self.lines.line(key, None))[0])
        return key

    def in_order(self, key: Any, values: Iterator[Any]) -> Iterator[Any]:
        """With SORT_VALUES, mrjob sorts whole lines. So it does if the lines are only values."""
        if not self.sorts_values and not (key is None and self._has_no_keys()):
            return values
        return iter(sorted(values, key=lambda value: self.lines.line(key, value) + b"\n"))

    def _has_no_keys(self) -> bool:
        with suppress(Exception):
            return b"\t" not in self.lines.line(None, None)
        return True


def as_compared(shuffled: Any) -> Any:
    """mrjob joins neighbours in the sort if they are equal once read, as 4 and 4.0 are."""
    return shuffled.key if isinstance(shuffled, EncodedKey) else shuffled


def _plain(key: Any) -> Any:
    if type(key) in (list, tuple):
        return tuple(map(_plain, key))
    is_fraction = type(key) is float and key % 1 > 0
    if key is None or type(key) in (str, int) or is_fraction:
        return key
    raise TypeError("it needs an EncodedKey")

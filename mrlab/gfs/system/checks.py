"""Checks on what users pass in, so that a bad call fails at once and changes nothing."""

import numbers
import posixpath
from collections.abc import Collection, Iterable
from pathlib import PurePath

from mrlab.display import short
from mrlab.errors import MrlabError, did_you_mean
from mrlab.gfs.master.metadata import HIDDEN
from mrlab.gfs.replica import Blank, Data
from mrlab.gfs.settings import SAFEGUARDS


def checked_path(path: object, *, new: bool = False) -> str:
    if isinstance(path, PurePath):
        path = path.as_posix()
    if not isinstance(path, str) or not path:
        raise MrlabError(f"A GFS path is text, such as '/logs/today', but this is {short(path)}.")
    if new and HIDDEN in path:
        raise MrlabError(f"{HIDDEN!r} marks deleted files, so choose a name without it.")
    return posixpath.normpath("/" + path.lstrip("/"))


def checked_data(data: object) -> Data:
    if isinstance(data, Blank):
        return data
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    cure = "Write b'...', or call .encode() on it." if isinstance(data, str) else "Encode it first."
    raise MrlabError(
        f"GFS stores bytes, but {short(data)} is of type {type(data).__name__}. {cure}"
    )


def checked_seconds(seconds: object, *, most: float) -> float:
    if isinstance(seconds, numbers.Real) and 0 <= float(seconds) < most:
        return float(seconds)
    raise MrlabError(
        f"seconds must be a number, 0 or more and less than {most:,.0f}, "
        f"but it is {short(seconds)}."
    )


def checked_safeguards(without: object) -> tuple[str, ...]:
    if isinstance(without, str) or not isinstance(without, Iterable):
        without = [without] if without else []
    return tuple(sorted({one_of("a safeguard", name, SAFEGUARDS) for name in without}))


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise MrlabError(
        f"{short(value)} is not {what}.{did_you_mean(value, choices)} "
        f"Choose from {', '.join(choices)}."
    )

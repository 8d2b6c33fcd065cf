"""Checks on what users pass in, so that a bad call fails at once and changes nothing."""

import numbers
import posixpath
from collections.abc import Collection, Iterable
from pathlib import PurePath

from mrlab.display import short
from mrlab.errors import MrlabError, did_you_mean
from mrlab.gfs.hosted.leases import METHODS as LEASE_METHODS
from mrlab.gfs.hosted.mutations import METHODS as MUTATION_METHODS
from mrlab.gfs.master.metadata import HIDDEN
from mrlab.gfs.replica import Blank, Data
from mrlab.gfs.settings import SAFEGUARDS
from mrlab.network.hosting import Guests
from mrlab.student import checked_class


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


def checked_guests(
    mutations: object, leases: object, without: Collection[str]
) -> tuple[Guests | None, Guests | None]:
    """A student's two classes, each ready to be put on a machine."""
    replaced = {"lease_wait": leases, "versions": mutations or leases}
    if off := [safeguard for safeguard in sorted(without) if replaced.get(safeguard)]:
        raise MrlabError(
            f"without={off[0]!r} switches off a safeguard in mrlab's own code, which your "
            "class replaces. Leave it out, and take the safeguard out of your class."
        )
    return _guests("mutations", mutations), _guests("leases", leases)


def _guests(option: str, cls: object) -> Guests | None:
    if cls is None:
        return None
    cls = checked_class(cls, f"FileSystem({option}=My{option.title()})")
    methods, first = _CONTRACTS[option]
    if not hasattr(cls, first):
        fits = [other for other, (_, method) in _CONTRACTS.items() if hasattr(cls, method)]
        cure = f"Give it as {fits[0]}=." if fits else "Try it with mrlab.labs.check first."
        raise MrlabError(f"{cls.__name__} has no method {first}, so it cannot be {option}=. {cure}")
    return Guests.outside_a_lab(cls, methods)


_CONTRACTS = {"mutations": (MUTATION_METHODS, "on_lease"), "leases": (LEASE_METHODS, "on_lookup")}

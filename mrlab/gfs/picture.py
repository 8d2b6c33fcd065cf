"""The state of a file system at any step, rebuilt from its trace alone.

No master, chunkserver or client reads this. It is the view from above, which none of them has:
regions, the checker and the drawings are made from it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mrlab.gfs.metadata import Metadata
from mrlab.trace import Event


@dataclass(eq=False)
class Call:
    """A client's operation."""

    number: int
    client: str
    action: str
    path: str
    offset: int | None
    length: int | None
    started: float
    ended: float = float("inf")
    error: str | None = None
    tries: list["Try"] = field(default_factory=list)  # those that a primary has numbered

    @property
    def succeeded(self) -> bool:
        return self.ended < float("inf") and not self.error

    def concurrent(self, other: "Call") -> bool:
        return other is not self and self.started < other.ended and other.started < self.ended


@dataclass(eq=False)
class Try:
    """One push of bytes and, if a primary gave it a serial number, the mutation that it became."""

    push: str
    call: Call
    index: int  # of the chunk in its file
    data: bytes  # only the first of them, if there were many
    handle: int = 0
    order: tuple[int, int, int] = (0, 0, 0)  # handle, version, serial
    action: str = ""
    start: int = 0
    end: int = 0
    acknowledged: bool = False


@dataclass
class Copy:
    """One replica."""

    version: int = 0
    applied: list[Try] = field(default_factory=list)
    length: int = 0
    rot: set[int] = field(default_factory=set)  # offsets of damaged bytes
    corrupt: bool = False  # its chunkserver has found the damage


def edges_of(mutations: Iterable[Try], *more: int) -> list[int]:
    return sorted({0, *more, *(edge for one in mutations for edge in (one.start, one.end))})


def writers(mutations: Iterable[Try], edges: list[int]) -> list[list[Try]]:
    """For each stretch between two neighbouring edges, the mutations that wrote it, in order."""
    layers: list[list[Try]] = [[] for _ in edges[1:]]
    for one in mutations:
        for stretch in range(bisect_left(edges, one.start), bisect_left(edges, one.end)):
            layers[stretch].append(one)
    return layers


class Picture:
    """Show it a trace's events in order. Its method `_crash` takes in an event of that kind."""

    def __init__(self, chunk_size: int) -> None:
        self.chunk_size = chunk_size
        self.time = 0.0
        self.metadata = Metadata()
        self.down: set[str] = set()
        self.cuts: list[list[Any]] = []
        self.listed: dict[int, list[str]] = {}  # where the master believes each chunk to be
        self.leases: dict[int, dict[str, tuple[int, float]]] = defaultdict(dict)
        self.copies: dict[int, dict[str, Copy]] = defaultdict(dict)
        # A chunk that was copied after a snapshot starts with the mutations of its original.
        self.mutations: dict[int, list[Try]] = defaultdict(list)
        self.calls: dict[int, Call] = {}
        self.tries: dict[str, Try] = {}
        self._originals: dict[tuple[str, int, int], Copy] = {}

    def see(self, event: Event) -> None:
        self.time = event.time
        if take_in := getattr(self, f"_{event.kind}", None):
            take_in(**event.details)

    def follow(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield each event while the picture still shows the state just before it."""
        for event in events:
            self.time = event.time
            yield event
            self.see(event)

    def is_current(self, handle: int, copy: Copy) -> bool:
        chunk = self.metadata.chunks.get(handle)
        return chunk is not None and copy.version >= chunk.version

    def current(self, handle: int) -> dict[str, Copy]:
        """The replicas that a client with fresh locations could be given."""
        return {
            server: copy
            for server, copy in sorted(self.copies[handle].items())
            if server not in self.down
            and not copy.corrupt
            and (self.is_current(handle, copy) or server in self.listed.get(handle, ()))
        }

    def live_leases(self, handle: int) -> dict[str, tuple[int, float]]:
        """Holder -> (version, expiry). A crash does not end a lease: nobody can know of it."""
        return {name: lease for name, lease in self.leases[handle].items() if lease[1] > self.time}

    # Machines

    def _crash(self, node: str, **_: Any) -> None:
        self.down.add(node)
        if node == "master":
            self.listed.clear()

    def _restart(self, node: str, **_: Any) -> None:
        self.down.discard(node)

    def _isolate(self, cuts: list[list[Any]], **_: Any) -> None:
        self.cuts = cuts

    _heal = _isolate

    # The master

    def _log(self, record: dict[str, Any], **_: Any) -> None:
        self.metadata.apply(record)
        if record["change"] == "replace_chunk":
            self.mutations[record["new"]] = list(self.mutations[record["old"]])

    def _listing(self, handle: int, servers: list[str], **_: Any) -> None:
        self.listed[handle] = servers

    def _declared_dead(self, server: str, **_: Any) -> None:
        self.listed = {h: [s for s in names if s != server] for h, names in self.listed.items()}

    def _lease(self, node: str, handle: int, version: int, expires: float, **_: Any) -> None:
        self.leases[handle][node] = version, expires

    _renewal = _lease

    def _lease_end(self, node: str, handle: int, version: int, **_: Any) -> None:
        if node in self.leases[handle] and self.leases[handle][node][0] <= version:
            del self.leases[handle][node]

    # Clients

    def _call(self, node: str, operation: int, action: str, path: str, **more: Any) -> None:
        where = more.get("offset"), more.get("length")
        self.calls[operation] = Call(operation, node, action, path, *where, self.time)

    def _result(self, operation: int, error: str | None, **_: Any) -> None:
        self.calls[operation].ended, self.calls[operation].error = self.time, error

    def _push(self, push: str, operation: int, index: int, data: bytes, **_: Any) -> None:
        self.tries[push] = Try(push, self.calls[operation], index, data)

    def _acknowledged(self, push: str, **_: Any) -> None:
        self.tries[push].acknowledged = True

    # Replicas

    def _order(self, push: str, handle: int, offset: int, length: int, **more: Any) -> None:
        one = self.tries[push]
        one.handle, one.order = handle, (handle, more["version"], more["serial"])
        one.action, one.start, one.end = more["action"], offset, offset + length
        one.call.tries.append(one)
        self.mutations[handle].append(one)

    def _apply(self, node: str, handle: int, push: str, **_: Any) -> None:
        copy, one = self.copies[handle][node], self.tries[push]
        copy.applied.append(one)
        copy.length = max(copy.length, one.end)
        copy.rot = {offset for offset in copy.rot if not one.start <= offset < one.end}

    def _version(self, node: str, handle: int, version: int, **_: Any) -> None:
        self.copies[handle].setdefault(node, Copy()).version = version

    def _read(self, node: str, handle: int, version: int, purpose: str, **_: Any) -> None:
        if purpose != "read":
            copy = self.copies[handle][node]
            taken = Copy(version, list(copy.applied), copy.length, set(copy.rot))
            self._originals[node, handle, version] = taken

    def _copy(self, node: str, handle: int, version: int, original: list[Any], **_: Any) -> None:
        taken = self._originals[original[0], original[1], original[2]]
        self.copies[handle][node] = Copy(version, list(taken.applied), taken.length, set(taken.rot))

    def _erase(self, node: str, handle: int, **_: Any) -> None:
        del self.copies[handle][node]

    def _corrupt(self, node: str, handle: int, offset: int, **_: Any) -> None:
        self.copies[handle][node].rot.add(offset)

    def _bad_checksum(self, node: str, handle: int, **_: Any) -> None:
        self.copies[handle][node].corrupt = True

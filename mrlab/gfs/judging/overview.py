"""The state of a file system at any step, rebuilt from its trace alone.

Regions, anomalies and drawings are made from it, so they work on a saved trace too.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from mrlab.gfs.disk import Original
from mrlab.gfs.master.metadata import LogRecord, Metadata
from mrlab.gfs.replica import Mutation
from mrlab.trace import Event


@dataclass(eq=False)
class TracedCall:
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

    def concurrent(self, other: "TracedCall") -> bool:
        return other is not self and self.started < other.ended and other.started < self.ended


@dataclass(eq=False)
class Try:
    """One push of bytes and, if a primary gave it a serial number, the mutation that it became."""

    call: TracedCall
    data: bytes  # only the first of them, if there were many
    handle: int = 0
    order: tuple[int, int, int] = (0, 0, 0)  # handle, version, serial
    action: str = ""
    offset: int = 0
    end: int = 0
    acknowledged: bool = False


@dataclass
class TracedReplica:
    """One replica."""

    version: int = 0
    applied: list[Try] = field(default_factory=list)
    length: int = 0
    rot: set[int] = field(default_factory=set)  # offsets of damaged bytes
    corrupt: bool = False  # its chunkserver has found the damage

    def copy(self, version: int) -> "TracedReplica":
        return TracedReplica(version, list(self.applied), self.length, set(self.rot))


Written = TypeVar("Written", Try, Mutation)


def edges_of(mutations: Iterable[Written], *more: int) -> list[int]:
    return sorted({0, *more, *(edge for one in mutations for edge in (one.offset, one.end))})


def writers(mutations: Iterable[Written], edges: list[int]) -> list[list[Written]]:
    """For each stretch between two neighbouring edges, the mutations that wrote it, in order."""
    layers: list[list[Written]] = [[] for _ in edges[1:]]
    for one in mutations:
        for stretch in range(bisect_left(edges, one.offset), bisect_left(edges, one.end)):
            layers[stretch].append(one)
    return layers


class Overview:
    """Show it a trace's events in order. Its method `_crash` takes in an event of that kind."""

    def __init__(self, chunk_size: int) -> None:
        self.chunk_size = chunk_size
        self.time = 0.0
        self.metadata = Metadata()
        self.down: set[str] = set()
        self.cut_off: set[str] = set()
        self.listed: dict[int, list[str]] = {}  # where the master believes each chunk to be
        self.leases: dict[int, dict[str, tuple[int, float]]] = defaultdict(dict)
        self.copies: dict[int, dict[str, TracedReplica]] = defaultdict(dict)
        # A chunk that was copied after a snapshot starts with the mutations of its original.
        self.mutations: dict[int, list[Try]] = defaultdict(list)
        self.calls: dict[int, TracedCall] = {}
        self.tries: dict[str, Try] = {}
        self._originals: dict[Original, TracedReplica] = {}

    def see(self, event: Event) -> None:
        self.time = event.time
        if take_in := getattr(self, f"_{event.kind}", None):
            take_in(**event.details)

    def follow(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield each event while the overview still shows the state just before it."""
        for event in events:
            self.time = event.time
            yield event
            self.see(event)

    def is_current(self, handle: int, copy: TracedReplica) -> bool:
        chunk = self.metadata.chunks.get(handle)
        return chunk is not None and copy.version >= chunk.version

    def current(self, handle: int) -> dict[str, TracedReplica]:
        """The replicas that a client with fresh locations could be given."""
        return {
            server: copy
            for server, copy in sorted(self.copies[handle].items())
            if server not in self.down
            and not copy.corrupt
            and (self.is_current(handle, copy) or server in self.listed.get(handle, ()))
        }

    def live_leases(self, handle: int) -> dict[str, float]:
        """Holder -> expiry. A crash does not end a lease: nobody can know of it."""
        return {
            name: until for name, (_, until) in self.leases[handle].items() if until > self.time
        }

    # Machines

    def _crash(self, node: str, **_: Any) -> None:
        self.down.add(node)
        if node == "master":
            self.listed.clear()

    def _restart(self, node: str, **_: Any) -> None:
        self.down.discard(node)

    def _isolate(self, cuts: list[tuple[list[str], object]], **_: Any) -> None:
        self.cut_off = {node for inside, _ in cuts for node in inside}

    _heal = _isolate

    # The master

    def _log(self, record: LogRecord, **_: Any) -> None:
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
        self.calls[operation] = TracedCall(operation, node, action, path, *where, self.time)

    def _result(self, operation: int, error: str | None, **_: Any) -> None:
        self.calls[operation].ended, self.calls[operation].error = self.time, error

    def _push(self, push: str, operation: int, data: bytes, **_: Any) -> None:
        self.tries[push] = Try(self.calls[operation], data)

    def _acknowledged(self, push: str, **_: Any) -> None:
        self.tries[push].acknowledged = True

    # Replicas

    def _order(self, push: str, handle: int, offset: int, length: int, **more: Any) -> None:
        one = self.tries[push]
        one.handle, one.order = handle, (handle, more["version"], more["serial"])
        one.action, one.offset, one.end = more["action"], offset, offset + length
        one.call.tries.append(one)
        self.mutations[handle].append(one)

    def _apply(self, node: str, handle: int, push: str, **more: Any) -> None:
        copy, one = self.copies[handle][node], self.tries[push]
        if "offset" in more:  # a student's replica may not do as the primary ordered
            done = more["action"], more["offset"], more["offset"] + more["length"]
            if done != (one.action, one.offset, one.end):
                one = replace(one, action=done[0], offset=done[1], end=done[2])
        copy.applied.append(one)
        copy.length = max(copy.length, one.end)
        copy.rot = {offset for offset in copy.rot if not one.offset <= offset < one.end}

    def _version(self, node: str, handle: int, version: int, **_: Any) -> None:
        self.copies[handle].setdefault(node, TracedReplica()).version = version
        self._lease_end(node, handle, version - 1)

    def _read(self, node: str, handle: int, version: int, purpose: str, **_: Any) -> None:
        if purpose != "read":
            taken = self.copies[handle][node].copy(version)
            self._originals[Original(node, handle, version)] = taken

    def _copy(self, node: str, handle: int, version: int, original: list[Any], **_: Any) -> None:
        source = Original(*original)
        taken = self._originals.get(source) or self.copies[source.handle][source.server]
        self.copies[handle][node] = taken.copy(version)

    def _erase(self, node: str, handle: int, **_: Any) -> None:
        del self.copies[handle][node]

    def _corrupt(self, node: str, handle: int, offset: int, **_: Any) -> None:
        self.copies[handle][node].rot.add(offset)

    def _bad_checksum(self, node: str, handle: int, **_: Any) -> None:
        self.copies[handle][node].corrupt = True

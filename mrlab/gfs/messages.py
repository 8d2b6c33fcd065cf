"""Everything that clients, the master and chunkservers say to each other.

A chunk is named by its `handle`. A `push` is the name of some bytes that a client has sent.
"""

from typing import NamedTuple

from mrlab.gfs.replica import Data, Mutation, ReplicaState
from mrlab.network.messages import Done, Message, Packet, Request

# Reading (§2.4)


class Location(NamedTuple):
    handle: int
    version: int
    servers: tuple[str, ...]


class Located(Message):
    layout: tuple[Location, ...]


class Locate(Request[Located]):
    path: str


class ChunkData(Message):
    data: Data


class Read(Request[ChunkData]):
    handle: int
    version: int
    offset: int
    length: int


# Writing (§3.1) and record append (§3.3)


class Primary(Message):
    index: int  # of the chunk in its file
    handle: int
    version: int
    name: str
    secondaries: tuple[str, ...]
    layout: tuple[Location, ...]


class FindPrimary(Request[Primary]):
    path: str
    index: int | None  # None for the last chunk
    full: int | None  # the handle of a chunk that has just been padded
    failed: dict[int, int]  # handle -> the version under which the client had no luck


class Push(Request[Done]):
    handle: int
    push: str
    data: Data
    chain: tuple[str, ...]  # the servers that are still to get it


class Mutated(Message):
    mutation: Mutation


class Mutate(Request[Mutated]):
    handle: int
    version: int
    push: str
    offset: int | None  # None for a record append
    length: int = 0


class Apply(Request[Done]):
    handle: int
    mutation: Mutation


# Versions (§4.5) and leases (§3.1)


class NewVersion(Request[Done]):
    handle: int
    current: int  # 0 for a new chunk
    version: int


class Grant(Request[Done]):
    handle: int
    version: int
    secondaries: tuple[str, ...]
    expires: float


class Revoke(Request[Done]):
    handle: int
    version: int


# Copying to another chunkserver (§4.3), or on one disk (§3.4)


class Clone(Request[Done]):
    handle: int
    version: int
    source: str


class Fetch(Request[ChunkData]):
    handle: int
    version: int


class LocalCopy(Request[Done], label="copy"):
    handle: int
    version: int
    new_handle: int


# Heartbeats (§4.4)


class ChunkReport(Message, label="heartbeat"):
    replicas: dict[int, ReplicaState]
    renew: dict[int, int]  # handle -> version, of each lease that is in use


class Garbage(NamedTuple):
    reported: ReplicaState
    why: str


class HeartbeatReply(Message, label="orders"):
    renewed: tuple[Grant, ...]
    garbage: dict[int, Garbage]


class Poll(Request[ChunkReport]):
    """A shadow master asks what a chunkserver has."""


# The namespace (§4.1)


class Listing(Message):
    paths: tuple[str, ...]


class ListFiles(Request[Listing], label="list"):
    path: str
    deleted: bool


class NameChange(Request[Done]):
    number: int  # the same in every retry, so that the change is made only once
    path: str


class Create(NameChange):
    goal: int  # how many replicas each chunk should have


class Delete(NameChange): ...


class Undelete(NameChange): ...


class Rename(NameChange):
    to: str


class Snapshot(NameChange):
    to: str


_STEPS = {"find_primary": (1, 2), "push": (3, 3), "mutate": (4, 7), "apply": (5, 6)}


def step_of(packet: Packet) -> int | None:
    """Which of the seven steps of a write this is, if any."""
    asking, answering = _STEPS.get(packet.subject.label, (None, None))
    return answering if packet.reply_to else getattr(packet.message, "step", asking)


def handle_of(packet: Packet) -> int | None:
    return getattr(packet.message, "handle", None) or getattr(packet.subject, "handle", None)


def describe(packet: Packet) -> dict[str, object]:
    return {"step": step_of(packet), "handle": handle_of(packet)}

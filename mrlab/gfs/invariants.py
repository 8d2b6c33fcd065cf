"""Fourteen promises that GFS keeps through any faults, and the checker that holds it to them.

The checker reads the trace and the machines' disks. It is not told which safeguards are on.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from mrlab.gfs import framing
from mrlab.gfs.metadata import Metadata, deleted_at
from mrlab.gfs.picture import Picture, edges_of, writers
from mrlab.gfs.replica import Replica
from mrlab.gfs.settings import (
    CLONES_PER_SERVER,
    HEARTBEAT,
    KEEP_DELETED,
    LEASE,
    LINK_RATE,
    most_clones,
)
from mrlab.gfs.world import World

INVARIANTS = {
    1: "one lease at a time",
    2: "mutations in order",
    3: "versions only rise",
    4: "no stale replica is used",
    5: "acknowledged writes stay",
    6: "acknowledged records stay",
    7: "replicas agree unless a mutation failed",
    8: "records are read exactly once",
    9: "corrupt bytes stay put",
    10: "the log holds the metadata",
    11: "snapshots stay apart",
    12: "only garbage is collected",
    13: "replication recovers",
    14: "data keeps to the links",
}
CALM = LEASE + 4 * HEARTBEAT  # after this long with no event, nothing is waiting to happen
Findings = Iterator[tuple[int, str]]


class Violation(NamedTuple):
    """A broken invariant: its number and name, when it was seen, and what was wrong."""

    invariant: int
    name: str
    time: float
    text: str


def violations(world: World) -> list[Violation]:
    history = History(world.settings.chunk_size, len(world.servers))
    found: dict[tuple[int, str], float] = {}
    for event in history.picture.follow(world.clock.events):
        if check := getattr(history, f"at_{event.kind}", None):
            for finding in check(**event.details) or ():
                found.setdefault(finding, event.time)
    for finding in State(world, history.picture).findings():
        found.setdefault(finding, world.clock.time)
    return [Violation(n, INVARIANTS[n], time, text) for (n, text), time in found.items()]


class History:
    """Checks on each event, against the picture just before it. `at_lease` takes a "lease"."""

    def __init__(self, chunk_size: int, chunkservers: int) -> None:
        self.picture = Picture(chunk_size)
        self.most_clones = most_clones(chunkservers)
        self.numbered: set[tuple[int, int, int]] = set()
        self.clones: dict[int, tuple[str, str]] = {}
        self.replaced: set[tuple[str, int]] = set()  # rotten replicas that have a stand-in
        self.carried: dict[tuple[str, str], list[float]] = defaultdict(list)

    def at_lease(self, node: str, handle: int, **_: Any) -> Findings:
        for holder in self.picture.live_leases(handle).keys() - {node}:
            yield 1, f"{node} got a lease on chunk {handle} while {holder}'s was still running"
        chunk = self.picture.metadata.chunks.get(handle)
        if chunk and chunk.references > 1:
            yield 11, f"{node} got a lease on chunk {handle}, which a snapshot shares"

    def at_order(self, node: str, handle: int, version: int, serial: int, **_: Any) -> Findings:
        leases = self.picture.live_leases(handle)
        if node not in leases:
            yield 1, f"{node} ordered a mutation of chunk {handle} with no lease"
        if any(other > version for other, _ in leases.values()):
            yield 1, f"{node} ordered a mutation of chunk {handle} while it had another primary"
        if (handle, version, serial) in self.numbered:
            yield 2, f"two mutations of chunk {handle} got version {version}, serial {serial}"
        self.numbered.add((handle, version, serial))

    def at_apply(self, node: str, handle: int, push: str, **_: Any) -> Findings:
        applied = self.picture.copies[handle][node].applied
        if applied and applied[-1].order >= self.picture.tries[push].order:
            yield 2, f"{node} applied mutations of chunk {handle} out of order"

    def at_version(self, node: str, handle: int, version: int, **_: Any) -> Findings:
        copy = self.picture.copies[handle].get(node)
        if copy and version <= copy.version:
            yield 3, f"chunk {handle} on {node} went from version {copy.version} to {version}"

    def at_cache(self, node: str, handle: int, version: int, **_: Any) -> Findings:
        chunk = self.picture.metadata.chunks.get(handle)
        if chunk and version > chunk.version:
            yield 3, f"{node} heard of version {version} of chunk {handle} before it was logged"

    def at_listing(self, handle: int, servers: list[str], **_: Any) -> Findings:
        for server, copy in self.picture.copies[handle].items():
            if server in servers and not self.picture.is_current(handle, copy):
                yield 4, f"the master listed the stale replica of chunk {handle} on {server}"

    def at_acknowledged(self, push: str, **_: Any) -> Findings:
        one, size = self.picture.tries[push], self.picture.chunk_size
        if one.action != "append":
            return
        if one.end > size or one.end - one.start > size // 4:
            yield 6, f"a record in chunk {one.handle} is too long, or crosses the chunk's end"

    def at_read(self, node: str, handle: int, offset: int, length: int, **_: Any) -> Findings:
        if any(offset <= rot < offset + length for rot in self.picture.copies[handle][node].rot):
            yield 9, f"{node} gave out corrupt bytes of chunk {handle}"

    def at_copy(self, handle: int, **_: Any) -> None:
        self.replaced |= {(s, handle) for s, c in self.picture.copies[handle].items() if c.rot}

    def at_erase(self, node: str, handle: int, **_: Any) -> Findings:
        picture = self.picture
        chunk, copies = picture.metadata.chunks.get(handle), picture.copies[handle]
        if not chunk or not chunk.references or not picture.is_current(handle, copies[node]):
            return
        if not copies[node].corrupt:
            yield 12, f"{node} erased a current replica of chunk {handle}"
        elif (node, handle) not in self.replaced and len(copies) <= chunk.goal:
            yield 9, f"{node} erased its corrupt replica of chunk {handle} before it was replaced"

    def at_log(self, record: dict[str, Any], **_: Any) -> Findings:
        metadata, handle = self.picture.metadata, record.get("handle", 0)
        match record["change"]:
            case "reserve_version" if record["version"] <= metadata.chunks[handle].reserved:
                yield 3, f"version {record['version']} of chunk {handle} was offered twice"
            case "set_version" if record["version"] <= metadata.chunks[handle].version:
                yield 3, f"the master's version of chunk {handle} did not rise"
            case "add_chunk" | "reserve_handle" if handle <= metadata.last_handle:
                yield 11, f"handle {handle} was used twice"
            case "snapshot":
                for shared in (h for name in record["names"] for h in metadata.files[name].handles):
                    if self.picture.live_leases(shared):
                        yield 11, f"a snapshot took chunk {shared} while a lease on it was running"
            case "drop_chunk" if any(handle in file.handles for file in metadata.files.values()):
                yield 12, f"the master forgot chunk {handle}, which a file still has"
            case "drop_file" if "request" not in record:
                deleted = deleted_at(record["path"])
                if deleted is None or self.picture.time < deleted + KEEP_DELETED:
                    yield 12, f"{record['path']} was dropped before its time"

    def at_result(self, operation: int, error: str | None, **_: Any) -> Findings:
        call = self.picture.calls[operation]
        changes = call.action in ("create", "delete", "undelete", "rename", "snapshot")
        if changes and not error and operation not in self.picture.metadata.served:
            yield 10, f"a {call.action} of {call.path} was acknowledged, but is not in the log"

    def at_clone(self, handle: int, source: str, target: str, **_: Any) -> Findings:
        self.clones[handle] = source, target
        each = Counter(server for pair in self.clones.values() for server in pair)
        if len(self.clones) > self.most_clones or max(each.values()) > CLONES_PER_SERVER:
            yield 13, "more clones ran at once than the caps allow"
        if target in self.picture.listed.get(handle, ()):
            yield 13, f"{target} was to hold two replicas of chunk {handle}"
        copy = self.picture.copies[handle].get(source)
        if copy and not self.picture.is_current(handle, copy):
            yield 4, f"the master had chunk {handle} cloned from a stale replica on {source}"

    def at_clone_end(self, handle: int, **_: Any) -> None:
        del self.clones[handle]

    def at_recovery(self, **_: Any) -> None:
        self.clones.clear()

    def at_message(self, sender: str, receiver: str, size: int, **times: Any) -> Findings:
        if not size:
            return
        if "master" in (sender, receiver):
            yield 14, "file data passed through the master"
        for link in ((sender, "sent"), (receiver, "received")):
            first, last, total = self.carried[link] or (times["sent"], 0.0, 0.0)
            first, last = min(first, times["sent"]), max(last, times["complete"])
            self.carried[link] = [first, last, total + size]
            rate = max(size / (times["complete"] - times["sent"]), (total + size) / (last - first))
            if rate > LINK_RATE:
                yield 14, f"{' '.join(link)} bytes faster than its link can carry them"


class State:
    """Checks on what is really on the disks now, against what clients were promised."""

    def __init__(self, world: World, picture: Picture) -> None:
        self.world, self.picture = world, picture
        self.metadata = picture.metadata
        self.sent = {push: data for c in world.clients.values() for push, data in c.pushes.items()}

    def findings(self) -> Findings:
        for handle in self.metadata.chunks:
            replicas = self.current(handle)
            yield from self.promised_bytes(handle, replicas)
            yield from self.agreement(handle, replicas)
            yield from self.records(handle, replicas)
        for path in self.metadata.files:
            yield from self.append_order(path)
        yield from self.log()
        yield from self.sharing()
        yield from self.recovery()

    def current(self, handle: int) -> dict[str, Replica]:
        """The replicas that are current, or that pass for it, and whose checksums hold."""
        version, listed = self.metadata.chunks[handle].version, self.picture.listed.get(handle, ())
        return {
            name: replica
            for name, server in self.world.servers.items()
            if (replica := server.replicas.get(handle))
            and (replica.version >= version or name in listed)
            and not replica.corrupt
            and replica.intact(0, replica.length)
        }

    def promised_bytes(self, handle: int, replicas: dict[str, Replica]) -> Findings:
        mutations = sorted(self.picture.mutations[handle], key=lambda one: one.order)
        edges = edges_of(mutations)
        for (start, end), layers in zip(pairwise(edges), writers(mutations, edges), strict=True):
            for under, over in pairwise(layers):
                if under.acknowledged and under.action == "append" and over.action != "write":
                    yield 6, f"the record at {under.start:,} of chunk {handle} was written over"
            if not layers or not (top := layers[-1]).acknowledged or top.action == "padding":
                continue
            promised = self.sent[top.push][start - top.start : end - top.start]
            for name, replica in replicas.items():
                if replica.read(start, end - start) != promised:
                    lacks = f"{name} lacks the acknowledged {top.action} at {top.start:,}"
                    yield 6 if top.action == "append" else 5, f"{lacks} of chunk {handle}"

    def append_order(self, path: str) -> Findings:
        last_begun = -1.0
        for handle in self.metadata.files[path].handles:
            mutations = self.picture.mutations[handle]
            if any(one.action == "write" for one in mutations):
                last_begun = -1.0  # a write can start a chunk while earlier ones still have room
            for one in sorted(mutations, key=lambda one: one.start):
                if one.acknowledged and one.action == "append":
                    if one.call.ended <= last_begun:
                        yield 6, f"a record in {path} lies before one that was acknowledged earlier"
                    last_begun = max(last_begun, one.call.started)

    def agreement(self, handle: int, replicas: dict[str, Replica]) -> Findings:
        if all(one.acknowledged for one in self.picture.mutations[handle]):
            for (one, first), (other, second) in pairwise(replicas.items()):
                if (first.length, first.data) != (second.length, second.data):
                    yield 7, f"chunk {handle} differs on {one} and {other}, though nothing failed"

    def records(self, handle: int, replicas: dict[str, Replica]) -> Findings:
        mutations = [one for one in self.picture.mutations[handle] if one.action != "padding"]
        sent = {}
        for one in mutations:
            data = self.sent[one.push]
            record = framing.record_at(data, 0) if isinstance(data, bytes) else None
            if one.action == "write" or not record or record.end != len(data):
                return  # this is not a file of records
            sent[one] = record.id, record.data
        promised = {record for one, record in sent.items() if one.acknowledged}
        for name, replica in replicas.items():
            pieces = framing.scan(bytes(replica.data))
            read = [(piece.id, piece.data) for piece in pieces if piece.kind == "record"]
            if len(read) > len(set(read)) or not promised <= set(read) <= set(sent.values()):
                reader = f"a reader of chunk {handle} on {name}"
                yield 8, f"{reader} misses a record, or gets a false one"

    def log(self) -> Findings:
        master = self.world.master
        if not master.log.recover() == master.metadata == self.metadata:
            yield 10, "the checkpoint and the log do not add up to the master's metadata"
        values = (value for record in master.log.records for value in record.values())
        if any(isinstance(value, str) and value in self.world.servers for value in values):
            yield 10, "the log holds a replica's location"
        for shadow in self.world.shadows.values():
            prefix = Metadata()
            for record in master.log.records[: shadow.position]:
                prefix.apply(record)
            if shadow.metadata != prefix:
                yield 10, f"{shadow.name}'s namespace is not one that the master ever had"

    def sharing(self) -> Findings:
        metadata = self.world.master.metadata
        slots = Counter(handle for file in metadata.files.values() for handle in file.handles)
        for handle, chunk in metadata.chunks.items():
            if chunk.references != slots[handle]:
                wrong = f"counts {chunk.references} references, not {slots[handle]}"
                yield 11, f"chunk {handle} {wrong}"
            own = set(self.picture.mutations[handle])
            if any(not own.issuperset(c.applied) for c in self.picture.current(handle).values()):
                yield 11, f"chunk {handle} shows a write to the other side of a snapshot"

    def recovery(self) -> Findings:
        """Once all has been calm for a while, there is no excuse for unfinished repairs."""
        world, events = self.world, self.world.clock.events
        if not world.master.up or not events or world.clock.time - events[-1].time < CALM:
            return
        reachable = {name for name, server in world.servers.items() if world.reachable(server)}
        racks = world.network.racks
        for handle, copies in self.picture.copies.items():
            chunk, held = self.metadata.chunks.get(handle), reachable & copies.keys()
            good = reachable & self.picture.current(handle).keys()
            if not chunk:
                if held:
                    yield 13, f"replicas of the orphan chunk {handle} are still there"
            elif good:
                goal = min(chunk.goal, len(reachable))
                if len(good) != goal:
                    yield 13, f"chunk {handle} has {len(good)} good replicas, not {goal}"
                if len({racks[s] for s in good}) < min(2, goal, len({racks[s] for s in reachable})):
                    yield 13, f"all replicas of chunk {handle} are in one rack"
                if any(not copies[server].corrupt for server in held - good):
                    yield 13, f"a stale replica of chunk {handle} is still there"

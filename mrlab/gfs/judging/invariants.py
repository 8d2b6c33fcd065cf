"""Fourteen promises that GFS keeps through any faults.

witness.py checks what happens, as it happens. This file checks what is on the disks now.
Neither reads the trace, and neither is told which safeguards are on.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mrlab.gfs import framing
from mrlab.gfs.judging.overview import edges_of, writers
from mrlab.gfs.judging.witness import Witness
from mrlab.gfs.master.metadata import Metadata
from mrlab.gfs.master.shadow import Shadow
from mrlab.gfs.replica import Replica
from mrlab.gfs.settings import HEARTBEAT, LEASE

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
CALM = LEASE + 4 * HEARTBEAT  # after this long with no news, nothing is waiting to happen
Findings = Iterator[tuple[int, str]]


class Violation(NamedTuple):
    """A broken invariant: its number and name, when it was seen, and what was wrong."""

    invariant: int
    name: str
    time: float
    text: str


def violations(witness: Witness) -> list[Violation]:
    found = dict(witness.found)
    for finding in _audit(witness):
        found.setdefault(finding, witness.clock.time)
    return [Violation(n, INVARIANTS[n], time, text) for (n, text), time in found.items()]


def _audit(seen: Witness) -> Findings:
    for handle in seen.metadata.chunks:
        replicas = {s: r for s, r in seen.current(handle).items() if r.intact(0, r.length)}
        yield from _promised_bytes(seen, handle, replicas)
        yield from _agreement(seen, handle, replicas)
        yield from _records(seen, handle, replicas)
    for path in seen.metadata.files:
        yield from _append_order(seen, path)
    yield from _log(seen)
    yield from _references(seen.metadata)
    yield from _recovery(seen)


def _promised_bytes(seen: Witness, handle: int, replicas: dict[str, Replica]) -> Findings:
    mutations = sorted(seen.mutations[handle])
    edges = edges_of(mutations)
    for (start, end), layers in zip(pairwise(edges), writers(mutations, edges), strict=True):
        for under, over in pairwise(layers):
            if under in seen.acknowledged and under.action == "append" and over.action != "write":
                yield 6, f"the record at {under.offset:,} of chunk {handle} was written over"
        if not layers or (top := layers[-1]) not in seen.acknowledged or top.action == "padding":
            continue
        _, data = seen.pushed[top.push]
        for name, replica in replicas.items():
            if replica.read(start, end - start) != data[start - top.offset : end - top.offset]:
                lacks = f"{name} lacks the acknowledged {top.action} at {top.offset:,}"
                yield 6 if top.action == "append" else 5, f"{lacks} of chunk {handle}"


def _append_order(seen: Witness, path: str) -> Findings:
    last_begun = -1.0
    for handle in seen.metadata.files[path].handles:
        mutations = seen.mutations[handle]
        if any(one.action == "write" for one in mutations):
            last_begun = -1.0  # a write can start a chunk while earlier ones still have room
        for one in sorted(mutations, key=lambda one: one.offset):
            if one in seen.acknowledged and one.action == "append":
                if seen.acknowledged[one] <= last_begun:
                    yield 6, f"a record in {path} lies before one that was acknowledged earlier"
                begun, _ = seen.pushed[one.push]
                last_begun = max(last_begun, begun)


def _agreement(seen: Witness, handle: int, replicas: dict[str, Replica]) -> Findings:
    if all(one in seen.acknowledged for one in seen.mutations[handle]):
        for (one, first), (other, second) in pairwise(replicas.items()):
            if (first.length, first.data) != (second.length, second.data):
                yield 7, f"chunk {handle} differs on {one} and {other}, though nothing failed"


def _records(seen: Witness, handle: int, replicas: dict[str, Replica]) -> Findings:
    sent = {}
    for one in seen.mutations[handle]:
        if one.action != "padding" and one.push in seen.pushed:
            _, data = seen.pushed[one.push]
            record = framing.record_at(data, 0) if isinstance(data, bytes) else None
            if one.action == "write" or not record or record.end != len(data):
                return  # this is not a file of records
            sent[one] = record.id, record.data
    promised = {record for one, record in sent.items() if one in seen.acknowledged}
    for name, replica in replicas.items():
        pieces = framing.scan(bytes(replica.data))
        read = [(piece.id, piece.data) for piece in pieces if piece.kind == "record"]
        if len(read) > len(set(read)) or not promised <= set(read) <= set(sent.values()):
            yield 8, f"a reader of chunk {handle} on {name} misses a record, or gets a false one"


def _log(seen: Witness) -> Findings:
    master = seen.master
    if not master.log.recover() == master.metadata == seen.metadata:
        yield 10, "the checkpoint and the log do not add up to the master's metadata"
    values = (value for record in master.log.records for value in record.values())
    if any(isinstance(value, str) and value in seen.disks for value in values):
        yield 10, "the log holds a replica's location"
    for shadow in master.network.nodes.values():
        if isinstance(shadow, Shadow):
            prefix = Metadata()
            for record in master.log.records[: shadow.position]:
                prefix.apply(record)
            if shadow.metadata != prefix:
                yield 10, f"{shadow.name}'s namespace is not one that the master ever had"


def _references(metadata: Metadata) -> Findings:
    slots = Counter(handle for file in metadata.files.values() for handle in file.handles)
    for handle, chunk in metadata.chunks.items():
        if chunk.references != slots[handle]:
            yield 11, f"chunk {handle} counts {chunk.references} references, not {slots[handle]}"


def _recovery(seen: Witness) -> Findings:
    """Once all has been calm for a while, there is no excuse for unfinished repairs."""
    network, racks = seen.master.network, seen.master.network.links.racks
    quiet = seen.clock.time - max(network.last_news, seen.last_logged)
    if not seen.master.up or quiet < CALM or network.in_flight:  # or news is on its way
        return
    reachable = {server for server in seen.disks if network.reaches("master", server)}
    for handle in sorted({h for server in reachable for h in seen.disks[server].replicas}):
        if not (chunk := seen.metadata.chunks.get(handle)):
            yield 13, f"replicas of the orphan chunk {handle} are still there"
        elif good := reachable & seen.current(handle).keys():
            goal = min(chunk.goal, len(reachable))
            if len(good) != goal:
                yield 13, f"chunk {handle} has {len(good)} good replicas, not {goal}"
            if len({racks[s] for s in good}) < min(2, goal, len({racks[s] for s in reachable})):
                yield 13, f"all replicas of chunk {handle} are in one rack"
            if any(
                s in reachable - good and not r.corrupt for s, r in seen.replicas(handle).items()
            ):
                yield 13, f"a stale replica of chunk {handle} is still there"

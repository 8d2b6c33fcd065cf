"""Surprises that GFS allows. They break no promise: applications have to live with them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mrlab.gfs.judging.overview import Overview, TracedCall, Try
from mrlab.gfs.master.metadata import HIDDEN, LogRecord
from mrlab.gfs.settings import HEARTBEAT
from mrlab.network.links import LINK_RATE
from mrlab.trace import Event

ANOMALIES = {
    "duplicate": "A retried append leaves its record in the file twice.",
    "padding": "A record that does not fit leaves the end of a chunk unused.",
    "hole": "A replica that missed an append has zeros where the others have the record.",
    "replicas_differ": "Replicas with one version and good checksums hold different bytes.",
    "failed_but_readable": "A mutation that was reported as failed can be read.",
    "mixture": "Two successful writes leave a mixture that neither wrote.",
    "overwritten_append": "Two clients write at what each takes for the end, and one's bytes go.",
    "stale_read": "Cached locations lead a reader to a replica that has missed a mutation.",
    "stall": "Mutations wait for a lease that nobody can give back.",
    "shadow_lag": "A shadow master's listing is out of date.",
    "master_down": "With the master down, the namespace cannot change.",
    "locations_unknown": "A restarted master knows a file, but not yet where it is.",
    "hidden_rot": "A rotten replica counts as good until something reads it.",
    "lost_chunk": "Failures outrun repair, and a chunk cannot be read.",
    "only_stale_left": "A chunk cannot be read, though a stale replica of it is there.",
    "space_held": "A deleted file still takes up its space.",
    "copy_on_write": "The first write after a snapshot waits for a chunk to be copied.",
    "hot_chunk": "Many readers of one chunk queue at its few chunkservers.",
    "append_ceiling": "Many appenders to one file queue at its last chunk's chunkservers.",
}
CROWD = 4  # clients
Sightings = Iterator[tuple[str, str]]


class Anomaly(NamedTuple):
    """The first sighting of an anomaly, by the time of step `at`."""

    name: str
    at: int
    text: str


def anomalies(events: Iterable[Event], chunk_size: int) -> list[Anomaly]:
    watch = Lookout(chunk_size)
    found: dict[str, Anomaly] = {}
    for event in watch.overview.follow(events):
        if look := getattr(watch, f"at_{event.kind}", None):
            for name, text in look(**event.details) or ():
                found.setdefault(name, Anomaly(name, event.details["at"], text))
    return list(found.values())


class Lookout:
    """Looks at each event, with the overview just before it."""

    def __init__(self, chunk_size: int) -> None:
        self.overview = Overview(chunk_size)
        self.rotted: dict[tuple[str, int], float] = {}
        self.recovered = float("-inf")
        self.seen_end: dict[tuple[str, int], int] = {}  # (client, handle) -> the length it read
        self.at_end: dict[tuple[int, int], Try] = {}  # (handle, offset) -> a write that extended it
        self.readers: dict[int, set[str]] = defaultdict(set)
        self.appenders: dict[int, set[str]] = defaultdict(set)

    def at_order(self, node: str, handle: int, push: str, offset: int, **more: Any) -> Sightings:
        one = self.overview.tries[push]
        if more["action"] == "append":
            self.appenders[handle].add(one.call.client)
        elif more["action"] == "padding" and more["length"]:
            yield "padding", f"chunk {handle} ends in {more['length']:,} bytes of padding"
        elif offset == self.overview.copies[handle][node].length:
            self.at_end[handle, offset] = one

    def at_apply(self, node: str, handle: int, push: str, **_: Any) -> Sightings:
        one, length = self.overview.tries[push], self.overview.copies[handle][node].length
        if one.action != "write" and one.offset > length:
            yield "hole", f"chunk {handle} on {node} has a hole from {length:,} to {one.offset:,}"

    def at_result(self, operation: int, error: str | None, **_: Any) -> Sightings:
        call = self.overview.calls[operation]
        yield from self.leftovers(call, error)
        if not error and call.action == "write":
            yield from self.collisions(call)
        if error == "timeout" and "master" in self.overview.down and call.action != "read":
            yield "master_down", f"{call.client} could not {call.action} {call.path}"
        if error == "unavailable" and (file := self.overview.metadata.files.get(call.path)):
            for handle in file.handles:
                yield from self.loss(handle)

    def leftovers(self, call: TracedCall, error: str | None) -> Sightings:
        """What an operation's unacknowledged tries have left behind."""
        for one in call.tries:
            if one.acknowledged or one.action == "padding":
                continue
            copies = self.overview.current(one.handle)
            holders = [name for name, copy in copies.items() if one in copy.applied]
            if holders and error:
                text = f"{holders[0]} has {call.client}'s failed {call.action}"
                yield "failed_but_readable", text
            elif holders and one.action == "append":
                yield "duplicate", f"{call.client}'s record is in {call.path} more than once"
            if 0 < len(holders) < len(copies) and (error or one.action == "append"):
                yield "replicas_differ", f"chunk {one.handle} differs from byte {one.offset:,}"

    def collisions(self, call: TracedCall) -> Sightings:
        won: dict[TracedCall, set[bool]] = defaultdict(set)
        for one in (one for one in call.tries if one.acknowledged):
            for other in self.overview.mutations[one.handle]:
                overlaps = other.offset < one.end and one.offset < other.end
                if overlaps and other.acknowledged and call.concurrent(other.call):
                    won[other.call].add(one.order > other.order)
            first = self.at_end.get((one.handle, one.offset))
            believed = self.seen_end.get((call.client, one.handle)) == one.offset
            if believed and first and first.acknowledged and first.call.client != call.client:
                yield "overwritten_append", f"{call.client} wrote over {first.call.client}'s bytes"
        for other_call, outcomes in won.items():
            if len(outcomes) > 1:
                text = f"{call.path} has parts of {call.client}'s and {other_call.client}'s"
                yield "mixture", text

    def loss(self, handle: int) -> Sightings:
        overview = self.overview
        if overview.mutations[handle] and not overview.current(handle):
            yield "lost_chunk", f"chunk {handle} has no good replica on a running chunkserver"
            for server, copy in overview.copies[handle].items():
                if server not in overview.down and not overview.is_current(handle, copy):
                    yield "only_stale_left", f"{server} has chunk {handle}, but an old version"

    def at_read(self, node: str, handle: int, reader: str, purpose: str, **more: Any) -> Sightings:
        if purpose != "read":
            return
        copy = self.overview.copies[handle][node]
        self.readers[handle].add(reader)
        self.seen_end[reader, handle] = more["offset"] + more["length"]
        if not self.overview.is_current(handle, copy):
            missed = set(self.overview.mutations[handle]) - set(copy.applied)
            if any(one.acknowledged for one in missed):
                yield "stale_read", f"{reader} read the stale replica of chunk {handle} on {node}"

    def at_lease_wait(self, handle: int, until: float, **_: Any) -> Sightings:
        yield "stall", f"chunk {handle} could not be changed for {until - self.overview.time:.0f} s"

    def at_shadow_list(self, node: str, path: str, deleted: bool, **more: Any) -> Sightings:
        if more["paths"] != self.overview.metadata.under(path, deleted=deleted):
            yield "shadow_lag", f"{node} gave an old listing of {path}"

    def at_recovery(self, **_: Any) -> None:
        self.recovered = self.overview.time

    def at_unlocated(self, handles: list[int], **_: Any) -> Sightings:
        if self.overview.time <= self.recovered + HEARTBEAT and self.overview.current(handles[0]):
            yield "locations_unknown", f"the master had not yet heard where chunk {handles[0]} is"

    def at_corrupt(self, node: str, handle: int, **_: Any) -> None:
        self.rotted[node, handle] = self.overview.time

    def at_bad_checksum(self, node: str, handle: int, **_: Any) -> Sightings:
        hidden = self.overview.time - self.rotted.get((node, handle), self.overview.time)
        if hidden > HEARTBEAT and node in self.overview.listed.get(handle, ()):
            text = f"rotten chunk {handle} on {node} counted as good for {hidden:.0f} s"
            yield "hidden_rot", text

    def at_log(self, record: LogRecord, **_: Any) -> Sightings:
        if record["change"] == "replace_chunk":
            yield "copy_on_write", f"a write to {record['path']} waited for a copy of a chunk"
        if record["change"] == "rename":
            for old, new in record["names"].items():
                handles = self.overview.metadata.files[old].handles
                held = sum(c.length for h in handles for c in self.overview.copies[h].values())
                if HIDDEN in new and held:
                    yield "space_held", f"{old} was deleted, and its replicas kept {held:,} bytes"

    def at_message(self, label: str, handle: int, size: int, **more: Any) -> Sightings:
        queued = more["complete"] - more["sent"] > 3 * size / LINK_RATE + 0.01
        if size and queued and label == "read" and len(self.readers[handle]) >= CROWD:
            yield "hot_chunk", f"readers of chunk {handle} queued at {more['sender']}"
        if size and queued and label == "push" and len(self.appenders[handle]) >= CROWD:
            yield "append_ceiling", f"appenders to chunk {handle} queued at {more['receiver']}"

"""The invariants that can break at one moment, checked as packets pass and disks change.

The witness never reads the trace, so what a node says of itself neither helps nor harms it.
It also collects what clients were promised, which invariants.py compares with the disks.
"""

from collections import Counter, defaultdict

from mrlab.gfs import messages as m
from mrlab.gfs.disk import ChunkDisk, Original
from mrlab.gfs.master.metadata import LogRecord, Metadata, deleted_at
from mrlab.gfs.master.state import MasterState
from mrlab.gfs.replica import Data, Mutation, Replica
from mrlab.gfs.settings import CLONES_PER_SERVER, KEEP_DELETED, most_clones
from mrlab.network.links import LINK_RATE
from mrlab.network.messages import Done, Message, Packet


class Witness:
    def __init__(self, master: MasterState) -> None:
        self.master, self.clock = master, master.clock
        master.log.on_append = self.logged
        master.network.on_sent, master.network.on_received = self.sent, self.received
        self.found: dict[tuple[int, str], float] = {}  # (invariant, what was wrong) -> when
        self.disks: dict[str, WatchedDisk] = {}
        self.metadata = Metadata()  # as the log on the master's disk has it
        self.last_logged = 0.0
        self.leases: dict[int, dict[str, m.Grant]] = defaultdict(dict)  # by handle and holder
        self.newest_lease: list[str] = []  # its primary, and then its secondaries
        self.pushed: dict[str, tuple[float, Data]] = {}  # push -> when it began, and its bytes
        self.numbered: dict[tuple[int, int, int], list[Mutation]] = defaultdict(list)
        # A chunk that was copied after a snapshot starts with the mutations of its original.
        self.mutations: dict[int, list[Mutation]] = defaultdict(list)
        self.acknowledged: dict[Mutation, float] = {}  # -> when its client heard
        self.clones: dict[Packet, tuple[str, str]] = {}  # the order -> source and target
        self.carried: dict[str, tuple[float, float, int]] = {}  # link -> from, until, bytes

    def accuse(self, invariant: int, text: str) -> None:
        self.found.setdefault((invariant, text), self.clock.time)

    # How things stand

    def live_leases(self, handle: int) -> dict[str, m.Grant]:
        """A crash does not end a lease, because nobody else can know of it."""
        return {
            s: held for s, held in self.leases[handle].items() if held.expires > self.clock.time
        }

    def replicas(self, handle: int) -> dict[str, Replica]:
        return {
            s: disk.replicas[handle] for s, disk in self.disks.items() if handle in disk.replicas
        }

    def is_stale(self, server: str, handle: int) -> bool:
        replica, chunk = self.disks[server].replicas.get(handle), self.metadata.chunks.get(handle)
        return replica is not None and (chunk is None or replica.version < chunk.version)

    def listed(self, handle: int) -> list[str]:
        """Where the master would send a client who asked now."""
        return self.master.locations.holders(handle) if self.master.up else []

    def current(self, handle: int) -> dict[str, Replica]:
        """The replicas that are current, or that pass for it, and are not known to be corrupt."""
        return {
            server: replica
            for server, replica in self.replicas(handle).items()
            if not replica.corrupt
            and (not self.is_stale(server, handle) or server in self.listed(handle))
        }

    # The network

    def sent(self, packet: Packet) -> None:
        sender, message = packet.sender, packet.message
        if packet.reply_to:
            self.answered(sender, packet.reply_to.message, message)
        elif isinstance(message, m.Push):
            self.pushed.setdefault(message.push, (packet.sent, message.data))
        elif isinstance(message, m.Apply):
            self.ordered(sender, message.mutation)
        elif isinstance(message, m.Clone):
            self.cloning(message, packet)
        if not packet.routine and packet.size:
            self.carrying(packet)

    def answered(self, node: str, request: Message, reply: Message) -> None:
        match reply, request:
            case Done(), m.Grant() as lease:
                self.took_lease(node, lease)
            case Done(), m.Revoke(handle, version):
                if node in self.leases[handle] and self.leases[handle][node].version <= version:
                    del self.leases[handle][node]
            case Done(), m.NameChange(number, path) if number not in self.metadata.served:
                text = f"a {request.label} of {path} was acknowledged, but is not in the log"
                self.accuse(10, text)
            case m.Mutated(mutation), _:
                self.ordered(node, mutation)
            case m.ChunkData(data), m.Read(handle, offset=offset):
                self.disks[node].rot_in(handle, data, offset)
            case m.ChunkData(data), m.Fetch(handle):
                self.disks[node].rot_in(handle, data)
            case m.Located(layout) | m.Primary(layout=layout), _ if node == "master":
                for chunk in layout:
                    for server in chunk.servers:
                        self.listing(server, chunk.handle)
        if isinstance(reply, m.Primary):
            handle, logged = reply.handle, self.metadata.chunks.get(reply.handle)
            if logged and reply.version > logged.version:
                heard = f"a client heard of version {reply.version} of chunk {handle}"
                self.accuse(3, f"{heard} before it was logged")

    def received(self, packet: Packet) -> None:
        message, asked = packet.message, packet.reply_to
        if isinstance(message, m.ChunkReport) and not asked:  # how the master comes to list one
            for handle in self.master.locations.held(packet.sender):
                self.listing(packet.sender, handle)
        elif isinstance(message, m.HeartbeatReply):
            for renewed in message.renewed:
                lease = self.live_leases(renewed.handle).get(packet.receiver)
                if lease and lease.version == renewed.version and lease.expires < renewed.expires:
                    self.leases[renewed.handle][packet.receiver] = renewed
        elif isinstance(message, m.Mutated) and asked and isinstance(asked.message, m.Mutate):
            in_time = asked.answer and asked.answer.value is message
            if in_time:
                self.promised(asked.message, message.mutation)

    def took_lease(self, node: str, lease: m.Grant) -> None:
        handle, chunk = lease.handle, self.metadata.chunks.get(lease.handle)
        for holder in sorted(self.live_leases(handle).keys() - {node}):
            text = f"{node} got a lease on chunk {handle} while {holder}'s was still running"
            self.accuse(1, text)
        if chunk and chunk.references > 1:
            self.accuse(11, f"{node} got a lease on chunk {handle}, which a snapshot shares")
        self.leases[handle][node], self.newest_lease = lease, [node, *lease.secondaries]

    def ordered(self, node: str, mutation: Mutation) -> None:
        """Whoever first writes a mutation to a disk, or sends it, has ordered it."""
        handle, version, serial = number = mutation.handle, mutation.version, mutation.serial
        if mutation in self.numbered[number]:
            return
        leases = self.live_leases(handle)
        if node not in leases:
            self.accuse(1, f"{node} ordered a mutation of chunk {handle} with no lease")
        if any(lease.version > version for lease in leases.values()):
            text = f"{node} ordered a mutation of chunk {handle} while it had another primary"
            self.accuse(1, text)
        if self.numbered[number]:
            text = f"two mutations of chunk {handle} got version {version}, serial {serial}"
            self.accuse(2, text)
        self.numbered[number].append(mutation)
        self.mutations[handle].append(mutation)

    def promised(self, asked: m.Mutate, done: Mutation) -> None:
        size, (_, data) = self.master.settings.chunk_size, self.pushed[asked.push]
        is_record = asked.offset is None
        allowed = ("append", "padding") if is_record else ("write",)
        whole = done.length == len(data) or done.action == "padding"
        same = (done.handle, done.push) == (asked.handle, asked.push)
        if not (done.action in allowed and whole and same and asked.offset in (None, done.offset)):
            text = f"an acknowledged mutation of chunk {asked.handle} is not the one asked for"
            self.accuse(6 if is_record else 5, text)
            return
        if done.action == "append" and (done.end > size or done.length > size // 4):
            text = f"a record in chunk {done.handle} is too long, or crosses the chunk's end"
            self.accuse(6, text)
        self.acknowledged[done] = self.clock.time

    def listing(self, server: str, handle: int) -> None:
        if self.is_stale(server, handle):
            self.accuse(4, f"the master listed the stale replica of chunk {handle} on {server}")

    def cloning(self, clone: m.Clone, packet: Packet) -> None:
        handle, source, target = clone.handle, clone.source, packet.receiver
        self.clones = {
            order: ends
            for order, ends in (self.clones | {packet: (source, target)}).items()
            if order.sent >= self.master.booted and order.answer and not order.answer.triggered
        }
        busiest = max(Counter(s for ends in self.clones.values() for s in ends).values(), default=0)
        if len(self.clones) > most_clones(len(self.disks)) or busiest > CLONES_PER_SERVER:
            self.accuse(13, "more clones ran at once than the caps allow")
        if target in self.listed(handle):
            self.accuse(13, f"{target} was to hold two replicas of chunk {handle}")
        if self.is_stale(source, handle):
            self.accuse(4, f"the master had chunk {handle} cloned from a stale replica on {source}")

    def carrying(self, packet: Packet) -> None:
        size, sent, complete = packet.size, packet.sent, packet.complete
        if "master" in (packet.sender, packet.receiver):
            self.accuse(14, "file data passed through the master")
        for link in (f"{packet.sender} sent", f"{packet.receiver} received"):
            first, last, total = self.carried.get(link, (sent, complete, 0))
            first, last, total = self.carried[link] = first, max(last, complete), total + size
            if max(size / (complete - sent), total / (last - first)) > LINK_RATE:
                self.accuse(14, f"{link} bytes faster than its link can carry them")

    # The master's disk

    def logged(self, record: LogRecord) -> None:
        metadata, handle = self.metadata, record.get("handle", 0)
        match record["change"]:
            case "reserve_version" if record["version"] <= metadata.chunks[handle].reserved:
                self.accuse(3, f"version {record['version']} of chunk {handle} was offered twice")
            case "set_version" if record["version"] <= metadata.chunks[handle].version:
                self.accuse(3, f"the master's version of chunk {handle} did not rise")
            case "add_chunk" | "reserve_handle" if handle <= metadata.last_handle:
                self.accuse(11, f"handle {handle} was used twice")
            case "snapshot":
                shared = (h for name in record["names"] for h in metadata.files[name].handles)
                for h in filter(self.live_leases, shared):
                    self.accuse(11, f"a snapshot took chunk {h} while a lease on it was running")
            case "replace_chunk":
                self.mutations[record["new"]] = list(self.mutations[record["old"]])
            case "drop_chunk" if any(handle in file.handles for file in metadata.files.values()):
                self.accuse(12, f"the master forgot chunk {handle}, which a file still has")
            case "drop_file" if "request" not in record:
                deleted = deleted_at(record["path"])
                if deleted is None or self.clock.time < deleted + KEEP_DELETED:
                    self.accuse(12, f"{record['path']} was dropped before its time")
        metadata.apply(record)
        self.last_logged = self.clock.time


class WatchedDisk(ChunkDisk):
    """A chunkserver's disk that checks each change just before it is made."""

    def __init__(self, server: str, witness: Witness) -> None:
        super().__init__(server, witness.clock, witness.master.settings.block_size)
        self.witness, self.accuse = witness, witness.accuse
        self.last: dict[int, Mutation] = {}  # by handle
        self.written: dict[int, list[Mutation]] = defaultdict(list)  # all that made each replica
        self.rot: dict[int, dict[int, int]] = defaultdict(dict)  # handle -> offset -> wrong byte
        self.replaced: set[int] = set()  # rotten replicas, of which a new copy has been made
        witness.disks[server] = self

    def corrupt(self, handle: int, offset: int) -> None:
        data = self.replicas[handle].data
        self.rot[handle][offset] = data[offset] = ord("?" if data[offset] == ord("#") else "#")

    def rot_in(self, handle: int, data: Data, start: int = 0) -> dict[int, int]:
        """This replica's wrong bytes that are in `data`. There must be none."""
        rot = self.rot[handle].items()
        out = {at: x for at, x in rot if at >= start and data[at - start :][:1] == bytes([x])}
        if out:
            self.accuse(9, f"{self.server} gave out corrupt bytes of chunk {handle}")
        return out

    def store_version(self, handle: int, version: int) -> None:
        if handle in self.replicas and version <= (old := self.replicas[handle].version):
            self.accuse(3, f"chunk {handle} on {self.server} went from version {old} to {version}")
        self.witness.leases[handle].pop(self.server, None)  # it is of no use at another version
        super().store_version(handle, version)

    def write(self, mutation: Mutation, data: Data) -> None:
        handle, chunk = mutation.handle, self.witness.metadata.chunks.get(mutation.handle)
        self.witness.ordered(self.server, mutation)
        if handle in self.last and self.last[handle] >= mutation:
            self.accuse(2, f"{self.server} applied mutations of chunk {handle} out of order")
        if chunk and chunk.references > 1 and not self.witness.is_stale(self.server, handle):
            self.accuse(11, f"chunk {handle} shows a write to the other side of a snapshot")
        self.last[handle] = mutation
        self.written[handle].append(mutation)
        for offset in [at for at in self.rot[handle] if mutation.offset <= at < mutation.end]:
            del self.rot[handle][offset]
        super().write(mutation, data)

    def store_copy(self, handle: int, version: int, data: Data, original: Original) -> None:
        for disk in self.witness.disks.values():
            if disk.rot[handle]:
                disk.replaced.add(handle)
        self.rot[handle] = self.witness.disks[original.server].rot_in(original.handle, data)
        self.written[handle] = list(self.witness.disks[original.server].written[original.handle])
        self.last[handle] = Mutation(handle, version, 0, "", 0, 0, "")  # it has all before this
        super().store_copy(handle, version, data, original)

    def erase(self, handle: int, why: str) -> None:
        server, chunk = self.server, self.witness.metadata.chunks.get(handle)
        if chunk and chunk.references and not self.witness.is_stale(server, handle):
            if not self.replicas[handle].corrupt:
                self.accuse(12, f"{server} erased a current replica of chunk {handle}")
            elif handle not in self.replaced and len(self.witness.replicas(handle)) <= chunk.goal:
                erased = f"{server} erased its corrupt replica of chunk {handle}"
                self.accuse(9, f"{erased} before it was replaced")
        self.last.pop(handle, None)
        self.written.pop(handle, None)
        self.rot.pop(handle, None)
        super().erase(handle, why)

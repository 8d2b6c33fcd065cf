"""A chunkserver keeps replicas on its disk, and for some chunks it is the primary.

It knows chunks by handle, and has never heard of files. Its part in a write (§3.1):

    3     on_push    hold the client's bytes in memory, and pass them down the chain
    4, 7  on_mutate  as primary: choose the order, apply, relay, and answer the client
    5, 6  on_apply   as secondary: apply in the primary's order
"""

from collections import OrderedDict
from dataclasses import replace

import simpy

from mrlab.display import plural
from mrlab.gfs import messages as m
from mrlab.gfs.disk import ChunkDisk, Original
from mrlab.gfs.replica import Blank, Data, Mutation, Replica
from mrlab.gfs.settings import (
    BUFFERED_PUSHES,
    CLONE_RATE,
    DISK_RATE,
    GAP_WAIT,
    HEARTBEAT,
    SCAN_EVERY,
    GfsSettings,
    allowance,
)
from mrlab.network.links import Channel
from mrlab.network.messages import Answer, Done, Packet, Refusal, Work
from mrlab.network.network import Network
from mrlab.network.node import TIMEOUT, Node, Refused

ROUNDING = 1e-6  # times are floats, so a sleep can end just short of its deadline


class Chunkserver(Node):
    def __init__(self, disk: ChunkDisk, rack: str, network: Network, settings: GfsSettings) -> None:
        super().__init__(disk.server, rack, network)
        self.settings = settings
        self.disk = disk
        self.boot()

    def boot(self) -> None:
        self.leases: dict[int, m.Grant] = {}
        self.used: set[int] = set()  # leases, since the last heartbeat; an idle one runs out
        self.pushed: OrderedDict[str, Data] = OrderedDict()  # the paper's LRU buffer
        self.disk_queue = Channel(DISK_RATE)
        self.progress = self.clock.event()  # happens whenever a serial number is used up
        self.spawn(self.keep_beating())
        self.spawn(self.scan())

    def replica(self, handle: int, version: int, *, newer_too: bool = False) -> Replica:
        """The replica that a request is about, if it has the version that the asker expects."""
        replica = self.disk.replicas.get(handle)
        if replica is None:
            raise Refused("no_replica", f"{self.name} has no replica of chunk {handle}")
        fits = replica.version >= version if newer_too else replica.version == version
        if not fits and self.settings.has("versions"):
            reason = f"{self.name} has version {replica.version} of chunk {handle}, not {version}"
            raise Refused("wrong_version", reason)
        return replica

    def use_disk(self, size: int) -> simpy.Event:
        _, done = self.disk_queue.carry(size, self.now)
        return self.sleep(done - self.now)

    # Reading (§2.4)

    def on_read(self, read: m.Read, packet: Packet) -> Work[None]:
        # No lease is needed, and no other replica is consulted. If the client's idea of the
        # version is as old as this replica, nothing here can tell that both are out of date.
        data = self.read_verified(read, packet, newer_too=True)
        yield self.use_disk(len(data))
        says = f"sends {plural(len(data), 'byte')} to {packet.sender}"
        self.reply(packet, m.ChunkData(data), says)

    def read_verified(self, read: m.Read, packet: Packet, *, newer_too: bool = False) -> Data:
        """Bytes for a client or for a copy. None leave before their checksums are checked."""
        replica = self.replica(read.handle, read.version, newer_too=newer_too)
        self.require_intact(replica.intact(read.offset, read.length), read.handle)
        data = replica.read(read.offset, read.length)
        says = f"reads {plural(len(data), 'byte')} of chunk {read.handle} from its disk"
        found = vars(read) | {"length": len(data)}
        self.note("read", says, reader=packet.sender, purpose=packet.message.label, **found)
        return data

    # Writing (§3.1) and record append (§3.3)

    def on_push(self, push: m.Push, packet: Packet) -> Work[None]:
        """Step 3. The reply waits for the rest of the chain, so it speaks for all of them."""
        onward = None
        if chain := push.chain:  # forwarding starts at the first byte, so all links work (§3.2)
            onward = self.ask(
                chain[0],
                replace(push, chain=chain[1:]),
                f"passes the bytes down the chain to {chain[0]}",
                streamed=True,
                complete=packet.complete,
                timeout=len(chain) * (TIMEOUT + allowance(len(push.data))),
            )
        yield self.sleep(packet.complete - self.now)  # until the last byte is here
        self.pushed[push.push] = push.data
        if len(self.pushed) > BUFFERED_PUSHES:
            self.pushed.popitem(last=False)
        if onward and isinstance(reply := (yield from onward), Refusal):
            raise Refused("push_failed", reply.reason)
        says = f"tells {packet.sender} that the bytes are in memory, not yet applied"
        self.reply(packet, Done(), says)

    def on_mutate(self, request: m.Mutate, packet: Packet) -> Work[None]:
        """Steps 4 to 7, at the primary."""
        handle, client = request.handle, packet.sender
        lease = self.lease_on(handle)
        if not lease or lease.version != request.version:
            raise Refused("not_primary", f"{self.name} does not hold that lease on chunk {handle}")
        self.used.add(handle)
        replica = self.replica(handle, lease.version)
        mutation = self.order(request, replica, client)
        self.apply(replica, mutation)
        yield self.use_disk(mutation.length)
        relayed = [self.relay(mutation, secondary) for secondary in lease.secondaries]
        for reply in (yield from self.gather(relayed)):
            if isinstance(reply, Refusal):  # nothing is undone, which is how replicas differ
                raise Refused("replica_failed", f"{reply.reason}, so the replicas may differ")
        says = f"tells {client} that every replica has the bytes at {mutation.offset:,}"
        if mutation.action == "padding":
            says = f"tells {client} that the chunk is full, and to try the next one"
        self.reply(packet, m.Mutated(mutation), says)

    def order(self, request: m.Mutate, replica: Replica, client: str) -> Mutation:
        """Give a mutation its serial number and, if it is a record append, its offset (§3.3)."""
        handle, push, serial = request.handle, request.push, replica.serial + 1
        action, offset, length = "write", request.offset, len(self.pushed_data(push))
        why = "which fixes its place in the order"
        if offset is None:
            action, offset = "append", replica.length
            why = "and puts it at its own end of the chunk"
            if offset + length > self.settings.chunk_size:
                action, length = "padding", self.settings.chunk_size - offset
                why = "and makes it padding, because the record would not fit in the chunk"
        self.require_intact(replica.safe_to_write(offset, length), handle)
        mutation = Mutation(handle, request.version, serial, action, offset, length, push)
        says = f"gives {client}'s mutation serial number {serial}, {why}"
        self.note("order", says, **vars(mutation))
        return mutation

    def relay(self, mutation: Mutation, secondary: str) -> Answer[Done]:
        says = f"tells {secondary} to apply serial number {mutation.serial} at {mutation.offset:,}"
        timeout = TIMEOUT + allowance(mutation.length)
        return self.ask(secondary, m.Apply(mutation.handle, mutation), says, timeout=timeout)

    def on_apply(self, request: m.Apply, packet: Packet) -> Work[None]:
        """Steps 5 and 6, at a secondary."""
        handle, mutation = request.handle, request.mutation
        # An earlier mutation may be on its way. But it may be lost, and must not block the rest.
        deadline = self.now + GAP_WAIT
        while (replica := self.replica(handle, mutation.version)).serial + 1 < mutation.serial:
            if self.now >= deadline - ROUNDING:
                break
            yield self.progress | self.sleep(deadline - self.now)
        if mutation.serial <= replica.serial:
            raise Refused("too_late", f"{self.name} has gone past serial number {mutation.serial}")
        self.apply(replica, mutation)
        yield self.use_disk(mutation.length)
        says = f"tells {packet.sender} that it has applied serial number {mutation.serial}"
        self.reply(packet, Done(), says)

    def apply(self, replica: Replica, mutation: Mutation) -> None:
        replica.serial = mutation.serial
        self.progress.succeed()
        self.progress = self.clock.event()
        zeros = Blank if self.settings.sizes_only else bytes
        is_padding = mutation.action == "padding"
        data = zeros(mutation.length) if is_padding else self.pushed_data(mutation.push)
        self.require_intact(replica.safe_to_write(mutation.offset, len(data)), mutation.handle)
        self.disk.write(mutation, data)
        self.pushed.pop(mutation.push, None)

    def pushed_data(self, push: str) -> Data:
        if push not in self.pushed:
            raise Refused("no_data", f"{self.name} no longer has the pushed bytes in memory")
        return self.pushed[push]

    # Leases (§3.1) and versions (§4.5)

    def lease_on(self, handle: int) -> m.Grant | None:
        lease = self.leases.get(handle)
        return lease if lease and self.now < lease.expires else None

    def on_new_version(self, offer: m.NewVersion, packet: Packet) -> None:
        if offer.current or offer.handle in self.disk.replicas:  # or else it is a new chunk
            replica = self.replica(offer.handle, offer.current, newer_too=True)
            if replica.version >= offer.version:
                raise Refused("too_late", f"{self.name} already has version {replica.version}")
        self.disk.store_version(offer.handle, offer.version)
        self.reply(packet, Done(), f"tells the master that it has stored version {offer.version}")

    def on_grant(self, lease: m.Grant, packet: Packet) -> None:
        revoked = self.replica(lease.handle, lease.version).revoked >= lease.version
        if revoked or self.now >= lease.expires:
            raise Refused("too_late", "that lease is already over")
        held = self.lease_on(lease.handle)
        if held and held.version == lease.version:  # a student's master renews in this way
            self.hold(lease, "renewal", "stays the primary")
        else:
            self.hold(lease, "lease", "is now the primary")
            self.used.discard(lease.handle)
            self.spawn(self.expire(lease.handle, lease.version))
        self.reply(packet, Done(), "accepts the lease")

    def hold(self, lease: m.Grant, kind: str, news: str) -> None:
        self.leases[lease.handle] = lease
        says = f"{news} of chunk {lease.handle}, until {lease.expires:,.1f} s"
        self.note(kind, says, **vars(lease) | {"secondaries": list(lease.secondaries)})

    def expire(self, handle: int, version: int) -> Work[None]:
        while (lease := self.leases.get(handle)) and lease.version == version:
            if self.now < lease.expires - ROUNDING:  # each renewal moves it on
                yield self.sleep(lease.expires - self.now)
            else:
                del self.leases[handle]
                says = f"is no longer the primary of chunk {handle}: its lease has run out"
                self.note("lease_end", says, handle=handle, version=version)

    def on_revoke(self, request: m.Revoke, packet: Packet) -> None:
        handle, version = request.handle, request.version
        if replica := self.disk.replicas.get(handle):  # the grant itself may still be on its way
            replica.revoked = max(replica.revoked, version)
        if handle in self.leases and self.leases[handle].version <= version:
            del self.leases[handle]
        says = f"gives up its lease on chunk {handle}, as the master asked"
        self.note("lease_end", says, handle=handle, version=version)
        says = f"tells the master that it has given up the lease of version {version}"
        self.reply(packet, Done(), says)

    # Copying

    def on_clone(self, request: m.Clone, packet: Packet) -> Work[None]:
        """Fetch a replica straight from another chunkserver (§4.3)."""
        handle, version, source = request.handle, request.version, request.source
        says = f"asks {source} for its replica of chunk {handle}"
        timeout = TIMEOUT + allowance(self.settings.chunk_size) / 4
        reply = yield from self.ask(source, m.Fetch(handle, version), says, timeout=timeout)
        if isinstance(reply, Refusal):
            raise Refused("clone_failed", reply.reason)
        self.install(handle, version, reply.data, Original(source, handle, version))
        self.reply(packet, Done(), f"tells the master that it now has chunk {handle}")

    def on_fetch(self, request: m.Fetch, packet: Packet) -> Work[None]:
        data = self.read_whole(request.handle, request.version, packet)
        throttled = self.now + len(data) / CLONE_RATE  # so that repair leaves room for clients
        yield self.use_disk(len(data))
        says = f"sends {packet.sender} the whole replica"
        self.reply(packet, m.ChunkData(data), says, complete=throttled)

    def on_copy(self, copy: m.LocalCopy, packet: Packet) -> Work[None]:
        """Copy a chunk that a snapshot shares, on this disk and not over the network (§3.4)."""
        data = self.read_whole(copy.handle, copy.version, packet)
        yield self.use_disk(len(data))
        self.install(copy.new_handle, 1, data, Original(self.name, copy.handle, copy.version))
        self.reply(packet, Done(), f"tells the master that it has made chunk {copy.new_handle}")

    def read_whole(self, handle: int, version: int, packet: Packet) -> Data:
        return self.read_verified(m.Read(handle, version, 0, self.settings.chunk_size), packet)

    def install(self, handle: int, version: int, data: Data, original: Original) -> None:
        """A late copy must not replace a replica that is as good."""
        old = self.disk.replicas.get(handle)
        if not old or old.corrupt or old.version < version:
            self.disk.store_copy(handle, version, data, original)

    # Checksums (§5.2)

    def require_intact(self, intact: bool, handle: int) -> None:
        if not intact and self.settings.has("checksums"):
            self.report_corrupt(handle)
            raise Refused("corrupt", f"chunk {handle} on {self.name} fails its checksum")

    def report_corrupt(self, handle: int) -> None:
        if not self.disk.replicas[handle].corrupt:
            self.disk.replicas[handle].corrupt = True
            says = f"finds that a block of chunk {handle} does not match its checksum"
            self.note("bad_checksum", says, handle=handle)
            self.send_heartbeat(f"tells the master that its replica of chunk {handle} is corrupt")

    def scan(self) -> Work[None]:
        """Check chunks that nobody reads, or their rot would count as good replicas (§5.2)."""
        while self.settings.has("checksums"):
            yield self.sleep(SCAN_EVERY)
            yield self.use_disk(0)  # wait until the disk is idle
            for handle, replica in self.disk.replicas.items():
                if not replica.intact(0, replica.length):
                    self.report_corrupt(handle)

    # Heartbeats, which also extend leases (§3.1) and collect garbage (§4.4)

    def keep_beating(self) -> Work[None]:
        news = "tells the master which chunks it has, and at which versions"
        self.send_heartbeat(news if self.disk.replicas else "")
        yield self.sleep(HEARTBEAT * self.network.random.uniform(0.5, 1))  # not all at once
        while True:
            self.send_heartbeat()
            yield self.sleep(HEARTBEAT)

    def send_heartbeat(self, news: str = "") -> None:
        busy = {h: lease.version for h, lease in self.leases.items() if h in self.used}
        self.used.clear()
        if busy and not news:
            news = f"asks in its heartbeat to extend {plural(len(busy), 'lease')} in use"
        report = m.ChunkReport(self.disk.report(), busy)
        self.tell("master", report, news or "sends its heartbeat", routine=not news)

    def on_orders(self, orders: m.HeartbeatReply, packet: Packet) -> None:
        """The master's answer to a heartbeat. If it is lost, the next heartbeat brings it again."""
        for renewed in orders.renewed:
            lease = self.lease_on(renewed.handle)
            if lease and lease.version == renewed.version:
                longer = renewed if renewed.expires > lease.expires else lease
                self.hold(longer, "renewal", "stays the primary")
        for handle, garbage in orders.garbage.items():
            if self.disk.report().get(handle) == garbage.reported:  # or it was replaced since
                self.disk.erase(handle, garbage.why)

    def on_poll(self, request: m.Poll, packet: Packet) -> None:
        says = f"tells {packet.sender} which chunks it has"
        self.reply(packet, m.ChunkReport(self.disk.report(), {}), says)

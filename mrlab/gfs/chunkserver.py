"""A chunkserver keeps replicas on its disk, and for some chunks it is the primary.

It knows chunks by handle, and has never heard of files. Its part in a write (§3.1):

    3     on_push    hold the client's bytes in memory, and pass them down the chain
    4, 7  on_mutate  as primary: choose the order, apply, relay, and answer the client
    5, 6  on_apply   as secondary: apply in the primary's order
"""

from collections import OrderedDict
from dataclasses import dataclass

import simpy

from mrlab.display import plural
from mrlab.gfs.network import Link, Message, Network
from mrlab.gfs.node import Node, Refused, Work
from mrlab.gfs.replica import Blank, Data, Replica
from mrlab.gfs.settings import (
    BUFFERED_PUSHES,
    CLONE_RATE,
    DISK_RATE,
    GAP_WAIT,
    HEARTBEAT,
    SCAN_EVERY,
    TIMEOUT,
    Settings,
    allowance,
)

Report = dict[int, tuple[int, bool]]  # handle -> (version, known to be corrupt)
ROUNDING = 1e-6  # times are floats, so a sleep can end a hair short of its deadline


@dataclass
class HeldLease:
    version: int
    secondaries: list[str]
    expires: float
    used: bool = False  # since the last heartbeat; an idle lease is left to run out


@dataclass(frozen=True)
class Mutation:
    """A change to a chunk. All replicas apply mutations in order of (version, serial)."""

    version: int
    serial: int
    action: str  # "write", "append" or "padding"
    offset: int
    length: int
    push: str  # names the bytes that the client pushed


class Chunkserver(Node):
    def __init__(self, name: str, rack: str, network: Network, settings: Settings) -> None:
        super().__init__(name, rack, network)
        self.settings = settings
        self.replicas: dict[int, Replica] = {}  # the disk, which outlives a crash
        self.boot()

    def boot(self) -> None:
        self.leases: dict[int, HeldLease] = {}
        self.pushed: OrderedDict[str, Data] = OrderedDict()  # the paper's LRU buffer
        self.disk = Link(DISK_RATE)
        self.progress = self.clock.event()  # happens whenever a serial number is used up
        self.spawn(self.keep_beating())
        self.spawn(self.scan())

    def role(self, message: Message) -> str:
        """What `drop(to=...)` takes this server for. The protocol itself never asks."""
        granted = message.kind == "grant"
        return "primary" if granted or self.lease_on(message.handle) else "secondary"

    def replica(self, handle: int, version: int, *, newer_too: bool = False) -> Replica:
        """The replica that a request is about, if it has the version that the asker expects."""
        replica = self.replicas.get(handle)
        if replica is None:
            raise Refused("no_replica", f"{self.name} has no replica of chunk {handle}")
        fits = replica.version >= version if newer_too else replica.version == version
        if not fits and self.settings.has("versions"):
            reason = f"{self.name} has version {replica.version} of chunk {handle}, not {version}"
            raise Refused("wrong_version", reason)
        return replica

    def use_disk(self, size: int) -> simpy.Event:
        _, done = self.disk.carry(size, self.now)
        return self.sleep(done - self.now)

    # Reading (§2.4)

    def on_read(self, request: Message) -> Work[None]:
        # No lease is needed, and no other replica is consulted. If the client's idea of the
        # version is as old as this replica, nothing here can tell that both are out of date.
        replica = self.replica(request.handle, request["version"], newer_too=True)
        data = self.read_verified(request, replica, request["offset"], request["length"])
        yield self.use_disk(len(data))
        self.reply(request, f"sends {plural(len(data), 'byte')} to {request.sender}", data=data)

    def read_verified(self, request: Message, replica: Replica, offset: int, length: int) -> Data:
        """Bytes for a client or for a copy. None leave before their checksums are checked."""
        self.require_intact(replica.intact(offset, length), request.handle)
        data = replica.read(offset, length)
        self.note(
            "read",
            f"reads {plural(len(data), 'byte')} of chunk {request.handle} from its disk",
            handle=request.handle,
            offset=offset,
            length=len(data),
            reader=request.sender,
            purpose=request.kind,
            version=request["version"],
        )
        return data

    # Writing (§3.1) and record append (§3.3)

    def on_push(self, request: Message) -> Work[None]:
        """Step 3. The reply waits for the rest of the chain, so it speaks for all of them."""
        push, data, chain = request["push"], request["data"], request["chain"]
        onward = None
        if chain:  # forwarding starts with the first byte, so all links work at once (§3.2)
            onward = self.ask(
                chain[0],
                "push",
                f"passes the bytes down the chain to {chain[0]}",
                step=3,
                handle=request.handle,
                push=push,
                data=data,
                chain=chain[1:],
                streamed=True,
                complete=request.complete,
                timeout=len(chain) * (TIMEOUT + allowance(len(data))),
            )
        yield self.sleep(request.complete - self.now)  # until the last byte is here
        self.pushed[push] = data
        if len(self.pushed) > BUFFERED_PUSHES:
            self.pushed.popitem(last=False)
        if onward:
            reply = yield onward
            if reply.error:
                raise Refused("push_failed", reply["reason"])
        self.reply(request, f"tells {request.sender} that the bytes are in memory, not yet applied")

    def on_mutate(self, request: Message) -> Work[None]:
        """Steps 4 to 7, at the primary."""
        handle = request.handle
        lease = self.lease_on(handle)
        if not lease or lease.version != request["version"]:
            raise Refused("not_primary", f"{self.name} does not hold that lease on chunk {handle}")
        lease.used = True
        replica = self.replica(handle, lease.version)
        mutation = self.order(request, replica, lease)
        self.apply(handle, replica, mutation)
        yield self.use_disk(mutation.length)
        replies = yield from self.gather(
            [self.relay(handle, mutation, secondary) for secondary in lease.secondaries]
        )
        for reply in replies:
            if reply.error:  # nothing is undone, which is how replicas come to differ
                raise Refused("replica_failed", f"{reply['reason']}, so the replicas may differ")
        says = f"tells {request.sender} that every replica has the bytes at {mutation.offset:,}"
        if mutation.action == "padding":
            says = f"tells {request.sender} that the chunk is full, and to try the next one"
        self.reply(request, says, mutation=mutation)

    def order(self, request: Message, replica: Replica, lease: HeldLease) -> Mutation:
        """Give a mutation its serial number and, if it is a record append, its offset (§3.3)."""
        action, offset, push = "write", request["offset"], request["push"]
        length = len(self.pushed_data(push))
        why = "which fixes its place in the order"
        if offset is None:
            action, offset = "append", replica.length
            why = "and puts it at its own end of the chunk"
            if offset + length > self.settings.chunk_size:
                action, length = "padding", self.settings.chunk_size - offset
                why = "and makes it padding, because the record would not fit in the chunk"
        self.require_intact(replica.safe_to_write(offset, length), request.handle)
        mutation = Mutation(lease.version, replica.serial + 1, action, offset, length, push)
        says = f"gives {request.sender}'s mutation serial number {mutation.serial}, {why}"
        self.note("order", says, handle=request.handle, **vars(mutation))
        return mutation

    def relay(self, handle: int, mutation: Mutation, secondary: str) -> simpy.Event:
        says = f"tells {secondary} to apply serial number {mutation.serial} at {mutation.offset:,}"
        timeout = TIMEOUT + allowance(mutation.length)
        return self.ask(
            secondary, "apply", says, step=5, handle=handle, mutation=mutation, timeout=timeout
        )

    def on_apply(self, request: Message) -> Work[None]:
        """Steps 5 and 6, at a secondary."""
        handle, mutation = request.handle, request["mutation"]
        # An earlier mutation may be on its way. But it may be lost, and must not block the rest.
        deadline = self.now + GAP_WAIT
        while self.replica(handle, mutation.version).serial + 1 < mutation.serial:
            if self.now >= deadline - ROUNDING:
                break
            yield self.progress | self.sleep(deadline - self.now)
        replica = self.replica(handle, mutation.version)
        if mutation.serial <= replica.serial:
            raise Refused("too_late", f"{self.name} has gone past serial number {mutation.serial}")
        self.apply(handle, replica, mutation)
        yield self.use_disk(mutation.length)
        says = f"tells {request.sender} that it has applied serial number {mutation.serial}"
        self.reply(request, says)

    def apply(self, handle: int, replica: Replica, mutation: Mutation) -> None:
        replica.serial = mutation.serial
        self.progress.succeed()
        self.progress = self.clock.event()
        if mutation.action == "padding":
            zeros = Blank if self.settings.sizes_only else bytes
            what, data = "padding", zeros(mutation.length)
        else:
            what, data = "data", self.pushed_data(mutation.push)
        self.require_intact(replica.safe_to_write(mutation.offset, mutation.length), handle)
        size = plural(len(data), "byte")
        says = f"writes {size} of {what} at {mutation.offset:,} in chunk {handle}"
        if mutation.offset > replica.length:
            says += f", leaving a hole, because its replica ended at {replica.length:,}"
        replica.write(mutation.offset, data)
        self.pushed.pop(mutation.push, None)
        self.note("apply", says, handle=handle, push=mutation.push)

    def pushed_data(self, push: str) -> Data:
        if push not in self.pushed:
            raise Refused("no_data", f"{self.name} no longer has the pushed bytes in memory")
        return self.pushed[push]

    # Leases (§3.1) and versions (§4.5)

    def lease_on(self, handle: int) -> HeldLease | None:
        lease = self.leases.get(handle)
        return lease if lease and self.now < lease.expires else None

    def on_new_version(self, request: Message) -> None:
        handle, version = request.handle, request["version"]
        if request["current"] == 0:  # a new chunk
            self.replicas.setdefault(handle, Replica(0, self.settings.block_size))
        replica = self.replica(handle, request["current"], newer_too=True)
        if replica.version >= version:
            raise Refused("too_late", f"{self.name} already has version {replica.version}")
        replica.version, replica.serial = version, 0
        says = f"stores version {version} of chunk {handle} on its disk"
        self.note("version", says, handle=handle, version=version)
        self.reply(request, f"tells the master that it has stored version {version}")

    def on_grant(self, request: Message) -> None:
        handle = request.handle
        lease = HeldLease(request["version"], request["secondaries"], request["expires"])
        revoked = self.replica(handle, lease.version).revoked >= lease.version
        if revoked or self.now >= lease.expires:
            raise Refused("too_late", "that lease is already over")
        self.leases[handle] = lease
        self.note_lease("lease", "is now the primary", handle, lease)
        self.spawn(self.expire(handle, lease))
        self.reply(request, "accepts the lease")

    def expire(self, handle: int, lease: HeldLease) -> Work[None]:
        while self.now < lease.expires - ROUNDING:  # each renewal moves it on
            yield self.sleep(lease.expires - self.now)
        if self.leases.get(handle) is lease:
            del self.leases[handle]
            says = f"is no longer the primary of chunk {handle}: its lease has run out"
            self.note("lease_end", says, handle=handle, version=lease.version)

    def note_lease(self, kind: str, what: str, handle: int, lease: HeldLease) -> None:
        says = f"{what} of chunk {handle}, until {lease.expires:,.1f} s"
        terms = {"version": lease.version, "expires": lease.expires}
        self.note(kind, says, handle=handle, secondaries=lease.secondaries, **terms)

    def on_revoke(self, request: Message) -> None:
        handle, version = request.handle, request["version"]
        if replica := self.replicas.get(handle):  # the grant itself may still be on its way
            replica.revoked = max(replica.revoked, version)
        if handle in self.leases and self.leases[handle].version <= version:
            del self.leases[handle]
        says = f"gives up its lease on chunk {handle}, as the master asked"
        self.note("lease_end", says, handle=handle, version=version)
        self.reply(request, "tells the master that it has given up the lease")

    # Copying

    def on_clone(self, request: Message) -> Work[None]:
        """Fetch a replica straight from another chunkserver (§4.3)."""
        source, version = request["source"], request["version"]
        reply = yield self.ask(
            source,
            "fetch",
            f"asks {source} for its replica of chunk {request.handle}",
            handle=request.handle,
            version=version,
            timeout=TIMEOUT + allowance(self.settings.chunk_size) / 4,
        )
        if reply.error:
            raise Refused("clone_failed", reply["reason"])
        self.install(request, request.handle, version, reply["data"], source)
        self.reply(request, f"tells the master that it now has chunk {request.handle}")

    def on_fetch(self, request: Message) -> Work[None]:
        replica = self.replica(request.handle, request["version"])
        data = self.read_verified(request, replica, 0, replica.length)
        throttled = self.now + len(data) / CLONE_RATE  # so that repair leaves room for clients
        yield self.use_disk(len(data))
        says = f"sends {request.sender} the whole replica"
        self.reply(request, says, data=data, complete=throttled)

    def on_copy(self, request: Message) -> Work[None]:
        """Copy a chunk that a snapshot shares, on this disk and not over the network (§3.4)."""
        replica = self.replica(request.handle, request["version"])
        data = self.read_verified(request, replica, 0, replica.length)
        yield self.use_disk(len(data))
        self.install(request, request["copy"], 1, data, self.name)
        self.reply(request, f"tells the master that it has made chunk {request['copy']}")

    def install(self, request: Message, handle: int, version: int, data: Data, source: str) -> None:
        old = self.replicas.get(handle)
        if old and not old.corrupt and old.version >= version:
            return  # a late copy must not replace a replica that is as good
        self.replicas[handle] = Replica(version, self.settings.block_size)
        self.replicas[handle].write(0, data)
        says = f"stores chunk {handle}, copied from chunk {request.handle} on {source}"
        original = [source, request.handle, request["version"]]
        self.note("copy", says, handle=handle, version=version, original=original)

    # Checksums (§5.2)

    def require_intact(self, intact: bool, handle: int) -> None:
        if not intact and self.settings.has("checksums"):
            self.report_corrupt(handle)
            raise Refused("corrupt", f"chunk {handle} on {self.name} fails its checksum")

    def report_corrupt(self, handle: int) -> None:
        if not self.replicas[handle].corrupt:
            self.replicas[handle].corrupt = True
            says = f"finds that a block of chunk {handle} does not match its checksum"
            self.note("bad_checksum", says, handle=handle)
            self.send_heartbeat(f"tells the master that its replica of chunk {handle} is corrupt")

    def scan(self) -> Work[None]:
        """Check chunks that nobody reads, or their rot would count as good replicas (§5.2)."""
        while self.settings.has("checksums"):
            yield self.sleep(SCAN_EVERY)
            yield self.use_disk(0)  # wait until the disk is idle
            for handle, replica in self.replicas.items():
                if not replica.intact(0, replica.length):
                    self.report_corrupt(handle)

    # Heartbeats, which also extend leases (§3.1) and collect garbage (§4.4)

    def report(self) -> Report:
        return {handle: (held.version, held.corrupt) for handle, held in self.replicas.items()}

    def keep_beating(self) -> Work[None]:
        news = "tells the master which chunks it has, and at which versions"
        self.send_heartbeat(news if self.replicas else "")
        yield self.sleep(HEARTBEAT * self.network.random.uniform(0.5, 1))  # not all at once
        while True:
            self.send_heartbeat()
            yield self.sleep(HEARTBEAT)

    def send_heartbeat(self, news: str = "") -> None:
        busy = {handle: lease.version for handle, lease in self.leases.items() if lease.used}
        for handle in busy:
            self.leases[handle].used = False
        if busy and not news:
            news = f"asks in its heartbeat to extend {plural(len(busy), 'lease')} in use"
        says = news or "sends its heartbeat"
        self.tell("master", "heartbeat", says, routine=not news, report=self.report(), renew=busy)

    def on_orders(self, orders: Message) -> None:
        """The master's answer to a heartbeat. If it is lost, the next heartbeat brings it again."""
        for handle, (version, expires) in orders["renewed"].items():
            lease = self.lease_on(handle)
            if lease and lease.version == version:
                lease.expires = max(lease.expires, expires)
                self.note_lease("renewal", "stays the primary", handle, lease)
        for handle, (state, why) in orders["garbage"].items():
            if self.report().get(handle) == state:  # it may have been replaced since
                del self.replicas[handle]
                self.note("erase", f"erases its replica of chunk {handle}: {why}", handle=handle)

    def on_poll(self, request: Message) -> None:
        self.reply(request, f"tells {request.sender} which chunks it has", report=self.report())

"""A chunkserver that leaves steps 4 to 7 of a write to a student's class.

It still takes pushes, serves reads, stores versions, sends heartbeats and makes copies by itself.
"""

from mrlab.display import short
from mrlab.gfs import messages as m
from mrlab.gfs.chunkserver import Chunkserver
from mrlab.gfs.disk import ChunkDisk
from mrlab.gfs.hosted import contract as c
from mrlab.gfs.replica import Blank, Data, Mutation, Replica
from mrlab.gfs.settings import GfsSettings
from mrlab.network.hosting import WELL_ADDRESSED, Guests, Handlers, Host, Mail, check_fields
from mrlab.network.messages import Message, Packet, Refusal
from mrlab.network.network import Network
from mrlab.network.node import Refused
from mrlab.student import Broken

METHODS = Handlers(
    __init__="name, disk",
    on_lease="master, lease, now",
    on_write="client, write, now",
    on_append="client, append, now",
    on_change="primary, change, now",
    on_applied="secondary, applied, now",
)


class RelayedChange(m.Apply, label="apply"):
    """Step 5, as the student's primary says it and as the rest of mrlab knows it."""

    letter: c.Change


class HostedChunkserver(Chunkserver):
    def __init__(
        self, disk: ChunkDisk, rack: str, network: Network, settings: GfsSettings, guests: Guests
    ) -> None:
        self.guests, disk.tells_bytes = guests, True
        self.hosts: dict[int, ReplicaHost] = {}
        # These two only name things for the trace, so a crash need not clear them.
        self.records: set[str] = set()  # pushes that a client has asked this server to append
        self.mutations: dict[str, Mutation] = {}  # by push: what the student first made of it
        super().__init__(disk, rack, network, settings)

    def boot(self) -> None:
        super().boot()
        for host in self.hosts.values():
            host.closed = True
        self.hosts = {}
        # The new objects will count from the start, so no lease may carry on from before.
        for replica in self.disk.replicas.values():
            replica.revoked = max(replica.revoked, replica.version)

    def host(self, handle: int) -> "ReplicaHost":
        """The student's object for this replica. A fresh copy of the chunk gets a new one."""
        replica = self.replica(handle, 0, newer_too=True)
        if handle not in self.hosts or self.hosts[handle].replica is not replica:
            self.hosts[handle] = ReplicaHost(self, handle, replica)
        return self.hosts[handle]

    def fellows(self) -> dict[str, "HostedChunkserver"]:
        nodes = self.network.nodes.items()
        return {name: node for name, node in nodes if isinstance(node, HostedChunkserver)}

    # What the student's object is told

    def receive(self, packet: Packet) -> None:
        message = packet.message
        if not isinstance(message, Mail | RelayedChange):
            super().receive(packet)
        elif message.handle and message.handle in self.disk.replicas:
            self.host(message.handle).give(packet.sender, message.letter)

    def on_mutate(self, request: m.Mutate, packet: Packet) -> None:  # type: ignore[override]
        host, push, length = self.host(request.handle), request.push, request.length
        self.guests.echoes = 0
        if self.lease_on(request.handle):
            self.used.add(request.handle)
        host.asked[push] = packet
        if request.offset is None:
            self.records.add(push)
            host.give(packet.sender, c.Append(push, length))
        else:
            host.give(packet.sender, c.Write(push, request.offset, length))

    def hold(self, lease: m.Grant, kind: str, news: str) -> None:
        super().hold(lease, kind, news)
        told = c.Lease(lease.version, lease.secondaries, lease.expires)
        self.host(lease.handle).give("master", told)

    def on_revoke(self, request: m.Revoke, packet: Packet) -> None:
        held = self.lease_on(request.handle)
        super().on_revoke(request, packet)
        if held and held.version <= request.version:
            self.take_back(held)

    def on_new_version(self, offer: m.NewVersion, packet: Packet) -> None:
        """mrlab's master ends a lease before it raises the version, but a student's need not."""
        super().on_new_version(offer, packet)
        if held := self.lease_on(offer.handle):
            del self.leases[offer.handle]
            self.take_back(held)

    def take_back(self, lease: m.Grant) -> None:
        if lease.handle in self.disk.replicas:
            over = c.Lease(lease.version, lease.secondaries, self.now)
            self.host(lease.handle).give("master", over)

    # What the trace is told

    def mutation_of(self, handle: int, change: c.Change) -> Mutation:
        """A change in the words of the rest of mrlab. The first one of a push has ordered it."""
        push, fellows = change.push, self.fellows().values()
        action = "append" if any(push in server.records for server in fellows) else "write"
        length = len(self.pushed.get(push, b""))
        if change.padding:
            action, length = "padding", self.settings.chunk_size - change.offset
        mutation = Mutation(
            handle, change.version, change.serial, action, change.offset, length, push
        )
        if push in self.pushed and not any(push in server.mutations for server in fellows):
            self.mutations[push] = mutation
            what = "padding" if change.padding else short(self.pushed[push], 24)
            says = f"gives serial number {change.serial} to {what}, at {change.offset:,}"
            self.note("order", says, **vars(mutation))
        return mutation


class HostedDisk(c.Disk):
    def __init__(self, server: HostedChunkserver, handle: int, replica: Replica) -> None:
        super().__init__(chunk_size=server.settings.chunk_size, pushed=server.pushed)
        self._server, self._handle, self._replica = server, handle, replica

    def apply(self, change: c.Change) -> bool:
        if not (applied := super().apply(change)):
            why = "its replica is damaged" if change.push in self._pushed else "it lacks the bytes"
            says = f"gets False from disk.apply for serial number {change.serial}, because {why}"
            self._server.note("apply_failed", says, handle=self._handle)
        return applied

    def _write(self, change: c.Change, data: Data) -> bool:
        server, handle = self._server, self._handle
        try:
            server.require_intact(self._replica.safe_to_write(change.offset, len(data)), handle)
        except Refused:
            return False
        data = Blank(len(data)) if server.settings.sizes_only else data
        server.disk.write(server.mutation_of(handle, change), data)
        return True


class ReplicaHost(Host):
    def __init__(self, server: HostedChunkserver, handle: int, replica: Replica) -> None:
        disk = HostedDisk(server, handle, replica)
        super().__init__(server, server.guests, server.name, disk, handle=handle)
        self.server, self.chunk, self.replica = server, handle, replica
        self.asked: dict[str, Packet] = {}  # clients' requests, by push

    def alive(self) -> bool:
        return super().alive() and self.server.disk.replicas.get(self.chunk) is self.replica

    def post(self, to: str, message: Message) -> None:
        server = self.server
        if isinstance(message, c.Written | c.Full | c.Retry):
            check_fields(message)
            self._answer(to, message)
            return
        self.require_receiver(
            to, message, server.fellows().keys() - {server.name}, "another chunkserver"
        )
        letter = self.sealed(message)
        if isinstance(letter, c.Change):
            check_fields(letter)
            relayed = RelayedChange(self.chunk, server.mutation_of(self.chunk, letter), letter)
            says = f"tells {to} to apply serial number {letter.serial} at {letter.offset:,}"
            server.tell(to, relayed, says)
            return
        says = f"sends {short(letter, 100)} to {to}"
        if isinstance(letter, c.Applied):
            has = "has" if letter.ok else "has not"
            says = f"tells {to} that it {has} applied serial number {short(letter.serial)}"
        is_order = server.lease_on(self.chunk) and not isinstance(letter, c.Applied)
        server.tell(to, Mail(letter, self.chunk, step=5 if is_order else 6), says)

    def _answer(self, client: str, answer: c.Written | c.Full | c.Retry) -> None:
        server, packet = self.server, self.asked.get(answer.push)
        if packet is None or not isinstance(request := packet.message, m.Mutate):
            raise Broken(
                WELL_ADDRESSED,
                f"{server.name} sent {answer}, but no client has asked it about "
                f"{short(answer.push)}. Only the primary answers, with the request's own `push`.",
            )
        self.require_receiver(client, answer, [packet.sender], f"{packet.sender}, who asked")
        if isinstance(answer, c.Retry):
            lease = server.lease_on(self.chunk)
            refusal = Refusal("replica_failed", f"{server.name} says to try again")
            if not lease or lease.version != request.version:
                reason = f"{server.name} does not hold that lease on chunk {self.chunk}"
                refusal = Refusal("not_primary", reason)
            server.reply(packet, refusal, f"tells {client} to try again")
        elif isinstance(answer, c.Full) and request.offset is not None:
            raise Broken(
                WELL_ADDRESSED,
                f"{server.name} answered a Write with {answer}. Only an Append can get that.",
            )
        else:
            says = f"tells {client} that the chunk is full, and to try the next one"
            if isinstance(answer, c.Written):
                says = f"tells {client} that every replica has the bytes at {answer.offset:,}"
            server.reply(packet, m.Mutated(self._claimed(request, answer)), says)

    def _claimed(self, request: m.Mutate, answer: c.Written | c.Full) -> Mutation:
        """What the client is told has happened, whether or not it has."""
        server, push = self.server, answer.push
        made = next(
            (s.mutations[push] for s in server.fellows().values() if push in s.mutations), None
        )
        version, serial = (made.version, made.serial) if made else (request.version, 0)
        if isinstance(answer, c.Full):
            size = server.settings.chunk_size
            offset = made.offset if made else size
            return Mutation(self.chunk, version, serial, "padding", offset, size - offset, push)
        action = "append" if request.offset is None else "write"
        return Mutation(self.chunk, version, serial, action, answer.offset, request.length, push)

"""A master that leaves each chunk's leases, versions and list of replicas to a student's class.

To copy a chunk, share it with a snapshot or rename its file, the master takes the chunk back: it
drops the student's object, and ends the lease by itself. The next writer gets a new object.
"""

from collections import defaultdict

import simpy

from mrlab.display import short
from mrlab.gfs import messages as m
from mrlab.gfs.hosted import contract as c
from mrlab.gfs.master.leases import GrantedLease, Leases
from mrlab.gfs.master.master import Master
from mrlab.gfs.master.state import MasterState
from mrlab.gfs.settings import GfsSettings
from mrlab.network.hosting import WELL_ADDRESSED, Guests, Handlers, Host, check_fields
from mrlab.network.messages import Done, Message, Packet, Work
from mrlab.network.network import Network
from mrlab.network.node import Refused
from mrlab.student import Broken

METHODS = Handlers(
    __init__="log, servers",
    on_lookup="client, lookup, now",
    on_heartbeat="server, heartbeat, now",
    on_stored="server, stored, now",
    on_accepted="server, accepted, now",
    on_released="server, released, now",
    on_restart="now",
    replicas="",
)
LOOKUP_WAIT = 2.0  # then a client that has had no answer is told to ask again


class HostedLeases(Leases):
    """mrlab's own leases, which take over only to end one."""

    def __init__(self, master: MasterState) -> None:
        super().__init__(master)
        self.hosts: dict[int, LeaseHost] = {}

    def renew(self, handle: int, server: str, version: int) -> None:
        return None

    def revoke(self, handle: int) -> Work[None]:
        if host := self.hosts.pop(handle, None):
            host.closed = True
            says = f"takes chunk {handle} back from {host.guests.name}, for work of its own"
            self.master.note("take_back", says, handle=handle)
        yield from super().revoke(handle)


class HostedMaster(Master):
    leases_class = HostedLeases
    leases: HostedLeases

    def __init__(self, network: Network, settings: GfsSettings, guests: Guests) -> None:
        self.guests = guests
        super().__init__(network, settings)

    def crash(self) -> None:
        super().crash()
        for host in self.leases.hosts.values():
            host.closed = True

    def restart(self) -> None:
        super().restart()
        for handle, chunk in self.metadata.chunks.items():
            if chunk.version and chunk.references == 1:
                self.leases.hosts[handle] = LeaseHost(self, handle, [])
                self.leases.hosts[handle].run("on_restart")

    def host(self, handle: int) -> "LeaseHost | None":
        return self.leases.hosts.get(handle) if handle in self.metadata.chunks else None

    # What the student's objects are told

    def lease_for(
        self, request: m.FindPrimary, client: str, index: int, handle: int
    ) -> Work[GrantedLease | None]:
        def hand_over() -> Work[LeaseHost | None]:
            if not (yield from self.make_writable(request, index, handle)):
                return None
            if not self.host(handle):  # a new object starts with no lease, and a version to itself
                yield from self.leases.end(handle)
                stored = yield from self.leases.raise_version(
                    handle, self.leases.servers_for(handle)
                )
                self.leases.sealed.discard(handle)
                self.leases.hosts[handle] = LeaseHost(self, handle, stored)
                self.leases.hosts[handle].stepped()
            return self.host(handle)

        # The lock is let go before the student is asked, so that lookups can overlap.
        host = yield from self.leases.locked([handle], hand_over())
        return (yield from host.look_up(client, request.failed.get(handle))) if host else None

    def reconcile(self, server: str, handle: int, version: int, corrupt: bool) -> None:
        if not self.host(handle):
            super().reconcile(server, handle, version, corrupt)

    def answer_heartbeat(self, server: str, beat: m.ChunkReport, sent: float) -> None:
        for handle in sorted(self.locations.held(server) | beat.replicas.keys()):
            if (host := self.host(handle)) and sent > host.stored_at[server]:
                version, corrupt = beat.replicas.get(handle, (0, False))
                host.hear(server, 0 if corrupt else version, beat.renew.get(handle) == version)
        super().answer_heartbeat(server, beat, sent)

    def receive(self, packet: Packet) -> None:
        asked = packet.reply_to
        if not asked or asked.answer:
            super().receive(packet)
        elif (host := self.host(m.handle_of(asked) or 0)) and asked in host.sent:
            host.sent.remove(asked)
            if isinstance(packet.message, Done):
                host.confirm(packet.sender, asked.message, packet.sent)


class HostedLog(c.Log):
    def __init__(self, master: MasterState, handle: int) -> None:
        self._master, self._handle, self._chunk = master, handle, master.metadata.chunks[handle]

    def _record(self, version: int) -> None:
        master, handle = self._master, self._handle
        _reserve(master, handle, version)
        says = f"makes version {version} of chunk {handle} the current one"
        master.commit(says, change="set_version", handle=handle, version=version)
        master.relisted[handle] = master.now


def _reserve(master: MasterState, handle: int, version: int) -> None:
    if version > master.metadata.chunks[handle].reserved:
        says = f"logs that version {version} of chunk {handle} has been offered"
        master.commit(says, change="reserve_version", handle=handle, version=version)


class LeaseHost(Host):
    optional = (c.Accepted, c.Released)

    def __init__(self, master: HostedMaster, handle: int, servers: list[str]) -> None:
        log = HostedLog(master, handle)
        super().__init__(master, master.guests, log, sorted(servers), handle=handle)
        self.master, self.chunk = master, handle
        self.lookups: list[tuple[str, simpy.Event]] = []  # each client that waits for a Found
        self.sent: set[Packet] = set()  # to chunkservers, and not yet answered
        self.lost: set[str] = set()  # chunkservers whose replica is damaged or gone
        born = master.now
        self.stored_at: dict[str, float] = defaultdict(lambda: born)  # older heartbeats are no news

    def alive(self) -> bool:
        return super().alive() and self.master.host(self.chunk) is self

    def look_up(self, client: str, failed: int | None) -> Work[GrantedLease]:
        master, found = self.master, self.master.clock.event()
        self.lookups.append((client, found))
        self.give(client, c.Lookup(failed))
        yield found | master.sleep(LOOKUP_WAIT)
        self.lookups.remove((client, found))
        if found.triggered and isinstance(lease := found.value, GrantedLease):
            if lease.version == failed:  # or the client would come straight back, without end
                yield master.sleep(LOOKUP_WAIT)
            return lease
        raise Refused("retry", f"{self.guests.name} has named no primary for chunk {self.chunk}")

    def hear(self, server: str, version: int, renew: bool) -> None:
        if version:
            self.lost.discard(server)
            self.give(server, c.Heartbeat(version, renew), routine=True)
        else:
            self.lost.add(server)
            self.stepped()

    def confirm(self, server: str, order: Message, when: float) -> None:
        match order:
            case m.NewVersion(version=version):
                self.stored_at[server] = max(self.stored_at[server], when)
                self.give(server, c.Stored(version))
            case m.Grant(version=version):
                self.give(server, c.Accepted(version))
            case m.Revoke(version=version):
                lease = self.master.leases.live(self.chunk)
                if lease and lease.primary == server and lease.version <= version:
                    lease.expires = self.master.now
                self.give(server, c.Released(version))

    def stepped(self) -> None:
        """Readers are sent, and repairs go, by the student's list."""
        master = self.master
        listed = self.guests.student.call(
            self.instance, master.now, "replicas", may_yield=True, question=True
        )
        if isinstance(listed, dict):
            listed = list(listed)
        if not isinstance(listed, list | tuple | set | frozenset) or not all(
            isinstance(name, str) and name in self._servers() for name in listed
        ):
            raise Broken(
                "replicas() names chunkservers.",
                f"replicas() returned {short(listed)}. Return a list of chunkservers' names.",
            )
        holders = sorted((set(listed) - self.lost) & master.locations.live)
        if holders != master.locations.holders(self.chunk):
            master.locations.replace(self.chunk, holders)
            master.note_holders(self.chunk)

    # What the student's object says

    def post(self, to: str, message: Message) -> None:
        if not isinstance(message, c.Found | c.Store | c.Lease | c.Release):
            raise Broken(
                WELL_ADDRESSED,
                f"The master cannot send {short(message)}. It can send Found to a client, and "
                "Store, Lease or Release to a chunkserver. Your own messages are for a Timer.",
            )
        check_fields(message)
        if isinstance(message, c.Found):
            self._found(to, message)
            return
        self.require_receiver(to, message, self._servers(), "a chunkserver")
        master, handle, version = self.master, self.chunk, message.version
        order: Message
        if isinstance(message, c.Store):
            _reserve(master, handle, version)
            # Any replica will take it: only the student's object knows which of them are stale.
            order = m.NewVersion(handle, 1, version)
            says = f"tells {to} to store version {version} of chunk {handle}"
        elif isinstance(message, c.Lease):
            order = self._grant(to, message)
            says = f"grants {to} the lease of version {version}, until {message.expires:,.1f} s"
        else:
            order = m.Revoke(handle, version)
            says = f"asks {to} to give up its lease on chunk {handle}"
        self.sent.add(master.tell(to, order, says))

    def _grant(self, primary: str, lease: c.Lease) -> m.Grant:
        secondaries = self._secondaries(primary, lease)
        # mrlab's master has to know of the newest lease, in case it takes the chunk back.
        granted, expires = self.master.leases.granted, lease.expires
        old = granted.get(self.chunk)
        if not old or old.version <= lease.version:
            longest = max(expires, old.expires) if old and old.version == lease.version else expires
            granted[self.chunk] = GrantedLease(lease.version, primary, secondaries, longest)
        return m.Grant(self.chunk, lease.version, secondaries, expires)

    def _found(self, client: str, found: c.Found) -> None:
        clients = [name for name in self.master.network.nodes if name.startswith("client")]
        self.require_receiver(client, found, clients, "a client")
        secondaries = self._secondaries(found.primary, found)
        for asker, answer in self.lookups:
            if asker == client and not answer.triggered:
                answer.succeed(GrantedLease(found.version, found.primary, secondaries, 0.0))

    def _secondaries(self, primary: str, message: c.Lease | c.Found) -> tuple[str, ...]:
        members = [primary, *message.secondaries]
        if strays := [name for name in members if name not in self._servers()]:
            raise Broken(
                WELL_ADDRESSED, f"{message} names {short(strays[0])}, which is not a chunkserver."
            )
        if len(set(members)) < len(members):
            raise Broken(
                WELL_ADDRESSED,
                f"With {primary} as the primary, {message} names a chunkserver twice. "
                "The secondaries are the other replicas, each once.",
            )
        return tuple(sorted(message.secondaries))

    def _servers(self) -> list[str]:
        return [name for name in self.master.network.nodes if name.startswith("chunkserver")]

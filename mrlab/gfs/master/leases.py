"""The master's side of leases and chunk versions (§3.1, §4.5). Three rules keep them safe:

1. No lease is granted until the last one has been given back or has run out.
2. The set of a chunk's replicas changes only with a new version, so whoever is left out is stale.
3. No version number is offered twice.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import simpy

from mrlab.gfs import messages as m
from mrlab.gfs.master.state import MasterState
from mrlab.gfs.settings import HEARTBEAT, LEASE
from mrlab.network.messages import Refusal, T, Work
from mrlab.network.node import Refused


@dataclass
class GrantedLease:
    version: int
    primary: str
    secondaries: tuple[str, ...]
    expires: float
    ending: bool = False  # the master wants it back, so it is not renewed or handed out


class Leases:
    def __init__(self, master: MasterState) -> None:
        self.master = master
        self.granted: dict[int, GrantedLease] = {}
        self.sealed: set[int] = set()  # chunks whose current version has never had a lease
        self.locks: dict[int, simpy.Resource] = defaultdict(lambda: simpy.Resource(master.clock))
        # Leases are not logged, so after a restart any chunk may have one that is still running.
        self.forgotten = dict.fromkeys(master.metadata.chunks, master.now + LEASE)

    def locked(self, handles: Iterable[int], work: Work[T]) -> Work[T]:
        """Do `work` with nobody else changing these chunks. One order of locking: no deadlock."""
        turns = []
        for handle in sorted(handles):
            turns.append(self.locks[handle].request())
            yield turns[-1]
        try:
            return (yield from work)
        finally:
            for turn in turns:
                turn.resource.release(turn)

    def busy(self, handle: int) -> bool:
        return handle in self.locks and self.locks[handle].count > 0

    def live(self, handle: int) -> GrantedLease | None:
        lease = self.granted.get(handle)
        return lease if lease and self.master.now < lease.expires else None

    def obtain(self, handle: int, failed: int | None) -> Work[GrantedLease]:
        """The chunk's lease; a new one if a client has had no luck under version `failed`."""
        lease = self.live(handle)
        if lease and not lease.ending and lease.version != failed:
            return lease
        yield from self.end(handle)
        return (yield from self.grant(handle))

    def grant(self, handle: int) -> Work[GrantedLease]:
        master, chunk = self.master, self.master.metadata.chunks[handle]
        holders = yield from self.raise_version(handle, self.servers_for(handle))
        primary = master.network.random.choice(holders)
        secondaries = tuple(server for server in holders if server != primary)
        # The lease counts from now, even if no answer comes: the grant may have got through.
        lease = GrantedLease(chunk.version, primary, secondaries, master.now + LEASE)
        self.granted[handle] = lease
        self.sealed.discard(handle)
        grant = m.Grant(handle, lease.version, secondaries, lease.expires)
        says = f"grants {primary} a lease of {LEASE:g} s on chunk {handle}"
        reply = yield from master.ask(primary, grant, says)
        if isinstance(reply, Refusal):
            lease.ending = True
            raise Refused("retry", reply.reason)
        return lease

    def servers_for(self, handle: int) -> list[str]:
        """Who has the chunk; or, if it is new, who is to have it."""
        master, chunk = self.master, self.master.metadata.chunks[handle]
        known = master.locations
        restarted, reported = master.booted > 0, master.booted + HEARTBEAT
        if restarted and master.now < reported:
            raise Refused("wait", "chunkservers are still reporting in", retry_at=reported)
        return known.holders(handle) if chunk.version else known.place_new(chunk.goal)

    def renew(self, handle: int, server: str, version: int) -> GrantedLease | None:
        lease = self.live(handle)
        if not lease or lease.ending or (lease.primary, lease.version) != (server, version):
            return None
        lease.expires = self.master.now + LEASE
        return lease

    def revoke(self, handle: int) -> Work[None]:
        """Ask for the lease back. If the primary does not answer, the lease stays."""
        if lease := self.live(handle):
            lease.ending = True
            says = f"asks {lease.primary} to give up its lease on chunk {handle}"
            reply = yield from self.master.ask(lease.primary, m.Revoke(handle, lease.version), says)
            if not isinstance(reply, Refusal):
                lease.expires = self.master.now

    def end(self, handle: int) -> Work[None]:
        """Make sure that nobody holds a lease on the chunk, or refuse until nobody can."""
        master = self.master
        yield from self.revoke(handle)
        if lease := self.live(handle):
            until = lease.expires
            why = f"{lease.primary} may be cut off, not dead, and still acting as the primary"
        else:
            until = self.forgotten.get(handle, 0.0)
            why = "the master may have granted a lease before it restarted"
        if master.now < until and master.settings.has("lease_wait"):
            says = f"must leave chunk {handle} alone until {until:,.1f} s, because {why}"
            master.note("lease_wait", says, handle=handle, until=until)
            raise Refused("wait", f"{why}, so wait until {until:,.1f} s", retry_at=until)
        self.granted.pop(handle, None)

    def seal(self, handle: int) -> Work[None]:
        """Make the chunk safe to copy. A new version shuts out mutations still on their way."""
        if handle not in self.sealed and self.master.metadata.chunks[handle].version:
            yield from self.end(handle)
            yield from self.raise_version(handle, self.master.locations.holders(handle))

    def raise_version(self, handle: int, servers: list[str]) -> Work[list[str]]:
        """Move the chunk to a new version. Returns who has it: all others are stale."""
        master, chunk = self.master, self.master.metadata.chunks[handle]
        while servers:
            # Reserved now, but current only once it is stored: were it current already, a crash
            # here would make every replica look stale.
            version = chunk.reserved + 1
            says = f"reserves version {version} of chunk {handle}, never to be offered again"
            master.commit(says, change="reserve_version", handle=handle, version=version)
            offer = m.NewVersion(handle, chunk.version, version)
            says = f"to store version {version} of chunk {handle}"
            stored = yield from master.ask_all(servers, offer, says)
            if stored == servers:
                master.set_version(handle, version, stored, "all who were asked have stored it")
                self.sealed.add(handle)
                return stored
            # A silent server may have stored the version all the same. It would look current
            # while it missed every mutation, so go round again without it.
            servers = stored
        reason = f"no chunkserver that the master can reach has a current replica of chunk {handle}"
        raise Refused("unavailable", reason, retry_at=master.now + HEARTBEAT)

"""The master's part in reads and writes, and in heartbeats."""

from mrlab.display import plural
from mrlab.gfs import messages as m
from mrlab.gfs.master.leases import GrantedLease, Leases
from mrlab.gfs.master.metadata import HIDDEN, deleted_at
from mrlab.gfs.master.namespace import Namespace
from mrlab.gfs.master.repair import Repairs
from mrlab.gfs.master.state import MasterState
from mrlab.gfs.replica import ReplicaState
from mrlab.gfs.settings import DISK_RATE, HEARTBEAT, KEEP_DELETED, MISSED_HEARTBEATS, GfsSettings
from mrlab.network.messages import Packet, Work
from mrlab.network.network import Network
from mrlab.network.node import TIMEOUT, Handler, Refused


class Master(MasterState):
    leases_class = Leases

    def __init__(self, network: Network, settings: GfsSettings) -> None:
        super().__init__(network, settings)
        self.boot()

    def boot(self) -> None:
        super().boot()
        self.leases = self.leases_class(self)
        self.namespace = Namespace(self, self.leases)
        self.repairs = Repairs(self, self.leases)
        self.heard: dict[str, float] = {}  # chunkserver -> when its newest heartbeat was sent
        self.copying: set[int] = set()  # handles of copies that no file has yet
        self.spawn(self.housekeeping())
        self.spawn(self.repairs.rebalance())

    def restart(self) -> None:
        super().restart()
        replayed = len(self.log.records) - self.log.newest_checkpoint().position
        says = f"loads its last checkpoint and replays {plural(replayed, 'log record')}"
        self.note("recovery", f"{says}. It knows every file, but not where any replica is")

    def handler(self, label: str) -> Handler:
        """Requests about names go to namespace.py."""
        return getattr(self.namespace, f"on_{label}", None) or super().handler(label)

    # Reads (§2.4), writes (§3.1) and writes after a snapshot (§3.4)

    def layout(self, path: str) -> tuple[m.Location, ...]:
        return tuple(
            m.Location(h, self.metadata.chunks[h].version, tuple(self.locations.holders(h)))
            for h in self.metadata.file(path).handles
        )

    def on_locate(self, request: m.Locate, packet: Packet) -> None:
        path, layout = request.path, self.layout(request.path)
        says = f"tells {packet.sender} that {path} has {plural(len(layout), 'chunk')}, and where"
        if unknown := [chunk.handle for chunk in layout if chunk.version and not chunk.servers]:
            ignorance = f"knows of no good replica of chunk {unknown[0]}"
            self.note("unlocated", ignorance, handles=unknown)
        self.reply(packet, m.Located(layout), says)

    def on_find_primary(self, request: m.FindPrimary, packet: Packet) -> Work[None]:
        """Steps 1 and 2 of a write. With no index, the client wants the file's last chunk."""
        path, index = request.path, request.index
        if index is None:
            handles = self.metadata.file(path).handles
            needs_another = not handles or handles[-1] == request.full
            index = len(handles) if needs_another else len(handles) - 1
        lease = None
        while not lease:  # after a copy-on-write, go round again with the new handle
            handle = self.ensure_chunk(path, index)
            lease = yield from self.lease_for(request, packet.sender, index, handle)
        others = ", ".join(lease.secondaries) or "none"
        says = f"tells {packet.sender} that {lease.primary} is the primary (secondaries: {others})"
        layout = self.layout(path)
        primary = m.Primary(index, handle, lease.version, lease.primary, lease.secondaries, layout)
        self.reply(packet, primary, says)

    def ensure_chunk(self, path: str, index: int) -> int:
        """The handle at `index` in a file, which is given new chunks until it has one there."""
        while len(self.metadata.file(path).handles) <= index:
            handle = self.metadata.last_handle + 1
            says = f"adds chunk {handle} to {path}"
            self.commit(says, change="add_chunk", path=path, handle=handle)
        return self.metadata.files[path].handles[index]

    def lease_for(
        self, request: m.FindPrimary, client: str, index: int, handle: int
    ) -> Work[GrantedLease | None]:
        """The lease on a chunk, or None if the file turns out to need a different chunk."""

        def obtain() -> Work[GrantedLease | None]:
            if not (yield from self.make_writable(request, index, handle)):
                return None
            return (yield from self.leases.obtain(handle, request.failed.get(handle)))

        return (yield from self.leases.locked([handle], obtain()))

    def make_writable(self, request: m.FindPrimary, index: int, handle: int) -> Work[bool]:
        """Whether `handle` is still the chunk to write to. A shared one is replaced by a copy."""
        path = request.path
        if self.ensure_chunk(path, index) != handle:  # it changed during the wait for the lock
            return False
        if self.metadata.chunks[handle].references > 1:
            yield from self.copy_on_write(path, handle)
            return False
        if request.failed.get(handle):
            self.repairs.blocking.add(handle)
        return True

    def copy_on_write(self, path: str, old: int) -> Work[None]:
        """Give `path` its own copy of a chunk that it shares with a snapshot."""
        yield from self.leases.seal(old)
        new = self.metadata.last_handle + 1
        says = f"sees that chunk {old} is shared with a snapshot, and picks {new} for a copy"
        self.commit(says, change="reserve_handle", handle=new)
        # A write past the end of a file leaves chunks with no replicas, and so nothing to copy.
        written = self.metadata.chunks[old].version > 0
        holders = (yield from self.copy_locally(old, new)) if written else []
        if old in self.metadata.file(path).handles:
            says = f"puts chunk {new} in the place of chunk {old} in {path}"
            self.commit(says, change="replace_chunk", path=path, old=old, new=new)
            self.set_holders(new, holders)

    def copy_locally(self, old: int, new: int) -> Work[list[str]]:
        """Have each holder of a chunk copy it on its own disk. Returns those that have."""
        self.copying.add(new)
        holders = yield from self.ask_all(
            self.locations.holders(old),
            m.LocalCopy(old, self.metadata.chunks[old].version, new),
            f"to copy chunk {old} on its own disk",
            timeout=TIMEOUT + 2 * self.settings.chunk_size / DISK_RATE,
        )
        self.copying.remove(new)
        if not holders:
            reason = f"no chunkserver could copy chunk {old}"
            raise Refused("unavailable", reason, retry_at=self.now + HEARTBEAT)
        return holders

    # Heartbeats: locations (§2.6.2), stale replicas (§4.5) and garbage (§4.4)

    def on_heartbeat(self, beat: m.ChunkReport, packet: Packet) -> None:
        server, report, sent = packet.sender, beat.replicas, packet.sent
        if sent < self.heard.get(server, self.booted):
            return  # overtaken by a newer one
        if server not in self.locations.live:
            self.note("joined", f"hears from {server}, and counts it as alive", server=server)
        self.heard[server] = sent
        self.locations.missed[server] = 0
        self.locations.suspects.discard(server)
        for handle in sorted(self.locations.held(server) | report.keys()):
            # A report says nothing about changes that the master has made since, or is making.
            if sent > self.relisted.get(handle, 0.0) and not self.leases.busy(handle):
                version, corrupt = report.get(handle, (0, False))  # version 0: it has none
                self.reconcile(server, handle, version, corrupt)
        self.answer_heartbeat(server, beat, sent)

    def answer_heartbeat(self, server: str, beat: m.ChunkReport, sent: float) -> None:
        """Extend the leases that are in use, and name the replicas to erase."""
        renewed = [
            m.Grant(handle, version, lease.secondaries, lease.expires)
            for handle, version in beat.renew.items()
            if (lease := self.leases.renew(handle, server, version))
        ]
        garbage = self.garbage(server, beat.replicas, sent)
        if renewed or garbage:
            parts = [f"extends {plural(len(renewed), 'lease')}"] if renewed else []
            parts += [f"names {plural(len(garbage), 'replica')} to erase"] if garbage else []
            says = f"answers {server}'s heartbeat: it {' and '.join(parts)}"
            self.tell(server, m.HeartbeatReply(tuple(renewed), garbage), says)

    def reconcile(self, server: str, handle: int, version: int, corrupt: bool) -> None:
        """Bring the master's list in line with what a chunkserver says it has."""
        chunk = self.metadata.chunks.get(handle)
        if chunk is None:
            return
        if version > chunk.version and not corrupt:
            why = f"{server} has it, so an earlier change of version was cut short"
            self.set_version(handle, version, [server], why)
        good = self.is_good(handle, version, corrupt)
        if good == (handle in self.locations.held(server)):
            return
        if good:
            self.locations.add(handle, server)
        else:
            self.locations.remove(handle, server)
        self.note_holders(handle, f"goes by {server}'s report, and ")

    def is_good(self, handle: int, version: int, corrupt: bool) -> bool:
        """Whether a replica in this state may be given to clients, and counts toward the goal."""
        known = handle in self.metadata.chunks
        return known and version > 0 and not corrupt and not self.is_stale(handle, version)

    def is_stale(self, handle: int, version: int) -> bool:
        # With versions switched off, the master still knows which replicas it gave up itself.
        compared = self.settings.has("versions") or version <= self.repairs.trimmed.get(handle, 0)
        return compared and version < self.metadata.chunks[handle].version

    def garbage(
        self, server: str, report: dict[int, ReplicaState], sent: float
    ) -> dict[int, m.Garbage]:
        """The replicas that a chunkserver may erase."""
        found = {}
        for handle in sorted(report.keys() - self.locations.held(server) - self.copying):
            (version, corrupt), chunk = report[handle], self.metadata.chunks.get(handle)
            if chunk is None:
                found[handle] = "no file has that chunk"
            elif sent <= self.relisted.get(handle, 0.0) or self.leases.busy(handle):
                continue
            elif corrupt:  # most of its blocks are still good, so it goes last
                if len(self.locations.holders(handle)) >= chunk.goal:
                    found[handle] = "it is corrupt, and has been replaced"
            elif self.is_stale(handle, version) and self.locations.holders(handle):
                found[handle] = f"version {version} is stale"
        return {handle: m.Garbage(report[handle], why) for handle, why in found.items()}

    # Housekeeping

    def housekeeping(self) -> Work[None]:
        while True:
            yield self.sleep(HEARTBEAT)
            self.notice_silence()
            self.collect_garbage()
            self.repairs.plan()
            self.locations.recent.clear()

    def notice_silence(self) -> None:
        for server in list(self.locations.live):
            self.locations.missed[server] += 1
            if self.locations.missed[server] > MISSED_HEARTBEATS:
                self.locations.forget(server)
                says = f"has missed {MISSED_HEARTBEATS} heartbeats of {server}"
                self.note("declared_dead", f"{says}, and counts it as dead", server=server)

    def expiries(self) -> dict[str, float]:
        """When each deleted file is due to go."""
        hidden = (path for path in self.metadata.files if HIDDEN in path)
        return {path: (deleted_at(path) or 0.0) + KEEP_DELETED for path in hidden}

    def collect_garbage(self) -> None:
        """Forget old deleted files, then their chunks. Heartbeats deal with the replicas (§4.4)."""
        for path, due in self.expiries().items():
            if self.now >= due:
                self.commit(f"drops {path}, deleted three days ago", change="drop_file", path=path)
        for handle in [h for h, chunk in self.metadata.chunks.items() if not chunk.references]:
            if not self.leases.busy(handle):
                says = f"forgets chunk {handle}, an orphan that no file has"
                self.commit(says, change="drop_chunk", handle=handle)
                self.locations.replace(handle, [])

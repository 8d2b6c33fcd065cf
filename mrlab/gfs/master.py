"""The master: it knows the namespace and where chunks are, and never touches a file's bytes.

This file has its log, its part in reads and writes, and heartbeats. Its other parts:

    namespace.py  create, rename, delete, undelete and snapshot
    metadata.py   what it logs, and recovers after a crash
    locations.py  what it only hears from chunkservers, and where it places replicas
    leases.py     who may order the mutations of each chunk
    repair.py     keeping enough replicas
"""

from typing import Any

from mrlab.display import plural
from mrlab.gfs.chunkserver import Report
from mrlab.gfs.leases import Lease, Leases
from mrlab.gfs.locations import Location, Locations
from mrlab.gfs.metadata import HIDDEN, Checkpoint, OperationLog, deleted_at
from mrlab.gfs.namespace import Namespace
from mrlab.gfs.network import Message, Network
from mrlab.gfs.node import Node, Refused, Work
from mrlab.gfs.repair import Repairs
from mrlab.gfs.settings import (
    CHECKPOINT_EVERY,
    CHECKPOINT_TAKES,
    DISK_RATE,
    HEARTBEAT,
    KEEP_DELETED,
    MISSED_HEARTBEATS,
    TIMEOUT,
    Settings,
)


class Master(Node):
    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__("master", "office", network)
        self.settings = settings
        self.log = OperationLog()  # the disk, which outlives a crash
        self.boot()

    def boot(self) -> None:
        self.metadata = self.log.recover()
        self.locations = Locations(self.network.racks, self.network.random)
        self.leases = Leases(self)
        self.namespace = Namespace(self)
        self.repairs = Repairs(self)
        self.booted = self.now
        self.heard: dict[str, float] = {}  # chunkserver -> when its newest heartbeat was sent
        self.relisted: dict[int, float] = {}  # handle -> when the master last changed its replicas
        self.copying: set[int] = set()  # handles of copies that no file has yet
        self.spawn(self.housekeeping())
        self.spawn(self.repairs.rebalance())

    def restart(self) -> None:
        super().restart()
        replayed = len(self.log.records) - self.log.newest_checkpoint().position
        says = f"loads its last checkpoint and replays {plural(replayed, 'log record')}"
        self.note("recovery", f"{says}. It knows every file, but not where any replica is")

    def handler(self, kind: str) -> Any:
        """Requests about names go to namespace.py."""
        return getattr(self.namespace, f"on_{kind}", None) or super().handler(kind)

    # The operation log (§2.6.3), and shadows (§5.1.3)

    def commit(self, says: str, **record: Any) -> None:
        """Log a change, then make it. So whatever anyone is told of will survive a crash."""
        self.log.records.append(record)
        self.metadata.apply(record)
        self.note("log", says, record=record)
        for shadow in self.settings.shadow_names:
            self.ship_log(shadow, len(self.log.records) - 1)
        if len(self.log.records) - self.log.checkpoints[-1].position >= CHECKPOINT_EVERY:
            self.log.checkpoints.append(Checkpoint(len(self.log.records), self.metadata.copy()))
            self.spawn(self.write_checkpoint(self.log.checkpoints[-1]))

    def write_checkpoint(self, checkpoint: Checkpoint) -> Work[None]:
        yield self.sleep(CHECKPOINT_TAKES)
        checkpoint.complete = True
        self.log.checkpoints = [
            c for c in self.log.checkpoints if c.position >= checkpoint.position
        ]
        says = f"finishes a checkpoint, so recovery can skip {checkpoint.position:,} log records"
        self.note("checkpoint", says, position=checkpoint.position)

    def ship_log(self, shadow: str, start: int) -> None:
        if records := self.log.records[start:]:
            says = f"sends {shadow} the end of its log"
            self.tell(shadow, "log", says, routine=True, start=start, records=records)

    def on_catch_up(self, request: Message) -> None:
        self.ship_log(request.sender, request["start"])

    # Reads (§2.4), writes (§3.1) and writes after a snapshot (§3.4)

    def layout(self, path: str) -> list[Location]:
        return [
            Location(h, self.metadata.chunks[h].version, tuple(self.locations.holders(h)))
            for h in self.metadata.file(path).handles
        ]

    def on_locate(self, request: Message) -> None:
        path, layout = request["path"], self.layout(request["path"])
        says = f"tells {request.sender} that {path} has {plural(len(layout), 'chunk')}, and where"
        if unknown := [chunk.handle for chunk in layout if chunk.version and not chunk.servers]:
            ignorance = f"knows of no good replica of chunk {unknown[0]}"
            self.note("unlocated", ignorance, handles=unknown)
        self.reply(request, says, layout=layout)

    def on_find_primary(self, request: Message) -> Work[None]:
        """Steps 1 and 2 of a write. With no index, the client wants the file's last chunk."""
        path, index = request["path"], request["index"]
        if index is None:
            handles = self.metadata.file(path).handles
            needs_another = not handles or handles[-1] == request["full"]
            index = len(handles) if needs_another else len(handles) - 1
        lease = None
        while not lease:  # after a copy-on-write, go round again with the new handle
            handle = self.ensure_chunk(path, index)
            lease = yield from self.leases.locked([handle], self.lease_for(request, index, handle))
        others = ", ".join(lease.secondaries) or "none"
        says = f"tells {request.sender} that {lease.primary} is the primary (secondaries: {others})"
        self.reply(
            request,
            says,
            index=index,
            handle=handle,
            version=lease.version,
            primary=lease.primary,
            secondaries=lease.secondaries,
            layout=self.layout(path),
        )

    def ensure_chunk(self, path: str, index: int) -> int:
        """The handle at `index` in a file, which is given new chunks until it has one there."""
        while len(self.metadata.file(path).handles) <= index:
            handle = self.metadata.last_handle + 1
            says = f"adds chunk {handle} to {path}"
            self.commit(says, change="add_chunk", path=path, handle=handle)
        return self.metadata.files[path].handles[index]

    def lease_for(self, request: Message, index: int, handle: int) -> Work[Lease | None]:
        """The lease on a chunk, or None if the file turns out to need a different chunk."""
        path = request["path"]
        if self.ensure_chunk(path, index) != handle:  # it changed during the wait for the lock
            return None
        if self.metadata.chunks[handle].references > 1:
            yield from self.copy_on_write(path, handle)
            return None
        failed = request["failed"].get(handle)
        if failed:
            self.repairs.blocking.add(handle)
        return (yield from self.leases.obtain(handle, failed))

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
            "copy",
            f"to copy chunk {old} on its own disk",
            handle=old,
            version=self.metadata.chunks[old].version,
            copy=new,
            timeout=TIMEOUT + 2 * self.settings.chunk_size / DISK_RATE,
        )
        self.copying.remove(new)
        if not holders:
            reason = f"no chunkserver could copy chunk {old}"
            raise Refused("unavailable", reason, retry_at=self.now + HEARTBEAT)
        return holders

    def ask_all(self, servers: list[str], kind: str, what: str, **fields: Any) -> Work[list[str]]:
        """Give several chunkservers one order. Returns those that confirm it."""
        asked = [self.ask(server, kind, f"tells {server} {what}", **fields) for server in servers]
        replies = yield from self.gather(asked)
        self.locations.suspects.update(r.sender for r in replies if r.error == "timeout")
        return [reply.sender for reply in replies if not reply.error]

    def set_version(self, handle: int, version: int, holders: list[str], why: str) -> None:
        says = f"makes version {version} of chunk {handle} the current one, because {why}"
        self.commit(says, change="set_version", handle=handle, version=version)
        self.set_holders(handle, holders)

    def set_holders(self, handle: int, holders: list[str]) -> None:
        self.locations.replace(handle, holders)
        self.relisted[handle] = self.now
        self.note_holders(handle)

    def note_holders(self, handle: int, why: str = "") -> None:
        holders = self.locations.holders(handle)
        says = f"{why}now lists chunk {handle} on {', '.join(holders) or 'no chunkserver'}"
        self.note("listing", says, handle=handle, servers=holders)

    # Heartbeats: locations (§2.6.2), stale replicas (§4.5) and garbage (§4.4)

    def on_heartbeat(self, beat: Message) -> None:
        server, report = beat.sender, beat["report"]
        if beat.sent < self.heard.get(server, self.booted):
            return  # overtaken by a newer one
        if server not in self.locations.live:
            self.note("joined", f"hears from {server}, and counts it as alive", server=server)
        self.heard[server] = beat.sent
        self.locations.missed[server] = 0
        self.locations.suspects.discard(server)
        for handle in sorted(self.locations.held(server) | report.keys()):
            # A report says nothing about changes that the master has made since, or is making.
            if beat.sent > self.relisted.get(handle, 0.0) and not self.leases.busy(handle):
                version, corrupt = report.get(handle, (0, False))  # version 0: it has none
                self.reconcile(server, handle, version, corrupt)
        self.answer_heartbeat(beat)

    def answer_heartbeat(self, beat: Message) -> None:
        """Extend the leases that are in use, and name the replicas to erase."""
        server = beat.sender
        renewed = {
            handle: (version, lease.expires)
            for handle, version in beat["renew"].items()
            if (lease := self.leases.renew(handle, server, version))
        }
        garbage = self.garbage(server, beat["report"], beat.sent)
        if renewed or garbage:
            parts = [f"extends {plural(len(renewed), 'lease')}"] if renewed else []
            parts += [f"names {plural(len(garbage), 'replica')} to erase"] if garbage else []
            says = f"answers {server}'s heartbeat: it {' and '.join(parts)}"
            self.tell(server, "orders", says, renewed=renewed, garbage=garbage)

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

    def garbage(self, server: str, report: Report, sent: float) -> dict[int, tuple[Any, str]]:
        """The replicas that a chunkserver may erase, each with its reported state and why."""
        found = {}
        for handle in sorted(report.keys() - self.locations.held(server) - self.copying):
            (version, corrupt), chunk = report[handle], self.metadata.chunks.get(handle)
            if chunk is None:
                found[handle] = report[handle], "no file has that chunk"
            elif sent <= self.relisted.get(handle, 0.0) or self.leases.busy(handle):
                continue
            elif corrupt:  # most of its blocks are still good, so it goes last
                if len(self.locations.holders(handle)) >= chunk.goal:
                    found[handle] = report[handle], "it is corrupt, and has been replaced"
            elif self.is_stale(handle, version) and self.locations.holders(handle):
                found[handle] = report[handle], f"version {version} is stale"
        return found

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

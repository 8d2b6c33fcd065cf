"""Keeping each chunk at its goal: re-replication, trimming and rebalancing (§4.3)."""

from collections import Counter

from mrlab.display import plural
from mrlab.gfs import messages as m
from mrlab.gfs.master.leases import Leases
from mrlab.gfs.master.metadata import HIDDEN
from mrlab.gfs.master.state import MasterState
from mrlab.gfs.settings import CLONES_PER_SERVER, HEARTBEAT, REBALANCE_EVERY, allowance, most_clones
from mrlab.network.messages import Refusal, Work
from mrlab.network.node import TIMEOUT, Refused


class Repairs:
    def __init__(self, master: MasterState, leases: Leases) -> None:
        self.master = master
        self.known, self.leases = master.locations, leases
        self.clones: dict[int, tuple[str, str]] = {}  # handle -> (source, target)
        self.under_way: set[int] = set()
        self.trimmed: dict[int, int] = {}  # handle -> the version of the replica last given up
        self.blocking: set[int] = set()  # chunks over which a client has come back to complain
        # After a restart, a chunk looks short of replicas only because reports are still to come.
        self.not_before = dict.fromkeys(master.metadata.chunks, master.now + 2 * HEARTBEAT)

    def need(self, handle: int) -> str | None:
        """Why the chunk needs work, if it does and if something can be done."""
        goal, holders = self.master.metadata.chunks[handle].goal, self.known.holders(handle)
        if not holders:
            return None
        if len(holders) > goal:
            return "surplus"
        if len(holders) < goal:
            spare = self.known.candidates(holders)
            return f"it has {plural(len(holders), 'replica')} of {goal}" if spare else None
        if goal > 1 and self.known.spread(holders) == 1:
            elsewhere = self.known.spread([*holders, *self.known.candidates(holders)]) > 1
            return "all its replicas are in one rack" if elsewhere else None
        return None

    def wanted(self) -> list[int]:
        """The chunks that need work, most urgent first."""
        metadata = self.master.metadata
        needy = [h for h, chunk in metadata.chunks.items() if chunk.references and self.need(h)]
        if len(needy) < 2:
            return needy
        live = {h for path, f in metadata.files.items() if HIDDEN not in path for h in f.handles}

        def urgency(handle: int) -> tuple[bool, int, bool]:
            shortfall = metadata.chunks[handle].goal - len(self.known.holders(handle))
            return handle in live, shortfall, handle in self.blocking

        return sorted(needy, key=urgency, reverse=True)

    def plan(self) -> None:
        for handle in self.wanted():
            if handle in self.under_way or self.master.now < self.not_before.get(handle, 0):
                continue
            if (why := self.need(handle)) == "surplus":
                self.start(handle, self.trim(handle))
            elif why:
                self.start_clone(handle, self.known.candidates(self.known.holders(handle)), why)

    def start_clone(self, handle: int, targets: list[str], why: str) -> None:
        """Clones are capped, for the cluster and for each server, to leave room for clients."""
        if len(self.clones) >= most_clones(len(self.known.live)):
            return
        holders = self.known.holders(handle)
        if self.known.spread(holders) == 1:  # worth waiting for a server in another rack
            targets = [s for s in targets if self.known.spread([s, *holders]) > 1] or targets
        cloning = Counter(server for pair in self.clones.values() for server in pair)
        sources = [server for server in holders if cloning[server] < CLONES_PER_SERVER]
        targets = [server for server in targets if cloning[server] < CLONES_PER_SERVER]
        if sources and targets:
            source = min(sources, key=lambda s: (s in self.known.suspects, cloning[s]))
            self.clones[handle] = source, self.known.place(holders, targets)
            self.start(handle, self.clone(handle, why))

    def start(self, handle: int, work: Work[None]) -> None:
        def repair() -> Work[None]:
            try:
                yield from self.leases.locked([handle], work)
            except Refused as refusal:
                self.not_before[handle] = max(refusal.retry_at, self.master.now + TIMEOUT)
            self.under_way.remove(handle)
            self.clones.pop(handle, None)
            self.plan()

        self.under_way.add(handle)
        self.master.spawn(repair())

    def clone(self, handle: int, why: str) -> Work[None]:
        master, (source, target) = self.master, self.clones[handle]
        # The chunk stays locked, so no mutation can slip in between the copy and its listing.
        yield from self.leases.seal(handle)
        if source not in self.known.holders(handle):
            raise Refused("retry", f"{source} has dropped out")
        ends = {"handle": handle, "source": source, "target": target}
        master.note("clone", f"decides to copy chunk {handle} to {target}, because {why}", **ends)
        reply = yield from master.ask(
            target,
            m.Clone(handle, master.metadata.chunks[handle].version, source),
            f"tells {target} to copy chunk {handle} from {source}",
            timeout=2 * TIMEOUT + allowance(master.settings.chunk_size) / 4,
        )
        outcome = f"has failed: {reply.reason}" if isinstance(reply, Refusal) else "is done"
        master.note("clone_end", f"notes that the copy of chunk {handle} {outcome}", **ends)
        if isinstance(reply, Refusal):
            self.known.suspects.add(target if reply.error == "timeout" else source)
            raise Refused("retry", reply.reason)
        master.set_holders(handle, [*self.known.holders(handle), target])
        self.blocking.discard(handle)

    def trim(self, handle: int) -> Work[None]:
        """Leave one replica out of a new version. It is then stale, and collected as garbage."""
        yield from self.leases.end(handle)
        if self.need(handle) == "surplus":
            holders = self.known.holders(handle)
            holders.remove(spare := self.known.least_needed(holders))
            says = f"has a replica of chunk {handle} too many, and gives up the one on {spare}"
            self.master.note("trim", says, handle=handle, server=spare)
            self.trimmed[handle] = self.master.metadata.chunks[handle].version
            yield from self.leases.raise_version(handle, holders)

    def rebalance(self) -> Work[None]:
        """Now and then move one replica, so that a new server is filled gradually."""
        while True:
            yield self.master.sleep(REBALANCE_EVERY)
            if not self.under_way and not self.wanted() and (move := self.best_move()):
                handle, target = move
                self.start_clone(handle, [target], "that disk is emptier than the others")

    def best_move(self) -> tuple[int, str] | None:
        known, leases = self.known, self.leases
        servers = sorted(known.candidates([]), key=known.load)
        for target in servers:
            for fuller in reversed(servers):
                if known.load(fuller) < known.load(target) + 2:
                    break
                for handle in sorted(known.held(fuller) - known.held(target)):
                    idle = not leases.live(handle) and not leases.busy(handle)
                    if idle and known.least_needed([*known.holders(handle), target]) == fuller:
                        return handle, target
        return None

"""The client library. It asks the master where to go, and takes the bytes there itself.

It caches metadata, never data. Its part in a write (§3.1):

    1, 2  find_primary  learn who holds the chunk's lease
    3     push_data     send the bytes to every replica
    4, 7  try_once      ask the primary to apply them, and hear how that went

`reply = yield from self.ask(server, m.Read(...))` sends a request and waits for the reply. At the
other end it runs the method `on_read`. The sentences that go with it are only for the trace.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mrlab.display import plural
from mrlab.gfs import messages as m
from mrlab.gfs.replica import Blank, Data, Mutation
from mrlab.gfs.settings import (
    CACHE_LIFE,
    HEARTBEAT,
    LARGEST_PIECE,
    PATIENCE,
    RETRIES,
    GfsSettings,
    allowance,
)
from mrlab.network.messages import Done, Refusal, Reply, Request, Work
from mrlab.network.network import Network
from mrlab.network.node import TIMEOUT, Node, Refused

TRIES_PER_LEASE = 3  # of steps 3 to 7, before going back to step 1
BYTES_TRACED = 256  # of each push
Chunks = tuple[m.Location, ...]


@dataclass(frozen=True)
class Target:
    """Where a mutation is to go. A record append leaves the chunk and the offset open."""

    path: str
    index: int | None = None
    offset: int | None = None  # within the chunk
    full: int | None = None  # the handle of a chunk that has just been padded


class ClientLibrary(Node):
    """`call` is the number of the application's call that is being served."""

    retries = RETRIES
    chain = True  # or else it pushes a copy to each replica itself

    def __init__(self, name: str, rack: str, network: Network, settings: GfsSettings) -> None:
        super().__init__(name, rack, network)
        self.settings = settings
        # Each cache entry has its own expiry. Only a primary knows if its lease still runs.
        self.layouts: dict[str, tuple[float, Chunks]] = {}  # by path
        self.primaries: dict[str, dict[int, tuple[float, m.Primary]]] = {}  # by path and index
        self.pushes = 0

    # Reading (§2.4)

    def read(
        self, path: str, offset: int, length: int | None, replica: str | int | None
    ) -> Work[Data]:
        """Turn each offset into a chunk index, and read from that chunk, until the file ends."""
        size, pieces, position = self.settings.chunk_size, [], offset
        end = math.inf if length is None else offset + length
        layout = yield from self.locate(path, self.now + PATIENCE)
        if not all(chunk.version for chunk in layout):  # a hole may have been filled since
            layout = yield from self.locate(path, self.now + PATIENCE, fresh=True)
        if isinstance(replica, str):
            yield from self.require_replica(path, replica, offset, length)
        while position < end:
            index, start = divmod(position, size)
            if index >= len(layout):  # the file may have grown since the master was asked
                layout = yield from self.locate(path, self.now + PATIENCE, fresh=True)
                if index >= len(layout):
                    break
            wanted = int(min(end - position, size - start, LARGEST_PIECE))
            piece = yield from self.read_piece(path, index, start, wanted, replica)
            pieces.append(piece)
            if len(piece) < wanted:
                if index == len(layout) - 1:
                    break
                pieces.append(Blank(wanted - len(piece)))  # a hole, since more chunks follow
            position += wanted
        if self.settings.sizes_only:
            return Blank(sum(map(len, pieces)))
        return b"".join(bytes(len(p)) if isinstance(p, Blank) else p for p in pieces)

    def read_piece(
        self, path: str, index: int, offset: int, length: int, replica: str | int | None
    ) -> Work[Data]:
        """Try one chunk's replicas, nearest first. If all fail, ask the master again."""
        deadline, rounds, reason = self.now + PATIENCE, 0, ""
        while self.now < deadline:
            layout = yield from self.locate(path, deadline, fresh=rounds > 0)
            if index >= len(layout) or not layout[index].version:
                return b""  # nothing has been written to this chunk
            chunk = layout[index]
            chosen = self.chosen(chunk, replica)
            read = m.Read(chunk.handle, chunk.version, offset, length)
            for server in [chosen] if chosen else self.nearest_first(self.name, chunk.servers):
                says = f"asks {server} for chunk {chunk.handle}, from byte {offset:,}"
                reply = yield from self.ask(server, read, says, timeout=TIMEOUT + allowance(length))
                if not isinstance(reply, Refusal):
                    return reply.data
                if chosen:
                    raise Refused(reply.error, reply.reason)
                reason = f" ({reply.reason})"
            yield self.sleep(min(rounds**2, 4 * HEARTBEAT))
            rounds += 1
        raise Refused("unavailable", f"no good replica of chunk {chunk.handle} is in reach{reason}")

    def locate(self, path: str, deadline: float, *, fresh: bool = False) -> Work[Chunks]:
        """Each chunk's handle, version and replicas. Real GFS fetches only a few at a time."""
        expires, layout = self.layouts.get(path, (0.0, ()))
        if fresh or self.now >= expires:
            reply = yield from self.ask_master(m.Locate(path), f"where {path} is", deadline)
            layout = reply.layout
            self.layouts[path] = self.now + CACHE_LIFE, layout
        return layout

    def reopen(self, path: str) -> None:
        """Forget what is cached about a file, or about all the files in a directory."""
        for cache in (self.layouts, self.primaries):
            for name in list(cache):
                if name == path or name.startswith(path.rstrip("/") + "/"):
                    del cache[name]

    def nearest_first(self, origin: str, servers: Sequence[str]) -> list[str]:
        shuffled = self.network.random.sample(servers, len(servers))  # ties spread the load
        return sorted(shuffled, key=lambda server: len(self.network.links.route(origin, server)))

    # Writing (§3.1) and record append (§3.3)

    def write(self, call: int, path: str, offset: int, data: Data) -> Work[None]:
        """Each piece is a mutation of its own, so other clients' writes can fall between them."""
        if not len(data):  # nothing to write, but a missing file is still an error
            yield from self.locate(path, self.now + PATIENCE, fresh=True)
        done = 0
        while done < len(data):
            index, start = divmod(offset + done, self.settings.chunk_size)
            piece = data[done : done + min(self.settings.chunk_size - start, LARGEST_PIECE)]
            yield from self.mutate(call, Target(path, index, start), piece)
            done += len(piece)

    def append(self, call: int, path: str, data: Data) -> Work[int]:
        """The client gives no offset. The last chunk's primary picks one, or pads the chunk."""
        full = None
        while True:
            primary, mutation = yield from self.mutate(call, Target(path, full=full), data)
            if mutation.action != "padding":
                return primary.index * self.settings.chunk_size + mutation.offset
            full = primary.handle

    def mutate(self, call: int, target: Target, data: Data) -> Work[tuple[m.Primary, Mutation]]:
        """Repeat steps 3 to 7 a few times, then start again from step 1."""
        deadline, failures = self.now + PATIENCE, 0
        failed: dict[int, int] = {}  # handle -> the version under which this client had no luck
        while True:
            primary = self.cached_primary(target)
            if not primary or failed.get(primary.handle) == primary.version:
                primary = yield from self.find_primary(target, failed, deadline)
            reply = yield from self.try_once(call, primary, target.offset, data)
            if not isinstance(reply, Refusal):
                return primary, reply.mutation
            lease_over = reply.error in ("not_primary", "wrong_version")
            if not lease_over:  # an outdated cache is no failure: nothing was written
                failures += 1
            if failures > self.retries or self.now >= deadline:
                self.reopen(target.path)
                raise Refused(reply.error, reply.reason)
            plan = "tries again from step 3"
            if lease_over or failures % TRIES_PER_LEASE == 0:
                failed[primary.handle] = primary.version
                plan = "goes back to the master"
            self.note("retry", f"{plan}, because {reply.reason}", operation=call)

    def cached_primary(self, target: Target) -> m.Primary | None:
        _, layout = self.layouts.get(target.path, (0.0, ()))
        index = len(layout) - 1 if target.index is None else target.index
        expires, cached = self.primaries.get(target.path, {}).get(index, (0.0, None))
        return cached if cached and self.now < expires and cached.handle != target.full else None

    def find_primary(
        self, target: Target, failed: dict[int, int], deadline: float
    ) -> Work[m.Primary]:
        """Steps 1 and 2. `failed` tells the master which leases have not worked."""
        path, index = target.path, target.index
        which = "the last chunk" if index is None else f"the chunk at index {index}"
        says = f"who holds the lease on {'the next chunk' if target.full else which} of {path}"
        question = m.FindPrimary(path, index, target.full, dict(failed))
        primary = yield from self.ask_master(question, says, deadline)
        says = f"caches that {primary.name} is the primary of chunk {primary.handle}"
        self.note("cache", says, handle=primary.handle, version=primary.version)
        self.primaries.setdefault(path, {})[primary.index] = self.now + CACHE_LIFE, primary
        self.layouts[path] = self.now + CACHE_LIFE, primary.layout
        return primary

    def try_once(
        self, call: int, primary: m.Primary, offset: int | None, data: Data
    ) -> Work[m.Mutated | Refusal]:
        """Steps 3 to 7. Returns the primary's reply, or that of a push that failed."""
        push = self.name_push(call, primary, data)
        for pushed in (yield from self.push_data(push, primary, data)):
            if isinstance(pushed, Refusal):
                return pushed
        what = "append the bytes" if offset is None else f"write the bytes at {offset:,}"
        reply = yield from self.ask(
            primary.name,
            m.Mutate(primary.handle, primary.version, push, offset, len(data)),
            f"asks the primary, {primary.name}, to {what}",
            timeout=2 * (TIMEOUT + allowance(len(data))),
        )
        if not isinstance(reply, Refusal):
            self.note("acknowledged", "now knows that every replica has applied it", push=push)
        return reply

    def name_push(self, call: int, primary: m.Primary, data: Data) -> str:
        # Every try has a new name. No replica can tell a retry from a new record: hence duplicates.
        push = f"{self.name}/{self.pushes}"
        self.pushes += 1
        shown = b"" if isinstance(data, Blank) else data[:BYTES_TRACED]
        says = f"has {plural(len(data), 'byte')} to send to the replicas of chunk {primary.handle}"
        self.note("push", says, push=push, operation=call, index=primary.index, data=shown)
        return push

    def push_data(self, push: str, primary: m.Primary, data: Data) -> Work[list[Done | Refusal]]:
        """Step 3. Data flows apart from control, so the primary need not be first (§3.2)."""
        servers = [primary.name, *primary.secondaries]
        routes = [self.chain_through(servers)] if self.chain else [[server] for server in servers]
        pushes = [
            self.ask(
                first,
                m.Push(primary.handle, push, data, tuple(rest)),
                f"pushes {plural(len(data), 'byte')} to {first}",
                streamed=True,
                timeout=(1 + len(rest)) * (TIMEOUT + allowance(len(data))),
            )
            for first, *rest in routes
        ]
        return (yield from self.gather(pushes))

    def chain_through(self, servers: list[str]) -> list[str]:
        """Each machine sends just one copy, to the nearest that still lacks it (§3.2)."""
        chain = [self.name]
        while waiting := [server for server in servers if server not in chain]:
            chain.append(self.nearest_first(chain[-1], waiting)[0])
        return chain[1:]

    # The namespace (§4.1), and asking the master

    def change_namespace(self, change: m.NameChange, summary: str) -> Work[None]:
        """Create, delete, undelete, rename or snapshot."""
        yield from self.ask_master(change, f"to {summary}", self.now + PATIENCE)
        self.reopen(change.path)
        if isinstance(change, m.Rename | m.Snapshot):
            self.reopen(change.to)

    def list_files(self, path: str, deleted: bool, shadow: bool) -> Work[list[str]]:
        request, deadline = m.ListFiles(path, deleted), self.now + PATIENCE
        listing = yield from self.ask_master(request, f"to list {path}", deadline, shadow=shadow)
        return list(listing.paths)

    def ask_master(
        self, request: Request[Reply], says: str, deadline: float, *, shadow: bool = False
    ) -> Work[Reply]:
        """Ask until there is an answer. A question that changes nothing may go to a shadow."""
        masters = [] if shadow else ["master"]
        if isinstance(request, m.ListFiles | m.Locate):
            masters += self.settings.shadow_names
        pause = TIMEOUT / 8
        while True:
            for master in masters:
                asks = f"asks {'the master' if master == 'master' else master} {says}"
                reply = yield from self.ask(master, request, asks, timeout=8 * TIMEOUT)
                if not isinstance(reply, Refusal):
                    return reply
                refusal = reply
                if refusal.error != "timeout":
                    break
            if refusal.error == "bad_call" or self.now >= deadline:
                raise Refused(refusal.error, refusal.reason)
            yield self.sleep(max(pause, refusal.retry_at - self.now))
            pause = min(2 * pause, 2 * HEARTBEAT)

    # Insisting on one replica. GFS has no such thing: it is here to show that replicas differ.

    def require_replica(
        self, path: str, server: str, offset: int, length: int | None
    ) -> Work[None]:
        size = self.settings.chunk_size
        wanted = slice(offset // size, None if length is None else -(-(offset + length) // size))
        for fresh in (False, True):  # the cache may be too old to know of that replica
            layout = yield from self.locate(path, self.now + PATIENCE, fresh=fresh)
            holders = sorted({name for chunk in layout[wanted] for name in chunk.servers})
            if server in holders or not holders:
                return
        reason = (
            f"{server} has no current replica of those bytes. Choose from {', '.join(holders)}."
        )
        raise Refused("bad_call", reason)

    def chosen(self, chunk: m.Location, replica: str | int | None) -> str | None:
        if isinstance(replica, int):
            return chunk.servers[replica % len(chunk.servers)] if chunk.servers else None
        return replica if replica in chunk.servers else None

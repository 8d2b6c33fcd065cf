"""A whole GFS cluster in one object: use it, look inside it, break it, and go back in time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from mrlab.display import Table, plural, short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.judging import anomalies, invariants, regions
from mrlab.gfs.judging.overview import Overview
from mrlab.gfs.settings import CHUNK_SIZE, DAY, RETRIES, GfsSettings
from mrlab.gfs.system.calls import Client, Operation, checked_replicas
from mrlab.gfs.system.checks import (
    checked_guests,
    checked_path,
    checked_safeguards,
    checked_seconds,
    one_of,
)
from mrlab.gfs.system.chunks import Chunk, look_at
from mrlab.gfs.system.faults import ROLES, Fault
from mrlab.gfs.system.rows import Rows
from mrlab.gfs.system.world import GfsWorld, NodeClasses
from mrlab.network.node import Refused
from mrlab.trace import Event, Trace

MOST_CHUNKSERVERS = 500


@dataclass(frozen=True)
class File:
    """A path in a file system, to give to a job as its input or output. It need not exist yet."""

    fs: "FileSystem"
    path: str

    def __repr__(self) -> str:
        return f"<GFS file {self.path}>"


class FileSystem:
    """A master and chunkservers on a simulated network, with real bytes. One seed, one history.

    `without` switches off safeguards: "lease_wait", "versions" or "checksums". `shadows` is
    the number of read-only shadow masters. `mutations` and `leases` take your own classes from
    the labs of those names, to run in the place of mrlab's.

    >>> fs = FileSystem(chunk_size=16)
    >>> client = fs.client()
    >>> client.create("/log")
    >>> fs.drop(step=5, to="secondary")
    >>> client.append("/log", b"A")
    1
    >>> sorted(fs.chunks("/log")[0].replicas.values())
    [b'\\x00A', b'AA', b'AA']
    """

    _sizes_only = False
    _classes = NodeClasses()  # a subclass can name others

    def __init__(
        self,
        *,
        chunkservers: int = 5,
        racks: int = 2,
        chunk_size: int = CHUNK_SIZE,
        replicas: int = 3,
        seed: int = 0,
        without: str | Iterable[str] = (),
        shadows: int = 0,
        mutations: type | None = None,
        leases: type | None = None,
    ) -> None:
        chunkservers = whole_number("chunkservers", chunkservers, least=1)
        shadows = whole_number("shadows", shadows, least=0)
        if max(chunkservers, shadows) > MOST_CHUNKSERVERS:
            raise MrlabError(f"The model takes up to {MOST_CHUNKSERVERS} servers. Ask for fewer.")
        settings = GfsSettings(
            chunkservers,
            min(whole_number("racks", racks, least=1), chunkservers),
            whole_number("chunk_size", chunk_size, least=4),
            checked_replicas(replicas, chunkservers),
            whole_number("seed", seed, least=0),
            checked_safeguards(without),
            shadows,
            self._sizes_only,
        )
        classes = self._classes.hosting(*checked_guests(mutations, leases, settings.without))
        self._adopt(GfsWorld(settings, classes), {})

    def _adopt(self, world: GfsWorld, story: dict[str, str]) -> None:
        self._world, self._story = world, story
        self._overview, self._seen = Overview(world.settings.chunk_size), 0

    # Using it

    def client(
        self,
        name: str | None = None,
        *,
        rack: str | None = None,
        retries: int = RETRIES,
        chain: bool = True,
    ) -> Client:
        """A new client; or, given a name such as "client-0", the one that has it.

        `retries` bounds how often a mutation is tried again. With `chain=False` the client
        pushes a copy to each replica itself. Without `rack` it shares the master's switch.
        """
        world = self._world
        following = f"client-{len(world.clients)}"
        name = one_of("a client", following if name is None else name, [*world.clients, following])
        if name == following:
            rack = "office" if rack is None else one_of("a rack", rack, self.racks)
            retries = whole_number("retries", retries, least=0)
            world.do(
                partial(GfsWorld.add_client, name=name, rack=rack, retries=retries, chain=chain)
            )
        elif (rack, retries, chain) != (None, RETRIES, True):
            raise MrlabError(
                f"{name} already exists, and keeps its options. For a new one, give no name."
            )
        return Client(world, name)

    def file(self, path: str) -> File:
        """A handle on `path`, for use as a job's input or output."""
        return File(self, checked_path(path))

    def add_chunkserver(self) -> str:
        """Add an empty chunkserver to the smallest rack. Returns its name."""
        smallest, _ = min(self.racks.items(), key=lambda rack: len(rack[1]))
        return self._world.do(lambda world: world.add_chunkserver(smallest))

    # Time

    def step(self) -> Event | None:
        """Deliver, or lose, one message, and return its event. None if nothing is left to do."""
        seen = len(self._world.clock.events)
        self._world.run(steps=self.steps + 1)
        return next((e for e in self._world.clock.events[seen:] if e.kind == "message"), None)

    def advance(self, seconds: float) -> None:
        """Let simulated time pass."""
        self._world.advance(checked_seconds(seconds, most=3650 * DAY))

    def run(self) -> None:
        """Let time pass until all client operations and all repairs have ended."""
        self._world.run()

    def fork(self, *, at: int | None = None) -> "FileSystem":
        """A separate copy: as things are now, or as they were just after step `at`."""
        if at is not None and whole_number("at", at, least=0) > self.steps:
            raise MrlabError(f"There is no step {at} yet. Choose one from 0 to {self.steps}.")
        return fork_until(self, steps=math.inf if at is None else at)

    # Breaking it

    def crash(self, node: str) -> None:
        """Stop the master, a shadow, a chunkserver or a rack. Disks are kept."""
        self._world.do(partial(GfsWorld.crash, name=self._server(node)))

    def restart(self, node: str) -> None:
        """Start a node or a rack again, crashing it first if all of it is running."""
        node = self._server(node)
        if all(is_up(self, name) for name in self._world.network.links.members(node)):
            self.crash(node)
        self._world.do(partial(GfsWorld.restart, name=node))

    def isolate(self, node: str, *, only_from: str | None = None) -> None:
        """Cut a node or a rack off from all the rest, or from one other. It keeps running."""
        node, only_from = self._node(node), only_from and self._node(only_from)
        self._world.do(lambda world: world.network.isolate(node, only_from))

    def heal(self) -> None:
        """End every isolation, and cancel the faults that have not happened yet."""
        self._world.do(GfsWorld.heal)

    def drop(
        self,
        *,
        step: int | None = None,
        to: str | None = None,
        times: int = 1,
        label: str | None = None,
    ) -> None:
        """Lose the next message to arrive, or the next `times`, among those that match.

        `step` is 1 to 7; `to` is a node, "primary", "secondary" or "client"; `label` is a kind
        of message, such as "grant" or "heartbeat".
        """
        self.inject([Fault("drop", to, step=step, label=label, times=times)])

    def delay(
        self,
        seconds: float,
        *,
        step: int | None = None,
        to: str | None = None,
        times: int = 1,
        label: str | None = None,
    ) -> None:
        """Hold up the next message that matches, as in `drop`, for `seconds`."""
        self.inject([Fault("delay", to, seconds=seconds, step=step, label=label, times=times)])

    def corrupt(self, path: str, offset: int = 0, *, replica: str | None = None) -> str:
        """Damage the byte at `offset` on one chunkserver's disk, and return that server's name."""
        offset = whole_number("offset", offset, least=0)
        index, within = divmod(offset, self._world.settings.chunk_size)
        chunk = next(iter(self.chunks(path)[index : index + 1]), None)
        held = chunk.replicas.items() if chunk else ()
        holders = [name for name, data in held if isinstance(data, bytes) and within < len(data)]
        if not chunk or not holders:
            raise MrlabError(
                f"No live replica of {path} has a byte at {offset:,}. Write one first."
            )
        server = one_of(f"a holder of that byte of {path}", replica or holders[0], holders)
        self._world.do(lambda world: world.corrupt(server, chunk.handle, within))
        return server

    def inject(self, faults: Iterable[Fault]) -> None:
        """Schedule faults. Each happens when its number of further messages has gone by."""
        faults = tuple(faults) if isinstance(faults, Iterable) else (faults,)
        for fault in faults:
            if not isinstance(fault, Fault):
                raise MrlabError(
                    f"{short(fault)} is not a fault. Use Fault('crash', 'primary'), say."
                )
            if fault.action in ("drop", "delay"):
                if fault.target is not None:
                    one_of("a receiver", fault.target, [*ROLES, *self._world.network.nodes])
            elif fault.target not in ("primary", "secondary"):
                (self._node if fault.action == "isolate" else self._server)(fault.target)
            if fault.only_from is not None:
                self._node(fault.only_from)
        self._world.do(partial(GfsWorld.plan, faults=faults))

    def _node(self, name: object) -> str:
        if name is None:
            raise MrlabError(
                "None is not a node. If it is a chunk's primary, the chunk has none just now: "
                "a write or an append gets it one."
            )
        if name in ("primary", "secondary"):
            raise MrlabError(
                f"Each chunk has its own {name}, so give the server's name. "
                "fs.chunks(path)[0] shows the first chunk's."
            )
        return one_of("a node or a rack", name, [*self._world.network.nodes, *self.racks])

    def _server(self, name: object) -> str:
        if (node := self._node(name)) in self._world.clients:
            raise MrlabError(
                f"Only servers can fail like that. Cut a client off: isolate({name!r})."
            )
        return node

    # Seeing it. None of this sends a message or takes any time.

    @property
    def now(self) -> float:
        """The simulated time, in seconds."""
        return self._world.clock.time

    @property
    def steps(self) -> int:
        """How many messages have arrived or been lost, leaving out routine heartbeats."""
        return self._world.clock.steps

    @property
    def chunk_size(self) -> int:
        """The bytes in a full chunk."""
        return self._world.settings.chunk_size

    @property
    def chunkservers(self) -> list[str]:
        """The names of the chunkservers, in order from "chunkserver-0"."""
        return list(self._world.servers)

    @property
    def racks(self) -> dict[str, list[str]]:
        """The chunkservers in each rack, from "rack-0"."""
        racks: dict[str, list[str]] = {}
        for name in self._world.servers:
            racks.setdefault(self._world.network.links.racks[name], []).append(name)
        return racks

    @property
    def operations(self) -> list[Operation]:
        """Every client call so far. After a fork, this is where the unfinished ones are."""
        return [Operation(self._world, call) for call in self._world.calls]

    @property
    def trace(self) -> Trace:
        """All that has happened so far. Each event has a sentence that says what, and why."""
        trace = self._world.trace()
        trace.about |= self._story
        return trace

    def chunks(self, path: str) -> Rows[Chunk]:
        """The chunks of a file, in order."""
        path = self._existing(path)
        handles = self._world.master.metadata.files[path].handles
        chunks = (look_at(self._world, handle) for handle in handles)
        return Rows(chunks, f"Chunks of {path}", f"{path} has no chunks yet.")

    def regions(self, path: str) -> Rows[regions.Region]:
        """The file from end to end. Each region has a `start`, an `end`, a `label` and a `why`.

        The label is "defined", "consistent" or "inconsistent".
        """
        path = self._existing(path)
        return Rows(
            regions.regions(overview_of(self), path), f"Regions of {path}", f"{path} is empty."
        )

    def disk_use(self) -> dict[str, int]:
        """The bytes on each chunkserver's disk, garbage included."""
        disks = self._world.witness.disks.items()
        return {name: sum(r.length for r in disk.replicas.values()) for name, disk in disks}

    def violations(self) -> Rows[invariants.Violation]:
        """The promises that GFS has broken so far. With every safeguard on, there are none.

        Each has the number of its `invariant`, a `name`, a `time` and a `text`.
        """
        found = invariants.violations(self._world.witness)
        return Rows(found, "Broken invariants", "No invariant is broken.")

    def anomalies(self) -> Rows[anomalies.Anomaly]:
        """The surprises so far that GFS allows, such as "duplicate" or "stale_read".

        Each has a `name`, the step `at` which it was first seen, and a `text`.
        """
        found = anomalies.anomalies(self._world.clock.events, self.chunk_size)
        return Rows(found, "Anomalies", "No anomaly so far.")

    def _existing(self, path: str) -> str:
        path = checked_path(path)
        try:
            self._world.master.metadata.file(path)
        except Refused as refusal:
            raise MrlabError(f"Cannot look at {path}: {refusal.reason}") from None
        return path

    def __repr__(self) -> str:
        files = plural(len(self._world.master.metadata.under("/")), "file")
        servers = plural(len(self._world.servers), "chunkserver")
        return f"<FileSystem: {servers}, {files}, step {self.steps:,} at {self.now:,.1f} s>"

    def _repr_html_(self) -> str:
        world, use = self._world, self.disk_use()
        rows = []
        for name in ["master", *world.shadows, *world.servers]:
            cut_off = any(name in cut.inside for cut in world.network.cuts)
            state = "down" if not is_up(self, name) else "isolated" if cut_off else "up"
            held = sorted(world.servers[name].disk.replicas) if name in world.servers else []
            chunks = ", ".join(map(str, held[:20])) + (", ..." if len(held) > 20 else "")
            rows.append((name, world.network.links.racks[name], state, chunks, use.get(name)))
        headers = ["node", "rack", "state", "chunks", "bytes"]
        return Table(repr(self)[1:-1], headers, rows, self._story.get("story", "")).html()


class SizesOnly(FileSystem):
    """Keeps the lengths of data and not its bytes, so that gigabytes can move at no cost."""

    _sizes_only = True


# For mrlab's engine and widgets, which need a little more than users do


def is_up(fs: FileSystem, node: str) -> bool:
    return fs._world.network.nodes[node].up


def will_lose_or_delay(fs: FileSystem) -> bool:
    """Whether a `drop` or a `delay` is still waiting for its message."""
    return bool(fs._world.network.rules)


def finish_calls(fs: FileSystem) -> None:
    """Let the calls under way end, whether they succeed or fail."""
    while any(call.ended is None for call in fs._world.calls):
        fs._world.next_moment()


def fork_until(fs: FileSystem, *, steps: float = math.inf, events: float = math.inf) -> FileSystem:
    twin = object.__new__(FileSystem)
    twin._adopt(fs._world.fork(steps, events), fs._story)
    return twin


def overview_of(fs: FileSystem) -> Overview:
    events = fs._world.clock.events
    for event in events[fs._seen :]:
        fs._overview.see(event)
    fs._seen = len(events)
    return fs._overview

"""The machines of one file system, the passing of time, and the journal that makes it repeatable.

Everything from outside enters through `GfsWorld.do`, and is written down with the moment at which
it came. The rest follows from the seed. So a fork is a new world that is told the same things.
"""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import simpy

from mrlab.display import short
from mrlab.errors import MrlabError
from mrlab.gfs import messages as m
from mrlab.gfs.chunkserver import Chunkserver
from mrlab.gfs.client import ClientLibrary
from mrlab.gfs.disk import ChunkDisk
from mrlab.gfs.hosted.leases import HostedMaster
from mrlab.gfs.hosted.mutations import HostedChunkserver
from mrlab.gfs.judging.witness import WatchedDisk, Witness
from mrlab.gfs.master.master import Master
from mrlab.gfs.master.shadow import Shadow
from mrlab.gfs.settings import LEASE, SCAN_EVERY, GfsSettings
from mrlab.gfs.system.faults import Fault
from mrlab.network.faults import Rule
from mrlab.network.hosting import Guests
from mrlab.network.messages import Packet, T, Work
from mrlab.network.network import Network
from mrlab.network.node import Refused
from mrlab.trace import Trace

LONGEST_REPAIR = 2 * 3600
LibraryCall = Callable[[ClientLibrary], Work[Any]]


class NodeClasses(NamedTuple):
    """The parts that another implementation can replace."""

    chunkserver: Callable[[ChunkDisk, str, Network, GfsSettings], Chunkserver] = Chunkserver
    master: Callable[[Network, GfsSettings], Master] = Master

    def hosting(self, mutations: Guests | None, leases: Guests | None) -> "NodeClasses":
        """With a student's classes in the place of those parts."""
        return NodeClasses(
            partial(HostedChunkserver, guests=mutations) if mutations else self.chunkserver,
            partial(HostedMaster, guests=leases) if leases else self.master,
        )


class JournalEntry(NamedTuple):
    moment: int
    action: Callable[["GfsWorld"], object]


@dataclass
class ClientCall:
    """A client's operation, and how it ended."""

    number: int
    client: str
    summary: str
    started: float
    ended: float | None = None
    value: Any = None
    refusal: Refused | None = None
    gave_up: MrlabError | None = None  # what the caller was told, if faults were to blame


class GfsWorld:
    def __init__(self, settings: GfsSettings, classes: NodeClasses) -> None:
        self.settings, self.classes = settings, classes
        self.network = Network(settings.seed, m.describe)
        self.clock = self.network.clock
        self.master = classes.master(self.network, settings)
        self.witness = Witness(self.master)
        self.shadows = {name: Shadow(name, self.network) for name in settings.shadow_names}
        self.servers: dict[str, Chunkserver] = {}
        self.clients: dict[str, ClientLibrary] = {}
        self.calls: list[ClientCall] = []
        self.unfinished = 0  # calls, and faults that have yet to wear off
        self.planned: list[tuple[int, Fault]] = []
        self.journal: list[JournalEntry] = []
        self.moments = 0  # how often the clock has moved on, which is what dates an entry
        for n in range(settings.chunkservers):
            self.add_chunkserver(f"rack-{n % settings.racks}")
        while len(self.master.locations.live) < settings.chunkservers:
            self.next_moment()
        self.clock.events.clear()  # history starts with the cluster up

    def trace(self) -> Trace:
        about = asdict(self.settings) | {"without": list(self.settings.without), "lease": LEASE}
        about |= {"now": self.clock.time, "nodes": dict(self.network.links.racks)}
        in_flight = [self.network.details(packet) for packet in self.network.in_flight]
        return Trace("gfs", about, list(self.clock.events), sample={"in_flight": in_flight})

    # The journal

    def do(self, action: Callable[["GfsWorld"], T]) -> T:
        self.journal.append(JournalEntry(self.moments, action))
        result = action(self)
        self.finish_moment()
        return result

    def fork(self, steps: float, events: float) -> "GfsWorld":
        """This world again, stopped as soon as it has had so many steps, or so many events."""
        twin = GfsWorld(self.settings, self.classes)

        def early() -> bool:
            return twin.clock.steps < steps and len(twin.clock.events) < events

        def reach(moment: int) -> bool:
            while twin.moments < moment and early():
                twin.next_moment()
            return early()

        for entry in self.journal:
            if not reach(entry.moment):
                break
            twin.do(entry.action)
        reach(self.moments)
        return twin

    # Time

    def next_moment(self) -> None:
        self.moments += 1
        self.clock.step()
        self.finish_moment()

    def finish_moment(self) -> None:
        """Let all that takes no time happen, so that nobody is ever seen in mid-thought."""
        while True:
            while self.clock.peek() <= self.clock.now:
                self.clock.step()
            if not self.planned or self.planned[0][0] > self.clock.steps:
                return
            self.inflict(self.planned.pop(0)[1])

    def alarm(self, seconds: float) -> simpy.Event:
        return self.clock.timeout(seconds)

    def skip(self, seconds: float) -> None:
        self.clock.skipped += seconds

    def advance(self, seconds: float) -> None:
        """Let time pass. Days of nothing but heartbeats are jumped over, not played."""
        stretch = 2 * SCAN_EVERY
        while seconds > 0:
            events_before = len(self.clock.events)
            alarm = self.do(partial(GfsWorld.alarm, seconds=min(seconds, stretch)))
            while not alarm.processed:
                self.next_moment()
            seconds -= stretch
            if len(self.clock.events) == events_before and self.idle():
                expiries = self.master.expiries().values() if self.master.up else ()
                jump = min(seconds, min(expiries, default=math.inf) - self.clock.time)
                if jump > 0:
                    self.do(partial(GfsWorld.skip, seconds=jump))
                    seconds -= jump

    def run(self, *, steps: float = math.inf) -> None:
        """Go on until all is done, or until the count of steps reaches `steps`."""
        deadline = self.clock.time + LONGEST_REPAIR
        while self.clock.steps < steps and not (self.idle() and self.repaired()):
            if self.unfinished:
                deadline = self.clock.time + LONGEST_REPAIR
            elif self.clock.time > deadline:
                raise MrlabError(
                    "Repairs have not ended after two simulated hours, because their messages "
                    "keep being lost. Call heal(), or use advance(seconds) in place of run()."
                )
            self.next_moment()

    def idle(self) -> bool:
        return not self.unfinished and not self.network.in_flight

    def repaired(self) -> bool:
        """Whether the master knows how things stand, and has nothing left to do about it."""
        master, known = self.master, self.master.locations
        if not master.up:
            return True
        if {name for name in self.servers if self.network.reaches("master", name)} != known.live:
            return False
        if master.repairs.under_way or known.suspects & known.live:
            return False
        for name in known.live:
            report = self.servers[name].disk.report()
            good = {handle for handle, state in report.items() if master.is_good(handle, *state)}
            if good != known.held(name) or master.garbage(name, report, math.inf):
                return False
        orphans = any(not chunk.references for chunk in master.metadata.chunks.values())
        return not orphans and not master.repairs.wanted()

    # What users do

    def add_chunkserver(self, rack: str) -> str:
        name = f"chunkserver-{len(self.servers)}"
        disk = WatchedDisk(name, self.witness)
        self.servers[name] = self.classes.chunkserver(disk, rack, self.network, self.settings)
        text = f"{name} is switched on in {rack}, with an empty disk."
        self.network.note("added", text, node=name)
        return name

    def add_client(self, name: str, rack: str, retries: int, chain: bool) -> None:
        client = self.clients[name] = ClientLibrary(name, rack, self.network, self.settings)
        client.retries, client.chain = retries, chain
        client.note("added", "starts, with nothing in its cache")

    def reopen(self, client: str, path: str) -> None:
        self.clients[client].reopen(path)
        self.clients[client].note("reopen", f"reopens {path}, and forgets where it was", path=path)

    def call(self, name: str, start: LibraryCall, summary: str, **about: object) -> ClientCall:
        """Start a client's call. `summary` and `about` are for the trace."""
        client, action = self.clients[name], about["action"]
        call = ClientCall(len(self.calls), name, summary, self.clock.time)

        def work() -> Work[None]:
            try:
                call.value = yield from start(client)
                says = f"has finished its call to {summary}"
            except Refused as refusal:
                call.refusal = refusal
                says = f"gives up its call to {summary}: {refusal.reason.rstrip('.')}"
            call.ended = self.clock.time
            self.unfinished -= 1
            offset = call.value if action == "append" else None
            says += "" if offset is None else f", and the record is at offset {offset:,}"
            if action == "read" and isinstance(call.value, bytes):
                says += f", and got {short(call.value[:60], 60)}"
            error = call.refusal and call.refusal.error
            client.note("result", says, operation=call.number, error=error, offset=offset)

        self.calls.append(call)
        self.unfinished += 1
        client.note("call", f"sets out to {summary}", operation=call.number, **about)
        client.spawn(work())
        return call

    # Faults

    def crash(self, name: str) -> None:
        for node in self.network.links.members(name):
            if node not in self.clients:
                self.network.crash(node)

    def restart(self, name: str) -> None:
        for node in self.network.links.members(name):
            self.network.restart(node)

    def heal(self) -> None:
        self.planned.clear()
        self.network.heal()

    def corrupt(self, server: str, handle: int, offset: int) -> None:
        self.witness.disks[server].corrupt(handle, offset)
        text = f"Byte {offset:,} of chunk {handle} rots on {server}'s disk. Nobody knows yet."
        self.network.note("corrupt", text, node=server, handle=handle, offset=offset)

    def plan(self, faults: tuple[Fault, ...]) -> None:
        self.planned += [(self.clock.steps + fault.after, fault) for fault in faults]
        self.planned.sort(key=lambda planned: planned[0])

    def inflict(self, fault: Fault) -> None:
        if fault.action in ("drop", "delay"):
            self.network.rules.append(Rule(partial(self.hits, fault), fault.times, fault.seconds))
        elif not (name := self.node_in_role(fault.target or "")):  # wait for the first lease
            self.plan((replace(fault, after=1),))
        elif fault.action == "corrupt":
            self.corrupt_something(name)
        elif fault.action == "crash":
            self.crash(name)
            self.later(fault.seconds, lambda: self.restart(name))
        else:
            cut = self.network.isolate(name, fault.only_from)
            self.later(fault.seconds, lambda: self.network.reconnect(name, cut))

    def hits(self, fault: Fault, packet: Packet) -> bool:
        """Whether a "drop" or a "delay" is meant for this packet."""
        role = packet.receiver.partition("-")[0]
        if server := self.servers.get(packet.receiver):
            leads = isinstance(packet.message, m.Grant) or server.lease_on(m.handle_of(packet) or 0)
            role = "primary" if leads else "secondary"
        return (
            fault.step in (None, m.step_of(packet))
            and fault.target in (None, packet.receiver, role)
            and (fault.label == packet.subject.label if fault.label else not packet.routine)
        )

    def node_in_role(self, role: str) -> str:
        """Who is the primary, or the first secondary, of the newest lease."""
        if role not in ("primary", "secondary"):
            return role
        primary, *secondaries = self.witness.newest_lease or [""]
        return secondaries[0] if role == "secondary" and secondaries else primary

    def corrupt_something(self, name: str) -> None:
        disks = [
            self.servers[s].disk for s in self.network.links.members(name) if s in self.servers
        ]
        held = [(d.server, h, r.length) for d in disks for h, r in d.replicas.items() if r.data]
        if held:
            server, handle, length = self.network.random.choice(held)
            self.corrupt(server, handle, self.network.random.randrange(length))

    def later(self, seconds: float | None, undo: Callable[[], None]) -> None:
        def wear_off(_: object) -> None:
            self.unfinished -= 1
            undo()

        if seconds is not None:
            self.unfinished += 1
            self.clock.timeout(seconds).callbacks.append(wear_off)

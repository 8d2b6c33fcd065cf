"""The machines of one file system, the passing of time, and the journal that makes it repeatable.

Everything from outside enters through `World.do`, and is written down with the moment at which
it came. The rest follows from the seed. So a fork is a new world that is told the same things.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from mrlab.display import short
from mrlab.errors import MrlabError
from mrlab.gfs.chunkserver import Chunkserver
from mrlab.gfs.client import ClientLibrary
from mrlab.gfs.faults import Fault
from mrlab.gfs.master import Master
from mrlab.gfs.network import Cut, Network, Rule
from mrlab.gfs.node import Node, Refused, Work
from mrlab.gfs.settings import SCAN_EVERY, Settings
from mrlab.gfs.shadow import Shadow

LONGEST_REPAIR = 2 * 3600


class Entry(NamedTuple):
    moment: int
    method: str
    arguments: tuple[Any, ...]


@dataclass
class Call:
    """A client's operation, and how it ended."""

    number: int
    client: str
    summary: str
    started: float
    ended: float | None = None
    value: Any = None
    refusal: Refused | None = None
    gave_up: MrlabError | None = None  # what the caller was told, if faults were to blame


class World:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.network = Network(settings.seed)
        self.clock = self.network.clock
        self.master = Master(self.network, settings)
        self.shadows = {name: Shadow(name, self.network) for name in settings.shadow_names}
        self.servers: dict[str, Chunkserver] = {}
        self.clients: dict[str, ClientLibrary] = {}
        self.calls: list[Call] = []
        self.unfinished = 0  # calls, and faults that have yet to wear off
        self.planned: list[tuple[int, Fault]] = []
        self.journal: list[Entry] = []
        self.moments = 0  # how often the clock has moved on, which is what dates an entry
        for n in range(settings.chunkservers):
            self.add_chunkserver(f"rack-{n % settings.racks}")
        while len(self.master.locations.live) < settings.chunkservers:
            self.next_moment()
        self.clock.events.clear()  # history starts with the cluster up

    def node(self, name: str) -> Node:
        return {"master": self.master, **self.shadows, **self.servers, **self.clients}[name]

    def members(self, name: str) -> list[str]:
        """The machines that a node's or a rack's name stands for."""
        return [node for node, rack in self.network.racks.items() if name in (node, rack)]

    # The journal

    def do(self, method: str, *arguments: Any) -> Any:
        self.journal.append(Entry(self.moments, method, arguments))
        result = getattr(self, method)(*arguments)
        self.finish_moment()
        return result

    def fork(self, steps: float = math.inf, events: float = math.inf) -> "World":
        """This world again, stopped as soon as it has had so many steps, or so many events."""
        twin = World(self.settings)

        def early() -> bool:
            return twin.clock.steps < steps and len(twin.clock.events) < events

        def reach(moment: int) -> bool:
            while twin.moments < moment and early():
                twin.next_moment()
            return early()

        for entry in self.journal:
            if not reach(entry.moment):
                break
            twin.do(entry.method, *entry.arguments)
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
            self.strike(self.planned.pop(0)[1])

    def alarm(self, seconds: float) -> Any:
        return self.clock.timeout(seconds)

    def skip(self, seconds: float) -> None:
        self.clock.skipped += seconds

    def advance(self, seconds: float) -> None:
        """Let time pass. Days of nothing but heartbeats are jumped over, not played."""
        stretch = 2 * SCAN_EVERY
        while seconds > 0:
            events_before = len(self.clock.events)
            alarm = self.do("alarm", min(seconds, stretch))
            while not alarm.processed:
                self.next_moment()
            seconds -= stretch
            if len(self.clock.events) == events_before and self.idle():
                expiries = self.master.expiries().values() if self.master.up else ()
                jump = min(seconds, min(expiries, default=math.inf) - self.clock.time)
                if jump > 0:
                    self.do("skip", jump)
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

    def reachable(self, server: Node) -> bool:
        return server.up and self.network.connected("master", server.name)

    def repaired(self) -> bool:
        """Whether the master knows how things stand, and has nothing left to do about it."""
        master, known = self.master, self.master.locations
        if not master.up:
            return True
        if {name for name, s in self.servers.items() if self.reachable(s)} != known.live:
            return False
        if master.repairs.under_way or known.suspects & known.live:
            return False
        for name in known.live:
            report = self.servers[name].report()
            good = {handle for handle, state in report.items() if master.is_good(handle, *state)}
            if good != known.held(name) or master.garbage(name, report, math.inf):
                return False
        orphans = any(not chunk.references for chunk in master.metadata.chunks.values())
        return not orphans and not master.repairs.wanted()

    # What users do

    def add_chunkserver(self, rack: str) -> str:
        name = f"chunkserver-{len(self.servers)}"
        self.servers[name] = Chunkserver(name, rack, self.network, self.settings)
        self.servers[name].note("added", f"is switched on in {rack}, with an empty disk")
        return name

    def add_client(self, name: str, rack: str, retries: int, chain: bool) -> None:
        self.clients[name] = ClientLibrary(name, rack, self.network, self.settings, retries, chain)
        self.clients[name].note("added", "starts, with nothing in its cache")

    def reopen(self, client: str, path: str) -> None:
        self.clients[client].reopen(path)
        self.clients[client].note("reopen", f"reopens {path}, and forgets where it was", path=path)

    def call(self, name: str, summary: str, about: dict[str, Any], method: str, *args: Any) -> Call:
        """Start a method of a client's library. `summary` and `about` are for the trace."""
        client, call = self.clients[name], Call(len(self.calls), name, summary, self.clock.time)

        def work() -> Work[None]:
            try:
                call.value = yield from getattr(client, method)(call.number, *args)
                says = f"has finished its call to {summary}"
            except Refused as refusal:
                call.refusal = refusal
                says = f"gives up its call to {summary}: {refusal.reason.rstrip('.')}"
            call.ended = self.clock.time
            self.unfinished -= 1
            offset = call.value if method == "append" else None
            says += "" if offset is None else f", and the record is at offset {offset:,}"
            if method == "read" and isinstance(call.value, bytes):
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
        for node in map(self.node, self.members(name)):
            if node.up and node.name not in self.clients:
                node.crash()
                node.note("crash", "crashes, and loses all that is not on its disk")

    def restart(self, name: str) -> None:
        for node in map(self.node, self.members(name)):
            if not node.up:
                node.note("restart", "starts again, with only what is on its disk")
                node.restart()

    def isolate(self, name: str, only_from: str | None) -> Cut:
        outside = self.members(only_from) if only_from else None
        cut = Cut(frozenset(self.members(name)), frozenset(outside) if outside else None)
        self.network.cuts.append(cut)
        self.note_cuts("isolate", f"{name} is cut off from {only_from or 'the rest'}, but runs on.")
        return cut

    def heal(self) -> None:
        self.network.cuts.clear()
        self.network.rules.clear()
        self.planned.clear()
        self.note_cuts("heal", "The network is whole again.")

    def reconnect(self, name: str, cut: Cut) -> None:
        if cut in self.network.cuts:
            self.network.cuts.remove(cut)
            self.note_cuts("heal", f"{name} is connected again.")

    def note_cuts(self, kind: str, text: str) -> None:
        cuts = [[sorted(c.inside), c.outside and sorted(c.outside)] for c in self.network.cuts]
        self.clock.note(kind, text, cuts=cuts)

    def corrupt(self, server: str, handle: int, offset: int) -> None:
        data = self.servers[server].replicas[handle].data
        data[offset] = ord("#") if data[offset] != ord("#") else ord("?")
        text = f"Byte {offset:,} of chunk {handle} rots on {server}'s disk. Nobody knows yet."
        self.clock.note("corrupt", text, node=server, handle=handle, offset=offset)

    def plan(self, faults: tuple[Fault, ...]) -> None:
        self.planned += [(self.clock.steps + fault.after, fault) for fault in faults]
        self.planned.sort(key=lambda planned: planned[0])

    def strike(self, fault: Fault) -> None:
        if fault.action in ("drop", "delay"):
            seconds = fault.seconds if fault.action == "delay" else None
            self.network.rules.append(
                Rule(fault.step, fault.target, fault.label, fault.times, seconds)
            )
            return
        name = self.node_in_role(fault.target or "")
        if name is None:  # there has been no lease yet, so wait for one
            self.planned.append((self.clock.steps + 1, fault))
            self.planned.sort(key=lambda planned: planned[0])
        elif fault.action == "corrupt":
            self.corrupt_something(name)
        elif fault.action == "crash":
            self.crash(name)
            self.later(fault.seconds, self.restart, name)
        else:
            self.later(fault.seconds, self.reconnect, name, self.isolate(name, fault.only_from))

    def node_in_role(self, role: str) -> str | None:
        """Who is the primary, or the first secondary, of the newest lease."""
        if role not in ("primary", "secondary"):
            return role
        for event in reversed(self.clock.events):
            if event.kind == "lease":
                primary, secondaries = event.details["node"], event.details["secondaries"]
                return secondaries[0] if role == "secondary" and secondaries else primary
        return None

    def corrupt_something(self, name: str) -> None:
        servers = [self.servers[member] for member in self.members(name) if member in self.servers]
        held = [(s.name, h, r.length) for s in servers for h, r in s.replicas.items() if r.data]
        if held:
            server, handle, length = self.network.random.choice(held)
            self.corrupt(server, handle, self.network.random.randrange(length))

    def later(self, seconds: float | None, mend: Any, *arguments: Any) -> None:
        def wear_off(_: object) -> None:
            self.unfinished -= 1
            mend(*arguments)

        if seconds is not None:
            self.unfinished += 1
            self.clock.timeout(seconds).callbacks.append(wear_off)

"""The simulated network: racks, links of limited rate, and messages that may be late or lost."""

import random
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Protocol

import networkx as nx
import simpy

from mrlab.gfs.settings import HOP, LINK_RATE, SWITCH_RATE
from mrlab.trace import Event


class Clock(simpy.Environment):
    """SimPy's event queue, with the record of what has happened."""

    def __init__(self) -> None:
        super().__init__()
        self.skipped = 0.0  # idle time that was jumped over: see World.advance
        self.events: list[Event] = []
        self.steps = 0  # messages that have arrived or been lost, routine ones aside

    @property
    def time(self) -> float:
        return self.now + self.skipped

    def note(self, kind: str, text: str, /, **details: Any) -> None:
        details["at"] = self.steps
        self.events.append(Event(self.time, kind, text, details))


@dataclass(slots=True, eq=False)
class Message:
    """A request, or the reply to one. `says` completes a sentence that begins with the sender."""

    sender: str
    receiver: str
    kind: str
    says: str
    body: dict[str, Any] = field(default_factory=dict)
    step: int | None = None  # 1 to 7, for the steps of a write (§3.1)
    handle: int = 0  # the chunk that it is about, if any: handles start at 1
    error: str | None = None
    routine: bool = False  # background chatter, which is left out of the trace
    streamed: bool = False  # handed over at its first byte, so that it can be passed on at once
    is_reply: bool = False
    answer: simpy.Event | None = None  # what the asker is waiting on
    sent: float = 0.0
    complete: float = 0.0  # when its last byte arrives
    delayed: float = 0.0

    def __getitem__(self, name: str) -> Any:
        return self.body[name]

    @property
    def size(self) -> int:
        """The bytes of file data in it. Everything else is small enough to travel free."""
        return len(self.body.get("data", b""))

    def details(self) -> dict[str, Any]:
        return {
            "sender": self.sender,
            "receiver": self.receiver,
            "label": self.kind,
            "reply": self.is_reply,
            "step": self.step,
            "handle": self.handle or None,
            "error": self.error,
            "size": self.size,
            "sent": self.sent,
            "complete": self.complete,
            "delayed": self.delayed,
        }


class Receiver(Protocol):
    name: str
    up: bool

    def receive(self, message: Message) -> None: ...
    def role(self, message: Message) -> str: ...


@dataclass
class Rule:
    """Lose the next messages that match; or, given `seconds`, hold them up."""

    step: int | None
    to: str | None
    kind: str | None
    times: int
    seconds: float | None = None

    def matches(self, message: Message, receiver: Receiver) -> bool:
        return (
            not message.delayed
            and self.step in (None, message.step)
            and self.to in (None, receiver.name, receiver.role(message))
            and (self.kind == message.kind if self.kind else not message.routine)
        )


@dataclass
class Link:
    """One direction of a cable, or a disk. It carries one transfer after another."""

    rate: float
    free_at: float = 0.0

    def carry(self, size: int, now: float) -> tuple[float, float]:
        """Queue `size` bytes. Returns when the first and the last of them pass."""
        start = max(now, self.free_at)
        self.free_at = start + size / self.rate
        return start, self.free_at


@dataclass(frozen=True)
class Cut:
    """A partition between `inside` and `outside`, which is everyone else unless it is given."""

    inside: frozenset[str]
    outside: frozenset[str] | None = None

    def separates(self, one: str, other: str) -> bool:
        if (one in self.inside) == (other in self.inside):
            return False
        return self.outside is None or (other if one in self.inside else one) in self.outside


class Network:
    """Machines hang from their rack's switch, and the switches from one core."""

    def __init__(self, seed: int) -> None:
        self.clock = Clock()
        self.random = random.Random(seed)
        self.topology = nx.DiGraph()
        self.nodes: dict[str, Receiver] = {}
        self.racks: dict[str, str] = {}
        self.cuts: list[Cut] = []
        self.rules: list[Rule] = []
        self.in_flight: list[Message] = []
        self._routes: dict[tuple[str, str], list[Link]] = {}

    def attach(self, node: Receiver, rack: str) -> None:
        if rack not in self.topology:
            self._cable(rack, "core", SWITCH_RATE)
        self._cable(node.name, rack, LINK_RATE)
        self.nodes[node.name] = node
        self.racks[node.name] = rack

    def _cable(self, one: str, other: str, rate: float) -> None:
        self.topology.add_edge(one, other, link=Link(rate))
        self.topology.add_edge(other, one, link=Link(rate))

    def route(self, sender: str, receiver: str) -> list[Link]:
        if (sender, receiver) not in self._routes:
            hops = pairwise(nx.bidirectional_shortest_path(self.topology, sender, receiver))
            self._routes[sender, receiver] = [self.topology.edges[hop]["link"] for hop in hops]
        return self._routes[sender, receiver]

    def distance(self, one: str, other: str) -> int:
        return len(self.route(one, other))

    def connected(self, one: str, other: str) -> bool:
        return not (self.cuts and any(cut.separates(one, other) for cut in self.cuts))

    def send(self, message: Message) -> None:
        now = message.sent = self.clock.time
        route = self.route(message.sender, message.receiver)
        latency = HOP * len(route) * (1 + self.random.random())
        first = last = now
        if size := message.size:
            starts, ends = zip(*(link.carry(size, now) for link in route), strict=True)
            first, last = max(starts), max(ends)
        # The caller sets `complete` beforehand for bytes that it is itself still receiving.
        message.complete = max(last, message.complete) + latency
        arrival = first + latency if message.streamed else message.complete
        if not message.routine:
            self.in_flight.append(message)
        self.clock.timeout(arrival - now, message).callbacks.append(self._arrive)

    def _arrive(self, arrival: simpy.Event) -> None:
        message: Any = arrival.value
        receiver = self.nodes[message.receiver]
        if not receiver.up:
            self._record(message, lost=f"{receiver.name} is down")
        elif not self.connected(message.sender, message.receiver):
            self._record(message, lost="the network between them is cut")
        elif not (rule := self._rule_for(message, receiver)):
            self._record(message)
            receiver.receive(message)
        elif rule.seconds is None:
            self._record(message, lost="the network drops it")
        else:
            message.delayed = rule.seconds
            self.clock.timeout(rule.seconds, message).callbacks.append(self._arrive)

    def _rule_for(self, message: Message, receiver: Receiver) -> Rule | None:
        for rule in self.rules:
            if rule.matches(message, receiver):
                rule.times -= 1
                self.rules = [rule for rule in self.rules if rule.times]
                if message.routine:  # what the user chose to break belongs in the trace
                    message.routine = False
                    self.in_flight.append(message)
                return rule
        return None

    def _record(self, message: Message, lost: str = "") -> None:
        if message.routine:
            return
        self.in_flight.remove(message)
        self.clock.steps += 1
        text = f"{message.sender} {message.says}."
        if lost:
            text += f" The message is lost: {lost}."
        elif message.delayed:
            text += f" The message arrives {message.delayed:g} s late."
        self.clock.note("message", text, dropped=bool(lost), **message.details())

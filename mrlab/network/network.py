"""The network delivers packets, unless a fault is in the way, and puts each in the trace."""

import random
from collections.abc import Callable
from typing import Any, Protocol

import simpy

from mrlab.network.clock import SimulatedClock
from mrlab.network.faults import Cut, Rule
from mrlab.network.links import HOP, Links
from mrlab.network.messages import Packet, Refusal


class Receiver(Protocol):
    up: bool

    def receive(self, packet: Packet) -> None: ...
    def crash(self) -> None: ...
    def restart(self) -> None: ...


class Network:
    """`describe` gives what the protocol wants the trace to add about a packet."""

    def __init__(self, seed: int, describe: Callable[[Packet], dict[str, object]]) -> None:
        self.clock = SimulatedClock()
        self.random = random.Random(seed)
        self.describe = describe
        self.links = Links()
        self.nodes: dict[str, Receiver] = {}
        self.cuts: list[Cut] = []
        self.rules: list[Rule] = []
        self.in_flight: list[Packet] = []
        self.last_news = 0.0  # when there was last a fault, or a message that was not routine
        # A judge listens here, and so does not depend on what the nodes say of themselves.
        self.on_sent: Callable[[Packet], None] = lambda _: None
        self.on_received: Callable[[Packet], None] = lambda _: None

    def note(self, kind: str, text: str, /, **details: object) -> None:
        self.last_news = self.clock.time
        self.clock.note(kind, text, **details)

    # Packets

    def send(self, packet: Packet) -> None:
        now = first = last = packet.sent = self.clock.time
        route = self.links.route(packet.sender, packet.receiver)
        latency = HOP * len(route) * (1 + self.random.random())
        if size := packet.size:
            starts, ends = zip(*(link.carry(size, now) for link in route), strict=True)
            first, last = max(starts), max(ends)
        # The sender sets `complete` beforehand for bytes that it is itself still receiving.
        packet.complete = max(last, packet.complete) + latency
        arrival = first + latency if packet.streamed else packet.complete
        if not packet.routine:
            self.in_flight.append(packet)
        self.clock.timeout(arrival - now, packet).callbacks.append(self._arrive)
        self.on_sent(packet)

    def _arrive(self, arrival: simpy.Event) -> None:
        packet: Any = arrival.value
        receiver = self.nodes[packet.receiver]
        if not receiver.up:
            self._record(packet, lost=f"{packet.receiver} is down")
        elif not self.connected(packet.sender, packet.receiver):
            self._record(packet, lost="the network between them is cut")
        elif packet.delayed or not (rule := self._rule_for(packet)):
            self._record(packet)
            receiver.receive(packet)
            self.on_received(packet)
        elif rule.seconds is None:
            self._record(packet, lost=rule.why)
        else:
            packet.delayed = rule.seconds
            self.clock.timeout(rule.seconds, packet).callbacks.append(self._arrive)

    def _record(self, packet: Packet, lost: str = "") -> None:
        if packet.routine:
            return
        self.in_flight.remove(packet)
        self.clock.steps += 1
        text = f"{packet.sender} {packet.says or f'sends a message to {packet.receiver}'}."
        if lost:
            text += f" The message is lost: {lost}."
        elif packet.delayed:
            text += f" That was {packet.delayed:g} s ago, and the message arrives only now."
        self.note("message", text, dropped=bool(lost), **self.details(packet))

    def details(self, packet: Packet) -> dict[str, object]:
        return {
            "sender": packet.sender,
            "receiver": packet.receiver,
            "label": packet.subject.label,
            "reply": packet.reply_to is not None,
            **self.describe(packet),
            "error": packet.message.error if isinstance(packet.message, Refusal) else None,
            "size": packet.size,
            "sent": packet.sent,
            "complete": packet.complete,
            "delayed": packet.delayed,
        }

    # Faults

    def connected(self, one: str, other: str) -> bool:
        return not (self.cuts and any(cut.separates(one, other) for cut in self.cuts))

    def reaches(self, sender: str, receiver: str) -> bool:
        return self.nodes[receiver].up and self.connected(sender, receiver)

    def _rule_for(self, packet: Packet) -> Rule | None:
        for rule in self.rules:
            if rule.matches(packet):
                rule.times -= 1
                self.rules = [rule for rule in self.rules if rule.times]
                if packet.routine:  # what the user chose to break belongs in the trace
                    packet.routine = False
                    self.in_flight.append(packet)
                return rule
        return None

    def crash(self, name: str) -> None:
        if self.nodes[name].up:
            self.nodes[name].crash()
            self.note("crash", f"{name} crashes, and loses all that is not on its disk.", node=name)

    def restart(self, name: str) -> None:
        if not self.nodes[name].up:
            self.note("restart", f"{name} starts again, with only what is on its disk.", node=name)
            self.nodes[name].restart()

    def isolate(self, name: str, only_from: str | None) -> Cut:
        outside = frozenset(self.links.members(only_from)) if only_from else None
        self.cuts.append(Cut(frozenset(self.links.members(name)), outside))
        self._note_cuts("isolate", f"{name} is cut off from {only_from or 'the rest'}, but runs on")
        return self.cuts[-1]

    def reconnect(self, name: str, cut: Cut) -> None:
        if cut in self.cuts:
            self.cuts.remove(cut)
            self._note_cuts("heal", f"{name} is connected again")

    def heal(self) -> None:
        self.cuts.clear()
        self.rules.clear()
        self._note_cuts("heal", "The network is whole again")

    def _note_cuts(self, kind: str, text: str) -> None:
        cuts = [[sorted(c.inside), c.outside and sorted(c.outside)] for c in self.cuts]
        self.note(kind, f"{text}.", cuts=cuts)

"""Two faults of the leases lab, which aim at a whole round of the master's messages."""

import sys
from functools import partial

from mrlab.gfs import messages as m
from mrlab.labs.replication.saboteur import Saboteur
from mrlab.labs.schedule import AimedFault
from mrlab.network.faults import Rule
from mrlab.network.messages import Packet

LATEST = 12  # seconds that a message may be late, by the lab's contract
_LOOK = 0.1  # seconds between looks at a message that is held
Order = m.NewVersion | m.Grant | m.Revoke


class RoundSaboteur(Saboteur):
    """It goes by what the master sends, so it finds the worst moment whatever the time-outs are.

        drop-all   for a while, each Store is lost
        hold       for a while, each message of this kind and version waits for its worst moment

    A Stored waits for the Store of a newer version, and an Accepted or a Released for a newer
    Lease. A Lookup waits for the last moment of the running lease. None waits over LATEST seconds.
    When a reply has met its moment, "late" puts the receiver of the newer order at risk.
    """

    newest_store: Packet | None = None
    newest_lease: Packet | None = None

    def see(self, packet: Packet) -> None:
        if isinstance(packet.message, m.NewVersion):
            self.newest_store = packet
        elif isinstance(packet.message, m.Grant):
            self.newest_lease = packet
        super().see(packet)

    def carry_out(self, fault: AimedFault, victim: str, packet: Packet | None) -> None:
        if fault.kind == "drop-all" and packet:
            self._for_a_while(fault, Rule(partial(_same_kind, packet), sys.maxsize), 0)
        elif fault.kind == "hold" and packet:
            self._for_a_while(fault, Rule(partial(self._holds, packet), sys.maxsize, _LOOK), LATEST)
        else:
            super().carry_out(fault, victim, packet)

    def _for_a_while(self, fault: AimedFault, rule: Rule, aftermath: float) -> None:
        matches, until = rule.matches, self.network.clock.time + max(fault.seconds, 1)
        rule.matches = lambda packet: packet.sent < until and matches(packet)
        self.network.rules.append(rule)
        self.calm_from = max(self.calm_from, until + aftermath + _LOOK)

    def _holds(self, first: Packet, packet: Packet) -> bool:
        """The network holds a message for a fixed time. So hold it briefly, again and again."""
        is_alike = _same_kind(first, packet) and _version(first) == _version(packet)
        holds = is_alike and self._is_worth_holding(first, packet)
        if holds:
            self.later(_LOOK / 2, self._look_at, packet)
        return holds

    def _is_worth_holding(self, first: Packet, packet: Packet) -> bool:
        ends_soon = self._lease_left() < LATEST
        if not packet.reply_to:
            return ends_soon and self._lease_left() > 2 * _LOOK
        if isinstance(packet.subject, m.Revoke) and not (packet is first or ends_soon):
            return False  # a master that asks twice must hear once, or it begins no newer round
        return not self._overtaker(packet)

    def _look_at(self, packet: Packet) -> None:
        waited = self.network.clock.time + _LOOK / 2 - packet.sent
        if packet.reply_to and (order := self._overtaker(packet)):
            self.later(_LOOK, self.strike, "late", order.receiver)
        elif waited + _LOOK < LATEST and (packet.reply_to or self._lease_left() > 3 * _LOOK):
            waited = 0  # so the network asks the rules again
        packet.delayed = round(waited, 1)

    def _overtaker(self, reply: Packet) -> Packet | None:
        """The order of a newer version, whose answer this reply could be taken for."""
        order = self.newest_store if isinstance(reply.subject, m.NewVersion) else self.newest_lease
        return order if order and _version(order) > _version(reply) else None

    def _lease_left(self) -> float:
        lease = self.newest_lease and self.newest_lease.message
        return lease.expires - self.network.clock.time if isinstance(lease, m.Grant) else 0


def _version(packet: Packet) -> int:
    return packet.subject.version if isinstance(packet.subject, Order) else 0


def _same_kind(one: Packet, other: Packet) -> bool:
    return type(one.subject) is type(other.subject) and bool(one.reply_to) == bool(other.reply_to)

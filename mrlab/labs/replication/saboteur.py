"""Carry out a schedule's faults on a network, each as the message that it aims at is sent."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from operator import is_
from random import Random

from mrlab.labs.schedule import Aim, AimedFault, Schedule
from mrlab.network.faults import Rule
from mrlab.network.messages import Packet
from mrlab.network.network import Network

_SOON = 0.01  # seconds, in which any message arrives


def with_followers(*moments: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*moments, *(f"next-{moment}" for moment in moments)]))


class Saboteur:
    """`moments` names the moments that a packet stands for, each with the machine that it puts at
    risk. `boss` is the machine that a "hide" cuts its victim off from.

        drop, delay   the message is lost, or late
        crash         the victim stops for good, if `may_crash` allows it
        reboot        the victim stops, and later starts with only its disk
        cut, hide     the victim runs on, but nobody can reach it; or only the boss cannot
        strand        only clients can reach it
        deafen        it hears nothing from the boss, who still hears from it
        deafen-all    it hears nothing from anyone, but can still be heard
        recall        the lab's own doing: the master takes a lease back

    Most bugs need a second fault soon after the first. So there are two more kinds of moment:
    "next-copy" counts each "copy" since the first fault, and "late" is when a message that was
    held up has just arrived, with its sender at risk.
    """

    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        moments: Callable[[Packet], Iterable[tuple[str, str]]],
        boss: str,
    ) -> None:
        self.network, self.moments, self.boss = network, moments, boss
        self.aim, self.random = Aim(schedule), Random(schedule.seed)
        self.may_crash: Callable[[str], bool] = lambda _: True
        self.recall: Callable[[], object] = lambda: None
        self.crashed: list[str] = []
        self.calm_from = 0.0  # when the faults so far will all be over

    def see(self, packet: Packet) -> None:
        troubled = self.calm_from > 0
        for moment, victim in self.moments(packet):
            self.strike(moment, victim, packet)
            if troubled:
                self.strike(f"next-{moment}", victim, packet)

    def strike(self, moment: str, victim: str, packet: Packet | None = None) -> None:
        for fault in self.aim.due(moment):
            self.calm_from = max(self.calm_from, self.network.clock.time + fault.seconds + _SOON)
            self.carry_out(fault, victim, packet)

    def carry_out(self, fault: AimedFault, victim: str, packet: Packet | None) -> None:
        if fault.kind not in ("drop", "delay"):
            self.later(0, self._harm, fault, victim)  # once the sender has finished its step
        elif packet:
            self._hold(packet, max(fault.seconds, 1) if fault.kind == "delay" else None)

    def stop(self) -> None:
        """Start no more faults."""
        self.aim = Aim(Schedule("", 0, {}))

    def _harm(self, fault: AimedFault, victim: str) -> None:
        network = self.network
        if not network.nodes[victim].up or victim.startswith(("client", "monitor")):
            return
        outside = {"cut": None, "hide": self.boss, "strand": network.links.racks[victim]}
        if fault.kind in outside:
            cut = network.isolate(victim, outside[fault.kind])
            self.later(fault.seconds, network.reconnect, victim, cut)
        elif fault.kind in ("deafen", "deafen-all"):
            self._deafen(victim, fault.seconds, self.boss if fault.kind == "deafen" else None)
        elif fault.kind == "recall":
            self.recall()
        elif fault.kind == "reboot":
            self._crash(victim)
            self.later(fault.seconds, network.restart, victim)
        elif self.may_crash(victim):
            self._crash(victim)
            self.crashed.append(victim)

    def _deafen(self, victim: str, seconds: float, sender: str | None) -> None:
        clock, until = self.network.clock, self.network.clock.time + seconds

        def is_unheard(packet: Packet) -> bool:
            is_aimed = packet.receiver == victim and sender in (None, packet.sender)
            return is_aimed and clock.time < until

        text = (
            f"For {seconds} s, nothing {f'from the {sender} ' if sender else ''}reaches {victim}."
        )
        self.network.note("fault", text, node=victim, shown="cannot hear")
        self.network.rules.append(Rule(is_unheard, sys.maxsize, why=f"{victim} cannot hear it"))

    def _crash(self, victim: str) -> None:
        """What a machine sends in one step leaves it bit by bit, so a crash can cut that short."""
        self.network.crash(victim)
        for packet in self.network.in_flight:
            just_sent = packet.sender == victim and packet.sent > self.network.clock.time - _SOON
            if (
                just_sent
                and not packet.receiver.startswith("client")
                and self.random.random() < 0.5
            ):
                why = f"{victim} crashed while sending it"
                self.network.rules.append(Rule(partial(is_, packet), 1, why=why))

    def _hold(self, packet: Packet, seconds: float | None) -> None:
        self.network.rules.append(Rule(partial(is_, packet), 1, seconds))
        if seconds:
            self.later(seconds + _SOON, self.strike, "late", packet.sender)

    def later(self, seconds: float, action: Callable[..., None], *arguments: object) -> None:
        self.network.clock.timeout(seconds).callbacks.append(lambda _: action(*arguments))

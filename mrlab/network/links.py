"""Links of limited rate. Machines hang from their rack's switch, and the switches from one core."""

from dataclasses import dataclass, field

LINK_RATE = 12.5e6  # bytes a second between a machine and its switch: 100 Mbps
SWITCH_RATE = 125e6  # between switches: 1 Gbps
HOP = 0.0002  # the latency of one link, in seconds
# Link time wasted for each second of useful time, in a large crowd. It is not derived: it is
# fitted to the 4.8 MB/s that the GFS paper measured for 16 appenders (§6.1.3).
CONGESTION_WASTE = 1.75


@dataclass
class Channel:
    """One direction of a link, or a disk. It carries one transfer after another."""

    rate: float
    free_at: float = 0.0

    def carry(self, size: float, now: float) -> tuple[float, float]:
        """Queue `size` bytes. Returns when the first and the last of them pass."""
        start = max(now, self.free_at)
        self.free_at = start + size / self.rate
        return start, self.free_at


@dataclass
class CongestedChannel(Channel):
    """A link into a machine, where transfers that meet get in each other's way.

    Several senders can offer a switch more than this one link can take. The switch drops the
    excess, and the senders pause and send it again. A transfer that is alone loses nothing.
    """

    ends: list[float] = field(default_factory=list)  # of the transfers under way or waiting

    def carry(self, size: float, now: float) -> tuple[float, float]:
        rivals = [end for end in self.ends if end > now]
        rivals_share = len(rivals) / (len(rivals) + 1)  # of the traffic: 0, 1/2, 2/3, ...
        start, end = super().carry(size * (1 + CONGESTION_WASTE * rivals_share), now)
        self.ends = [*rivals, end]
        return start, end


class Links:
    def __init__(self) -> None:
        self.racks: dict[str, str] = {}  # machine -> its rack
        self._up: dict[str, Channel] = {}  # from a machine or a rack, toward the core
        self._down: dict[str, Channel] = {}

    def attach(self, machine: str, rack: str) -> None:
        self.racks[machine] = rack
        for channels in (self._up, self._down):
            channels[machine] = Channel(LINK_RATE)
            channels.setdefault(rack, Channel(SWITCH_RATE))

    def allow_congestion(self) -> None:
        """Let the link into each machine attached so far lose speed when transfers meet there.

        A link out of a machine loses none, since its one sender can wait its turn.
        """
        for machine in self.racks:
            self._down[machine] = CongestedChannel(LINK_RATE, self._down[machine].free_at)

    def route(self, sender: str, receiver: str) -> list[Channel]:
        here, there = self.racks[sender], self.racks[receiver]
        between = [] if here == there else [self._up[here], self._down[there]]
        return [self._up[sender], *between, self._down[receiver]]

    def members(self, name: str) -> list[str]:
        """The machines that a machine's or a rack's name stands for."""
        return [machine for machine, rack in self.racks.items() if name in (machine, rack)]

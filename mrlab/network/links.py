"""Links of limited rate. Machines hang from their rack's switch, and the switches from one core."""

from dataclasses import dataclass

LINK_RATE = 12.5e6  # bytes a second between a machine and its switch: 100 Mbps
SWITCH_RATE = 125e6  # between switches: 1 Gbps
HOP = 0.0002  # the latency of one link, in seconds


@dataclass
class Channel:
    """One direction of a link, or a disk. It carries one transfer after another."""

    rate: float
    free_at: float = 0.0

    def carry(self, size: int, now: float) -> tuple[float, float]:
        """Queue `size` bytes. Returns when the first and the last of them pass."""
        start = max(now, self.free_at)
        self.free_at = start + size / self.rate
        return start, self.free_at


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

    def route(self, sender: str, receiver: str) -> list[Channel]:
        here, there = self.racks[sender], self.racks[receiver]
        between = [] if here == there else [self._up[here], self._down[there]]
        return [self._up[sender], *between, self._down[receiver]]

    def members(self, name: str) -> list[str]:
        """The machines that a machine's or a rack's name stands for."""
        return [machine for machine, rack in self.racks.items() if name in (machine, rack)]

"""What can go wrong between machines: partitions, and messages that are lost or late."""

from collections.abc import Callable
from dataclasses import dataclass

from mrlab.network.messages import Packet


@dataclass
class Rule:
    """Lose the next packets that match; or, given `seconds`, hold them up."""

    matches: Callable[[Packet], bool]
    times: int
    seconds: float | None = None
    why: str = "the network drops it"


@dataclass(frozen=True)
class Cut:
    """A partition between `inside` and `outside`, which is everyone else unless it is given."""

    inside: frozenset[str]
    outside: frozenset[str] | None = None

    def separates(self, one: str, other: str) -> bool:
        if (one in self.inside) == (other in self.inside):
            return False
        return self.outside is None or (other if one in self.inside else one) in self.outside

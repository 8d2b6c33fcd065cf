"""What the master has heard about replicas, and where it puts new ones (§4.2, §4.3).

None of this is logged. After a restart the master learns it again from heartbeats.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, KeysView


class Locations:
    def __init__(self, racks: dict[str, str], chance: random.Random) -> None:
        self.racks = racks
        self.chance = chance
        self.missed: dict[str, int] = {}  # live chunkserver -> heartbeats missed in a row
        self.suspects: set[str] = set()  # have left a request unanswered since their last heartbeat
        self.recent: Counter[str] = Counter()  # replicas placed lately
        self._holders: defaultdict[int, set[str]] = defaultdict(set)
        self._held: defaultdict[str, set[int]] = defaultdict(set)

    @property
    def live(self) -> KeysView[str]:
        """The chunkservers that the master counts as alive."""
        return self.missed.keys()

    def holders(self, handle: int) -> list[str]:
        """The live chunkservers with a current replica that is not known to be corrupt."""
        return sorted(self._holders[handle])

    def held(self, server: str) -> set[int]:
        return self._held[server]

    def load(self, server: str) -> int:
        """Disk use, counting each replica as the full chunk that it may grow into."""
        return len(self._held[server])

    def add(self, handle: int, server: str) -> None:
        self._holders[handle].add(server)
        self._held[server].add(handle)

    def remove(self, handle: int, server: str) -> None:
        self._holders[handle].discard(server)
        self._held[server].discard(handle)

    def replace(self, handle: int, servers: Collection[str]) -> None:
        for server in self.holders(handle):
            self.remove(handle, server)
        for server in servers:
            if server in self.live:
                self.add(handle, server)

    def forget(self, server: str) -> None:
        del self.missed[server]
        for handle in self._held.pop(server, ()):
            self._holders[handle].discard(server)

    def spread(self, servers: Collection[str]) -> int:
        return len({self.racks[server] for server in servers})

    def candidates(self, holders: Collection[str]) -> list[str]:
        return [s for s in self.live if s not in holders and s not in self.suspects]

    def place(self, holders: Collection[str], among: list[str]) -> str:
        """The best server for one more replica of a chunk that `holders` have."""
        in_rack = Counter(self.racks[server] for server in holders)

        def cost(server: str) -> tuple[int, int, float]:
            # Writes follow creation, so an empty disk must not attract every new chunk at once.
            busy = self.load(server) + 2 * self.recent[server]
            return in_rack[self.racks[server]], busy, self.chance.random()

        best = min(among, key=cost)
        self.recent[best] += 1
        return best

    def place_new(self, goal: int) -> list[str]:
        chosen: list[str] = []
        while len(chosen) < goal and (among := self.candidates(chosen)):
            chosen.append(self.place(chosen, among))
        return chosen

    def least_needed(self, holders: list[str]) -> str:
        """The replica to give up: on the fullest disk, unless that leaves all in one rack."""

        def dispensable(server: str) -> tuple[bool, int]:
            return self.spread(set(holders) - {server}) > 1, self.load(server)

        return max(holders, key=dispensable)

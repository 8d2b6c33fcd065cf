"""One simulated job's sizes, and which of its map outputs can be fetched just now."""

import simpy

from mrlab.mapreduce.messages import MAP, REDUCE
from mrlab.simulation.workload import Workload, shares

# The paper's sort makes 60 million copies, too many to simulate one by one. So a reducer copies in
# rounds, each of all that has appeared since its last, and is woken about this many times.
ROUNDS = 10


class MapOutputs:
    """A set of map tasks is an integer here, with bit m standing for map-m."""

    def __init__(self, env: simpy.Environment, workload: Workload) -> None:
        self._env, self.workload = env, workload
        self.shares = {
            MAP: shares(workload.map_sizes, workload.maps),
            REDUCE: shares(workload.reduce_sizes, workload.reduces),
        }
        self.ready = 0
        self.news = env.event()
        self._unannounced = 0
        self._on_disk: dict[str, list[int]] = {}

    def add(self, index: int, machine: str, *, is_last: bool) -> None:
        self.ready |= 1 << index
        self._on_disk.setdefault(machine, []).append(index)
        self._unannounced += 1
        if self._unannounced * ROUNDS >= self.workload.maps or is_last:
            self.news.succeed()
            self.news, self._unannounced = self._env.event(), 0

    def wipe(self, machine: str) -> None:
        for index in self._on_disk.pop(machine, []):
            self.ready &= ~(1 << index)

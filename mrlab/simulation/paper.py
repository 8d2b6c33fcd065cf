"""The experiments in section 5 of the MapReduce paper, in two models.

`REFINED_SORT` and `REFINED_GREP` are workloads, `REFINED_CLUSTER` is their 1,800 machines, and
`KILL_200` is the outage of section 5.5: `simulate(REFINED_SORT, machines=REFINED_CLUSTER)`.

`SORT`, `GREP` and `CLUSTER` are a simple model, which fits the sort and gets grep badly wrong.
Lesson 8 shows why. docs/simulation.md says which numbers are fitted, and to what.
"""

from mrlab.simulation.machines import Machines, Outage
from mrlab.simulation.workload import Workload

__all__ = ["CLUSTER", "GREP", "KILL_200", "REFINED_CLUSTER", "REFINED_GREP", "REFINED_SORT", "SORT"]

_TERABYTE = 1e12
_MATCHES = 92_337 * 100  # the bytes that grep finds
_MAPS = 15_000


def _workload(
    name: str, reduces: int, emitted: float, *, map_cost: float, reduce_cost: float
) -> Workload:
    """A cost is the seconds of computing for each megabyte that a task reads or emits."""
    return Workload(
        _MAPS,
        reduces,
        map_seconds=map_cost * (_TERABYTE + emitted) / 1e6 / _MAPS,
        reduce_seconds=reduce_cost * 2 * emitted / 1e6 / reduces,
        input_bytes=_TERABYTE,
        shuffle_bytes=emitted,
        output_bytes=emitted,
        startup=60,
        name=name,
    )


KILL_200 = Outage(at=240, machines=200, back_after=10)

# The simple model: a byte costs the same wherever it is, and every machine is there at once.
_COST = 0.262  # fitted, like the slowdown
SORT = _workload("sort", 4000, _TERABYTE, map_cost=_COST, reduce_cost=_COST)
GREP = _workload("grep", 1, _MATCHES, map_cost=_COST, reduce_cost=_COST)
CLUSTER = Machines(1800, stragglers=0.005, slowdown=4.33)

# The refined model: a map goes as fast as its disk (5.3), and machines are assigned gradually
# (5.2). benchmarks/paper.py fits the reduces' cost, the slowdown and the ramp.
REDUCE_COST = 0.455
REFINED_SORT = _workload("sort", 4000, _TERABYTE, map_cost=0, reduce_cost=REDUCE_COST)
REFINED_GREP = _workload("grep", 1, _MATCHES, map_cost=0, reduce_cost=REDUCE_COST)
REFINED_CLUSTER = Machines(1800, stragglers=0.005, slowdown=3.83, ramp=53)

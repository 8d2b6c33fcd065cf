"""The experiments in section 5 of the MapReduce paper: `simulate(SORT, machines=CLUSTER)`.

`SORT` and `GREP` are workloads, `CLUSTER` is their 1,800 machines, and `KILL_200` is the outage
of section 5.5.

Three numbers are fitted, by benchmarks/paper.py. The rest are the paper's own, or assumptions:
docs/simulation.md says which.
"""

from mrlab.simulation.machines import Machines, Outage
from mrlab.simulation.workload import Workload

__all__ = ["CLUSTER", "GREP", "KILL_200", "SORT"]

REDUCE_COST = 0.455  # fitted: seconds of computing for each megabyte that a reduce reads or emits
SLOWDOWN = 3.83  # fitted: how many times slower a straggler is
RAMP = 53  # fitted: the seconds over which machines are assigned to the job (5.2)

_TERABYTE = 1e12


def _workload(name: str, reduces: int, emitted: float) -> Workload:
    return Workload(
        15_000,
        reduces,
        map_seconds=0,  # a map goes as fast as its disk (5.3)
        reduce_seconds=REDUCE_COST * 2 * emitted / 1e6 / reduces,
        input_bytes=_TERABYTE,
        shuffle_bytes=emitted,
        output_bytes=emitted,
        startup=60,
        name=name,
    )


SORT = _workload("sort", reduces=4000, emitted=_TERABYTE)
GREP = _workload("grep", reduces=1, emitted=92_337 * 100)
CLUSTER = Machines(1800, stragglers=0.005, slowdown=SLOWDOWN, ramp=RAMP)
KILL_200 = Outage(at=240, machines=200, back_after=10)

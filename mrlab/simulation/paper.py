"""The experiments in section 5 of the MapReduce paper: `simulate(SORT, machines=CLUSTER)`.

`SORT` and `GREP` are workloads, `CLUSTER` is their 1,800 machines, and `KILL_200` is the outage
of section 5.5.

Two numbers are fitted, by benchmarks/paper.py, to the sort's times with and without backups.
The rest are the paper's own, or assumptions: docs/simulation.md says which.
"""

from mrlab.simulation.machines import Machines, Outage
from mrlab.simulation.workload import Workload

__all__ = ["CLUSTER", "GREP", "KILL_200", "SORT"]

SECONDS_PER_MB = 0.262  # fitted: the computing for each megabyte that a task reads or emits
SLOWDOWN = 4.33  # fitted: how many times slower a straggler is

_TERABYTE = 1e12
_MAPS = 15_000


def _workload(name: str, reduces: int, emitted: float, seconds_per_mb: float) -> Workload:
    return Workload(
        _MAPS,
        reduces,
        map_seconds=seconds_per_mb * (_TERABYTE + emitted) / 1e6 / _MAPS,
        reduce_seconds=seconds_per_mb * 2 * emitted / 1e6 / reduces,
        input_bytes=_TERABYTE,
        shuffle_bytes=emitted,
        output_bytes=emitted,
        startup=60,
        name=name,
    )


def sort(seconds_per_mb: float) -> Workload:
    return _workload("sort", 4000, _TERABYTE, seconds_per_mb)


def grep(seconds_per_mb: float) -> Workload:
    return _workload("grep", 1, 92_337 * 100, seconds_per_mb)


SORT, GREP = sort(SECONDS_PER_MB), grep(SECONDS_PER_MB)
CLUSTER = Machines(1800, stragglers=0.005, slowdown=SLOWDOWN)
KILL_200 = Outage(at=240, machines=200, back_after=10)

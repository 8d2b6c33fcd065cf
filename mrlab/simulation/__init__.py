"""The same coordinator and policies as a real run, on simulated machines.

>>> job = Workload(maps=8, reduces=0, map_seconds=10)
>>> simulate(job, machines=Machines(4, spread=0, overhead=0)).duration
20.0
"""

from mrlab.simulation import paper
from mrlab.simulation.machines import Machines, Outage
from mrlab.simulation.running import simulate
from mrlab.simulation.workload import Workload

__all__ = ["Machines", "Outage", "Workload", "paper", "simulate"]

"""A simulated cluster: its machines, where input lies on them, and how they fail."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field

from mrlab.display import short
from mrlab.errors import JobError, whole_number
from mrlab.simulation.checks import amount, amounts, how_many

MOST_MACHINES = 50_000
RACK_SIZE = 40


@dataclass(frozen=True)
class Machines:
    """`count` machines, "worker-0" and so on, put in turn into `racks` (by default, 40 to each).

    Speeds scatter around 1 by `spread` (0.1 is about 10%), and the share `stragglers` of the
    machines is `slowdown` times slower still. Or give every machine's speed in `speeds`.
    Each has `slots` for maps and `reduce_slots` for reduces, which copy while maps still run;
    with `reduce_slots=0` reduces use `slots` and wait for the barrier, as on real workers.
    Rates are bytes a second: each disk, each machine's link, and the core switch between racks.
    Starting a task costs `overhead` seconds, and a death goes unnoticed for `timeout` seconds.
    Once the first job has started up, machines are assigned one by one over `ramp` seconds.
    """

    count: int
    _: KW_ONLY
    racks: int | None = None
    spread: float = 0.1
    stragglers: float = 0.0
    slowdown: float = 5.0
    speeds: Sequence[float] = field(default=(), repr=False)
    slots: int = 1
    reduce_slots: int = 1
    disk_rate: float = 30e6  # the paper's section 3.6
    network_rate: float = 125e6  # gigabit Ethernet
    core_rate: float = 18.75e9  # 150 Gbps, the middle of the range in its section 5.1
    overhead: float = 1.0
    timeout: float = 10.0
    ramp: float = 0.0

    def __post_init__(self) -> None:
        clean = vars(self)  # plain numbers in place of NumPy's, since they end up in a trace
        clean["count"] = how_many("machines", self.count, least=1, most=MOST_MACHINES)
        if self.racks is not None:
            how_many("racks", self.racks, least=1, most=MOST_MACHINES)
        how_many("slots", self.slots, least=1, most=100)
        how_many("reduce_slots", self.reduce_slots, least=0, most=100)
        clean["spread"] = amount("spread", self.spread, most=3)
        clean["stragglers"] = amount("stragglers", self.stragglers, most=1)
        for name in ("slowdown", "disk_rate", "network_rate", "core_rate"):
            clean[name] = amount(name, clean[name], positive=True)
        for name in ("overhead", "timeout", "ramp"):
            clean[name] = amount(name, clean[name])
        clean["speeds"] = amounts("speeds", self.speeds, self.count, positive=True)


@dataclass(frozen=True, kw_only=True)
class Outage:
    """A fault for simulations: at `at` seconds, some machines or a whole `rack` die.

    `machines` is a list of names, or how many to pick at random (one, if nothing is said).
    They stay dead, or return with empty disks `back_after` seconds later.
    """

    at: float
    machines: int | Sequence[str] | None = None
    rack: str | None = None
    back_after: float | None = None

    def __post_init__(self) -> None:
        vars(self)["at"] = amount("at", self.at)
        if self.back_after is not None:
            vars(self)["back_after"] = amount("back_after", self.back_after)
        if self.machines is not None and self.rack is not None:
            raise JobError("An Outage takes machines= or rack=, not both. Make it two outages.")
        if isinstance(self.machines, Iterable):
            names = [self.machines] if isinstance(self.machines, str) else self.machines
            vars(self)["machines"] = tuple(names)
        elif self.machines is not None:
            vars(self)["machines"] = whole_number(
                "machines", self.machines, least=0, error=JobError
            )


@dataclass(eq=False)
class Machine:
    name: str
    rack: str
    speed: float
    up: bool = True


class Room:
    """The machines that one seed makes of a description."""

    def __init__(self, plan: Machines, seed: int) -> None:
        racks = min(plan.count, plan.racks or math.ceil(plan.count / RACK_SIZE))
        speeds = plan.speeds or _draw_speeds(plan, random.Random(f"speeds {seed}"))
        self.all = [Machine(f"worker-{n}", f"rack-{n % racks}", s) for n, s in enumerate(speeds)]
        self.named = {machine.name: machine for machine in self.all}
        self.racks: dict[str, list[Machine]] = defaultdict(list)
        for machine in self.all:
            self.racks[machine.rack].append(machine)
        # Chance has a stream for each purpose, so that changing a policy changes nothing else.
        self._placing = random.Random(f"replicas {seed}")
        self._failing = random.Random(f"outages {seed}")

    def replicas(self) -> list[str]:
        """Three machines for a split, in more than one rack if there is more than one."""
        while True:
            holders = self._placing.sample(self.all, min(3, len(self.all)))
            if len(self.racks) == 1 or len({holder.rack for holder in holders}) > 1:
                return [holder.name for holder in holders]

    def check(self, outage: Outage) -> None:
        if outage.rack is not None and str(outage.rack) not in self.racks:
            raise _unknown(outage.rack, "rack", len(self.racks))
        if isinstance(outage.machines, int) and outage.machines > len(self.all):
            raise JobError(
                f"An Outage of {outage.machines:,} machines cannot happen: there are only "
                f"{len(self.all):,}. Make it smaller, or add machines."
            )
        if isinstance(outage.machines, tuple):
            for name in outage.machines:
                if str(name) not in self.named:
                    raise _unknown(name, "worker", len(self.all))

    def victims(self, outage: Outage) -> list[Machine]:
        if outage.rack is not None:
            return [machine for machine in self.racks[outage.rack] if machine.up]
        if isinstance(outage.machines, Sequence):
            return [self.named[name] for name in outage.machines if self.named[name].up]
        up = [machine for machine in self.all if machine.up]
        count = 1 if outage.machines is None else outage.machines
        return self._failing.sample(up, min(len(up), count))


def _unknown(name: object, kind: str, count: int) -> JobError:
    return JobError(f"There is no {kind} {short(name)}. Use '{kind}-0' to '{kind}-{count - 1}'.")


def _draw_speeds(plan: Machines, rng: random.Random) -> Iterator[float]:
    speeds = [rng.lognormvariate(0, plan.spread) for _ in range(plan.count)]
    count = max(1, round(plan.stragglers * plan.count)) if plan.stragglers else 0
    slow = set(rng.sample(range(plan.count), count))
    return (speed / plan.slowdown if n in slow else speed for n, speed in enumerate(speeds))

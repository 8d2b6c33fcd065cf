"""The census as a job: forms are counted here, and the real coordinator hands out the stacks."""

import math
import random
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from mrlab.datasets import census_forms
from mrlab.display import short
from mrlab.errors import JobError, whole_number
from mrlab.keys import hash_partition
from mrlab.policies import NoBackups, Paper
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.simulation.checks import amount, how_many
from mrlab.trace import Trace

MINUTE, HOUR = 60, 3600
# What things take at the usual speed, in seconds. They are made up, like the forms.
READ_FORM = 6
PUZZLE_OVER_FORM = MINUTE  # before a spoiled one is left out
HANDLE_SLIP = 0.25  # each time: into the drawer, over to a desk, and into order
ADD_SLIP = 0.5
FETCH_WORK = 5 * MINUTE
UNNOTICED = 30 * MINUTE
SICK_LEAVE = 8 * HOUR
SLOWDOWN = 8

MOST_FORMS, MOST_STACKS, MOST_CLERKS, MOST_DESKS = 1_000_000, 10_000, 10_000, 1_000

Slip = tuple[str, int]  # a city, and the people of one household there


@dataclass(frozen=True)
class CensusSettings:
    clerks: int
    stack: int
    desks: int
    uneven: float
    slow: float
    sick: float
    spoiled: float
    backups: bool
    forms: int
    seed: int

    def __post_init__(self) -> None:
        clean = vars(self)  # plain numbers in place of NumPy's, since they go to the browser
        clean["clerks"] = how_many("clerks", self.clerks, least=3, most=MOST_CLERKS)
        clean["desks"] = how_many("desks", self.desks, least=1, most=MOST_DESKS)
        clean["forms"] = how_many("forms", self.forms, least=1, most=MOST_FORMS)
        clean["stack"] = whole_number("stack", self.stack, least=1, error=JobError)
        clean["seed"] = whole_number("seed", self.seed, least=0, error=JobError)
        for share in ("uneven", "slow", "sick", "spoiled"):
            clean[share] = amount(share, clean[share], most=1)
        if not isinstance(self.backups, bool):
            raise JobError(f"backups must be True or False, but it is {short(self.backups)}.")
        if self.stack < self.smallest_stack:
            raise JobError(
                f"stack={self.stack:,} makes {self.stacks:,} stacks of the {self.forms:,} forms, "
                f"and the most is {MOST_STACKS:,}. Use stack={self.smallest_stack} or more."
            )

    @property
    def stacks(self) -> int:
        return math.ceil(self.forms / self.stack)

    @property
    def smallest_stack(self) -> int:
        return math.ceil(self.forms / MOST_STACKS)


class Office:
    """One census, from the forms to the totals."""

    def __init__(self, settings: CensusSettings) -> None:
        self.settings = settings
        slips = _read_forms(settings.forms, settings.seed, settings.spoiled)
        self.stacks = [slips[n : n + settings.stack] for n in range(0, len(slips), settings.stack)]
        self.set_aside = slips.count(None)
        people: Counter[str] = Counter()
        households: Counter[str] = Counter()
        for city, size in filter(None, slips):
            people[city] += size
            households[city] += 1
        self.totals = dict(sorted(people.items(), key=lambda total: (-total[1], total[0])))
        self.loads = [0] * settings.desks
        for city, count in households.items():
            self.loads[self.desk_for(city)] += count
        self.trace = self._simulate()

    def desk_for(self, city: str) -> int:
        return hash_partition(city, self.settings.desks)

    def _simulate(self) -> Trace:
        settings, slips = self.settings, sum(self.loads)
        reading = [len(s) * READ_FORM + s.count(None) * PUZZLE_OVER_FORM for s in self.stacks]
        job = Workload(
            len(self.stacks),
            settings.desks,
            name="census",
            map_seconds=sum(reading) / len(reading),
            map_sizes=reading,
            shuffle_bytes=slips,  # so a "byte" is a slip
            reduce_seconds=slips * ADD_SLIP / settings.desks,
            reduce_sizes=self.loads if slips else (),
        )
        clerks = Machines(
            settings.clerks,
            racks=1,
            spread=settings.uneven,
            stragglers=settings.slow,
            slowdown=SLOWDOWN,
            reduce_slots=0,  # the same clerks sit down at the desks, once every stack is read
            disk_rate=1 / HANDLE_SLIP,
            overhead=FETCH_WORK,
            timeout=UNNOTICED,
        )
        return simulate(
            job,
            machines=clerks,
            backups=Paper() if settings.backups else NoBackups(),
            faults=self._sick_days(sum(reading)),
            seed=settings.seed,
        )

    def _sick_days(self, reading: float) -> list[Outage]:
        """Clerks fall ill while the stacks are being read."""
        settings = self.settings
        chance = random.Random(f"sick {settings.seed}")
        count = max(1, round(settings.sick * settings.clerks)) if settings.sick else 0
        span = FETCH_WORK + reading / min(settings.clerks, len(self.stacks))
        return [
            Outage(at=span * chance.uniform(0.3, 0.85), machines=[name], back_after=SICK_LEAVE)
            for name in (f"worker-{n}" for n in chance.sample(range(settings.clerks), count))
        ]


@lru_cache(maxsize=2)
def _read_forms(forms: int, seed: int, spoiled: float) -> list[Slip | None]:
    """The mapper's work: a slip for each form, or None for one that cannot be read."""
    return [
        (f"{form['city']}, {form['state']}", form["people"])
        if isinstance(form["people"], int)
        else None
        for _, form in census_forms(forms, seed, spoiled)
    ]


def clock(seconds: float) -> str:
    hours, minutes = divmod(math.floor(seconds / MINUTE + 0.5), 60)
    return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"

"""The choices that MapReduce may make for a job, and what came of one set of them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from mrlab.errors import SourceLine

# A record travels as its own pickle, so every task reads a fresh copy that it may do as it likes
# with, and the user's data is never touched.
Record = bytes

Combining = Literal[
    "never",
    "once",  # in each map task, over all of a key's values
    "some tasks",  # once, but only in every other map task
    "spills",  # on the earlier and the later of a task's values separately
    "twice",  # and again on its own output
    "merge",  # in each map task, and again on all that a reducer has fetched
    "late merge",  # the same, but every other map task leaves its values as they are
]
Order = Literal["as emitted", "reversed", "ascending", "descending", "shuffled"]


@dataclass(frozen=True)
class Plan:
    """One execution that the model allows. The defaults are the plain run."""

    cuts: tuple[int, ...] = ()  # the records at which the second and later splits begin
    partitions: int | None = None  # None is the job's own number
    combining: Combining = "never"
    order: Order = "as emitted"  # of one key's values
    shared: bool = False  # all tasks use one copy of the job's variables, as in a single process
    buffering: bool = False  # pairs are not copied as they are emitted, as in Spark
    attempt: int = 0  # a later attempt has other random numbers, and a later clock
    refetching: bool = False  # every other reducer reads the attempt after that of each map task
    process: int = 0  # each process has its own hash seed
    seed: int = 0

    # These are not MapReduce's choices, but ways for the checker to look more closely.
    coarse: bool = False  # floats lose their last bits, so that sums of them are exact
    only: frozenset[Any] | None = None  # reduce no groups but these
    left_out: frozenset[Any] = frozenset()  # do not reduce these
    forgiving: bool = False  # go on after the reducer fails, to learn which groups it fails on
    tracking: bool = False  # note each key's partition, and each group's calls
    told: bool = False  # keep the story of what happened


@dataclass(frozen=True)
class Breakdown:
    """Why an execution did not end."""

    role: str  # "mapper", "reducer", ...; or "job"
    error: str  # the exception's class; or "exit", "hang" or "memory" if the process was lost
    text: str
    given: str = ""  # what the function was working on
    place: SourceLine | None = None  # the last line of the user's own code that it passed through
    ours: bool = False  # a rule of mrlab's was broken, so the text already has the cure

    @property
    def signature(self) -> tuple[Any, ...]:
        return self.role, self.error, self.place


@dataclass
class Observation:
    """What a plan led to. Keys and values are frozen (see `answers`), so it is all plain data."""

    plan: Plan
    output: list[Any] = field(default_factory=list)
    failure: Breakdown | None = None
    story: dict[str, list[str]] = field(default_factory=dict)  # stage -> lines
    homes: dict[Any, set[int]] = field(default_factory=dict)  # key -> partitions it was sent to
    calls: dict[Any, list[int]] = field(default_factory=dict)  # group -> partition of each call
    failed_groups: set[Any] = field(default_factory=set)
    work: int = 0  # about how much there was to do; one pair is 1
    groups: int = 0
    most_values: int = 0  # in one call of the reducer
    largest_float: float = 0.0  # that a mapper emitted; known only under a coarse plan
    seconds: float = 0.0

"""What is sent to a worker to start an attempt, and what comes back. All of it is plain data."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.faults import Fault
from mrlab.inputs.source import Split
from mrlab.mapreduce.shuffle import MapRegion
from mrlab.mapreduce.spills import Segment
from mrlab.outputs.folder import OutputFolder
from mrlab.shipping import Shipment, Surroundings, dumps, loads

SPILL_BYTES = 128 * 2**20
RECORD_BYTES = 10**9  # the most that one record's pairs may take on disk
_HASH_SEED = os.environ.get("PYTHONHASHSEED", "random")


@dataclass(kw_only=True)
class Order:
    run: str  # unique to this run, and the name of its folder on each worker
    task: str
    number: int = 0
    sink: OutputFolder | None = None  # None: the output travels back inside the report
    spill_bytes: int = SPILL_BYTES
    record_bytes: int = RECORD_BYTES
    keep: bool = False  # the run is small, so keep its records and not just a sample
    may_skip: int = 0
    skip: frozenset[int] = frozenset()  # records that have crashed earlier attempts
    faults: tuple[Fault, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.task}.{self.number}.{self.run}"


@dataclass(kw_only=True)
class MapOrder(Order):
    split: Split
    retold: bool = False  # write down every pair, for `.records()` and `.why()`


@dataclass(kw_only=True)
class ReduceOrder(Order):
    regions: list[MapRegion]
    watch: list[Any] | None = None  # the keys to take notes on; None is all of them
    copy_only: bool = False


class Envelope(NamedTuple):
    """An order on its way. It may name the user's classes, so the job is opened first."""

    job: Shipment
    order: bytes
    surroundings: Surroundings | None  # never sent to somebody else's cluster


@dataclass(frozen=True)
class Skipped:
    """A bad record that was skipped: in which task, its key and value, and its error.

    For a reduce task, `value` is the key's first few values.
    """

    task: str
    key: Any
    value: Any
    error: str
    where: str

    def __repr__(self) -> str:
        return f"<Skipped {short(self.key)} in {self.task}: {self.error}>"


@dataclass
class MapCall:
    """One call of the mapper. `number` counts records from 0, and is None for `close()`."""

    number: int | None
    record: Pair | None
    pairs: list[Pair]


@dataclass
class Sent:
    """What became of one key in one map task."""

    partition: int
    emitted: int = 0
    sent: int = 0
    values: list[Any] = field(default_factory=list)


@dataclass
class ReduceCall:
    """One call of the reducer, whose output lies from `start` to `stop` in the task's output."""

    key: Any
    start: int
    stop: int = 0
    received: int = 0
    keys: list[Any] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    outputs: list[Pair] = field(default_factory=list)
    is_close: bool = False


Call = TypeVar("Call", MapCall, ReduceCall)


class Calls(Generic[Call]):
    """The calls that an attempt noted."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._packed: bytes | None = None

    def append(self, call: Call) -> None:
        self._calls.append(call)

    def pack(self) -> None:
        """A notebook may keep hundreds of small runs. Pickled, calls take a tenth of the room."""
        if self._calls:
            with suppress(Exception):  # a user's value may load here and yet not pickle again
                self._packed, self._calls = dumps(self._calls, {}), []

    def __iter__(self) -> Iterator[Call]:
        return iter(loads(self._packed) if self._packed else self._calls)


@dataclass(kw_only=True)
class TaskReport:
    """An attempt's results. The data itself stays on disk, apart from a sample."""

    counts: dict[str, float] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    outputs: int = 0  # pairs written to the sink
    output_file: bytes | None = None  # those pairs, if the order had no sink
    checksum: int | None = None  # of those pairs' file, or of a map task's spilled pairs
    calls: Calls[Any] = field(default_factory=Calls)
    whole: bool = True  # whether `calls` holds every call in full
    uses: list[Any] = field(default_factory=list)  # the user's classes that its pairs name
    hash_seed: str = field(default_factory=lambda: _HASH_SEED)  # for running it again


@dataclass(kw_only=True)
class MapReport(TaskReport):
    file: str = ""
    segments: list[list[Segment]] = field(default_factory=list)  # by partition
    emitted: list[int] = field(default_factory=list)  # by partition, before the combiner
    calls: Calls[MapCall] = field(default_factory=Calls)
    sent: dict[Any, Sent] = field(default_factory=dict)
    kept_file: bytes | None = None
    homes: dict[Any, int] = field(default_factory=dict)  # each key's partition, if it was retold


@dataclass(kw_only=True)
class ReduceReport(TaskReport):
    calls: Calls[ReduceCall] = field(default_factory=Calls)


class Unfetched(Exception):
    """Map output could not be copied from `holder`."""

    def __init__(self, holder: str) -> None:
        super().__init__(holder)
        self.holder = holder

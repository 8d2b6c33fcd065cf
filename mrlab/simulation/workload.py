"""A job as the simulation sees it: no records, only seconds and bytes."""

import statistics
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError
from mrlab.simulation.checks import amount, amounts, how_many
from mrlab.trace import Trace

MOST_TASKS = 250_000  # of each kind; the paper's typical job has 200,000 maps


@dataclass(frozen=True)
class Workload:
    """A job to simulate: `maps` and `reduces` tasks, with their work in seconds and bytes.

    `map_seconds` and `reduce_seconds` are the computing that an average task needs on a machine
    of speed 1. The bytes are totals for the job, and moving them takes time on top of that.
    `map_sizes` and `reduce_sizes` make tasks uneven, with one relative size for each task.
    Output is written `output_replicas` times. The job arrives from `user` at `arrival` seconds,
    and its first task can start `startup` seconds later.
    """

    maps: int
    reduces: int = 1
    _: KW_ONLY
    map_seconds: float = 10.0
    reduce_seconds: float = 10.0
    input_bytes: float = 0
    shuffle_bytes: float = 0
    output_bytes: float = 0
    map_sizes: Sequence[float] = field(default=(), repr=False)
    reduce_sizes: Sequence[float] = field(default=(), repr=False)
    output_replicas: int = 2
    startup: float = 0.0
    name: str = "job"
    user: str = ""
    arrival: float = 0.0

    def __post_init__(self) -> None:
        clean = vars(self)  # plain numbers in place of NumPy's, since they end up in a trace
        clean["maps"] = how_many("maps", self.maps, least=1, most=MOST_TASKS)
        clean["reduces"] = how_many("reduces", self.reduces, least=0, most=MOST_TASKS)
        how_many("output_replicas", self.output_replicas, least=1, most=100)
        times = ("map_seconds", "reduce_seconds", "startup", "arrival")
        for name in (*times, "input_bytes", "shuffle_bytes", "output_bytes"):
            clean[name] = amount(name, clean[name])
        for name, count in (("map_sizes", self.maps), ("reduce_sizes", self.reduces)):
            clean[name] = amounts(name, clean[name], count)
            if clean[name] and not any(clean[name]):
                raise JobError(f"{name} are all 0. Give some task a size, or leave {name} out.")

    @classmethod
    def from_run(
        cls, run: Any, *, scale: float = 1, maps: int | None = None, reduces: int | None = None
    ) -> "Workload":
        """A finished run, or its trace, with `scale` times the data and the same skew.

        Splits keep their size and partitions their number, unless `maps` or `reduces` is given.
        """
        trace = _finished_trace(run)
        scale, about = amount("scale", scale, positive=True), trace.about
        maps = max(1, round(about["maps"] * scale)) if maps is None else maps
        maps = how_many("The number of maps (set it with maps=)", maps, least=1, most=MOST_TASKS)
        reduces = about["reduces"] if reduces is None else reduces
        reduces = how_many("reduces", reduces, least=min(1, about["reduces"]), most=MOST_TASKS)
        splits = [split["records"] or 0 for split in about["splits"]] or [0]
        loads = [sum(column) for column in zip(*about.get("matrix") or [], strict=True)]
        read = sum(split["size"] or 0 for split in about["splits"])
        shuffled = sum(map(sum, about.get("byte_matrix") or []))
        # A trace counts output in records, which are taken to be as big as those that went in.
        last, counters = "reduce" if about["reduces"] else "map", about.get("counters", {})
        kept = counters.get(f"{last}_output_records", 0) / (
            counters.get(f"{last}_input_records") or 1
        )
        return cls(
            maps,
            reduces,
            map_seconds=scale * _seconds(trace, "map", splits) / maps,
            reduce_seconds=scale * _seconds(trace, "reduce", loads) / max(1, reduces),
            input_bytes=scale * read,
            shuffle_bytes=scale * shuffled,
            output_bytes=scale * kept * (shuffled if about["reduces"] else read),
            map_sizes=_repeated(splits, maps),
            reduce_sizes=_repartitioned(loads, reduces) if any(loads) else (),
            name=about["name"],
        )


def _finished_trace(run: Any) -> Trace:
    trace = getattr(run, "trace", run)
    if not isinstance(trace, Trace) or trace.kind != "job":
        raise JobError(f"from_run needs what mrlab.run returned, or its trace, not {short(run)}.")
    if not any(event.kind == "done" for event in trace.events):
        raise JobError("That run has not completed, so its work is unknown. Run it to the end.")
    return trace


def _seconds(trace: Trace, kind: str, sizes: Sequence[float]) -> float:
    """The time that all tasks of a kind need, judged by attempts that no fault held up."""
    faults = [event.details for event in trace.events if event.kind == "fault"]
    held_up = {(fault.get("task"), fault.get("attempt")) for fault in faults}
    whole = [
        attempt
        for attempt in trace.attempts
        if attempt.task.startswith(kind) and attempt.outcome in ("committed", "output_lost")
    ]
    whole = [attempt for attempt in whole if (attempt.task, attempt.number) not in held_up] or whole
    seconds = sum((attempt.end or attempt.start) - attempt.start for attempt in whole)
    seen = sum(sizes[int(attempt.task.split("-")[1])] for attempt in whole) if sizes else 0
    return seconds * sum(sizes) / seen if seen else seconds


def _repeated(sizes: Sequence[float], count: int) -> list[float]:
    repeated = [sizes[n % len(sizes)] for n in range(count)]
    return repeated if any(repeated) else []


def _repartitioned(loads: Sequence[float], count: int) -> Sequence[float]:
    """A partition's load above the median is taken to be a hot key, which cannot be split."""
    if count == len(loads):
        return loads
    usual = statistics.median_low(loads)
    spread = [sum(min(load, usual) for load in loads) / count] * count
    for r, load in enumerate(loads):
        spread[r % count] += max(0, load - usual)
    return spread


def shares(sizes: Sequence[float], count: int) -> list[float]:
    """Each task's share of the work of its kind."""
    total = sum(sizes)
    return [size / total for size in sizes] or [1 / max(1, count)] * count

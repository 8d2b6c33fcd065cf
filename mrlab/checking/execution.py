"""Run a job under one plan. This is `mrlab.reference` with the framework's choices made visible."""

import pickle
import random
import sys
import time
from contextlib import ExitStack, nullcontext
from itertools import groupby, pairwise
from typing import Any

from mrlab import keys
from mrlab.checking.answers import coarsen, freeze, show
from mrlab.checking.clock import later_clock
from mrlab.checking.plans import Breakdown, Observation, Plan, Record
from mrlab.contract import (
    Pair,
    Values,
    as_pair,
    checked_partition,
    class_of,
    combined_values,
    emitted_pair,
    items_from,
    set_up,
)
from mrlab.display import clip
from mrlab.errors import JobError, MrlabError, lines_outside_mrlab
from mrlab.job import Job, group_of, sort_order
from mrlab.shipping import Shipment, Surroundings, dumps
from mrlab.shipping.copying import as_emitted
from mrlab.shipping.modules import is_users_file

Region = dict[Any, list[Any]]  # one task's values for one reducer, by key

MOST_PAIRS = 2_000_000


def execute(job: Shipment, place: Surroundings, records: list[Record], plan: Plan) -> Observation:
    """What the job gives for these records. Whatever it raises comes back as data."""
    follower, start = _PlanFollower(job, plan), time.perf_counter()
    with place.entered(), follower.job_is_open:
        try:
            with later_clock(plan.attempt) if plan.attempt else nullcontext():
                follower.run(records)
        except BaseException as error:  # sys.exit() in a mapper, too
            follower.result.failure = follower.failure(error)
    follower.result.seconds = time.perf_counter() - start
    return follower.result


class _PlanFollower:
    def __init__(self, shipment: Shipment, plan: Plan) -> None:
        self.shipment, self.plan, self.result = shipment, plan, Observation(plan)
        self.job_is_open = ExitStack()
        self.chance = random.Random(plan.seed)
        self.job: Job | None = None
        self.doing: tuple[Any, ...] = ("job",)  # the role that is running, and its arguments

    def run(self, records: list[Record]) -> None:
        plan = self.plan
        splits = [records[a:b] for a, b in pairwise([0, *plan.cuts, len(records)])]
        numbers = [plan.attempt, plan.attempt + 1] if plan.refetching else [plan.attempt]
        attempts = [
            [self.map_task(m, split, attempt) for m, split in enumerate(splits)]
            for attempt in numbers
        ]
        assert self.job is not None
        if (reducer := self.job.reducer) is None:
            return
        may_close = hasattr(class_of(reducer) or reducer, "close")  # and emit with no input
        for r in range(plan.partitions or self.job.partitions):
            sent = attempts[r % len(attempts)]
            fetched = [regions[r] for regions in sent if r in regions]
            if fetched or may_close:
                self.reduce_task(r, fetched)

    def begin(self, task: str, attempt: int) -> Job:
        """Give a task what it would find on a worker: its own copy of the job, and of chance."""
        self.doing = ("job",)
        if self.job is None or not self.plan.shared:
            self.job_is_open.close()
            self.job = self.job_is_open.enter_context(self.shipment.opened())
        # Seeded, so that the report on a job that draws random numbers is repeatable too.
        random.seed(f"{self.plan.seed} {task} {attempt}")
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(random.getrandbits(32))
        return self.job

    def map_task(self, m: int, split: list[Record], attempt: int) -> dict[int, bytes]:
        task = f"map-{m}" + (" again" if attempt > self.plan.attempt else "")
        job = self.begin(task, attempt)
        emitted = self.map(job, split)
        self.tell("map", task, "emits", emitted)
        if job.reducer is None:
            self.keep(emitted)
            return {}
        regions = self.partition(job, emitted)
        for _ in range(self.map_side_passes(m)):
            for region in regions.values():
                self.combine(job, task, region)
        return {r: dumps(region) for r, region in regions.items()}

    def map(self, job: Job, split: list[Record]) -> list[Pair]:
        self.doing = ("mapper",)
        mapper, emitted = set_up(job.mapper), list[Pair]()
        for record in split:
            key, value = pickle.loads(record)
            self.doing = ("mapper", key, value)
            self.collect(mapper(key, value), emitted)
        self.doing = ("mapper",)
        self.collect(mapper.close() if hasattr(mapper, "close") else None, emitted)
        self.result.work += len(split) + len(emitted) + sum(map(len, split)) // 200
        if not self.plan.coarse:
            return emitted
        floats = [self.result.largest_float]
        emitted = [(key, coarsen(value, floats)) for key, value in emitted]
        self.result.largest_float = max(map(abs, floats))
        return emitted

    def collect(self, result: Any, buffer: list[Pair]) -> None:
        role, take = self.doing[0], as_pair if self.plan.buffering else emitted_pair
        for item in items_from(result, role):
            buffer.append(take(item, role))
            if len(buffer) > MOST_PAIRS:
                raise JobError(
                    f"One task emitted more than {MOST_PAIRS:,} pairs, which is more than check "
                    "can hold. Look for a loop that never ends, or check on smaller records."
                )

    def partition(self, job: Job, emitted: list[Pair]) -> dict[int, Region]:
        self.doing = ("mapper",)
        values: Region = {}
        for key, value in emitted:
            try:
                values.setdefault(key, []).append(value)
            except TypeError:
                keys.encode(key)  # says why this cannot be a key
                raise
        self.result.work += len(values) * (5 if any(type(k) is tuple for k in values) else 2)
        regions: dict[int, Region] = {}
        for key in values:
            r = self.partition_of(job, key)
            regions.setdefault(r, {})[key] = values[key]
            if self.plan.tracking:
                self.result.homes.setdefault(freeze(key), set()).add(r)
            if self.plan.told:
                self.note("partition", f"{_shown(key)} goes to reduce-{r}")
        return regions

    def partition_of(self, job: Job, key: Any) -> int:
        partitions = self.plan.partitions or job.partitions
        self.doing = ("mapper",)
        if job.partitioner is None or self.plan.partitions == 1:
            return keys.hash_partition(key, partitions)
        keys.encode(key)  # refuses what cannot be a key
        self.doing = ("partitioner", key, partitions)
        return checked_partition(job.partitioner, key, partitions)

    def map_side_passes(self, m: int) -> int:
        if self.plan.combining in ("some tasks", "late merge"):
            return 1 if m % 2 == 0 else 0
        return {"never": 0, "twice": 2}.get(self.plan.combining, 1)

    def combine(self, job: Job, task: str, region: Region) -> None:
        assert job.combiner is not None
        self.doing = ("combiner",)
        combiner = set_up(job.combiner)
        for key, values in region.items():
            cut = (len(values) * 2 + 1) // 3 if self.plan.combining == "spills" else len(values)
            region[key] = []
            for batch in filter(None, [values[:cut], values[cut:]]):
                batch = self.in_order(batch)
                self.doing = ("combiner", key, batch)
                call = self.call_text("combiner", key, batch)
                take = (lambda value: value) if self.plan.buffering else as_emitted
                kept = combined_values(combiner, key, batch, take)
                self.tell("combine", f"{task}: {call}", "gives", kept)
                region[key] += kept

    def reduce_task(self, r: int, fetched: list[bytes]) -> None:
        task = f"reduce-{r}"
        job = self.begin(task, self.plan.attempt)
        region: Region = {}
        for part in fetched:
            for key, values in pickle.loads(part).items():
                region.setdefault(key, []).extend(values)
        if self.plan.combining in ("merge", "late merge"):
            self.combine(job, task, region)
        assert job.reducer is not None
        self.doing = ("reducer",)
        reducer, output = set_up(job.reducer), list[Pair]()
        for group, key, values in self.groups(job, region):
            self.result.groups += 1
            if self.plan.tracking or self.plan.told:
                self.result.calls.setdefault(group, []).append(r)
            self.result.most_values = max(self.result.most_values, len(values))
            self.doing = ("reducer", key, values)
            if self.plan.told:
                self.note("reduce", f"{task}: {self.call_text('reducer', key, values)}")
            try:
                self.collect(reducer(key, Values(values)), output)
            except Exception:
                self.result.failed_groups.add(group)
                if not self.plan.forgiving:
                    raise
        self.doing = ("reducer",)
        self.collect(reducer.close() if hasattr(reducer, "close") else None, output)
        self.keep(output)

    def groups(self, job: Job, region: Region) -> list[tuple[Any, Any, list[Any]]]:
        """Each call of the reducer: its frozen group, its first key, and its values."""
        self.doing = ("sort_key" if job.sort_key else "group_key",)
        in_order = sorted((key for key in region if region[key]), key=sort_order(job))
        self.doing = ("group_key",)
        calls = []
        for group, members in groupby(in_order, lambda key: group_of(job, key)):
            group, own = freeze(group), list(members)
            wanted = self.plan.only is None or group in self.plan.only
            if wanted and group not in self.plan.left_out:
                # The sort decides the order of a group's keys. Only that within a key is free.
                calls.append((group, own[0], [v for k in own for v in self.in_order(region[k])]))
        return calls

    def in_order(self, values: list[Any]) -> list[Any]:
        if self.plan.order == "as emitted" or len(values) == 1:
            return values
        if self.plan.order == "reversed":
            return values[::-1]
        if self.plan.order == "shuffled":
            return self.chance.sample(values, len(values))
        # Sorting by their text brings each kind of value in turn to the front, or to the back.
        return sorted(values, key=lambda v: repr(freeze(v)), reverse=self.plan.order != "ascending")

    def keep(self, output: list[Pair]) -> None:
        self.result.work += len(output) + len(dumps(output)) // 12
        self.result.output += [(freeze(key), freeze(value)) for key, value in output]

    def call_text(self, role: str, key: Any, values: list[Any]) -> str:
        return f"{role}({_shown(key)}, {_shown(values[:40])})" if self.plan.told else ""

    def tell(self, stage: str, subject: str, verb: str, items: list[Any]) -> None:
        if self.plan.told:
            listed = ", ".join(map(_shown, items[:40])) or "nothing"
            self.note(stage, f"{subject} {verb} {clip(listed, 110)}")

    def note(self, stage: str, line: str) -> None:
        lines = self.result.story.setdefault(stage, [])
        if len(lines) < 500 and (stage != "partition" or line not in lines):
            lines.append(line)

    def failure(self, error: BaseException) -> Breakdown:
        role, *arguments = self.doing
        try:
            given = ", ".join(map(_shown, arguments))
        except Exception:  # the arguments may be what cannot be serialised
            given = ""
        ours = isinstance(error, MrlabError)
        text = str(error) if ours else clip(str(error), 200)
        own = [line for line in lines_outside_mrlab(error) if is_users_file(line.file)]
        return Breakdown(role, type(error).__name__, text, given, own[-1] if own else None, ours)


def _shown(value: Any) -> str:
    try:
        return show(freeze(value))
    except (TypeError, JobError):  # it cannot be pickled, as the shuffle is about to say
        return f"<{type(value).__name__}>"

"""What a `Shuffle` shows: the tasks with their exact counts, and the sampled records.

A picture has room for few records. They are chosen by key, so that whatever is drawn at the
start can be followed to the end.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from mrlab.trace import Trace

MOST_MAPPERS, MOST_REDUCERS = 6, 8
LANES_IN_A_CROWD = 4  # of more tasks than that, so many are drawn, and the rest share a lane


@dataclass(eq=False)
class Group:
    """The pairs that meet in one reducer call. Keys and values are the text of their `repr`."""

    key: str | None  # None: the reducer's close()
    partition: int | None  # None: the job is map-only
    reason: str = ""
    received: int = 0
    values: list[str] = field(default_factory=list)
    emitted: int = 0
    outputs: list[tuple[str, str]] = field(default_factory=list)


@dataclass(eq=False)
class ShownRecord:
    key: str | None  # None: the mapper's close()
    value: str
    emitted: list[tuple[str, str]]
    cut_short: bool = False  # the sample may have ended before the record's last pair


@dataclass(eq=False)
class ShownPair:
    key: str
    value: str
    group: Group
    rank: int  # its key's place in the order of the shuffle: by partition, then sorted
    record: ShownRecord | None = None  # None: the sample does not say which record gave it
    merged: int = 1  # how many pairs went into the combiner call that gave it


@dataclass(eq=False)
class Lane:
    """One task, or all the tasks that have no room of their own, with their counters summed."""

    tasks: list[int]
    counts: Counter[str]


@dataclass(eq=False)
class MapLane(Lane):
    label: str = ""
    records: list[ShownRecord] = field(default_factory=list)
    pairs: list[ShownPair] = field(default_factory=list)
    sent: list[ShownPair] = field(default_factory=list)  # after the combiner, if there is one


@dataclass(eq=False)
class ReduceLane(Lane):
    groups: list[Group] = field(default_factory=list)


@dataclass(eq=False)
class Sample:
    name: str
    counters: Counter[str]
    matrix: list[list[int]]  # the pairs that each map task sent to each reducer
    combiner: bool
    complete: bool  # whether the sample holds every record
    mappers: list[MapLane]
    reducers: list[ReduceLane]

    @property
    def shuffled(self) -> int:
        return sum(map(sum, self.matrix))

    @property
    def written(self) -> int:
        return self.counters["reduce_output_records" if self.reducers else "map_output_records"]

    @property
    def pairs(self) -> list[ShownPair]:
        return [pair for mapper in self.mappers for pair in mapper.pairs]

    @property
    def sent(self) -> list[ShownPair]:
        return [pair for mapper in self.mappers for pair in mapper.sent]

    @property
    def groups(self) -> list[Group]:
        """The groups that have a pair on show, in order."""
        pairs = sorted(self.pairs + self.sent, key=lambda pair: pair.rank)
        return list(dict.fromkeys(pair.group for pair in pairs))

    def flow(self, mapper: MapLane, reducer: ReduceLane) -> int:
        return sum(self.matrix[m][r] for m in mapper.tasks for r in reducer.tasks)

    def arrivals(self, reducer: ReduceLane) -> list[ShownPair]:
        return [pair for pair in self.sent if pair.group in reducer.groups]

    def by_interest(self) -> Iterator[Group]:
        """The heaviest key of each reducer, then the second heaviest of each, and so on."""
        weights = Counter({group: group.received for group in self.groups})
        for pair in self.sent:  # a combiner hides how common a key was
            weights[pair.group] += pair.merged
        piles: dict[int | None, list[Group]] = {}
        for group, _ in weights.most_common():
            piles.setdefault(group.partition, []).append(group)
        return (group for turn in zip_longest(*piles.values()) for group in turn if group)

    def with_records(self, most: int) -> "Sample":
        """Just the first records of each mapper, preferring those that gave a pair."""
        mappers = []
        for mapper in self.mappers:
            givers = {pair.record for pair in mapper.pairs}
            best = sorted(
                mapper.records, key=lambda r: (r not in givers, bool(r.key), not r.emitted)
            )[:most]
            records = [record for record in mapper.records if record in best]
            pairs = [pair for pair in mapper.pairs if pair.record in [None, *records]]
            mappers.append(replace(mapper, records=records, pairs=pairs))
        return self._with(mappers)

    def with_groups(self, groups: Collection[Group], *, each: int) -> "Sample":
        """Just `groups`, with `each` pairs of a group at most in one mapper."""
        return self._with(
            [
                replace(m, pairs=_few(m.pairs, groups, each), sent=_few(m.sent, groups, each))
                for m in self.mappers
            ]
        )

    def _with(self, mappers: list[MapLane]) -> "Sample":
        """A sample in which nothing reaches a reducer without having left one of `mappers`."""
        if self.reducers and not self.combiner:
            mappers = [replace(mapper, sent=in_order(mapper.pairs)) for mapper in mappers]
        sent = {pair.group for mapper in mappers for pair in mapper.sent}
        reducers = [
            replace(reducer, groups=[g for g in reducer.groups if g in sent or g.key is None])
            for reducer in self.reducers
        ]
        return replace(self, mappers=mappers, reducers=reducers)


def _few(pairs: list[ShownPair], groups: Collection[Group], each: int) -> list[ShownPair]:
    seen: Counter[Group] = Counter()
    few = []
    for pair in pairs:
        seen[pair.group] += 1
        if pair.group in groups and seen[pair.group] <= each:
            few.append(pair)
    return few


def sample_of(trace: Trace) -> Sample:
    """Everything in the trace's sample that belongs to a task with a lane of its own."""
    reader, about = _SampleReader(trace), trace.about
    job = about["name"], Counter(about["counters"]), about["matrix"], about["combiner"]
    return Sample(*job, trace.sample["complete"], [], reader.reducers())._with(reader.mappers())


class _SampleReader:
    def __init__(self, trace: Trace) -> None:
        self._about, self._sample, self._keys = trace.about, trace.sample, trace.sample["keys"]
        self._places: dict[int, tuple[Group, int]] = {}  # a key's group and rank, by its number

    def reducers(self) -> list[ReduceLane]:
        loads = [sum(column) for column in zip(*self._about["matrix"], strict=True)]
        busiest_first = sorted(range(self._about["reduces"]), key=lambda r: -loads[r])
        own, rest = _share_lanes(busiest_first, MOST_REDUCERS)
        told = {task["task"]: task["groups"] for task in self._sample["reduces"]}
        lanes = [ReduceLane([r], self._counts("reduce", [r])) for r in own]
        for r, lane in zip(own, lanes, strict=True):
            calls = told[f"reduce-{r}"]
            lane.groups = [self._group(c, r) for c in calls if c["key"] is not None or c["emitted"]]
        return lanes + ([ReduceLane(rest, self._counts("reduce", rest))] if rest else [])

    def mappers(self) -> list[MapLane]:
        own, rest = _share_lanes(list(range(self._about["maps"])), MOST_MAPPERS)
        self._place_keys_that_reach_no_reducer()
        lanes = [self._mapper(m, self._sample["maps"][m]) for m in own]
        return lanes + ([MapLane(rest, self._counts("map", rest))] if rest else [])

    def _counts(self, kind: str, tasks: list[int]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for index in tasks:
            counts.update(self._about["task_counters"][f"{kind}-{index}"])
        return counts

    def _group(self, call: dict[str, Any], partition: int) -> Group:
        group = Group(None, partition, emitted=call["emitted"], outputs=call["outputs"])
        if call["key"] is not None:
            key = self._keys[call["key"]]
            group.key, group.reason, group.received = key["text"], key["reason"], call["received"]
            group.values = [value for _, value in call["values"]]
            for number in [call["key"], *(number for number, _ in call["values"])]:
                self._places.setdefault(number, (group, len(self._places)))
        return group

    def _place_keys_that_reach_no_reducer(self) -> None:
        """Those of a map-only job, and those for which the combiner emitted nothing."""
        notes = [note for task in self._sample["maps"] for note in task["sent"]]
        dropped = {n["key"] for n in notes} - {n["key"] for n in notes if n["sent"]}
        for number, key in enumerate(self._keys):
            if key["partition"] is None or number in dropped:
                group = Group(key["text"], key["partition"], key["reason"])
                self._places.setdefault(number, (group, len(self._places)))

    def _mapper(self, m: int, told: dict[str, Any]) -> MapLane:
        mapper = MapLane([m], self._counts("map", [m]), self._about["splits"][m]["label"])
        keyed = [call for call in told["records"] if call["key"]]
        for call in told["records"]:
            emitted = [(self._keys[number]["text"], value) for number, value in call["emitted"]]
            record = ShownRecord(call["key"], call["value"] or "", emitted)
            record.cut_short = not self._sample["complete"] and (
                not record.key or call is keyed[-1]
            )
            # Where the sample has no room for a record's pairs, it must not seem to have had none.
            if emitted or (record.key and not record.cut_short):
                mapper.records.append(record)
            for number, value in call["emitted"]:
                mapper.pairs += self._pairs(number, [value], record=record)
        traced = {number for call in told["records"] for number, _ in call["emitted"]}
        for note in told["sent"]:
            if self._about["combiner"]:
                mapper.sent += self._pairs(note["key"], note["values"], merged=note["emitted"])
            elif note["key"] not in traced:  # one of the task's heaviest keys
                mapper.pairs += self._pairs(note["key"], note["values"])
        mapper.sent = in_order(mapper.sent)
        return mapper

    def _pairs(self, number: int, values: list[str], **more: Any) -> list[ShownPair]:
        if number not in self._places:
            return []
        key = self._keys[number]["text"]
        return [ShownPair(key, value, *self._places[number], **more) for value in values]


def in_order(pairs: list[ShownPair]) -> list[ShownPair]:
    """By partition and then by key. Pairs with the same key stay in the order that they came."""
    return sorted(pairs, key=lambda pair: (pair.group.partition or 0, pair.rank))


def _share_lanes(tasks: list[int], lanes: int) -> tuple[list[int], list[int]]:
    own = len(tasks) if len(tasks) <= lanes else LANES_IN_A_CROWD
    return sorted(tasks[:own]), sorted(tasks[own:])

"""What a `Shuffle` says, in MapReduce's words or in those of the census.

Every figure is a counter of the run, and every example is one of the records on show.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mrlab.display import clip, plural
from mrlab.widgets.shuffle.sample import Group, Lane, MapLane, ReduceLane, Sample, ShownRecord


@dataclass(frozen=True)
class Terms:
    name: str
    record: str
    split: str
    mapper: str
    pair: str
    key: str
    reducer: str
    result: str
    emits: str
    barrier: str
    names: dict[str, str]  # each has a place for a number
    columns: tuple[str, str, str, str, str]
    chapters: tuple[str, ...]


STAGES = ("Input", "Map", "Partition", "Combine", "Barrier", "Shuffle", "Sort", "Group", "Reduce")
TERMS = {
    "mapreduce": Terms(
        name="MapReduce",
        record="record",
        split="split",
        mapper="mapper",
        pair="pair",
        key="key",
        reducer="reducer",
        result="pair",
        emits="emits",
        barrier="barrier",
        names={
            "split": "split {}",
            "mapper": "map-{}",
            "reducer": "reduce-{}",
            "output": "part {}",
        },
        columns=("Input", "Map", "Shuffle", "Reduce", "Output"),
        chapters=STAGES,
    ),
    "census": Terms(
        name="Census",
        record="form",
        split="stack",
        mapper="clerk",
        pair="slip",
        key="heading",
        reducer="desk",
        result="result",
        emits="writes",
        barrier="wait here",
        names={
            "split": "stack {}",
            "mapper": "clerk {}",
            "reducer": "desk {}",
            "output": "report {}",
        },
        columns=("Forms", "Clerks", "Delivery", "Desks", "Reports"),
        chapters=("Forms", "Read", "Address", "Bundle", "Wait", "Deliver", "Sort", "Pile", "Tally"),
    ),
}


class Captions:
    def __init__(self, sample: Sample, labels: str) -> None:
        self._sample, self.terms, self.census = sample, TERMS[labels], labels == "census"

    def name(self, noun: str, lane: Lane) -> str:
        """The name of a lane's "split", "mapper", "reducer" or "output"."""
        if len(lane.tasks) > 1:
            return f"{len(lane.tasks):,} more"
        return self.terms.names[noun].format(lane.tasks[0])

    def counted(self, counter: str, noun: str) -> str:
        return plural(self._sample.counters[counter], noun)

    def input(self) -> str:
        t = self.terms
        records = self.counted("map_input_records", t.record)
        splits = plural(sum(len(mapper.tasks) for mapper in self._sample.mappers), t.split)
        if self.census:
            return (
                f"The census has {records} in {splits}. Each stack goes to one clerk. Press play."
            )
        return f"The input is {records}, cut into {splits}. Each split gets a mapper. Press play."

    def map_call(self, mapper: MapLane, record: ShownRecord, *, first: bool) -> str:
        t, who = self.terms, self.name("mapper", mapper)
        pairs = _pairs(record.emitted, record.cut_short)
        pairs += " yet" * (not record.emitted and any(r.key is None for r in mapper.records))
        said = f"{who} reads {clip(record.value, 44)} and {t.emits} {pairs}."
        if first and len(self._sample.mappers) > 1:
            said += f" The other {t.mapper}s work at the same time, each alone."
        return said

    def map_rest(self) -> str:
        t = self.terms
        records, pairs = self.counted("map_input_records", t.record), self._emitted()
        skipped = self._sample.counters["map_skipped_records"]
        bad = f" Skipped as bad: {plural(skipped, t.record)}." if skipped else ""
        return f"And so on, one {t.record} at a time, to the end of each {t.split}." + (
            bad if self._closes() else f" In all: {pairs} from {records}.{bad}"
        )

    def map_close(self, mapper: MapLane, record: ShownRecord) -> str:
        t, who = self.terms, self.name("mapper", mapper)
        pairs = _pairs(record.emitted, record.cut_short)
        return f"After its last {t.record}, {who} {t.emits} what it has held back: {pairs}."

    def partition(self) -> str:
        t = self.terms
        rule = "The same rule for every clerk" if self.census else "The partitioner"
        said = f"{rule} picks each {t.pair}'s {t.reducer} from its {t.key} alone."
        if group := self._example():
            reason = "" if self.census else f": {clip(group.reason, 60)}"
            where = t.names["reducer"].format(group.partition)
            said += f" {_key(group)} goes to {where}{reason}."
        return said

    def spill(self) -> str:
        t = self.terms
        return (
            f"Each {t.mapper} sorts its own {t.pair}s by {t.reducer}, and then by {t.key}. "
            f"Nothing has left {'the room' if self.census else 'its machine'} yet."
        )

    def combine(self) -> str:
        t = self.terms
        who = "Each clerk bundles" if self.census else "In each mapper, the combiner merges"
        said = f"{who} {t.pair}s with the same {t.key}: {self._emitted()} in, "
        said += f"{self._sample.shuffled:,} out."
        merges = [(pair, mapper) for mapper in self._sample.mappers for pair in mapper.sent]
        if merges := [merge for merge in merges if merge[0].merged > 1]:
            pair, mapper = max(merges, key=lambda merge: merge[0].merged)
            became = [(p.key, p.value) for p in mapper.sent if p.rank == pair.rank]
            who = self.name("mapper", mapper)
            said += f" {who} turns {pair.merged:,} of them into {_pairs(became)}."
        return said

    def barrier(self) -> str:
        t = self.terms
        opening = "The desks wait." if self.census else "The barrier."
        return (
            f"{opening} No {t.reducer} may begin until every {t.mapper} is done, because the "
            f"last {t.mapper} could still hold a {t.pair} for any {t.key}."
        )

    def shuffle(self) -> str:
        t, sample = self.terms, self._sample
        said = f"Each {t.reducer} fetches the {t.pair}s with its number from every {t.mapper}: "
        said += f"{sample.shuffled:,} in all."
        loads = [sum(column) for column in zip(*sample.matrix, strict=True)]
        if len(loads) > 1 and sample.shuffled:
            busiest = t.names["reducer"].format(loads.index(max(loads)))
            even = max(loads) == min(loads)
            said += "" if even else f" The most that one gets is {max(loads):,}, at {busiest}."
            said += f" {plural(loads.count(0), t.reducer)} will have nothing to do." * (0 in loads)
        return said

    def sort(self) -> str:
        t = self.terms
        return (
            f"Each {t.reducer} merges what it fetched into one sorted list, "
            f"which brings equal {t.key}s together."
        )

    def group(self) -> str:
        t = self.terms
        groups = self.counted("reduce_input_groups", "pile" if self.census else "group")
        said = f"Neighbours with the same {t.key} are put together: {groups}."
        if any(pair.key != pair.group.key for pair in self._sample.sent):
            rule = "belong together" if self.census else "have the same group_key"
            said = f"Neighbours that {rule} are put under the first {t.key}: {groups}."
        group = self._example()
        return said + (f" {_key(group)} has {_values(group)}." if group and group.received else "")

    def reduce_call(self, lane: ReduceLane, group: Group) -> str:
        t, who = self.terms, self.name("reducer", lane)
        yet = " yet" * (not group.emitted and any(g.key is None for g in lane.groups))
        took = f"{who} takes {_key(group)} with {_values(group)}"
        return f"{took}, and {t.emits} {_outputs(group)}{yet}."

    def reduce_rest(self) -> str:
        t = self.terms
        skipped = self._sample.counters["reduce_skipped_groups"]
        bad = f" Skipped as bad: {plural(skipped, t.key)}." if skipped else ""
        return f"And so on, one {t.key} at a time and in order, at every {t.reducer} at once.{bad}"

    def reduce_close(self, lane: Lane, group: Group) -> str:
        t, who = self.terms, self.name("reducer", lane)
        return f"After its last {t.key}, {who} {t.emits} what it has held back: {_outputs(group)}."

    def end(self) -> str:
        t, sample = self.terms, self._sample
        results, part = plural(sample.written, t.result), t.names["output"].split()[0]
        said = f"Done: {results}, in one {part} for each {t.reducer}."
        if not sample.reducers:
            said = f"No {t.reducer}s, so nothing moves on: these {self._emitted()} are the output."
        return said + f" Click a {t.key} to follow it from start to end." * bool(sample.groups)

    def sample_note(self) -> str:
        """Says so, if some records are not drawn."""
        t, sample = self.terms, self._sample
        records = sum(record.key is not None for m in sample.mappers for record in m.records)
        drawn = (records, len(sample.pairs))
        if drawn == (sample.counters["map_input_records"], sample.counters["map_output_records"]):
            return ""
        return (
            f"A sample: {records} of {self.counted('map_input_records', t.record)} and "
            f"{len(sample.pairs)} of {self._emitted()} are drawn. Every count is exact."
        )

    def lineage(self, group: Group) -> str:
        """One key's story, from the mappers to the output."""
        t, sample = self.terms, self._sample
        holders = [m for m in sample.mappers if any(p.group is group for p in m.pairs + m.sent)]
        names = ", ".join(self.name("mapper", mapper) for mapper in holders)
        said = f"{_key(group)} comes from {names}."
        if self.sample_note():
            said = f"The sample has {_key(group)} at {names}."
        if group.partition is None:
            return said
        if not group.received:
            return f"{said} Nothing is left of it after combining, so no {t.reducer} sees it."
        where = t.names["reducer"].format(group.partition)
        said += f" It goes to {where}" + ("" if self.census else f" ({clip(group.reason, 60)})")
        said += f", which gets {_values(group, room=90)}"
        if not group.emitted and any(g.key is None for r in sample.reducers for g in r.groups):
            return f"{said} and {t.emits} nothing until it has seen its last {t.key}."
        return f"{said} and {t.emits} {_outputs(group, room=90)}."

    def _emitted(self) -> str:
        return self.counted("map_output_records", self.terms.pair)

    def _closes(self) -> bool:
        return any(record.key is None for m in self._sample.mappers for record in m.records)

    def _example(self) -> Group | None:
        return next(self._sample.by_interest(), None)


def _key(group: Group) -> str:
    return clip(group.key or "", 32)


def _values(group: Group, room: int = 44) -> str:
    listed, whole = _listed(group.values, room)
    if whole and len(group.values) == group.received:
        return f"[{listed}]"
    return f"{plural(group.received, 'value')}, [{listed}, …]"


def _outputs(group: Group, room: int = 56) -> str:
    return _pairs(group.outputs, group.emitted > len(group.outputs), room)


def _pairs(pairs: Sequence[Sequence[str]], more: bool = False, room: int = 56) -> str:
    """`more` means that there may be others, which the sample does not hold."""
    if not pairs:
        return "nothing"
    listed, whole = _listed([f"({clip(k, 28)}, {clip(v, 40)})" for k, v in pairs], room)
    return f"{listed} and more" if not whole else f"{listed}, …" if more else listed


def _listed(items: Sequence[str], room: int) -> tuple[str, bool]:
    """As many items as fit in `room` characters, but one at least, and whether that is all."""
    shown = list(items)
    while len(shown) > 1 and len(", ".join(shown)) > room:
        shown.pop()
    return ", ".join(shown), len(shown) == len(items)

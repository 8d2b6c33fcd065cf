"""What moves when in a `Shuffle`: one method to a stage of the job, in the order of the story."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TypedDict, TypeVar

from mrlab.display import plural
from mrlab.widgets.base import PlayerStep
from mrlab.widgets.shuffle import sprites as draw
from mrlab.widgets.shuffle.captions import STAGES, Captions
from mrlab.widgets.shuffle.layout import AT_THE_END, PAD, WIDTH, GroupRows, Layout, Span
from mrlab.widgets.shuffle.panels import Dots, Panels
from mrlab.widgets.shuffle.sample import (
    Group,
    MapLane,
    ReduceLane,
    ShownPair,
    ShownRecord,
    in_order,
)
from mrlab.widgets.shuffle.sprites import Point, Shape, Sprite
from mrlab.widgets.shuffle.wording import bare, mono_width

T = TypeVar("T")
Turn = tuple[float, float]  # the positions of the player between which something happens

CALLS_TOLD = 2  # so many calls of the mapper, and of the reducer, get a step to themselves
_UNSAMPLED = "none in the sample"
_LEAST_SHARE = 0.22  # of a step, for one card's flight: any quicker, and the eye loses it


class KeyStory(TypedDict):
    text: str | None
    story: str


class FilmStep(PlayerStep):
    look: float  # where the action is, from left to right, for a window that shows only a part


class FilmScene(TypedDict):
    """What static/shuffle.js plays, in one set of words."""

    name: str
    size: Point
    cardHeight: int
    channel: tuple[float, float]
    steps: list[FilmStep]
    sprites: list[dict[str, object]]
    dots: list[Dots]
    keys: list[KeyStory]


class Film:
    def __init__(self, layout: Layout, labels: str) -> None:
        self._layout, self._sample = layout, layout.sample
        self._says = Captions(layout.sample, labels)
        self._terms = self._says.terms
        self._panels = Panels(layout, self._says)
        self._numbers = {group: number for number, group in enumerate(self._sample.groups)}
        self._steps: list[FilmStep] = []
        self._look = 0.0
        sample = self._sample
        pairs = [(pair.key, pair.value) for pair in sample.pairs + sample.sent]
        pairs += [
            pair for lane in sample.reducers for group in lane.groups for pair in group.outputs
        ]
        self._peers = tuple(dict.fromkeys(bare(half) for pair in pairs for half in pair))
        self._inputs = tuple(record.value for lane in sample.mappers for record in lane.records)
        self._records: dict[ShownRecord, Sprite] = {}
        self._cards: dict[ShownPair, Sprite] = {}  # at the mappers
        self._copies: dict[ShownPair, Sprite] = {}  # at the reducers
        self._rows: dict[Group, list[Sprite]] = {}  # a group's key, and then its values
        self._counts: list[Sprite] = []  # the mappers', which the combiner changes
        self._wall: list[Sprite] = []  # the barrier, which the shuffle opens
        self._input()
        self._look = 0 if sample.reducers else layout.map.start
        self._map()
        if self._sample.reducers:
            self._partition()
            self._combine()
            self._look = layout.channel.middle
            self._barrier()
            self._look = (layout.map.start + layout.reduce.end) / 2
            self._shuffle()
            self._look = WIDTH
            self._sort()
            self._group()
            self._reduce()
        self._step(self._says.end(), seconds=0.6)

    def scene(self) -> FilmScene:
        channel = self._layout.channel if self._sample.reducers else Span(WIDTH, 0)
        return FilmScene(
            name=self._terms.name,
            size=(WIDTH, self._panels.height),
            cardHeight=draw.card_height(self._layout.lines),
            channel=(channel.start, channel.end),
            steps=self._steps,
            sprites=draw.to_json(self._panels.sprites),
            dots=self._panels.dots,
            keys=[KeyStory(text=g.key, story=self._says.lineage(g)) for g in self._numbers],
        )

    def still(self) -> str:
        return draw.last_frame(self._panels.sprites, WIDTH, self._panels.height)

    def _step(self, caption: str, stage: str | None = None, *, seconds: float = 3.5) -> float:
        """Add a step, and give the position at which it begins. It ends 1 later."""
        chapter = stage and self._terms.chapters[STAGES.index(stage)]
        self._steps.append(
            FilmStep(caption=caption, seconds=seconds, chapter=chapter, look=self._look)
        )
        return len(self._steps) - 2

    def _input(self) -> None:
        self._step(self._says.input(), "Input")
        layout = self._layout
        if self._sample.reducers:
            self._wall = self._panels.barrier()
        for mapper in self._sample.mappers:
            for row, record in enumerate(mapper.records):
                at = layout.slot(layout.split, mapper, row)
                self._records[record] = self._record("record", mapper, record, at)

    def _map(self) -> None:
        layout, says, mappers = self._layout, self._says, self._sample.mappers
        slots = {p: at for m in mappers for p, at in layout.pile(layout.map, m, m.pairs).items()}
        waiting = {m: [record for record in m.records if record.key] for m in mappers}
        stage: str | None = "Map"
        for _ in range(CALLS_TOLD):
            if now := [(mapper, records.pop(0)) for mapper, records in waiting.items() if records]:
                told = max(now, key=lambda call: bool(call[1].emitted))
                t = self._step(says.map_call(*told, first=bool(stage)), stage, seconds=4)
                stage = None
                for mapper, record in now:
                    self._map_call(mapper, record, slots, (t + 0.02, t + 0.8))
        t = self._step(says.map_rest(), stage, seconds=4 if any(waiting.values()) else 2.5)
        for mapper, records in waiting.items():
            unknown = [None] if any(pair.record is None for pair in mapper.pairs) else []
            for maybe, turn in _in_turn([*records, *unknown], (t + 0.02, t + 0.9), overlap=0.3):
                self._map_call(mapper, maybe, slots, turn)
        if closing := [(m, r) for m in mappers for r in m.records if r.key is None]:
            t = self._step(says.map_close(*closing[0]), seconds=4)
            for mapper, record in closing:
                self._records[record].enter(t + 0.02, t + 0.1)
                self._map_call(mapper, record, slots, (t + 0.1, t + 0.9))
        for mapper in mappers:
            if len(mapper.tasks) == 1 and not mapper.pairs and not mapper.sent:
                why = _UNSAMPLED if mapper.counts["map_output_records"] else "nothing came out"
                self._panels.remark(layout.map, mapper, why).enter(t + 0.92)
        self._counts = self._count_pairs("emitted", "map_output_records", t + 0.92)
        total = self._panels.total(layout.map, says.counted("map_output_records", self._terms.pair))
        self._counts.append(total.enter(t + 0.92))

    def _map_call(
        self, mapper: MapLane, record: ShownRecord | None, slots: dict[ShownPair, Point], turn: Turn
    ) -> None:
        """The record goes into the mapper, and its pairs come out."""
        start, end = turn
        middle, inside = start + 0.4 * (end - start), self._panels.inside(mapper)
        if record:
            copy = self._record("ghost", mapper, record, self._records[record].place)
            copy.vanish_into(start, middle, inside)
        self._panels.pulse(mapper, middle, end)
        pairs = [pair for pair in mapper.pairs if pair.record is record]
        for pair, flight in _in_turn(pairs, (middle, end)):
            card = self._cards[pair] = self._card("emitted pair", pair, inside, addressed=False)
            card.sources = self._inputs_of([pair])
            card.emerge(*flight, slots[pair])

    def _partition(self) -> None:
        t = self._step(self._says.partition(), "Partition", seconds=4.5)
        for mapper in self._sample.mappers:
            for pair, (start, end) in _in_turn(mapper.pairs, (t + 0.03, t + 0.6)):
                plain = self._cards[pair].leave(start)
                card = self._cards[pair] = self._card("pair", pair, plain.place)
                card.sources = plain.sources
                half = (start + end) / 2
                card.enter(start).go(start, half, scale=1.07).go(half, end)
        t = self._step(self._says.spill(), seconds=3)
        for mapper in self._sample.mappers:
            self._rearrange(self._cards, self._map_pile(mapper, in_order(mapper.pairs)), t)

    def _combine(self) -> None:
        if not self._sample.combiner:
            return
        t = self._step(self._says.combine(), "Combine", seconds=4.5)
        for mapper in self._sample.mappers:
            heads: dict[int, Point] = {}
            for pair in in_order(mapper.pairs):
                card = self._cards[pair]
                head = heads.setdefault(pair.rank, card.place)
                card.go(t + 0.05, t + 0.35, head).leave(t + 0.36)
            for pair, slot in self._map_pile(mapper, mapper.sent).items():
                card = self._card("combined pair", pair, heads.get(pair.rank, slot))
                card.sources = self._inputs_of(p for p in mapper.pairs if p.rank == pair.rank)
                if pair.rank in heads:
                    card.enter(t + 0.36).go(t + 0.36, t + 0.43, scale=1.1 if pair.merged > 1 else 1)
                    card.go(t + 0.43, t + 0.5).go(t + 0.55, t + 0.8, slot)
                else:  # from pairs that are not drawn
                    card.enter(t + 0.75, t + 0.85)
                self._cards[pair] = card
        for count in self._counts:
            count.leave(t + 0.36)
        self._count_pairs("sent", "combine_output_records", t + 0.36)
        fewer = plural(self._sample.shuffled, self._terms.pair)
        total = f"{self._sample.counters['map_output_records']:,} → {fewer}"
        self._panels.total(self._layout.map, total).enter(t + 0.36)

    def _barrier(self) -> None:
        t = self._step(self._says.barrier(), "Barrier", seconds=4)
        for mapper, turn in _in_turn(self._sample.mappers, (t + 0.1, t + 0.85), overlap=0):
            self._panels.tick(mapper).enter(*turn, scale=2)

    def _shuffle(self) -> None:
        layout, terms = self._layout, self._terms
        t = self._step(self._says.shuffle(), "Shuffle", seconds=6)
        for part in self._wall:
            part.go(t + 0.01, t + 0.12, opacity=0, scale=0.05)
        for band in self._panels.flows(t + 0.12, t + 0.93):
            band.enter(t + 0.06, t + 0.16)
        slots: dict[ShownPair, Point] = {}
        for reducer in self._sample.reducers:
            slots |= layout.pile(layout.reduce, reducer, self._sample.arrivals(reducer))
            fetched = reducer.counts["reduce_input_records"]
            count = self._panels.count("fetched", layout.reduce, reducer, fetched, terms.pair)
            count.enter(t + 0.9)
            if len(reducer.tasks) == 1 and not reducer.groups:
                why = _UNSAMPLED if fetched else "nothing came"
                self._panels.remark(layout.reduce, reducer, why).enter(t + 0.9)
        # The pairs are copied, not moved: map output stays on its disk in case a reducer fails.
        turns = zip_longest(*(mapper.sent for mapper in self._sample.mappers))
        pairs = [pair for turn in turns for pair in turn if pair]
        for pair, flight in _in_turn(pairs, (t + 0.14, t + 0.9), overlap=0.75):
            copy = self._copies[pair] = self._card("fetched pair", pair, self._cards[pair].place)
            copy.sources = [self._cards[pair]]
            copy.enter(flight[0]).go(*flight, slots[pair])
        crossing = self._sample.shuffled
        words = plural(crossing, terms.pair) if crossing < 1_000_000 else f"{crossing:,}"
        self._panels.total(layout.channel, words).enter(t + 0.16)

    def _sort(self) -> None:
        layout, t = self._layout, self._step(self._says.sort(), "Sort", seconds=3)
        for reducer in self._sample.reducers:
            pairs = in_order(self._sample.arrivals(reducer))
            self._rearrange(self._copies, layout.pile(layout.reduce, reducer, pairs), t)

    def _group(self) -> None:
        t = self._step(self._says.group(), "Group")
        for reducer, calls in self._layout.calls.items():
            for call in calls:
                self._rows[call.group] = self._gather(reducer, call, t)
        keys = self._says.counted("reduce_input_groups", self._terms.key)
        self._panels.total(self._layout.reduce, keys).enter(t + 0.6)

    def _gather(self, reducer: ReduceLane, call: GroupRows, t: float) -> list[Sprite]:
        """A group's cards come apart: the keys fall together, and the values line up after them."""
        layout, group, row = self._layout, call.group, call.top
        head, name = layout.slot(layout.reduce, reducer, row), group.key or AT_THE_END
        if group.key is None:  # it appears when close() is called
            shapes = draw.line_of_input("", name, call.key_width, layout.lines)
            return [self._add("key", shapes, head, call.key_width, [group], tip="close()")]
        tint, badge = group.partition, _badge(group)
        shapes = self._shapes(name, "", call.key_width, tint, badge)
        first = self._copies[call.pairs[0]].place
        key = self._add("key", shapes, first, call.key_width, [group], tip=name)
        key.sources = [self._cards[pair] for pair in call.pairs]
        parts = [key.enter(t + 0.05, t + 0.15).go(t + 0.2, t + 0.65, head)]
        for pair in call.pairs:
            self._copies[pair].go(t + 0.05, t + 0.2, opacity=0)
        for pair, (x, down, width) in zip(call.pairs, call.values, strict=False):
            left, top = self._copies[pair].place
            shapes = self._shapes("", pair.value, width)
            at = left + max(0, layout.card - width), top
            value = self._add("value", shapes, at, width, [group], tip=pair.value)
            to = layout.slot(layout.reduce, reducer, row + down, x)
            parts.append(value.enter(t + 0.05, t + 0.15).go(t + 0.2, t + 0.65, to))
        if rest := group.received - len(call.values):
            at = layout.slot(layout.reduce, reducer, row + call.rest[1], call.rest[0])
            parts.append(self._more("more values", rest, at, group).enter(t + 0.55, t + 0.7))
        return parts

    def _reduce(self) -> None:
        layout, says = self._layout, self._says
        waiting = {r: [c for c in calls if c.group.key] for r, calls in layout.calls.items()}
        stage: str | None = "Reduce"
        for _ in range(CALLS_TOLD):
            if now := [(reducer, calls.pop(0)) for reducer, calls in waiting.items() if calls]:
                reducer, call = max(now, key=lambda told: told[1].group.received)
                t = self._step(says.reduce_call(reducer, call.group), stage, seconds=4)
                stage = None
                for reducer, call in now:
                    self._reduce_call(reducer, call, (t + 0.02, t + 0.8))
        told = sum(len(calls) for calls in layout.calls.values())
        if stage or any(waiting.values()) or told < self._sample.counters["reduce_input_groups"]:
            t = self._step(says.reduce_rest(), stage)
            for reducer, calls in waiting.items():
                for call, turn in _in_turn(calls, (t + 0.02, t + 0.9), overlap=0.3):
                    self._reduce_call(reducer, call, turn)
        if closing := [(r, c) for r, cs in layout.calls.items() for c in cs if not c.group.key]:
            t = self._step(says.reduce_close(closing[0][0], closing[0][1].group), seconds=4)
            for reducer, call in closing:
                self._rows[call.group][0].enter(t + 0.02, t + 0.1)
                self._reduce_call(reducer, call, (t + 0.1, t + 0.9))
        self._count_output(t + 0.95)

    def _count_output(self, t: float) -> None:
        column, noun = self._layout.output, self._terms.result
        for reducer in self._sample.reducers:
            written = reducer.counts["reduce_output_records"]
            self._panels.count("written", column, reducer, written, noun).enter(t)
        self._panels.total(column, plural(self._sample.written, noun)).enter(t)

    def _reduce_call(self, reducer: ReduceLane, call: GroupRows, turn: Turn) -> None:
        """The key and its values go into the reducer, and its output comes out."""
        layout, group, (start, end) = self._layout, call.group, turn
        middle, inside = (start + end) / 2, self._panels.inside(reducer)
        row, parts = call.output_top, self._rows[group]
        for part in parts:
            copy = self._add("ghost", part.shapes, part.place, part.width, [group])
            copy.vanish_into(start, middle, inside)
        self._panels.pulse(reducer, middle, end)
        width = layout.output.size - 2 * PAD
        outputs = list(enumerate(group.outputs[: call.outputs], row))
        for (down, (key, value)), flight in _in_turn(outputs, (middle, end)):
            shapes = self._shapes(key, value, width, group.partition)
            card = self._add("output", shapes, inside, width, [group], tip=f"({key}, {value})")
            card.sources = parts[-1:]
            card.emerge(*flight, layout.slot(layout.output, reducer, down))
        if rest := group.emitted - call.outputs:
            at = layout.slot(layout.output, reducer, row + call.outputs)
            self._more("more outputs", rest, at, group).enter(end)

    def _shapes(
        self, key: str, value: str, width: float, tint: int | None = None, badge: str = ""
    ) -> list[Shape]:
        lines = self._layout.lines
        return draw.card(key, value, width, lines, tint=tint, badge=badge, peers=self._peers)

    def _add(
        self,
        kind: str,
        shapes: list[Shape],
        at: Point,
        width: float,
        of: Iterable[Group],
        tip: str = "",
    ) -> Sprite:
        groups = list(dict.fromkeys(self._numbers[g] for g in of if g in self._numbers))
        return self._panels.add(kind, shapes, at, width=width, groups=groups, tip=tip)

    def _record(self, kind: str, mapper: MapLane, record: ShownRecord, at: Point) -> Sprite:
        width = self._layout.split.size - 2 * PAD
        key, value = (record.key, record.value) if record.key else ("", AT_THE_END)
        shapes = draw.line_of_input(key, value, width, self._layout.lines, self._inputs)
        groups = [pair.group for pair in mapper.pairs if pair.record is record]
        tip = f"({key}, {value})" if key else "close()"
        return self._add(kind, shapes, at, width, groups, tip)

    def _card(self, kind: str, pair: ShownPair, at: Point, *, addressed: bool = True) -> Sprite:
        width, group = self._layout.card, pair.group
        tint = group.partition if addressed else None
        badge = _badge(group) if addressed or not self._sample.reducers else "?"
        shapes = self._shapes(pair.key, pair.value, width, tint, badge)
        return self._add(kind, shapes, at, width, [group], tip=f"({pair.key}, {pair.value})")

    def _more(self, kind: str, n: int, at: Point, group: Group) -> Sprite:
        shapes = [draw.text(1, 14, f"+{n:,}", "line faint")]
        return self._add(kind, shapes, at, mono_width(f"+{n:,}") + 3, [group], f"{n:,} more")

    def _inputs_of(self, pairs: Iterable[ShownPair]) -> list[Sprite]:
        return list(dict.fromkeys(self._records[pair.record] for pair in pairs if pair.record))

    def _map_pile(self, mapper: MapLane, pairs: list[ShownPair]) -> dict[ShownPair, Point]:
        return self._layout.pile(self._layout.map, mapper, pairs)

    def _rearrange(
        self, cards: dict[ShownPair, Sprite], slots: dict[ShownPair, Point], t: float
    ) -> None:
        for pair, flight in _in_turn(list(slots), (t + 0.05, t + 0.75), overlap=0.9):
            cards[pair].go(*flight, slots[pair])

    def _count_pairs(self, kind: str, counter: str, t: float) -> list[Sprite]:
        column, noun = self._layout.map, self._terms.pair
        return [
            self._panels.count(kind, column, m, m.counts[counter], noun).enter(t)
            for m in self._sample.mappers
        ]


def _badge(group: Group) -> str:
    return "" if group.partition is None else str(group.partition)


def _in_turn(things: Sequence[T], turn: Turn, overlap: float = 0.6) -> list[tuple[T, Turn]]:
    """Share out a stretch of time. With an `overlap` of 1, all would have the whole of it."""
    start, end = turn
    waits = max(0, len(things) - 1)
    each = (end - start) * max(_LEAST_SHARE, 1 / (1 + (1 - overlap) * waits))
    starts = [start + n * (end - start - each) / max(1, waits) for n in range(len(things))]
    return [(thing, (at, at + each)) for thing, at in zip(things, starts, strict=True)]

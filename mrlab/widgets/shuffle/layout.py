"""Where everything stands in a `Shuffle`, and how much of the sample there is room for.

From left to right: splits, mappers, the channel that the shuffle crosses, reducers, outputs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from mrlab.widgets.shuffle.sample import (
    Group,
    Lane,
    MapLane,
    ReduceLane,
    Sample,
    ShownPair,
    in_order,
)
from mrlab.widgets.shuffle.sprites import Point, card_height, card_width
from mrlab.widgets.shuffle.wording import mono_width

WIDTH, TOP = 900, 46
HEAD, PAD, GAP = 25, 6, 8  # a panel's title; inside a panel; between panels
MACHINE, CHANNEL = 32, 92
WHOLE_HEIGHT, SAMPLE_HEIGHT = 600, 470  # a run that can be shown whole may be taller
SHORT_HEIGHT = 325  # for a small window
MOST_ROWS_OF_A_GROUP = 3
AT_THE_END = "(at the end)"  # stands where a record or a key would, for the call of close()
_WIDEST_PILE, _NARROWEST_PILE, _NARROWEST_END = 246, 180, 122


class Span(NamedTuple):
    start: float
    size: float

    @property
    def end(self) -> float:
        return self.start + self.size

    @property
    def middle(self) -> float:
        return self.start + self.size / 2


@dataclass
class GroupRows:
    """A reducer call as it is drawn: a key, its values in rows, and its outputs beside them."""

    group: Group
    pairs: list[ShownPair]
    key_width: float
    values: list[tuple[float, int, float]]  # the x, row and width of those that there is room for
    rest: tuple[float, int]  # where the others are counted
    rows: int
    outputs: int = 0  # how many are drawn
    top: int = 0  # its first row in the lane
    output_top: int = 0


class Layout:
    def __init__(self, sample: Sample, *, across: int, lines: int = 1) -> None:
        """Cards have so many `lines`, and up to `across` narrow ones stand side by side."""
        self.sample, self.lines, self.row = sample, lines, card_height(lines) + 3
        self._share_width(across)
        self.calls = {reducer: self._calls(reducer) for reducer in sample.reducers}
        self.rows: dict[Lane, int] = {lane: self._map_rows(lane) for lane in sample.mappers}
        self.rows |= {lane: self._reduce_rows(lane) for lane in sample.reducers}
        sides: list[list[Lane]] = [[*sample.mappers], [*sample.reducers]]
        self.height = max(150, *map(self._least_height, sides))
        self.lanes = self._stack(sides[0]) | self._stack(sides[1])

    @property
    def cuts_lines(self) -> bool:
        records = (record for mapper in self.sample.mappers for record in mapper.records)
        return _widest((("0", r.value) for r in records), badge=False) + 2 * PAD > self.split.size

    def slot(self, column: Span, lane: Lane, row: int, x: float = 0) -> Point:
        return column.start + PAD + x, self.lanes[lane].start + HEAD + row * self.row

    def pile(self, column: Span, lane: Lane, pairs: list[ShownPair]) -> dict[ShownPair, Point]:
        """Down the first column and then down the next, as one reads a sorted list."""
        deep = max(1, self.room(lane))
        return {
            pair: self.slot(column, lane, n % deep, n // deep * (self.card + 4))
            for n, pair in enumerate(pairs)
        }

    def room(self, lane: Lane) -> int:
        """How many rows of cards the lane could hold."""
        return int((self.lanes[lane].size - HEAD - 3 + 0.01) // self.row)

    def _share_width(self, across: int) -> None:
        sample = self.sample
        groups = [group for reducer in sample.reducers for group in reducer.groups]
        card = max(60, _widest((pair.key, pair.value) for pair in sample.pairs + sample.sent))
        record = _widest((("000", r.value) for m in sample.mappers for r in m.records), badge=False)
        output = _widest((pair for group in groups for pair in group.outputs), badge=False)
        if not sample.reducers:
            self.split = Span(0, min(max(record + 2 * PAD, 340), 420))
            self.map = Span(self.split.end + 2 * MACHINE, WIDTH - self.split.end - 2 * MACHINE)
            self._fit_cards(card, across, self.map.size)
            self.cuts = card > self.card or record + 2 * PAD > self.split.size
            return
        self._fit_cards(card, across, _WIDEST_PILE - 30 * (self.lines - 1))
        pile = max(_NARROWEST_PILE, self.across * (self.card + 4) - 4 + 2 * PAD)
        # A group's key and a value after it take a little more room than they do on one card.
        grouped = max(pile, min(card + 20 + 2 * PAD, _WIDEST_PILE - 10))
        ends = WIDTH - pile - grouped - 2 * MACHINE - CHANNEL
        needs = [min(max(need + 2 * PAD, _NARROWEST_END), 260) for need in (record, output)]
        slack = max(0, min(ends - sum(needs), _WIDEST_PILE - grouped))
        grouped, ends = grouped + slack, ends - slack
        last = max(ends * needs[1] / sum(needs), min(needs[1], ends / 2))
        self.split = Span(0, round(ends - last))
        self.map = Span(self.split.end + MACHINE, pile)
        self.channel = Span(self.map.end, CHANNEL)
        self.reduce = Span(self.channel.end, grouped)
        self.output = Span(self.reduce.end + MACHINE, WIDTH - self.reduce.end - MACHINE)
        # The start of a line of text stands for the whole of it. The start of a row does not.
        rows = any(r.value.startswith("{") for mapper in sample.mappers for r in mapper.records)
        self.cuts = card > self.card or output + 2 * PAD > self.output.size
        self.cuts |= rows and record + 2 * PAD > self.split.size

    def _fit_cards(self, card: int, across: int, panel: float) -> None:
        room = panel - 2 * PAD + 4
        # Cutting a little off a long card is a small price for another column.
        least = max(0.85 * card, min(card, 140))
        self.across = max(1, min(across, int(room // (least + 4))))
        self.card = int(min(card, room / self.across - 4))

    def _calls(self, reducer: ReduceLane) -> list[GroupRows]:
        arrivals = in_order(self.sample.arrivals(reducer))
        room = self.reduce.size - 2 * PAD
        keys = _widest((group.key or AT_THE_END, "") for group in reducer.groups)
        values = _widest((("", pair.value) for pair in arrivals), badge=False)
        key_width = ceil(min(keys, max(room * 0.55, room - values - 5)))
        calls, top, free = [], 0, 0  # the next row, and the first of the rows with no output
        for group in reducer.groups:
            call = _call(group, [pair for pair in arrivals if pair.group is group], key_width, room)
            # What close() emits is often all that there is, so it may use the empty rows above.
            call.top, call.output_top = top, top if group.key else free
            most = min(top - call.output_top + MOST_ROWS_OF_A_GROUP, len(group.outputs))
            call.outputs = most - (most < group.emitted)
            free = call.output_top + most if most else free
            call.rows = max(call.rows, free - top)
            calls.append(call)
            top += call.rows
        return calls

    def _map_rows(self, mapper: MapLane) -> int:
        cards = max(len(mapper.pairs), len(mapper.sent))
        return max(1, len(mapper.records), ceil(cards / self.across))

    def _reduce_rows(self, reducer: ReduceLane) -> int:
        cards = len(self.sample.arrivals(reducer))
        return max(1, sum(call.rows for call in self.calls[reducer]), ceil(cards / self.across))

    def _least_height(self, lanes: list[Lane]) -> float:
        return sum(HEAD + self.rows[lane] * self.row + 3 + GAP for lane in lanes) - GAP

    def _stack(self, lanes: list[Lane]) -> dict[Lane, Span]:
        spans, y = {}, float(TOP)
        for lane in lanes:
            spare = (self.height - self._least_height(lanes)) / len(lanes)
            spans[lane] = Span(y, self._least_height([lane]) + spare)
            y = spans[lane].end + GAP
        return spans


def _widest(pairs: Iterable[Sequence[str]], *, badge: bool = True) -> int:
    return ceil(max((card_width(key, value, badge=badge) for key, value in pairs), default=0))


def _call(group: Group, pairs: list[ShownPair], key_width: float, room: float) -> GroupRows:
    """Set the values after their key, like words in a paragraph, and then count the rest."""
    indent = key_width + 5

    def after(x: float, row: int, width: float) -> tuple[float, int]:
        return (x, row) if x + width <= room else (indent, row + 1)

    def end(x: float, row: int, shown: int) -> tuple[float, int]:
        rest = group.received - shown
        return after(x, row, mono_width(f"+{rest:,}")) if rest else (x, row)

    values: list[tuple[float, int, float]] = []
    cursor = indent, 0
    for pair in pairs:
        width = min(ceil(card_width("", pair.value, badge=False)), room - indent)
        x, row = after(*cursor, width)
        if end(x + width + 3, row, len(values) + 1)[1] >= MOST_ROWS_OF_A_GROUP:
            break
        values.append((x, row, width))
        cursor = x + width + 3, row
    rest = end(*cursor, len(values))
    return GroupRows(group, pairs, key_width, values, rest, rows=rest[1] + 1)


def lay_out(sample: Sample, height: float | None = None) -> Layout:
    """The whole sample if it fits, and otherwise a sample. `height` asks for a smaller picture."""
    if sample.complete:
        cuts = Layout(sample, across=1).cuts
        # A second column of cards takes its width from the input, which may cut its lines.
        squeezes = Layout(sample, across=2).cuts_lines and not Layout(sample, across=1).cuts_lines
        tries = [(1, 2, SAMPLE_HEIGHT)] * cuts
        tries += [(1, 1, 440 if squeezes else 380), (2, 1, 440), (4, 1, WHOLE_HEIGHT)]
        for across, lines, tallest in tries:
            layout = Layout(sample, across=across, lines=lines)
            if layout.height <= min(tallest, height or tallest):
                return layout
    return _as_many_as_fit(sample, height or SAMPLE_HEIGHT)


def _as_many_as_fit(sample: Sample, height: float) -> Layout:
    """The first few records, and as many of their most interesting keys as there is room for."""
    rows = (height / len(sample.mappers) - HEAD - GAP) // (card_height(1) + 3)
    sample = sample.with_records(max(1, int(rows)))
    chosen: set[Group] = set()
    layout = Layout(sample.with_groups(chosen, each=0), across=4)
    tallest = max(height, layout.height)
    for group in sample.by_interest():
        trial = Layout(sample.with_groups(chosen | {group}, each=2), across=4)
        if trial.height <= tallest or not chosen:
            chosen, layout = chosen | {group}, trial
    return layout

"""Where everything stands in a `Shuffle`, and how much of the cast there is room for.

From left to right: splits, mappers, the channel that the shuffle crosses, reducers, outputs.
"""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from mrlab.widgets.shuffle_cast import Cast, Group, Lane, Mapper, Pair, Reducer, in_order
from mrlab.widgets.shuffle_sprites import Point, card_width, mono_width

WIDTH, TOP = 900, 46
ROW, HEAD, PAD, GAP = 23, 25, 6, 8  # a card and its gap; a panel's title; inside; between panels
MACHINE, CHANNEL = 32, 92
WHOLE_HEIGHT, SAMPLE_HEIGHT = 600, 440  # a run that can be shown whole may be taller
MOST_ROWS_OF_A_GROUP = 3
_WIDEST_PILE, _NARROWEST_PILE, _NARROWEST_END = 240, 180, 122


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
class Call:
    """A reducer call as it is drawn: a key, its values in rows, and its outputs beside them."""

    group: Group
    pairs: list[Pair]
    key_width: float
    values: list[tuple[float, int, float]]  # the x, row and width of those that there is room for
    rest: tuple[float, int]  # where the others are counted
    outputs: int
    rows: int


class Layout:
    def __init__(self, cast: Cast, *, across: int) -> None:
        """`across` is how many cards may stand side by side in a pile, if they are narrow."""
        self.cast = cast
        self._share_width(across)
        self.calls = {reducer: self._calls(reducer) for reducer in cast.reducers}
        self.rows: dict[Lane, int] = {lane: self._map_rows(lane) for lane in cast.mappers}
        self.rows |= {lane: self._reduce_rows(lane) for lane in cast.reducers}
        sides: list[list[Lane]] = [[*cast.mappers], [*cast.reducers]]
        self.height = max(150, *map(self._least_height, sides))
        self.lanes = self._stack(sides[0]) | self._stack(sides[1])

    def slot(self, column: Span, lane: Lane, row: int, x: float = 0) -> Point:
        return column.start + PAD + x, self.lanes[lane].start + HEAD + row * ROW

    def pile(self, column: Span, lane: Lane, pairs: list[Pair]) -> dict[Pair, Point]:
        """Down the first column and then down the next, as one reads a sorted list."""
        deep = max(1, self.room(lane))
        return {
            pair: self.slot(column, lane, n % deep, n // deep * (self.card + 4))
            for n, pair in enumerate(pairs)
        }

    def room(self, lane: Lane) -> int:
        """How many rows of cards the lane could hold."""
        return int((self.lanes[lane].size - HEAD - 3 + 0.01) // ROW)

    def _share_width(self, across: int) -> None:
        cast = self.cast
        cards = [card_width(pair.key, pair.value) for pair in cast.pairs + cast.sent]
        records = [r for mapper in cast.mappers for r in mapper.records]
        lines = max((card_width("000", r.value, badge=False) for r in records), default=0)
        card = max([60, *cards])
        if not cast.reducers:
            self.split = Span(0, min(max(lines + 2 * PAD, 260), 420))
            self.map = Span(self.split.end + 2 * MACHINE, WIDTH - self.split.end - 2 * MACHINE)
            self._fit_cards(card, across, self.map.size)
            return
        self._fit_cards(card, across, _WIDEST_PILE)
        pile = max(_NARROWEST_PILE, self.across * (self.card + 4) - 4 + 2 * PAD)
        written = [pair for r in cast.reducers for group in r.groups for pair in group.outputs]
        outputs = max((card_width(key, value, badge=False) for key, value in written), default=0)
        ends = WIDTH - 2 * pile - 2 * MACHINE - CHANNEL
        needs = [min(max(need + 2 * PAD, _NARROWEST_END), 260) for need in (lines, outputs)]
        last = max(ends * needs[1] / sum(needs), min(needs[1], ends / 2))
        self.split = Span(0, round(ends - last))
        self.map = Span(self.split.end + MACHINE, pile)
        self.channel = Span(self.map.end, CHANNEL)
        self.reduce = Span(self.channel.end, pile)
        self.output = Span(self.reduce.end + MACHINE, WIDTH - self.reduce.end - MACHINE)

    def _fit_cards(self, card: float, across: int, panel: float) -> None:
        room = panel - 2 * PAD + 4
        # Cutting a little off the longest card is a small price for another column.
        self.across = max(1, min(across, int(room // (0.85 * card + 4))))
        self.card = int(min(card + 1, room / self.across - 4))

    def _calls(self, reducer: Reducer) -> list[Call]:
        arrivals = in_order(self.cast.arrivals(reducer))
        room = self.reduce.size - 2 * PAD
        keys = [card_width(group.key or "close()", "") for group in reducer.groups]
        key_width = ceil(min(max(keys, default=0), room * 0.55))
        return [
            _call(group, [pair for pair in arrivals if pair.group is group], key_width, room)
            for group in reducer.groups
        ]

    def _map_rows(self, mapper: Mapper) -> int:
        cards = max(len(mapper.pairs), len(mapper.sent))
        return max(1, len(mapper.records), ceil(cards / self.across))

    def _reduce_rows(self, reducer: Reducer) -> int:
        cards = len(self.cast.arrivals(reducer))
        return max(1, sum(call.rows for call in self.calls[reducer]), ceil(cards / self.across))

    def _least_height(self, lanes: list[Lane]) -> float:
        return sum(HEAD + self.rows[lane] * ROW + 3 + GAP for lane in lanes) - GAP

    def _stack(self, lanes: list[Lane]) -> dict[Lane, Span]:
        spans, y = {}, float(TOP)
        for lane in lanes:
            spare = (self.height - self._least_height(lanes)) / len(lanes)
            spans[lane] = Span(y, self._least_height([lane]) + spare)
            y = spans[lane].end + GAP
        return spans


def _call(group: Group, pairs: list[Pair], key_width: float, room: float) -> Call:
    """Set the values after their key like words in a paragraph, and leave room to count the rest."""
    values: list[tuple[float, int, float]] = []
    indent = key_width + 5
    x, row = indent, 0
    for shown, pair in enumerate(pairs, 1):
        note = mono_width(f"+{group.received - shown:,}") if shown < group.received else 0
        width = ceil(min(card_width("", pair.value, badge=False), room - indent))
        wraps = x + width > room
        on_last_row = row + wraps >= MOST_ROWS_OF_A_GROUP - 1
        if row + wraps >= MOST_ROWS_OF_A_GROUP:
            break
        if on_last_row and (indent if wraps else x) + width + 3 + note > room + 3 * (not note):
            break
        x, row = (indent, row + 1) if wraps else (x, row)
        values.append((x, row, width))
        x += width + 3
    if len(values) < group.received and x + mono_width(f"+{group.received - len(values):,}") > room:
        x, row = indent, row + 1
    whole = group.emitted <= MOST_ROWS_OF_A_GROUP
    outputs = group.emitted if whole else MOST_ROWS_OF_A_GROUP - 1
    rows = max(row + 1, min(group.emitted, MOST_ROWS_OF_A_GROUP))
    return Call(group, pairs, key_width, values, (x, row), outputs, rows)


def lay_out(cast: Cast, height: float | None = None) -> Layout:
    """The whole cast if it fits, and otherwise as many of the most interesting keys as do."""
    if cast.complete:
        for across, tallest in [(1, 380), (2, SAMPLE_HEIGHT), (4, WHOLE_HEIGHT)]:
            if (layout := Layout(cast, across=across)).height <= min(tallest, height or tallest):
                return layout
    each = 4 if cast.complete else 2
    chosen: set[Group] = set()
    layout = Layout(cast.only(chosen, each=each), across=4)
    tallest = max(height or SAMPLE_HEIGHT, layout.height)
    for group in cast.by_interest():
        trial = Layout(cast.only(chosen | {group}, each=each), across=4)
        if trial.height <= tallest or not chosen:
            chosen, layout = chosen | {group}, trial
    records = max(min(layout.room(mapper) for mapper in layout.cast.mappers), 1)
    return Layout(cast.only(chosen, each=each, records=records), across=4)

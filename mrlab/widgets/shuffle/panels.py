"""The fixed parts of a `Shuffle`: panels and their counts, the barrier, and the flows."""

from typing import Any, TypedDict

from mrlab.display import plural
from mrlab.drawing.svg import text_width
from mrlab.widgets.shuffle import sprites as draw
from mrlab.widgets.shuffle.captions import Captions
from mrlab.widgets.shuffle.layout import HEAD, PAD, TOP, Layout, Span
from mrlab.widgets.shuffle.sample import Lane, MapLane, ReduceLane
from mrlab.widgets.shuffle.sprites import Point, Pose, Shape, Sprite

MOST_DOTS = 300
_THICKEST_PAIR = 6

Route = tuple[MapLane, ReduceLane]


class Flow(TypedDict):
    """The band from a mapper to a reducer."""

    start: Point
    end: Point
    thickness: float
    partition: int | None  # None: several reducers share the lane


class Dots(Flow):
    """Pairs that have no card, and cross on a band."""

    count: int
    times: tuple[float, float]


class Panels:
    """Holds every sprite, from the back of the picture to the front."""

    def __init__(self, layout: Layout, says: Captions) -> None:
        self._layout, self._says, self._sample = layout, says, layout.sample
        self.sprites: list[Sprite] = []
        self.dots: list[Dots] = []
        self.height = TOP + layout.height + (24 if says.sample_note() else 2)
        self._names: dict[tuple[Span, Lane], float] = {}  # how wide each panel's name is
        self._left_side()
        if self._sample.reducers:
            self._right_side()
        for lane in layout.lanes:
            name = says.terms.mapper if isinstance(lane, MapLane) else says.terms.reducer
            shapes = draw.machine(person=says.census)
            self.add("machine", shapes, self.machine_of(lane), tip=f"The {name}")
        if note := says.sample_note():
            self.label("note", (0, self.height - 5), note, "small faint")

    def add(self, kind: str, shapes: list[Shape], at: Point = (0, 0), **more: Any) -> Sprite:
        self.sprites.append(Sprite(kind, shapes, [Pose(0, *at)], **more))
        return self.sprites[-1]

    def label(self, kind: str, at: Point, words: str, style: str) -> Sprite:
        return self.add(kind, [draw.text(0, 0, words, style)], at)

    def total(self, column: Span, words: str) -> Sprite:
        """A count for the whole job, under a column's heading."""
        return self.label("total", (column.middle, 35), words, "small faint mid")

    def count(self, kind: str, column: Span, lane: Lane, n: int, noun: str) -> Sprite:
        """A count for one lane, in its panel's corner. It drops the noun if it must."""
        words = plural(n, noun)
        if text_width(words, 12) > column.size - 2 * PAD - self._names[column, lane]:
            words = f"{n:,}"
        corner = column.end - PAD - 1, self._layout.lanes[lane].start + 17
        return self.label(kind, corner, words, "small faint end")

    def remark(self, column: Span, lane: Lane, words: str) -> Sprite:
        """Says why a panel is empty."""
        middle = column.middle, self._layout.lanes[lane].middle + HEAD / 2 + 1
        return self.label("remark", middle, words, "small faint mid")

    def machine_of(self, lane: Lane) -> Point:
        layout = self._layout
        before, after = (
            (layout.split, layout.map)
            if isinstance(lane, MapLane)
            else (layout.reduce, layout.output)
        )
        return (before.end + after.start) / 2, layout.lanes[lane].middle

    def inside(self, lane: Lane) -> Point:
        """Where a shrunken card has its corner when it is in the lane's machine."""
        x, y = self.machine_of(lane)
        return x - 10, y - 2

    def pulse(self, lane: Lane, start: float, end: float) -> None:
        """A ring spreads from a machine while the user's function runs."""
        ring = self.add("ghost", [draw.box(-13, -13, 26, 26, "ring", rx=13)], self.machine_of(lane))
        ring.enter(start).go(start, end, opacity=0, scale=1.7)

    def tick(self, mapper: MapLane) -> Sprite:
        name = self._names[self._layout.map, mapper]
        at = self._layout.map.start + PAD + name + 5, self._layout.lanes[mapper].start + 12
        return self.add("done", [draw.path("M0 0l4 4 7-9", "tick")], at)

    def barrier(self) -> list[Sprite]:
        """Its upper half, its lower half, and its name."""
        x, half = self._layout.channel.middle, self._layout.height / 2
        leaves = [
            self.add("barrier", [draw.path(f"M0 0v{reach:.0f}", "wall")], (x, y))
            for y, reach in [(TOP, half - 14), (TOP + 2 * half, 14 - half)]
        ]
        name = self.label("barrier", (x, TOP + half + 4), self._says.terms.barrier, "name mid")
        return [*leaves, name]

    def flows(self, start: float, end: float) -> list[Sprite]:
        """A band for each mapper and reducer, as thick as the number of pairs between them."""
        flows, says, bands = self._flows(), self._says, []
        for (m, r), flow in flows.items():
            pairs = plural(self._sample.flow(m, r), says.terms.pair)
            tip = f"{says.name('mapper', m)} → {says.name('reducer', r)}: {pairs}"
            bands.append(self.add("flow", [draw.band(**flow)], tip=tip))
        self._scatter_dots(flows, (start, end))
        return bands

    def _flows(self) -> dict[Route, Flow]:
        sample, lanes, channel = self._sample, self._layout.lanes, self._layout.channel
        sizes = {(m, r): sample.flow(m, r) for m in sample.mappers for r in sample.reducers}
        loads = {lane: sum(n for ends, n in sizes.items() if lane in ends) for lane in lanes}
        fits = [0.8 * lanes[lane].size / load for lane, load in loads.items() if load]
        scale = min([_THICKEST_PAIR, *fits])
        y = {lane: lanes[lane].middle - loads[lane] * scale / 2 for lane in lanes}
        flows = {}
        for (m, r), n in sizes.items():
            if n:
                start, end = (channel.start, y[m]), (channel.end, y[r])
                partition = r.tasks[0] if len(r.tasks) == 1 else None
                flows[m, r] = Flow(start=start, end=end, thickness=n * scale, partition=partition)
                y[m], y[r] = y[m] + n * scale, y[r] + n * scale
        return flows

    def _scatter_dots(self, flows: dict[Route, Flow], times: tuple[float, float]) -> None:
        """The pairs that have no card cross as dots, shared among the flows in proportion."""
        unseen = {
            (m, r): self._sample.flow(m, r) - sum(pair.group in r.groups for pair in m.sent)
            for m, r in flows
        }
        share = min(1, MOST_DOTS / max(1, sum(unseen.values())))
        for route, flow in flows.items():
            if dots := round(unseen[route] * share):
                self.dots.append(Dots(**flow, count=dots, times=times))

    def _left_side(self) -> None:
        layout, says, terms = self._layout, self._says, self._says.terms
        self._heading(layout.split, terms.columns[0])
        and_output = "" if self._sample.reducers else f" and {terms.columns[-1].lower()}"
        self._heading(layout.map, terms.columns[1] + and_output)
        self.total(layout.split, says.counted("map_input_records", terms.record))
        for mapper in self._sample.mappers:
            self._panel(layout.split, mapper, says.name("split", mapper)).tip = mapper.label
            self._panel(layout.map, mapper, says.name("mapper", mapper))
            self.count(
                "read", layout.split, mapper, mapper.counts["map_input_records"], terms.record
            )
            if len(mapper.tasks) > 1:
                self.remark(layout.split, mapper, f"{terms.split}s, not drawn")
                self.remark(layout.map, mapper, f"{terms.mapper}s, not drawn")

    def _right_side(self) -> None:
        layout, says = self._layout, self._says
        columns = [layout.channel, layout.reduce, layout.output]
        for column, heading in zip(columns, says.terms.columns[2:], strict=True):
            self._heading(column, heading)
        for reducer in self._sample.reducers:
            alone = len(reducer.tasks) == 1
            self._panel(layout.reduce, reducer, says.name("reducer", reducer), tinted=alone)
            self._panel(layout.output, reducer, says.name("output", reducer))
            if not alone:
                self.remark(layout.reduce, reducer, f"{says.terms.reducer}s, not drawn")

    def _heading(self, column: Span, words: str) -> None:
        self.label("heading", (column.middle, 17), words, "heading mid")

    def _panel(self, column: Span, lane: Lane, name: str, *, tinted: bool = False) -> Sprite:
        span = self._layout.lanes[lane]
        style = "panel" + draw.paint(lane.tasks[0] if tinted else None)
        shapes = [
            draw.box(0, 0, column.size, span.size, style),
            draw.text(PAD + 1, 17, name, "name"),
        ]
        self._names[column, lane] = text_width(name, 13) + 9
        return self.add("panel", shapes, (column.start, span.start))

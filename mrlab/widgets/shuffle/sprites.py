"""The things that a `Shuffle` draws. A sprite never changes its looks: it moves, shrinks and fades.

static/shuffle.js plays the sprites' tracks, and the still shows where the tracks end.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from mrlab.drawing.palette import COLOURS
from mrlab.drawing.svg import document, tag, text_width
from mrlab.widgets import bundle
from mrlab.widgets.shuffle.wording import Peers, bare, mono_width, without_names, wrap

Point = tuple[float, float]

LEADING, BADGE, MARGIN = 14, 16, 5
SHRUNK = 0.15  # the scale of a card inside a machine
_INSTANT = 0.002
_PERSON = "M0-8a4 4 0 1 0 .01 0zM-7 8a7 7 0 0 1 14 0z"
_ARROW = "M-7-2h7v-4l7 6-7 6v-4h-7z"


class Shape(NamedTuple):
    tag: str  # of an SVG element
    attributes: dict[str, Any]
    text: str = ""


class Pose(NamedTuple):
    time: float  # a position of the player
    x: float
    y: float
    opacity: float = 1
    scale: float = 1


@dataclass(eq=False)
class Sprite:
    kind: str
    shapes: list[Shape]
    track: list[Pose]
    width: float = 0
    tip: str = ""
    groups: list[int] = field(default_factory=list)  # following one of these lights it up
    sources: list["Sprite"] = field(default_factory=list)  # threads lead here from these

    @property
    def place(self) -> Point:
        """Where its track has got to."""
        return self.track[-1].x, self.track[-1].y

    def go(self, start: float, end: float, to: Point | None = None, **pose: float) -> Self:
        """Wait until `start`, and by `end` have moved to a place, an opacity or a scale."""
        last = self.track[-1]
        x, y = to or self.place
        self.track.append(last._replace(time=max(start, last.time)))
        self.track.append(Pose(end, x, y, **pose))
        return self

    def enter(self, time: float, until: float | None = None, **pose: float) -> Self:
        """Be out of sight until `time`, and then appear: at once, or by `until`."""
        self.track = [Pose(0, *self.place, opacity=0, **pose)]
        return self.go(time - _INSTANT, until or time)

    def emerge(self, start: float, end: float, to: Point) -> Self:
        """Come out of the machine that it is in."""
        self.track = [Pose(0, *self.place, opacity=0, scale=SHRUNK)]
        return self.go(start, end, to)

    def vanish_into(self, start: float, end: float, machine: Point) -> Self:
        return self.enter(start).go(start, end, machine, opacity=0, scale=SHRUNK)

    def leave(self, time: float) -> Self:
        return self.go(time - _INSTANT, time, opacity=0)


def card_width(key: str, value: str, *, badge: bool = True) -> float:
    """The width at which nothing on a card of one line is cut."""
    return mono_width(" ".join(filter(None, map(bare, [key, value])))) + 2 * MARGIN + BADGE * badge


def card_height(lines: int) -> int:
    return 6 + LEADING * lines


def card(
    key: str,
    value: str,
    width: float,
    lines: int,
    *,
    tint: int | None = None,
    badge: str = "",
    peers: Peers = (),
) -> list[Shape]:
    """A key on the left and a value on the right. The badge says in figures what the tint says."""
    height, left = card_height(lines), MARGIN
    shapes = [box(0, 0, width, height, f"card{paint(tint)}", rx=4)]
    if badge:
        wide = max(BADGE, round(text_width(badge, 12)) + 2)
        shapes += [box(0, 0, wide, height, f"badge{paint(tint)}", rx=4)]
        shapes += [text(wide / 2, height / 2 + 4, badge, f"on{paint(tint)}")]
        left += wide
    return shapes + _side_by_side(
        bare(key), bare(value), (left, width), lines, ("key", "value"), peers
    )


def line_of_input(key: str, value: str, width: float, lines: int, peers: Peers = ()) -> list[Shape]:
    """A record. Its value matters most, so a long key and the names of fields give way to it."""
    if in_its_file := re.search(r", (\d+)\)+$", key):
        key = in_its_file[1]
    shorten: Callable[[str], str] = bare
    if value.startswith("{'") and card_width(key, value, badge=False) > width * (1 + lines) / 2:
        shorten = without_names
    edges, peers = (MARGIN, width), tuple(map(shorten, peers))
    words = _side_by_side(bare(key), shorten(value), edges, lines, ("line faint", "line"), peers)
    return [box(0, 0, width, card_height(lines), "card", rx=2), *words]


def _side_by_side(
    key: str,
    value: str,
    edges: tuple[float, float],
    lines: int,
    styles: tuple[str, str],
    peers: Peers,
) -> list[Shape]:
    """Share the room between a key and its value. The shorter of the two is spared."""
    left, right = edges[0], edges[1] - MARGIN
    room = right - left + 0.5 - (mono_width(" ") if key and value else 0)
    share = 0.55 if styles[0] == "key" else 0.35
    keys = wrap(key, max(room * share, room - mono_width(value)), lines, peers)
    taken = max(map(mono_width, keys), default=0)
    values = wrap(value, room - taken, lines, peers)
    indent = left + taken + (mono_width(" ") if key else 0)
    flush_right = styles[1] == "value" and len(values) == 1
    columns = [
        (keys, left, styles[0]),
        (values, right, "value") if flush_right else (values, indent, "line"),
    ]
    return [
        text(x, LEADING * (1 + n + (lines - len(rows)) / 2), row, style)
        for rows, x, style in columns
        for n, row in enumerate(rows)
    ]


def paint(partition: int | None) -> str:
    """What to add to a shape's style to give it a partition's colour."""
    return "" if partition is None else f" p{partition % len(COLOURS)}"


def machine(*, person: bool) -> list[Shape]:
    """Stands for the user's function, centred on the origin."""
    glyph = _PERSON if person else _ARROW
    return [box(-13, -13, 26, 26, "machine", rx=13), path(glyph, "glyph")]


def box(x: float, y: float, width: float, height: float, style: str, rx: int = 7) -> Shape:
    size = {"width": round(width), "height": round(height), "rx": rx}
    return Shape("rect", {"x": round(x), "y": round(y), **size, "class": style})


def text(x: float, y: float, words: str, style: str) -> Shape:
    return Shape("text", {"x": round(x), "y": round(y), "class": style}, words)


def path(outline: str, style: str) -> Shape:
    return Shape("path", {"d": outline, "class": style})


def band(start: Point, end: Point, thickness: float, partition: int | None) -> Shape:
    """A flow, from the point at its top left to the one at its top right."""
    (x0, y0), (x1, y1) = start, end
    across, down = round(x1 - x0), round(y1 - y0, 1)
    half, thickness = across // 2, round(thickness, 2)
    there = f"c{half} 0 {half} {down:g} {across} {down:g}"
    back = f"c{-half} 0 {-half} {-down:g} {-across} {-down:g}"
    return path(f"M{x0:.0f} {y0:.1f}{there}v{thickness:g}{back}z", f"band{paint(partition)}")


def to_json(sprites: list[Sprite]) -> list[dict[str, object]]:
    """The fields of each `Sprite`, with its sources as their places in the list."""
    numbers = {sprite: number for number, sprite in enumerate(sprites)}
    return [
        vars(sprite)
        | {
            "track": [[round(part, 3) for part in pose] for pose in sprite.track],
            "sources": [numbers[source] for source in sprite.sources],
        }
        for sprite in sprites
    ]


def last_frame(sprites: list[Sprite], width: float, height: float) -> str:
    """An SVG document of how the film ends, in the styles of shuffle.css."""
    parts = [bundle.still_styles("shuffle")]
    for sprite in sprites:
        x, y = map(round, sprite.place)
        for name, attributes, words in sprite.shapes if sprite.track[-1].opacity else []:
            moved = {"transform": f"translate({x} {y})"}
            if name != "path":
                moved = {"x": attributes["x"] + x, "y": attributes["y"] + y}
            parts.append(tag(name, "", words, **attributes | moved))
    return document(width, height, *parts, border=8)

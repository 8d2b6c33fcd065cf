"""The bottom of the GFS picture: each replica's bytes, one above another, and the regions."""

from mrlab.display import clip, plural
from mrlab.drawing.svg import Svg, tag
from mrlab.gfs.judging.frames import ReplicaFrame, SpanFrame
from mrlab.gfs.judging.regions import Region
from mrlab.gfs.master.metadata import HIDDEN
from mrlab.widgets.gfs.moments import Moment
from mrlab.widgets.gfs.shapes import WIDTH, box, first_to_fit, lowered, text

ROW, HEADING = 33, 20
LEFT, GAP = 110, 10
MOST_ROWS = 6
MOST_SPANS = 48  # of one replica; more than these would be too thin to see
NARROWEST_LETTER = 7.5
SPAN_WORDS = {
    "duplicate": ("duplicate, earlier try", "duplicate", "dup", "d"),
    "fragment": ("fragment", "frag", "f"),
    "padding": ("padding", "pad", "p"),
    "hole": ("hole", "h"),
    "append": ("record",),
    "write": ("write",),
}
REGION_WORDS = {
    "defined": ("✓ defined", "✓"),
    "consistent": ("= consistent but undefined", "= consistent", "="),
    "inconsistent": ("≠ inconsistent", "≠"),
}


class Replicas:
    """One size and one scale for a whole history, so that nothing jumps as it plays."""

    def __init__(
        self,
        chunk_size: int,
        moments: list[Moment],
        width: int = WIDTH,
        most_spans: int = MOST_SPANS,
    ) -> None:
        self.chunk_size, self.width, self.most_spans = chunk_size, width, most_spans
        self.rows = min(MOST_ROWS, max(len(_holders(moment)) for moment in moments) or 3)
        self.height = HEADING + self.rows * ROW + 38 if chunk_size else 0
        columns = max(1, *(len(moment.chunks) for moment in moments))
        self.column = (width - LEFT - 1 - GAP * (columns - 1)) / columns
        copies = (c for m in moments for k in m.chunks.values() for c in k["replicas"].values())
        longest = max((copy["spans"][-1]["end"] for copy in copies if copy["spans"]), default=0)
        # A few bytes in a 64 MB chunk would be invisible, so only its start is drawn.
        self.bytes_shown = chunk_size if chunk_size <= 32 else min(chunk_size, max(32, longest))
        self.scale = self.column / (self.bytes_shown or 1)
        self._drawn: dict[tuple[object, ...], Svg] = {}

    def parts(self, moment: Moment) -> list[Svg]:
        if not self.chunk_size:  # a history with no files
            return []
        name, hidden, _ = (moment.path or "No file").partition(HIDDEN)
        title = clip(name, 7) + " (deleted)" if hidden else clip(name, 14)
        parts = [tag("g", "", tag("title", "", name), text("bold", title, 2, 14))]
        if not moment.chunks:
            words = "No chunks yet. A write or an append makes one."
            height = self.rows * ROW - 4
            empty = box("room gap", LEFT, HEADING, self.width - LEFT - 1, height)
            middle = (LEFT + self.width) / 2, HEADING + height / 2 + 4
            return [*parts, empty, text("mid faint", words, *middle)]
        lefts = {place: LEFT + n * (self.column + GAP) for n, place in enumerate(moment.chunks)}
        parts += [self._heading(moment, place, x) for place, x in lefts.items()]
        holders = _holders(moment)[: self.rows]
        for n, server in enumerate(holders):
            parts.append(lowered(HEADING + n * ROW, self._server(moment, server, lefts)))
        parts.append(lowered(HEADING + len(holders) * ROW, self._regions(moment, lefts)))
        return parts

    def _heading(self, moment: Moment, place: int, x: float) -> Svg:
        chunk = moment.chunks[place]
        words = f"chunk {chunk['handle']} · version {chunk['version']}"
        more = [f"{place + 1} of {moment.chunk_count}"] * (moment.chunk_count > len(moment.chunks))
        if self.bytes_shown < self.chunk_size:
            more.append(f"first {self.bytes_shown:,} of {plural(self.chunk_size, 'byte')}")
        if (hidden := len(_holders(moment)) - self.rows) > 0:
            more.append(f"{plural(hidden, 'server')} not shown")
        wordings = (" · ".join([words, *more[:n]]) for n in range(len(more), -1, -1))
        return text(
            "",
            first_to_fit(self.column, *wordings, f"chunk {chunk['handle']} · v{chunk['version']}"),
            x,
            14,
        )

    def _server(self, moment: Moment, server: str, lefts: dict[int, float]) -> Svg:
        copies = {
            p: c["replicas"][server] for p, c in moment.chunks.items() if server in c["replicas"]
        }
        states = ["crashed"] * (server in moment.down)
        states += ["stale"] * any(copy["stale"] for copy in copies.values())
        states += ["corrupt"] * any(copy["corrupt"] for copy in copies.values())
        versions = " ".join(dict.fromkeys(f"v{copy['version']}" for copy in copies.values()))
        wordings = ", ".join([versions, *states]), ", ".join(states), *states
        words = first_to_fit(LEFT - 6, *wordings, letter=6.8)
        return tag(
            "g",
            "holder",
            text("", server, 2, 12),
            text("small " + ("alarm bold" if states else "faint"), words, 2, 26),
            *(self._replica(c, lefts[p], server in moment.down) for p, c in copies.items()),
            data_node=server,
        )

    def _replica(self, copy: ReplicaFrame, x: float, down: bool) -> Svg:
        spans = copy["spans"]
        if len(spans) > self.most_spans:  # ordinary ones merge, and odd ones are drawn over them
            odd = [span for span in spans if span["kind"] not in ("write", "append")]
            whole = SpanFrame(start=0, end=spans[-1]["end"], kind="append", operation=0, data=b"")
            spans = [whole, *odd[-self.most_spans :]]
        rot = (
            box("rot", x + offset * self.scale, 0, max(self.scale, 3), ROW - 4, 2)
            for offset in copy["rot"]
        )
        return tag(
            "g",
            "replica" + " unusable" * (down or copy["stale"]),
            box("room", x, 0, self.column, ROW - 4),
            *(self._span(span, x, copy["rot"]) for span in spans),
            *rot,
        )

    def _span(self, span: SpanFrame, left: float, rot: list[int]) -> Svg:
        """Drawn once, since a span stays as it is through most of a history."""
        key = (left, *span.values(), *rot)
        if key not in self._drawn:
            self._drawn[key] = self._new_span(span, left, rot)
        return self._drawn[key]

    def _new_span(self, span: SpanFrame, left: float, rot: list[int]) -> Svg:
        start, end, kind = span["start"], span["end"], span["kind"]
        x, width = left + start * self.scale, max((end - start) * self.scale, 1)
        tone = "" if kind in ("hole", "padding") else f" tone{span['operation'] % 4}"
        rotten = any(start <= offset < end for offset in rot)
        wordings = ("rotten", "rot") if rotten else SPAN_WORDS[kind]
        words = first_to_fit(width - 2, *wordings, letter=6.4)
        return tag(
            "g",
            f"span {kind}{tone}",
            tag("title", "", f"{SPAN_WORDS[kind][0]}, from {start:,} to {end:,}"),
            box("", x, 0, width, ROW - 4, 3),
            self._letters(span, x, width, rot),
            text("mid small", words, x + width / 2, 26),
        )

    def _letters(self, span: SpanFrame, x: float, width: float, rot: list[int]) -> Svg:
        length = span["end"] - span["start"]
        if self.scale < NARROWEST_LETTER:
            words = first_to_fit(width - 4, plural(length, "byte"), f"{length:,}")
            return text("mid small", words, x + width / 2, 13)
        data = bytes(length) if span["kind"] in ("hole", "padding") else span["data"]
        letters = ["#" if span["start"] + n in rot else _letter(b) for n, b in enumerate(data)]
        places = " ".join(f"{x + (n + 0.5) * self.scale:.0f}" for n in range(len(letters)))
        return tag(
            "text", "mid bytes" + " tight" * (self.scale < 9), "".join(letters), x=places, y=14
        )

    def _regions(self, moment: Moment, lefts: dict[int, float]) -> Svg:
        parts = [text("", "regions", 2, 16)]
        for place, left in lefts.items():
            base, last_number = place * self.chunk_size, -99.0
            inside = [
                r for r in moment.regions if r.start < base + self.chunk_size and r.end > base
            ]
            edges = set()
            if len(inside) > self.most_spans:
                inside = _merged(inside)[-self.most_spans :]
            for region in inside:
                start, end = max(region.start - base, 0), min(region.end - base, self.bytes_shown)
                x, width = left + start * self.scale, max((end - start) * self.scale, 1)
                words = first_to_fit(width - 2, *REGION_WORDS[region.label], letter=6.4)
                content = box("", x, 1, width, 21, 3), text("mid small", words, x + width / 2, 16)
                why = tag("title", "", f"{region.label}: {region.why}")
                parts.append(tag("g", f"region {region.label}", why, *content))
                edges |= {start, end}
            for edge in sorted(edges):
                x, number = left + edge * self.scale, f"{base + edge:,}"
                if x > last_number and x + len(number) * 7.2 < left + self.column + GAP / 2:
                    parts.append(text("small faint", number, x, 35))
                    last_number = x + len(number) * 7.2 + 4
        return tag("g", "", *parts)


def _merged(regions: list[Region]) -> list[Region]:
    merged = regions[:1]
    for region in regions[1:]:
        same = region.label == merged[-1].label
        merged.append(merged.pop()._replace(end=region.end, why="many") if same else region)
    return merged


def _holders(moment: Moment) -> list[str]:
    names = {server for chunk in moment.chunks.values() for server in chunk["replicas"]}
    return sorted(names, key=lambda name: (len(name), name))


def _letter(byte: int) -> str:
    return {0: "·", 10: "↵", 32: "␣"}.get(byte, chr(byte) if 32 < byte < 127 else "▪")

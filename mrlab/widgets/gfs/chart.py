"""The top of the GFS picture: the seven steps, the machines, and a row for each message."""

import re
from collections import Counter
from functools import cache
from itertools import accumulate
from typing import Any

from mrlab.display import clip, plural
from mrlab.drawing.svg import Svg, tag
from mrlab.gfs.judging.frames import ChunkFrame
from mrlab.gfs.settings import LEASE
from mrlab.trace import Event, Trace
from mrlab.widgets.gfs.moments import Moment, has_files, machines
from mrlab.widgets.gfs.shapes import LETTER, WIDTH, box, first_to_fit, text

ROW = 27
HEADS_TOP, HEADS, ROWS_TOP = 28, 50, 82
MOST_LANES = {"client": 3, "master": 1, "shadow": 1, "chunkserver": 6, "machine": 10}
STEPS = (
    "ask master",
    "get primary",
    "push data",
    "ask primary",
    "send order",
    "confirm",
    "reply",
)

# The words on the arrow of a request, and on that of its reply.
ARROWS = {
    "find_primary": ("who is primary?", "primary, replicas"),
    "locate": ("where is it?", "locations"),
    "new_version": ("new version", "stored"),
    "grant": ("grant lease", "accepted"),
    "revoke": ("revoke lease", "given up"),
    "push": ("data", "in memory"),
    "mutate": ("go ahead", "success"),
    "apply": ("apply", "applied"),
    "read": ("read", "data"),
    "fetch": ("fetch", "data"),
    "list": ("list", "names"),
}
NOTES = {
    "crash": "✗ crashes",
    "restart": "restarts",
    "isolate": "the network is cut",
    "heal": "the network is fixed",
    "corrupt": "a byte rots",
    "timeout": "times out",
    "lease_end": "lease runs out",
    "lease_wait": "waits out the lease",
    "declared_dead": "declares {server} dead",
    "joined": "hears from {server}",
    "bad_checksum": "finds a bad checksum",
    "erase": "erases chunk {handle}",
    "result": "gives up",
    "apply": "stops waiting, applies",
    "retry": "tries again",
    "push": "tries again",
    "reopen": "reopens the file",
    "log": "logs a change",
    "added": "joins the cluster",
    "pause": "time passes",
}
BAD_NEWS = ("crash", "isolate", "corrupt", "timeout", "declared_dead", "bad_checksum", "result")
# What a message is taken to be, where its event does not say.
PLAIN_MESSAGE: dict[str, Any] = {"label": "message", "reply": False, "dropped": False, "size": 0}
PLAIN_MESSAGE |= {"error": None, "delayed": 0, "step": None}


class Chart:
    """Gives each machine a lane. If there are too many, the least busy share one."""

    def __init__(self, trace: Trace, moments: list[Moment], width: int = WIDTH) -> None:
        self.width, self.narrow = width, width < WIDTH
        self.gutter = 48 if self.narrow else 66  # for the clock
        ends = (m.cause.details.get(key) for m in moments for key in ("sender", "receiver", "node"))
        busy = Counter(ends)
        self.files = has_files(trace)
        kinds = {name: _kind_of(name) if self.files else "machine" for name in machines(trace)}
        self.lanes: list[str] = []
        self.lane_of: dict[str, str] = {}
        for kind, most in MOST_LANES.items():
            most -= self.narrow and most > 5
            names = [name for name, its in kinds.items() if its == kind]
            own = names if len(names) <= most else sorted(names, key=lambda n: -busy[n])[: most - 1]
            rest = f"{len(names) - len(own)} more {kind.removeprefix('chunk')}s"
            self.lanes += [name for name in names if name in own] + [rest] * (own != names)
            self.lane_of |= {name: name if name in own else rest for name in names}
        self.pitch = (width - self.gutter) / max(1, len(self.lanes))
        orders = (event.details for event in trace.events if self.files and event.kind == "order")
        self.orders = {order["push"]: order for order in orders}

    def x(self, name: str) -> float:
        return self.gutter + (self.lanes.index(self.lane_of.get(name, name)) + 0.5) * self.pitch

    def strip(self, moment: Moment) -> Svg:
        return _steps(moment.step, self.width) if self.files else Svg()

    def lifelines(self, rows: int) -> Svg:
        lines = (f"M{self.x(lane):.1f} {ROWS_TOP - 4}v{rows * ROW + 6}" for lane in self.lanes)
        return tag("path", "lifeline", d="".join(lines))

    def heads(self, moment: Moment) -> list[Svg]:
        chunk = None if moment.focus is None else moment.chunks[moment.focus]
        middle = self.gutter / 2 - 2
        count = text("mid bold", f"{moment.cause.details['at']:,}", middle, HEADS_TOP + 37)
        noun = text("mid small faint", "no." if self.narrow else "message", middle, HEADS_TOP + 21)
        heads = (self._head(lane, moment, chunk) for lane in self.lanes)
        return [tag("g", "count", noun, count), *heads]

    def _head(self, name: str, moment: Moment, chunk: ChunkFrame | None) -> Svg:
        x, width = self.x(name), min(self.pitch - (3 if self.narrow else 6), 150)
        leases = moment.leases()
        role, wordings = _role(name, chunk, leases, moment.forgotten_lease())
        if said := moment.roles.get(name):
            role, wordings = "primary" if said == "primary" else "other", [said, said[:3] + "."]
        lease = leases.get(name)  # when it runs out
        if name == "master" and not leases:
            lease = max(moment.forgotten_lease().values(), default=None)
        if name in moment.down:
            role, wordings, lease = "down", ["✗ crashed", "✗ down", "✗"], None
        elif name in moment.cut_off:
            fully = [f"{words}, cut off" for words in wordings[:2] if words]
            role, wordings = f"{role} cut", [*fully, "cut off", "cut"]
        words = first_to_fit(width - 4, *wordings, letter=6.3)
        top = HEADS_TOP + (14 if lease else 21 if words else 30)
        parts = [
            box("", x - width / 2, HEADS_TOP, width, HEADS, 6),
            text("mid bold name", first_to_fit(width - 3, *_names(name), letter=7.5), x, top),
            text("mid small", words, x, top + (14 if lease else 16)),
        ]
        if lease:
            nouns = ["old lease ", "old "] if name == "master" else ["lease "]
            parts.append(_timer(x, width - 8, lease, moment.cause.time, nouns))
        return tag("g", f"head {role}", *parts, data_node=name)

    def row(self, moment: Moment, before: float) -> Svg:
        """One moment, drawn from y = 0. `before` is the time of the one above it."""
        cause = moment.cause
        gone = "".join(f"M{self.x(n):.1f} 0v{ROW}" for n in self.lanes if n in moment.down)
        clock = _clock(cause.time, brief=self.narrow)
        waited = cause.time - before > 0.25
        return tag(
            "g",
            "row",
            "" if self.narrow else tag("title", "", moment.caption),
            tag("path", "gone", d=gone) if gone else "",
            tag("path", "gap", d=f"M0 0H{self.width}") if waited else "",
            text("end small " + ("bold" if waited else "faint"), clock, self.gutter - 4, 22),
            self._arrow(moment) if cause.kind == "message" else self._note(cause),
            data_at=cause.details["at"],
        )

    def _arrow(self, moment: Moment) -> Svg:
        message = PLAIN_MESSAGE | moment.cause.details
        start, end = self.x(message["sender"]), self.x(message["receiver"])
        way = 1 if end >= start else -1
        tip = end - way * (14 if message["dropped"] else 2) if end != start else end + 30
        kinds = ["data" if message["size"] else "reply" if message["reply"] else "request"]
        kinds += ["lost"] * message["dropped"] + ["error"] * bool(message["error"])
        head = f"M{tip:.1f} 20l{-10 * way} -5.5v11z"
        if message["dropped"]:
            head = f"M{tip - 6:.1f} 14l12 12m0 -12l-12 12"
        words = _arrow_words(moment, self.orders if self.files else None)
        reach = len(words) * 3.6
        # The words start clear of the step's number, even if they then overshoot a short arrow.
        middle = start + way * max(abs(end - start) / 2, reach + 13)
        if message["step"] and not self.gutter + reach <= middle <= self.width - reach:
            middle = start - way * (reach + 13)  # at the edge, they go behind the number
        parts = [
            tag("line", "shaft", x1=start, x2=tip - way * 6, y1=20, y2=20),
            tag("path", "tip", d=head),
            text("mid halo", words, max(self.gutter + reach, min(middle, self.width - reach)), 13),
        ]
        if message["step"]:
            parts += [_badge(message["step"], start, 18)]
        ends = {"data_from": message["sender"], "data_to": message["receiver"]}
        return tag("g", " ".join(["arrow", *kinds]), *parts, **ends)

    def _note(self, event: Event) -> Svg:
        words = clip(self._note_words(event), 44)
        width = len(words) * LETTER + 14
        node = event.details.get("node")
        x = self.x(node) if node else (self.gutter + self.width) / 2
        x = max(self.gutter + width / 2, min(x, self.width - 1 - width / 2))
        parts = box("", x - width / 2, 4, width, 21, 10), text("mid", words, x, 19)
        bad = event.kind in (*BAD_NEWS, "broken") and (self.files or event.kind != "result")
        return tag("g", "note bad" if bad else "note", *parts)

    def _note_words(self, event: Event) -> str:
        if "shown" in event.details:
            return event.details["shown"]
        if event.kind == "broken":
            return "✗ a promise is broken"
        if event.kind == "step":
            method = re.search(r"\w+(?=\()", event.text)
            return f"{method[0]}()" if method else "your code runs"
        if event.kind == "pause" and not event.details["at"]:
            return "the cluster is up"
        if not self.files and event.kind not in ("crash", "restart", "isolate", "heal", "timeout"):
            return event.text.removeprefix(f"{event.details.get('node')} ").removesuffix(".")
        if event.kind == "call":
            return event.text.partition("sets out to ")[2].removesuffix(".")
        return NOTES.get(event.kind, event.kind.replace("_", " ")).format_map(event.details)


def _kind_of(name: str) -> str:
    return next((kind for kind in MOST_LANES if name.startswith(kind)), "machine")


def _names(name: str) -> list[str]:
    """Ways to write a machine's name, from long to short."""
    brief = name.replace("chunkserver", "cs").replace("client", "cl").replace("server", "s")
    count = "+" + name.split()[0] if " more " in name else name[:4]
    return [name, name.replace("chunkserver", "server"), name.replace("more ", ""), brief, count]


@cache
def _steps(now: int | None, width: int) -> Svg:
    """The seven steps of §3.1, with the one that is under way marked."""
    # A narrow picture has room for the name of just that one.
    named = [width == WIDTH or n == now for n in range(1, len(STEPS) + 1)]
    widths = [
        width / len(STEPS) if all(named) or not now else 122 if has else (width - 122) / 6
        for has in named
    ]
    pills = (
        tag(
            "g",
            "step now" if n == now else "step",
            box("", x + 1, 1, widths[n - 1] - 4, 22, 11),
            _badge(n, x + 13, 12),
            text("", words * named[n - 1], x + 27, 16.5),
        )
        for n, (words, x) in enumerate(zip(STEPS, accumulate([0, *widths]), strict=False), 1)
    )
    return tag("g", "", *pills)


def _badge(number: int, x: float, y: float) -> Svg:
    circle = tag("circle", "", cx=x, cy=y, r=9.5)
    return tag("g", "badge", circle, text("mid bold", str(number), x, y + 4.5))


def _role(
    name: str, chunk: ChunkFrame | None, leases: dict[str, float], forgotten: dict[str, float]
) -> tuple[str, list[str]]:
    """What a machine is to the chunk in focus, and ways to say so from long to short."""
    if name == "master" and chunk:
        version = f"v{chunk['version']}"
        return "master", [f"chunk {chunk['handle']} is {version}", version]
    if not chunk or not (copy := chunk["replicas"].get(name)):
        return "idle" if name.startswith("chunkserver") else "other", [""]
    if name in forgotten:
        return "replica", ["forgot its lease", "forgot lease", "forgot"]
    role = "secondary" if leases else "replica"
    role = "primary" if name in leases else "stale" if copy["stale"] else role
    return role, [f"{role} · v{copy['version']}", role, role[:3] + "."]


def _timer(x: float, width: float, expires: float, now: float, nouns: list[str]) -> Svg:
    left, top = expires - now, HEADS_TOP + 32
    noun = first_to_fit(width - 26, *nouns, letter=6.1)
    return tag(
        "g",
        "timer",
        box("track", x - width / 2, top, width, 14, 3),
        box("left", x - width / 2, top, float(round(width * min(left / LEASE, 1))), 14, 3),
        text("mid small", f"{noun}{left:.0f} s", x, top + 11),
        data_expires=f"{expires:.3f}",
        data_noun=noun,
    )


def _arrow_words(moment: Moment, orders: dict[str, dict[str, Any]] | None) -> str:
    """`orders` are the primaries', by push. A history with no files has none."""
    message = PLAIN_MESSAGE | moment.cause.details
    label, results = message["label"], {event.kind: event.details for event in moment.events}
    words = ARROWS.get(label, (label.replace("_", " "), "done"))[message["reply"]]
    if message.get("shown"):
        words = clip(message["shown"], 40)
    elif orders is None and not message["error"]:
        words = label + ": reply" * message["reply"]
    elif message["error"] or orders is None:
        words = "wait" if message["error"] == "wait" else f"error: {message['error']}"
    elif message["size"]:
        words = plural(message["size"], "byte")
    elif label == "new_version" and "version" in results:
        words = f"version {results['version']['version']}"
    elif "order" in results:
        words = results["order"]["action"].replace("padding", "append: no room")
    elif label == "apply" and "apply" in results:  # the number is the primary's, not the client's
        order = orders[results["apply"]["push"]]
        words = f"{'pad' if order['action'] == 'padding' else 'apply'}, serial {order['serial']}"
    elif "renewal" in results:
        words = "lease renewed"
    late = f", {message['delayed']:g} s late" if message["delayed"] else ""
    words = words if message.get("shown") else words.replace("_", " ")
    return words + (": lost" if message["dropped"] else late)


def _clock(seconds: float, *, brief: bool) -> str:
    if seconds >= 10_000 / (10 if brief else 1):
        return f"{seconds / 3600:,.{0 if seconds > 359_000 else 1}f} h"
    places = (2 if seconds < 10 else 0) if brief else (3 if seconds < 100 else 1)
    return f"{seconds:.{places}f} s"

"""A GFS trace cut into moments: one cause, such as a message or a crash, and what it led to."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from mrlab.display import clip, plural
from mrlab.gfs.judging import frames
from mrlab.gfs.judging.overview import Overview
from mrlab.gfs.judging.regions import Region, regions
from mrlab.gfs.master.metadata import HIDDEN, Metadata
from mrlab.trace import Event, Trace
from mrlab.widgets.attributes import LONGEST_VERDICT, Panel, is_own, panels

MOST_MOMENTS = 800
MOST_AFTER_FAILURE = 40
MOST_CHUNKS = 3
LONGEST_CAPTION = 260
DATA_CALLS = ("write", "append", "read")
CAUSES = ("message", "call", "crash", "restart", "isolate", "heal", "corrupt", "reopen", "added")
ASIDES = ("cache", "push", "acknowledged", "read", "version", "listing", "added")


@dataclass
class Moment:
    """Some events, and how things stood just after them."""

    events: list[Event]
    seen: int  # how many of the trace's events have happened
    down: set[str]
    cut_off: set[str]
    path: str | None = None  # the file on show
    chunks: dict[int, frames.ChunkFrame] = field(default_factory=dict)  # by place in the file
    chunk_count: int = 0
    focus: int | None = None  # the place of the chunk that was last talked about
    regions: list[Region] = field(default_factory=list)
    forgotten: frozenset[tuple[str, int]] = frozenset()  # leases, by holder and chunk
    remark: str = ""  # what would otherwise puzzle
    roles: dict[str, str] = field(default_factory=dict)  # in a history with no chunks
    panels: list[Panel] = field(default_factory=list)  # a student's own attributes

    @property
    def cause(self) -> Event:
        return self.events[0]

    def leases(self) -> dict[str, float]:
        """Who acts as the primary of the chunk in focus, and until when."""
        return {name: until for name, until, lost in self._leases() if not lost}

    def forgotten_lease(self) -> dict[str, float]:
        """A primary that crashes forgets its lease. The master still honours it."""
        return {name: until for name, until, lost in self._leases() if lost}

    def _leases(self) -> Iterator[tuple[str, float, bool]]:
        if self.focus is not None:
            chunk = self.chunks[self.focus]
            for name, until in chunk["leases"].items():
                yield name, until, (name, chunk["handle"]) in self.forgotten

    @property
    def step(self) -> int | None:
        """Which of the seven steps of a write this is, if any."""
        return self.cause.details.get("step")

    @property
    def order(self) -> tuple[int, float]:
        """Its place in time, which is the same in every history that grows from it."""
        return self.seen - sum(event.kind != "pause" for event in self.events), self.cause.time

    @property
    def is_about_data(self) -> bool:
        return self.cause.kind == "call" and self.cause.details.get("action") in DATA_CALLS

    @property
    def caption(self) -> str:
        if is_own(self.cause):
            return clip(self.cause.text, LONGEST_VERDICT)
        text = _sentence(self.cause.text)
        for event in self.events[1:]:
            more = _sentence(event.text)
            if event.kind == "retry" and self.cause.kind == "message":  # which gave the reason
                more = more.partition(", because")[0].rstrip(".") + "."
            if event.kind not in ASIDES and len(text) + len(more) < LONGEST_CAPTION:
                text += " " + more
        return text + self.remark


def _sentence(text: str) -> str:
    return "The " + text if text.startswith("master") else text


def moments(trace: Trace, path: str | None = None) -> list[Moment]:
    """The last `MOST_MOMENTS` of a history. Without `path`, they follow the file being used."""
    groups = list(_grouped(trace))
    broken = [n for n, events in enumerate(groups) if events[0].kind == "broken"]
    groups = groups[: broken[0] + MOST_AFTER_FAILURE] if broken else groups
    found = _of_files(trace, groups, path) if has_files(trace) else _of_machines(groups)
    for moment, shown in zip(reversed(found), reversed(panels(groups)), strict=False):
        moment.panels = shown
    return found


def has_files(trace: Trace) -> bool:
    """Whether it is a file system's history, and not just one of machines and their messages."""
    return "chunk_size" in trace.about


def machines(trace: Trace) -> list[str]:
    ends = ("sender", "receiver", "node")
    named = (event.details[end] for event in trace.events for end in ends if end in event.details)
    return list(dict.fromkeys([*trace.about.get("nodes", []), *filter(None, named)]))


def _of_machines(groups: list[list[Event]]) -> list[Moment]:
    overview, found, seen = Overview(0), [], 0
    roles: dict[str, str] = {}
    for events in groups:
        for event in events:
            seen += event.kind != "pause"
            if event.kind in ("crash", "restart", "isolate", "heal"):
                overview.see(event)
            elif event.kind == "view":
                backups = dict.fromkeys(event.details["backups"], "backup")
                roles = backups | {event.details["primary"]: "primary"}
            elif event.kind == "primary":
                roles = {event.details["node"]: "primary"}
        found.append(Moment(events, seen, set(overview.down), set(overview.cut_off), roles=roles))
    return found[-MOST_MOMENTS:]


def _of_files(trace: Trace, groups: list[list[Event]], path: str | None) -> list[Moment]:
    overview = Overview(trace.about["chunk_size"])
    found: list[Moment] = []
    seen, shown, handle = 0, path, None
    leases = _LeaseSpans()
    for number, events in enumerate(groups):
        subject = shown, handle
        for event in events:
            overview.see(event)
            leases.see(event)
            seen += event.kind != "pause"
            handle = event.details.get("handle") or handle
            if not path and event.kind == "call" and _is_about_data(event, shown, overview):
                shown = event.details["path"]
        overview.time = events[0].time
        if found and subject == (shown, handle) and _only_talk(events, found[-1]):
            found.append(replace(found[-1], events=events, seen=seen, remark=""))
        elif number >= len(groups) - MOST_MOMENTS:
            found.append(_moment(events, seen, overview, _now_called(shown, overview), handle))
            found[-1].forgotten = frozenset(leases.forgotten)
            found[-1].remark = _skipped_version(events, overview)
    return found


def _skipped_version(events: list[Event], overview: Overview) -> str:
    for record in (event.details["record"] for event in events if event.kind == "log"):
        if record["change"] == "reserve_version":
            chunk, skipped = overview.metadata.chunks.get(record["handle"]), record["version"] - 1
            if chunk and skipped > chunk.version:
                return (
                    f" Not all confirmed version {skipped}, yet any may have it, so it is skipped."
                )
    return ""


class _LeaseSpans:
    """When each lease runs out, by holder and chunk: those that are held, and those forgotten."""

    def __init__(self) -> None:
        self.held: dict[tuple[str, int], float] = {}
        self.forgotten: dict[tuple[str, int], float] = {}

    def see(self, event: Event) -> None:
        about = event.details
        if event.kind in ("lease", "renewal", "lease_end"):
            key = about["node"], about["handle"]
            self.held.pop(key, None)
            self.forgotten.pop(key, None)
            if event.kind != "lease_end":
                self.held[key] = about["expires"]
        elif event.kind == "crash":
            lost = [key for key in self.held if key[0] == about["node"]]
            self.forgotten |= {key: self.held.pop(key) for key in lost}

    def lapses(self, now: float, at: int) -> Iterator[Event]:
        """Nobody is left to write in the trace that a forgotten lease has run out."""
        for (name, handle), until in sorted(self.forgotten.items(), key=lambda item: item[1]):
            if until <= now:
                del self.forgotten[name, handle]
                text = (
                    f"The lease that {name} held on chunk {handle} before it crashed has run out."
                )
                details = {"at": at, "handle": handle, "shown": "lease runs out", "lapse": True}
                yield Event(until, "pause", text, details)


def _events(trace: Trace) -> Iterator[Event]:
    """The trace's events, each with its message's number, and the ends of forgotten leases."""
    leases, at = _LeaseSpans(), 0
    for event in trace.events:
        yield from leases.lapses(event.time, at)
        at = event.details.get("at", at + (event.kind == "message"))
        yield event if "at" in event.details else replace(event, details=event.details | {"at": at})
        if has_files(trace):
            leases.see(event)
    yield from leases.lapses(trace.about.get("now", 0), at)


def _only_talk(events: list[Event], before: Moment) -> bool:
    """Most messages leave bytes and leases as they were, which saves working them out again."""
    expiries = (until for chunk in before.chunks.values() for until in chunk["leases"].values())
    only_talk = all(event.kind in ("message", "call", "push") for event in events)
    return only_talk and all(until > events[0].time for until in expiries)


def paths_ever(trace: Trace) -> list[str]:
    metadata, paths = Metadata(), set[str]()
    for event in trace.events:
        if event.kind == "log":
            metadata.apply(event.details["record"])
            paths.update(metadata.files)
    return sorted(path for path in paths if HIDDEN not in path)


def _grouped(trace: Trace) -> Iterator[list[Event]]:
    added = {event.details["node"] for event in trace.events if event.kind == "added"}
    names = [name for name in machines(trace) if name not in added]
    ready = f"These machines are up: {clip(', '.join(names), 200)}."
    if has_files(trace):
        servers = sum(name.startswith("chunkserver") for name in names)
        ready = f"A master and {plural(servers, 'chunkserver')} are up, with no files yet."
    group = [Event(trace.events[0].time if trace.events else 0.0, "pause", ready, {"at": 0})]
    for event in _events(trace):
        new_client = event.kind == "added" and event.details["node"].startswith("client")
        opens = (
            event.kind in (*CAUSES, "timer", "pause")
            or event.time > group[0].time
            or not has_files(trace)
        )
        if (opens and not (new_client and has_files(trace))) or is_own(event) or is_own(group[0]):
            yield group
            group = [event]
        else:
            group.append(event)
    yield group
    if (idle := trace.about.get("now", 0) - group[0].time) > 0.1 and has_files(trace):
        text = f"{idle:,.1f} s pass, with only routine heartbeats."
        yield [Event(trace.about["now"], "pause", text, {"at": group[0].details["at"]})]


def _is_about_data(call: Event, shown: str | None, overview: Overview) -> bool:
    action, files = call.details["action"], overview.metadata.files
    nothing_to_see = shown not in files or not files[shown].handles
    return action in DATA_CALLS or (action == "create" and nothing_to_see)


def _now_called(path: str | None, overview: Overview) -> str | None:
    """The file's name, which is a hidden one once it has been deleted."""
    if path is None or path in overview.metadata.files:
        return path
    return max(
        (name for name in overview.metadata.files if name.startswith(path + HIDDEN)), default=None
    )


def _moment(
    events: list[Event], seen: int, overview: Overview, path: str | None, handle: int | None
) -> Moment:
    handles = overview.metadata.files[path].handles if path else []
    focus = handles.index(handle) if handle in handles else len(handles) - 1
    first = max(0, focus + 1 - MOST_CHUNKS)
    places = range(first, min(first + MOST_CHUNKS, len(handles)))
    return Moment(
        events,
        seen,
        set(overview.down),
        set(overview.cut_off),
        path,
        {place: frames.chunk(overview, handles[place]) for place in places},
        len(handles),
        focus if handles else None,
        regions(overview, path, places) if path else [],
    )

"""A GFS trace cut into moments: one cause, such as a message or a crash, and what it led to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mrlab.display import plural
from mrlab.gfs.judging import frames
from mrlab.gfs.judging.overview import Overview
from mrlab.gfs.judging.regions import Region, regions
from mrlab.gfs.master.metadata import HIDDEN, Metadata
from mrlab.trace import Event, Trace

MOST_MOMENTS = 800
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
    path: str | None  # the file on show
    chunks: dict[int, frames.ChunkFrame]  # those on show, by their place in the file
    chunk_count: int
    focus: int | None  # the place of the chunk that was last talked about
    regions: list[Region]

    @property
    def cause(self) -> Event:
        return self.events[0]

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
        return self.cause.kind == "call" and self.cause.details["action"] in DATA_CALLS

    @property
    def caption(self) -> str:
        text = _sentence(self.cause.text)
        for event in self.events[1:]:
            more = _sentence(event.text)
            if event.kind == "retry" and self.cause.kind == "message":  # which gave the reason
                more = more.partition(", because")[0].rstrip(".") + "."
            if event.kind not in ASIDES and len(text) + len(more) < LONGEST_CAPTION:
                text += " " + more
        return text


def _sentence(text: str) -> str:
    return "The " + text if text.startswith("master") else text


def moments(trace: Trace, path: str | None = None) -> list[Moment]:
    """The last `MOST_MOMENTS` of a history. Without `path`, they follow the file being used."""
    groups = list(_grouped(trace))
    overview = Overview(trace.about["chunk_size"])
    found: list[Moment] = []
    seen, shown, handle = 0, path, None
    for number, events in enumerate(groups):
        subject = shown, handle
        for event in events:
            overview.see(event)
            seen += event.kind != "pause"
            handle = event.details.get("handle") or handle
            if not path and event.kind == "call" and _is_about_data(event, shown, overview):
                shown = event.details["path"]
        overview.time = events[0].time
        if found and subject == (shown, handle) and _only_talk(events, found[-1]):
            found.append(replace(found[-1], events=events, seen=seen))
        elif number >= len(groups) - MOST_MOMENTS:
            found.append(_moment(events, seen, overview, _now_called(shown, overview), handle))
    return found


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
    servers = sum(name.startswith("chunkserver") for name in trace.about["nodes"])
    ready = f"A master and {plural(servers, 'chunkserver')} are up, with no files yet."
    group = [Event(trace.events[0].time if trace.events else 0.0, "pause", ready, {"at": 0})]
    for event in trace.events:
        new_client = event.kind == "added" and event.details["node"].startswith("client")
        if not new_client and (event.kind in CAUSES or event.time > group[0].time):
            yield group
            group = [event]
        else:
            group.append(event)
    yield group
    if (idle := trace.about["now"] - group[0].time) > 0.1:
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

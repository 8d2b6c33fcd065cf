"""A chunk at one moment as plain data, for whatever draws it: leases, versions and bytes."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import TypedDict

from mrlab.gfs.judging.overview import Overview, TracedReplica, edges_of, writers


class SpanFrame(TypedDict):
    start: int
    end: int
    kind: str  # "write", "append", "duplicate", "fragment", "padding" or "hole"
    operation: int  # the call that put it there
    data: bytes


class ReplicaFrame(TypedDict):
    version: int
    stale: bool
    corrupt: bool
    rot: list[int]
    spans: list[SpanFrame]


class ChunkFrame(TypedDict):
    handle: int
    version: int
    leases: dict[str, float]  # holder -> expiry
    replicas: dict[str, ReplicaFrame]


def chunk(overview: Overview, handle: int) -> ChunkFrame:
    return {
        "handle": handle,
        "version": overview.metadata.chunks[handle].version,
        "leases": overview.live_leases(handle),
        "replicas": {
            server: {
                "version": copy.version,
                "stale": not overview.is_current(handle, copy),
                "corrupt": copy.corrupt,
                "rot": sorted(copy.rot),
                "spans": list(spans(copy)),
            }
            for server, copy in sorted(overview.copies[handle].items())
        },
    }


def spans(copy: TracedReplica) -> Iterator[SpanFrame]:
    """A replica from end to end: what each stretch is, and which operation put it there."""
    edges = edges_of(copy.applied)
    tops = [layer[-1] if layer else None for layer in writers(copy.applied, edges)]
    for top, group in groupby(zip(tops, pairwise(edges), strict=True), key=lambda pair: pair[0]):
        stretches = [stretch for _, stretch in group]
        start, end = stretches[0][0], stretches[-1][1]
        span = SpanFrame(start=start, end=end, kind="hole", operation=0, data=b"")
        if top:
            span |= {"kind": top.action, "operation": top.call.number}
        if top and top.action != "padding":
            span["data"] = top.data[start - top.offset : end - top.offset]
        if top and top.action == "append":
            if (start, end) != (top.offset, top.end):
                span["kind"] = "fragment"
            elif not top.acknowledged and any(one.acknowledged for one in top.call.tries):
                span["kind"] = "duplicate"  # the record is the one at the offset that was returned
        yield span

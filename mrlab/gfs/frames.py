"""A chunk at one moment as plain data, for whatever draws it: leases, versions and bytes."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from mrlab.gfs.picture import Copy, Picture, edges_of, writers


def chunk(picture: Picture, handle: int) -> dict[str, Any]:
    leases = picture.live_leases(handle).items()
    return {
        "handle": handle,
        "version": picture.metadata.chunks[handle].version,
        "leases": [{"primary": name, "version": v, "expires": at} for name, (v, at) in leases],
        "replicas": {
            server: {
                "version": copy.version,
                "stale": not picture.is_current(handle, copy),
                "corrupt": copy.corrupt,
                "rot": sorted(copy.rot),
                "spans": list(spans(copy)),
            }
            for server, copy in sorted(picture.copies[handle].items())
        },
    }


def spans(copy: Copy) -> Iterator[dict[str, Any]]:
    """A replica from end to end: what each stretch is, and which operation put it there."""
    edges = edges_of(copy.applied)
    tops = [layer[-1] if layer else None for layer in writers(copy.applied, edges)]
    appended = set()
    for top, group in groupby(zip(tops, pairwise(edges), strict=True), key=lambda pair: pair[0]):
        stretches = [stretch for _, stretch in group]
        start, end = stretches[0][0], stretches[-1][1]
        span = {"start": start, "end": end, "kind": "hole", "operation": None, "data": b""}
        if top:
            span |= {"kind": top.action, "operation": top.call.number}
        if top and top.action != "padding":
            span["data"] = top.data[start - top.start : end - top.start]
        if top and top.action == "append":
            if (start, end) != (top.start, top.end):
                span["kind"] = "fragment"
            elif top.call in appended:
                span["kind"] = "duplicate"
            else:
                appended.add(top.call)
        yield span

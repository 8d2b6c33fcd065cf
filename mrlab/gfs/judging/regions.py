"""Labelling a file's bytes by the paper's Table 1 (§2.7).

                    write                        record append
serial success      defined                      defined, with inconsistent
concurrent success  consistent, but undefined    stretches in between
failure             inconsistent                 inconsistent
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mrlab.gfs.judging.overview import Overview, TracedCall, Try, edges_of, writers


class Region(NamedTuple):
    """The bytes from `start` up to `end` are "defined", "consistent" or "inconsistent"."""

    start: int
    end: int
    label: str
    why: str


def regions(overview: Overview, path: str, among: range | None = None) -> list[Region]:
    """The regions of a file; or only of the chunks whose places are `among` these."""
    handles = overview.metadata.files[path].handles
    found: list[Region] = []
    last_writer = None
    for index in range(len(handles)) if among is None else among:
        handle, base = handles[index], index * overview.chunk_size
        for region, writer in _chunk_regions(overview, handle, whole=index < len(handles) - 1):
            start = base + region.start
            if found and (found[-1][2:], last_writer) == (region[2:], writer):
                start = found.pop().start
            found.append(region._replace(start=start, end=base + region.end))
            last_writer = writer
    return found


def _chunk_regions(overview: Overview, handle: int, whole: bool) -> Iterator[tuple[Region, object]]:
    copies, mutations = overview.current(handle).values(), overview.mutations[handle]
    lengths = [copy.length for copy in copies] or [one.end for one in mutations]
    length = overview.chunk_size if whole else max(lengths, default=0)
    edges = edges_of(mutations, length)
    everyone = writers(mutations, edges)
    replicas = [writers(copy.applied, edges) for copy in copies]
    for stretch, (start, end) in enumerate(pairwise(edges)):
        if start >= length:
            break
        tops = {layers[stretch][-1] if layers[stretch] else None for layers in replicas}
        if not tops and mutations:
            yield Region(start, end, "inconsistent", "no current replica is left to read"), None
        elif len(tops) > 1:
            why = "the replicas differ: a mutation has reached only some"
            yield Region(start, end, "inconsistent", why), None
        else:
            top = next(iter(tops), None)
            label = _label(top, everyone[stretch], mutations)
            yield Region(start, end, *label), top and top.call


def _label(top: Try | None, tried: list[Try], mutations: list[Try]) -> tuple[str, str]:
    """The label of bytes that one mutation wrote last on every replica."""
    if top is None:
        if tried:
            return "inconsistent", "a hole, left by a mutation that failed"
        return "consistent", "a hole that nobody wrote, which reads as zeros"
    call = top.call
    if top.action == "padding":
        return "inconsistent", "padding"
    if call.error:
        return "inconsistent", f"{call.client} was told that this {call.action} failed"
    if not call.succeeded:
        return "inconsistent", f"{call.client}'s {call.action} has not ended"
    if top.action == "append":
        if top.acknowledged:
            return "defined", f"a record of {call.client}'s, at the offset that was returned"
        return "inconsistent", f"a duplicate: {call.client} tried again, and got another offset"
    rivals = sorted({one.call.client for one in tried if call.concurrent(one.call)})
    if rivals or _partly_overwritten(call, mutations):
        others = f"{', '.join(rivals) or 'another client'} wrote at the same time"
        return "consistent", f"undefined: {call.client}'s bytes, but {others}"
    return "defined", f"written by {call.client}"


def _partly_overwritten(call: TracedCall, mutations: list[Try]) -> bool:
    start, end = call.offset or 0, (call.offset or 0) + (call.length or 0)
    return any(
        other.action == "write"
        and call.concurrent(other)
        and (other.offset or 0) < end
        and start < (other.offset or 0) + (other.length or 0)
        for other in (one.call for one in mutations)
    )

"""What a student's own objects held at each step of a lab's history, and what each step changed.

An event of kind "step" is one call of a student's method, and one of kind "broken" is the moment
that decides a failure. docs/formats.md lists their details.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple, TypedDict

from mrlab.display import clip
from mrlab.drawing.palette import LIGHT
from mrlab.trace import Event

LONGEST_VALUE = 600
LONGEST_VERDICT = 700


class Attribute(NamedTuple):
    """Its text is `start + new + end`. Before this step it was `start + old + end`."""

    name: str
    change: str  # "", "new", "changed" or "deleted"
    start: str
    old: str = ""
    new: str = ""
    end: str = ""


class Panel(NamedTuple):
    node: str
    attributes: tuple[Attribute, ...]


class AttributeScene(TypedDict):
    """What static/attributes.js draws."""

    panels: list[Panel]
    steps: list[list[int]]  # places in `panels`: one for each node, and the last to act comes first
    together: bool  # whether all the nodes are shown side by side, or one at a time


def is_own(event: Event) -> bool:
    """Whether an event tells of a student's code, and so has a step of the player to itself."""
    return event.kind in ("step", "broken") or "attributes" in event.details


def panels(steps: Iterable[Sequence[Event]]) -> list[list[Panel]]:
    """Every node's attributes at the end of each step."""
    held: dict[str, dict[str, str]] = {}
    at_rest: dict[str, Panel] = {}
    found: list[list[Panel]] = []
    for events in steps:
        before: dict[str, dict[str, str]] = {}
        for event in filter(is_own, events):
            node = _owner(event)
            if "attributes" not in event.details and node not in held:
                continue
            earlier = held.pop(node, {})  # and it is put back last, as the latest to act
            earlier = {} if event.details.get("fresh") else earlier
            before.setdefault(node, earlier)
            now = earlier | (event.details.get("attributes") or {})
            held[node] = {name: text for name, text in now.items() if text is not None}
            at_rest[node] = _panel(node, held[node], held[node])
        changed = {node: _panel(node, earlier, held[node]) for node, earlier in before.items()}
        if found and events and events[0].kind == "broken" and not changed:
            found.append(found[-1])  # what the last call changed is part of the evidence
            continue
        found.append([changed.get(node, at_rest[node]) for node in reversed(held)])
    return found


def _owner(event: Event) -> str:
    """A machine may have one of the student's objects for each chunk."""
    node, handle = event.details.get("node"), event.details.get("handle")
    return str(node) if handle is None else f"{node}, chunk {handle}"


def scene(found: list[list[Panel]], *, together: bool = False) -> AttributeScene | None:
    places: dict[Panel, int] = {}
    steps = [[places.setdefault(panel, len(places)) for panel in step] for step in found]
    return AttributeScene(panels=list(places), steps=steps, together=together) if places else None


def _panel(node: str, before: dict[str, str], after: dict[str, str]) -> Panel:
    rows = (_attribute(name, before.get(name), after.get(name)) for name in before | after)
    return Panel(node, tuple(rows))


def _attribute(name: str, old: str | None, new: str | None) -> Attribute:
    was, now = (clip(str(text), LONGEST_VALUE) for text in (old, new))
    if old == new:
        return Attribute(name, "", now)
    if old is None:
        return Attribute(name, "new", "", new=now)
    if new is None:
        return Attribute(name, "deleted", "", old=was)
    # Most changes are to one item of a dict or a list, so mark only the words that differ.
    a, b = (re.findall(r"'[^']*'|[\w.-]+|.", text, re.DOTALL) for text in (was, now))
    first = _alike(a, b)
    last = _alike(a[first:][::-1], b[first:][::-1])
    parts = a[:first], a[first : len(a) - last], b[first : len(b) - last], a[len(a) - last :]
    return Attribute(name, "changed", *map("".join, parts))


def _alike(a: list[str], b: list[str]) -> int:
    """How many words they start with in common."""
    differing = (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


def still_html(verdict: str, shown: list[Panel]) -> str:
    """The deciding moment in words, to go under a still picture."""
    rows = "".join(
        f'<tr><td style="text-align:left">{escape(f"{panel.node}.{row.name}")}</td>'
        f'<td style="text-align:left"><code>{_marked(row)}</code></td></tr>'
        for panel in shown
        for row in panel.attributes
    )
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<p style="border-left:4px solid {LIGHT["bad"]};padding-left:0.6em">'
        f"<b>✗ {escape(clip(verdict, LONGEST_VERDICT))}</b></p>"
        + (f"<table>{rows}</table>" if rows else "")
        + "</div>"
    )


def _marked(row: Attribute) -> str:
    old = f"<del>{escape(row.old)}</del>" if row.old else ""
    new = f"<b>{escape(row.new)}</b>" if row.new else ""
    return escape(row.start) + old + new + escape(row.end)

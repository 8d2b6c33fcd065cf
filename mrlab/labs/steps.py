"""Write each call of a student's class into the trace, with the attributes that it changed."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from itertools import islice
from queue import Queue
from typing import Any

from mrlab.display import clip, plural, short
from mrlab.student import Instance, MethodCall
from mrlab.trace import Event, Trace

_WIDTH, _MOST_ITEMS, _DEEPEST = 400, 40, 4
_TIME = re.compile(r"\d+\.\d+")
_LONG_TIME = re.compile(r"(\.\d{3})\d{5,}")


class StepWriter:
    """Routine calls that changed only times are told together, or they would bury the story."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._known: dict[Instance, dict[str, str]] = {}  # attributes, as last written
        self._quiet: tuple[Event, Counter[str]] | None = None  # the last step, if it is of those

    def __call__(self, call: MethodCall) -> None:
        fresh = call.method == "__init__"
        before = self._known.get(call.instance, {})
        after = self._known[call.instance] = {
            name: text_of(value) for name, value in attributes_of(call.instance.value)
        }
        changed = {
            name: clip(after[name], _WIDTH) if name in after else None
            for name in {**before, **after}
            if before.get(name) != after.get(name)
        }
        untimed = (_TIME.sub("", str(known)) for known in (before, after))
        if call.routine and call.returned and not call.result and len(set(untimed)) == 1:
            if changed:
                self._add_quiet(call, changed)
            return
        details = {**call.instance.place, "attributes": changed, "method": call.method}
        self._trace.events.append(
            Event(call.now, "step", _sentence(call), details | ({"fresh": True} if fresh else {}))
        )

    def _add_quiet(self, call: MethodCall, changed: dict[str, str | None]) -> None:
        events, place, calls = self._trace.events, call.instance.place, Counter[str]()
        if (
            self._quiet
            and self._quiet[0] is events[-1]
            and place.items() <= events[-1].details.items()
        ):
            changed, calls = events.pop().details["attributes"] | changed, self._quiet[1]
        calls[call.method] += 1
        made = " and ".join(f"{plural(n, 'call')} of {method}" for method, n in calls.items())
        details = {**place, "attributes": changed, "quiet": True}
        events.append(Event(call.now, "step", f"Only times change, in {made}.", details))
        self._quiet = events[-1], calls


def _sentence(call: MethodCall) -> str:
    if not call.returned:
        return f"{call} does not return."
    if call.result is None:
        return f"{call} runs." if call.method == "__init__" else f"{call} returns None."
    return f"{call} returns {clip(text_of(call.result), 160)}."


def attributes_of(thing: Any) -> Iterator[tuple[str, Any]]:
    yield from getattr(thing, "__dict__", {}).items()
    for cls in type(thing).__mro__:
        for name, member in vars(cls).items():
            if type(member).__name__ == "member_descriptor" and hasattr(thing, name):  # a slot
                yield name, getattr(thing, name)


def text_of(value: Any, depth: int = 0) -> str:
    """Like `repr`, but the same on every machine: with no addresses, and with sets in order."""

    def each(items: Any) -> list[str]:
        return [text_of(item, depth + 1) for item in islice(items, _MOST_ITEMS)]

    def joined(texts: list[str]) -> str:
        return ", ".join(texts + ["..."] * (len(value) > _MOST_ITEMS))

    name = type(value).__name__
    match value:
        case float():
            return repr(round(value, 3))
        case Enum():
            return value.name
        case str() | bytes() | int() | None:
            return short(value, 60)
        case _ if depth > _DEEPEST:
            return "..."
        case Queue():
            return text_of(value.queue, depth)
        case Mapping():
            pairs = zip(each(value), each(value.values()), strict=True)
            return "{" + joined([f"{key}: {item}" for key, item in pairs]) + "}"
        case Set():
            return "{" + joined(sorted(each(value))) + "}" if value else "set()"
        case list() | deque():
            return f"[{joined(each(value))}]"
        case tuple():
            return f"{name * hasattr(value, '_fields')}({joined(each(value))})"
    fields = [] if callable(value) else list(attributes_of(value))
    if type(value).__module__.startswith("mrlab.") and type(value).__repr__ is not object.__repr__:
        return _LONG_TIME.sub(r"\1", repr(value))
    if fields:
        return f"{name}({', '.join(f'{key}={text_of(item, depth + 1)}' for key, item in fields)})"
    return re.sub(r" at 0x\w+", "", short(value))

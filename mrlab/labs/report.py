"""What `check` found, in words and as a picture."""

import re
from dataclasses import dataclass, field
from html import escape
from itertools import groupby

from mrlab.display import plural
from mrlab.labs.lab import Lab
from mrlab.labs.schedule import AimedFault, Schedule
from mrlab.student import Broken
from mrlab.trace import Trace

PASSED, FAILED, NOT_TRIED = "passed", "failed", "not tried"
_MARKS = {PASSED: "✓", FAILED: "✗", NOT_TRIED: "-"}
_MOST_LINES = 24


@dataclass(repr=False)
class LabReport:
    """The verdict on a class. In a notebook it also shows the failing history.

    - `ok`: whether every stage passed. The report itself is true or false in the same way.
    - `stages`: each stage's name, with "passed", "failed" or "not tried".
    - `promise`: the promise that was broken, or None.
    - `faults`: the fewest faults that were found to make the class fail.
    - `trace`: that history, or None. Its "step" events hold your object's attributes.
    - `schedule`: what `replay` needs to play that history again.
    """

    _lab: Lab
    _name: str
    stages: dict[str, str]
    trace: Trace | None = None
    _schedule: Schedule | None = None
    _broken: Broken | None = None
    _notes: list[str] = field(default_factory=list)
    _replayed: bool = False

    @property
    def ok(self) -> bool:
        return self._broken is None

    def __bool__(self) -> bool:
        return self.ok

    @property
    def promise(self) -> str | None:
        return self._broken.promise if self._broken else None

    @property
    def faults(self) -> list[AimedFault]:
        return list(self._schedule.faults) if self._schedule else []

    @property
    def schedule(self) -> str | None:
        return str(self._schedule) if self._schedule else None

    def __repr__(self) -> str:
        return "\n\n".join(f"{title}\n{body}".strip() for title, body in self._sections())

    def _repr_html_(self) -> str:
        style = "white-space:pre-wrap;word-break:normal;margin:0.2em 0 0.7em 1em"
        parts = (
            f"<div><b>{escape(title)}</b></div>"
            + (f'<pre style="{style}">{escape(body)}</pre>' if body else "")
            for title, body in self._sections()
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display({"text/plain": repr(self), "text/html": self._repr_html_()}, raw=True)
        if self.trace and len(self.trace.events) > 3:
            display(self._lab.widget(self.trace))

    def _sections(self) -> list[tuple[str, str]]:
        sections = [self._verdict()]
        if self._broken:
            sections += [(f"Broken promise: {self._broken.promise}", self._broken.text)]
        sections += [("Note", note) for note in self._notes]
        if self.trace and self._schedule and (story := self._story(self.trace)):
            size = f"{self._lab.setting(self._schedule)}, {plural(len(self.faults), 'fault')}"
            sections += [(f"What {'happened' if self.ok else 'led there'} ({size})", story)]
        if self._broken and self._schedule:
            again = f'mrlab.labs.replay({self._name}, "{self._schedule}")'
            sections += [("To play it again (add debug=True to step through your code)", again)]
        return sections

    def _verdict(self) -> tuple[str, str]:
        if self._replayed:
            return f"{self._name} {'passes' if self.ok else 'fails'} this one history.", ""
        passed = list(self.stages.values()).count(PASSED)
        about = {stage.name: stage for stage in self._lab.stages}
        lines = (
            f"{_MARKS[result]} {name}: {about[name].about}"
            + (f" ({about[name].schedules:,} histories)" if result == PASSED else f" ({result})")
            for name, result in self.stages.items()
        )
        count = f"{passed} of {plural(len(self.stages), 'stage')}"
        return f"{self._name} passes {count} of the {self._lab.name} lab.", "\n".join(lines)

    def _story(self, trace: Trace) -> str:
        told = [event for event in trace.events if self._lab.tells(event)]
        lines = [line for line, _ in groupby(f"{e.time:5.1f} s  {e.text}" for e in told)]
        if len(lines) > _MOST_LINES:  # keep the end, the faults, and what the verdict is about
            subject = re.search(r"[a-z]+-\d+", trace.events[-1].text)
            matters = re.compile(rf"Fault:|\b{subject[0]}\b" if subject else "Fault:")
            early, late = lines[: -_MOST_LINES // 2], lines[-_MOST_LINES // 2 :]
            kept = list(filter(matters.search, early))[-_MOST_LINES:]
            left_out = (
                f"         ({plural(len(early) - len(kept), 'event')} left out. See the trace.)"
            )
            lines = [left_out, *kept, *late] if kept != early else lines
        return "\n".join(lines)

"""What a student sees under an exercise. It needs no script, so it folds in static viewers too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

_VERDICTS = {
    "right": ("Right!", "#2e9e5b"),
    "wrong": ("Not yet.", "#e08a00"),
    "blank": ("Your turn.", "#3b82c4"),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    verdict: str
    message: str
    hint: str = ""  # for this very mistake
    hints: Sequence[str] = ()  # for anyone who is stuck
    solution: str = ""

    def __repr__(self) -> str:
        # Plain text cannot fold, so it leaves out whatever would spoil the exercise.
        first = f"{_VERDICTS[self.verdict][0]} {self.message}".strip()
        return f"{first}\nHint: {self.hint}" if self.hint else first

    def _repr_html_(self) -> str:
        title, colour = _VERDICTS[self.verdict]
        parts = [f"<div><b>{title}</b> {_prose(self.message)}</div>"]
        if self.hint:
            parts.append(f'<div style="margin-top:0.4em"><b>Hint:</b> {_prose(self.hint)}</div>')
        if self.solution:
            parts.append(self._folded_help())
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
            f'padding:0.4em 0.8em;line-height:1.5">{"".join(parts)}</div>'
        )

    def _folded_help(self) -> str:
        """Each hint holds the next, and the last one holds the solution."""
        code = f'<pre style="margin:0.4em 0"><code>{escape(self.solution)}</code></pre>'
        folded = _fold("Show the solution", code)
        for number, hint in reversed(list(enumerate(self.hints, start=1))):
            label = f"{'Stuck? ' * (number == 1)}Hint {number} of {len(self.hints)}"
            folded = _fold(label, f"<div>{_prose(hint)}</div>{folded}")
        return folded


def _fold(label: str, inside: str) -> str:
    summary = f'<summary style="cursor:pointer;opacity:0.8">{label}</summary>'
    return f'<details style="margin-top:0.4em">{summary}{inside}</details>'


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)).replace("\n", "<br>")

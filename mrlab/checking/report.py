"""What `check` returns, and how it looks in a notebook and in a terminal."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any

from mrlab.display import plural, short

_WIDTH = 100
_STAGES = ["map", "partition", "combine", "reduce", "output"]
_MOST_RECORDS = 8
_RED, _AMBER, _GREEN = "#d64545", "#d99a1c", "#2e9e5b"
_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:0.92em;overflow-wrap:anywhere"
_CELL = "text-align:left;vertical-align:top;padding:0.3em 0.7em;white-space:normal;max-width:none"


@dataclass(frozen=True)
class Side:
    """One of a finding's two executions: how it was run, and some lines for each stage."""

    label: str
    story: dict[str, list[str]]


@dataclass(repr=False, eq=False)
class Finding:
    """One fault that `check` found. Printing it shows the two executions side by side.

    - `kind` is a short name that will not change, such as "value-order".
    - `message` is a paragraph that stands alone: the mistake, the smallest case and the cure.
    - `example` is the smallest list of input pairs that was found to show it.
    """

    kind: str
    message: str
    example: list[tuple[Any, Any]]
    _title: str
    _happened: str
    _cure: str = ""
    _sides: Sequence[Side] = ()
    _input: str = "Smallest input"

    def __repr__(self) -> str:
        blocks = [_wrap(f"[{self.kind}] {self._title}")]
        if self.example:
            blocks.append("\n".join([f"{self._input}:", *(f"  {r}" for r in self._records())]))
        blocks.append(_wrap(self._happened))
        if self._sides:
            blocks.append(self._text_table())
        if self._cure:
            blocks.append(_wrap(f"Cure: {self._cure}"))
        return "\n\n".join(blocks)

    def _records(self) -> list[str]:
        shown = [short(pair, 220) for pair in self.example[:_MOST_RECORDS]]
        more = len(self.example) - len(shown)
        return shown + [f"and {more:,} more"] * (more > 0)

    def _rows(self) -> list[tuple[str, list[list[str]]]]:
        rows = [(stage, [side.story.get(stage, []) for side in self._sides]) for stage in _STAGES]
        return [(stage, [cell or ["-"] for cell in cells]) for stage, cells in rows if any(cells)]

    def _text_table(self) -> str:
        width = (_WIDTH - 9) // len(self._sides) - 3
        lines = []
        for stage, cells in [("", [[_capital(s.label)] for s in self._sides]), *self._rows()]:
            columns = [[part for line in cell for part in _fold(line, width)] for cell in cells]
            for name, *parts in zip_longest([stage], *columns, fillvalue=""):
                lines.append(" | ".join([f"{name:9}", *(p.ljust(width) for p in parts)]).rstrip())
        return "\n".join(lines)

    def _html_table(self) -> str:
        heads = (f'<th style="{_CELL}">{escape(_capital(s.label))}</th>' for s in self._sides)
        body = ""
        for stage, cells in self._rows():
            body += f'<tr><th style="{_CELL}">{stage}</th>'
            for cell in cells:
                lines = (_html_line(line, any(line not in c for c in cells)) for line in cell)
                body += f'<td style="{_CELL};{_CODE}">{"".join(lines)}</td>'
            body += "</tr>"
        return (
            '<table style="margin:0.5em 0;table-layout:auto">'
            f"<thead><tr><th></th>{''.join(heads)}</tr></thead><tbody>{body}</tbody></table>"
        )

    def _html(self, colour: str) -> str:
        parts = [f'<b>{escape(self._title)}</b> <span style="opacity:0.65">{self.kind}</span>']
        if self.example:
            records = "".join(f"<div>{escape(record)}</div>" for record in self._records())
            parts.append(f'{self._input}:<div style="{_CODE};margin-left:1.2em">{records}</div>')
        parts.append(escape(self._happened))
        if self._sides:
            parts.append(self._html_table())
        if self._cure:
            cure = re.sub("`(.*?)`", r"<code>\1</code>", escape(self._cure))
            parts.append(f"<b>Cure.</b> {cure}")
        return _panel(parts, colour)

    def _repr_html_(self) -> str:
        return self._html(_AMBER)


@dataclass(repr=False, eq=False)
class Report:
    """What `check` found. It is true if `ok`, so `assert check(job, data)` works.

    - `ok` is whether there are no findings.
    - `findings` lists the faults, each a `Finding`.
    - `notes` lists what is worth knowing but is no fault, each a `Finding` too.
    """

    findings: list[Finding]
    notes: list[Finding]
    _name: str
    _scope: str

    @property
    def ok(self) -> bool:
        """Whether no fault was found."""
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def _headline(self) -> str:
        found = plural(len(self.findings), "fault") if self.findings else "No faults"
        where = "" if self._name == "job" else f" in {self._name!r}"
        return f"{found} found{where}."

    def __repr__(self) -> str:
        notes = [_wrap(f"Note: {note.message}") for note in self.notes]
        headline = _wrap(f"{self._headline()} {self._scope}")
        return "\n\n".join([headline, *map(repr, self.findings), *notes])

    def _repr_html_(self) -> str:
        headline = f"<b>{escape(self._headline())}</b> {escape(self._scope)}"
        panels = [_panel([headline], _GREEN if self.ok else _RED)]
        panels += [finding._html(_RED) for finding in self.findings]
        panels += [_panel([f"<b>Note.</b> {escape(note.message)}"], _AMBER) for note in self.notes]
        return "".join(panels)


def _panel(parts: list[str], colour: str) -> str:
    body = "".join(f'<div style="margin:0.35em 0">{part}</div>' for part in parts)
    # The classes keep MathJax from typesetting whatever lies between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:62em;margin:0.6em 0;'
        f'padding:0.05em 0.9em;border-left:4px solid {colour}">{body}</div>'
    )


def _html_line(line: str, differs: bool) -> str:
    tint = ' style="background:rgba(217,154,28,0.22)"' if differs and line != "-" else ""
    return f"<div><span{tint}>{escape(line)}</span></div>"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _wrap(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _fold(line: str, width: int) -> list[str]:
    return textwrap.wrap(line, width, subsequent_indent="  ", break_on_hyphens=False)

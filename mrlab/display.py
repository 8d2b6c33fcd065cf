"""Tables for notebooks and terminals. Whatever a user wrote is escaped here, and stays text."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = _brief.maxlong = 200
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = 12


def short(value: object, width: int = 70) -> str:
    """`repr(value)`, cut to `width` characters. It is quick even if the value is huge."""
    return clip(_brief.repr(value), width)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Table:
    """A title, rows under headers, and a note. Pass users' keys and values through `short`."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def html(self) -> str:
        sides = ["right" if numeric else "left" for numeric in self._numeric_columns()]

        def line(tag: str, row: Sequence[object]) -> str:
            cells = (
                f'<{tag} style="text-align:{side}">{escape(_text(cell))}</{tag}>'
                for cell, side in zip(row, sides, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row) for row in self.rows)
        table = (
            f'<table style="margin:0.3em 0"><thead>{line("th", self.headers)}</thead>'
            f"<tbody>{body}</tbody></table>"
        )
        note = f'<div style="opacity:0.75">{escape(self.note)}</div>' if self.note else ""
        # The classes keep MathJax from typesetting whatever lies between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="margin-bottom:0.6em">'
            f"<div><b>{escape(self.title)}</b></div>{table if self.rows else ''}{note}</div>"
        )

    def text(self) -> str:
        grid = [[_text(cell) for cell in row] for row in [self.headers, *self.rows]]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self._numeric_columns()]
        lines = [
            "  ".join(pad(cell, n) for cell, n, pad in zip(row, widths, pads, strict=True)).rstrip()
            for row in grid
        ]
        return "\n".join(filter(None, [self.title, *(lines if self.rows else []), self.note]))

    def _numeric_columns(self) -> list[bool]:
        return [
            any(isinstance(row[column], int | float) for row in self.rows)
            for column in range(len(self.headers))
        ]


class Tabular:
    """Shows itself as its `_repr_table_()`, in a terminal and in a notebook."""

    def _repr_table_(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._repr_table_().text()

    def _repr_html_(self) -> str:
        return self._repr_table_().html()


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else ""
    if isinstance(cell, int | float):
        return f"{cell:,}"
    return "" if cell is None else str(cell)

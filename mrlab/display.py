"""Tables for notebooks and terminals. Whatever a user wrote is escaped here, and stays text."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice


class _InOrder(reprlib.Repr):
    def repr_dict(self, x: dict[object, object], level: int) -> str:
        """Python's own sorts the keys."""
        if level <= 0 and x:
            return "{...}"
        items = islice(x.items(), self.maxdict)
        parts = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in items]
        return "{" + ", ".join(parts + ["..."] * (len(x) > self.maxdict)) + "}"


_brief, _in_order = reprlib.Repr(), _InOrder()
for _each in (_brief, _in_order):
    _each.maxstring = _each.maxother = _each.maxlong = 200
    _each.maxlist = _each.maxtuple = _each.maxset = _each.maxdict = 12


def short(value: object, width: int = 70, *, in_order: bool = False) -> str:
    """`repr(value)`, cut to `width` characters. It is quick even if the value is huge.

    A dict's keys are sorted, which helps to compare two, unless `in_order` keeps them as they are.
    """
    return clip((_in_order if in_order else _brief).repr(value), width)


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

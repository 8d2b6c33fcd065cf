"""A list of (key, value) pairs that shows itself as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

from mrlab.contract import Pair
from mrlab.display import Table, plural, short

ROWS_SHOWN = 25
_USERS_COLUMNS = ("key", "value", "values")  # shown as Python would write them


class Records(list[Pair]):
    """An ordinary list of pairs. `note` says if it was cut short, or if tasks were run again."""

    def __init__(
        self,
        pairs: Iterable[Pair] = (),
        title: str = "Pairs",
        *,
        note: str = "",
        headers: Sequence[str] = ("key", "value"),
        rows: Sequence[Sequence[Any]] | None = None,
    ) -> None:
        super().__init__(pairs)
        self.note = note
        self._title, self._headers, self._rows = title, headers, rows

    def __repr__(self) -> str:
        shown = [f"({short(key)}, {short(value)})" for key, value in self[:ROWS_SHOWN]]
        if len(self) > ROWS_SHOWN:
            shown.append(f"... {len(self) - ROWS_SHOWN:,} more")
        return f"[{', '.join(shown)}]" + (f"\n# {self.note}" if self.note else "")

    def _repr_html_(self) -> str:
        rows = [
            [
                short(cell, 100) if header in _USERS_COLUMNS else cell
                for header, cell in zip(self._headers, row, strict=True)
            ]
            for row in (self if self._rows is None else self._rows)[:ROWS_SHOWN]
        ]
        more = f"The list holds {len(self) - len(rows):,} more. " if len(self) > len(rows) else ""
        title = f"{self._title} ({plural(len(self), 'record')})"
        return Table(title, self._headers, rows, more + self.note).html()

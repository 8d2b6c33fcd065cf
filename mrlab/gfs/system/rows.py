"""Results that are ordinary lists, and show as tables."""

from collections.abc import Iterable
from typing import Any, TypeVar

from mrlab.display import Table, Tabular, short

Row = TypeVar("Row")
_SHOWN = 40


class Rows(Tabular, list[Row]):
    """A list of named tuples. `pandas.DataFrame(rows)` makes a frame of it."""

    def __init__(self, rows: Iterable[Row] = (), title: str = "", empty: str = "None.") -> None:
        super().__init__(rows)
        self._title, self._empty = title, empty

    def _repr_table_(self) -> Table:
        shown: list[Any] = self[:_SHOWN]
        if not shown:
            return Table("", [], [], self._empty)
        headers = [_heading(name) for name in shown[0]._fields]
        note = f"and {len(self) - _SHOWN:,} more" if len(self) > _SHOWN else ""
        return Table(self._title, headers, [[_cell(x) for x in row] for row in shown], note)


def _heading(field: str) -> str:
    return " ".join(word.upper() if word in ("mb", "gb") else word for word in field.split("_"))


def _cell(value: object) -> object:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return round(value, 2)
        case bytes():
            return short(value, 50)
        case dict() | tuple():
            return ", ".join(map(str, value))
    return value

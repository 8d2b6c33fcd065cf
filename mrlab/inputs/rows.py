"""One row of a table: its column names, and its cells' types."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mrlab.display import short
from mrlab.errors import InputError, did_you_mean
from mrlab.shipping.copying import copied_flat

Converter = Callable[[str], Any]


def column_name(text: Any) -> Any:
    """A header cell as a column name, so that " Zip  Code" and "zip code" are the same column."""
    return " ".join(text.split()).lower() if isinstance(text, str) else text


@copied_flat
class Row(dict[str, Any]):
    """A dict whose keys are in lower case, and can be looked up as the header spells them."""

    __slots__ = ()

    def __missing__(self, column: str) -> Any:
        if column not in self:
            raise KeyError(no_such_column(column, list(self)))
        return self[column_name(column)]

    def __contains__(self, column: object) -> bool:
        return super().__contains__(self._key(column))

    def __setitem__(self, column: str, cell: Any) -> None:
        super().__setitem__(self._key(column), cell)

    def __delitem__(self, column: str) -> None:
        super().__delitem__(self._key(column))

    def get(self, column: str, default: Any = None) -> Any:
        return super().get(self._key(column), default)

    def pop(self, column: str, *default: Any) -> Any:
        return super().pop(self._key(column), *default)

    def setdefault(self, column: str, default: Any = None) -> Any:
        return super().setdefault(self._key(column), default)

    def update(self, cells: Any = (), /, **more: Any) -> None:
        for column, cell in dict(cells, **more).items():
            self[column] = cell

    def copy(self) -> "Row":
        return Row(self)

    def __ior__(self, cells: Any) -> Any:
        self.update(cells)
        return self

    def __or__(self, cells: Any) -> Any:
        return self.copy().__ior__(cells) if isinstance(cells, dict) else NotImplemented

    def __ror__(self, cells: Any) -> Any:
        if not isinstance(cells, dict):
            return NotImplemented
        return Row({self._key(column): cell for column, cell in cells.items()}) | self

    def __reduce__(self) -> tuple[Any, ...]:
        return Row, (dict(self),)  # by default, the shuffle would call __setitem__ for every cell

    def _key(self, column: Any) -> Any:
        if super().__contains__(column) or not super().__contains__(column_name(column)):
            return column
        return column_name(column)


def no_such_column(column: object, columns: list[str]) -> str:
    hint = did_you_mean(column, map(str, columns))
    return f"There is no column {column!r}. The columns are {short(columns, 300)}.{hint}"


def _yes_or_no(cell: str) -> bool:
    if cell.lower() not in ("true", "yes", "1", "false", "no", "0"):
        raise ValueError("expected true, false, yes, no, 1 or 0")
    return cell.lower() in ("true", "yes", "1")


# The types that do not parse text when they are called: bool("False") is True.
_PARSERS: list[tuple[type, Converter]] = [
    (bool, _yes_or_no),
    (datetime.date, datetime.date.fromisoformat),
    (datetime.datetime, datetime.datetime.fromisoformat),
    (datetime.time, datetime.time.fromisoformat),
]


def checked_types(types: object) -> tuple[tuple[str, Converter], ...]:
    """The `types=` option as (column name, converter) pairs."""
    if not isinstance(types, Mapping) or not all(map(callable, types.values())):
        raise InputError(
            "types= takes a dict from column to type, such as {'population': int} (no quotes "
            f"around int), but it is {short(types)}."
        )
    return tuple((column_name(column), kind) for column, kind in types.items())


def convert(cells: Sequence[str], kind: Converter) -> list[Any]:
    """A column's cells as values of one type. An empty cell is None."""
    if kind is str:
        return list(cells)
    parse = next((parser for known, parser in _PARSERS if kind is known), kind)
    return [parse(cell) if cell else None for cell in map(str.strip, cells)]

"""Two ways in which a valid CSV file loses rows: it has no header, or it has stray quotes.

Neither can be known for certain. So these tests only ever lead to an error that asks the user.
"""

import re
from collections import Counter
from itertools import pairwise

from mrlab.errors import InputError
from mrlab.inputs.dialect import QUOTES_OFF, CsvRecord, Dialect

_NUMBER = re.compile(r"[-+]?(\d[\d,.]*|\.\d+)(e[-+]?\d+)?")
_YEAR = re.compile(r"1[7-9]\d\d|20\d\d|2100")
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "\\n"}


def kind_of(cell: str) -> str | None:
    """What a cell looks like. Dates, codes and the like are told by where their digits are.

    >>> [kind_of(cell) for cell in ["-1.5", "2024-01-31", "tt0042", "Leeds", "N/A"]]
    ['number', '9-9-9', 'tt9', 'text', None]
    """
    cell = cell.strip().lower()
    if cell in _MISSING:
        return None
    if _NUMBER.fullmatch(cell):
        return "number"
    if cell in ("true", "false"):
        return "truth"
    if re.fullmatch(r"\S+(@|://)\S+", cell):
        return "address"
    shape = re.sub(r"\d+([.,]\d+)*", "9", cell)
    return shape if "9" in shape else "text"


def value_in_header(first: list[str], rows: list[list[str]]) -> str | None:
    """A cell that shows the first row to be data like the rest, if there is one."""
    rows = [row for row in rows if row[: len(first)] != first]  # joined files repeat a header
    columns = [[row[n] for row in rows if n < len(row)] for n in range(len(first))]
    values = []
    for cell, column in zip(first, columns, strict=True):
        kind, below = kind_of(cell), _usual_kind(column)
        if kind is None:
            continue
        if _is_name(kind, below):
            return None
        alone = not rows and kind == "number"
        if alone or (kind == below != "text") or cell in column:
            values.append((cell.strip(), column))
    if not values or _are_years(values) or first == ["", *map(str, range(len(first) - 1))]:
        return None  # the last of these is how pandas saves columns that have no names
    return values[0][0]


def _is_name(kind: str, below: str | None) -> bool:
    """Whether a cell stands out from its column, as "age" does above numbers."""
    if below is None or kind == below:
        return False
    titles = "9" in below and re.search("[a-z]{3}", below)  # "Up" above "Rocky 2" is no name
    return below == "number" or (kind == "text" and not titles)


def _usual_kind(column: list[str]) -> str | None:
    kinds = Counter(filter(None, map(kind_of, column)))
    return next((kind for kind, times in kinds.items() if 2 * times > kinds.total()), None)


def _are_years(values: list[tuple[str, list[str]]]) -> bool:
    """Whether these cells are years that name their columns, and not a row of data."""
    if not all(_YEAR.fullmatch(cell) for cell, _ in values):
        return False
    steps = [int(after) - int(before) for (before, _), (after, _) in pairwise(values)]
    evenly_spaced = len(steps) > 1 and len(set(steps)) == 1
    below = [_YEAR.fullmatch(cell.strip()) for _, column in values for cell in column]
    return evenly_spaced or 2 * sum(map(bool, below)) <= len(below)


def refuse_joined_rows(where: str, record: CsvRecord, dialect: Dialect, width: int) -> None:
    """A quote that starts a title, and a later one that means inches, make one valid cell."""
    if dialect.quoting is not None or width == 1:
        return
    for column, cell in enumerate(record.cells):
        if "\n" in cell and _holds_rows(record.cells, column, dialect, width):
            raise InputError(
                f'{where} has a quote (") that joins {record.end - record.first} lines into one '
                f"row, but they look like rows of their own. {QUOTES_OFF} If the cell really has "
                "several lines, pass quoting=csv.QUOTE_MINIMAL."
            )


def _holds_rows(cells: list[str], column: int, dialect: Dialect, width: int) -> bool:
    """Whether the lines of a quoted cell would fit the table if its quotes were plain text."""
    cell, delimiter = cells[column], dialect.delimiter
    start, *middle, end = (line.split(delimiter) for line in cell.split("\n"))
    first, last = cells[:column] + start, end + cells[column + 1 :]
    fits = [len(row) in (width, len(cells)) for row in (first, *filter(any, middle), last)]
    if not (fits[0] and fits[-1] and 2 * sum(fits) > len(fits)):
        return False
    if delimiter not in (",", ";", " "):
        return True
    # Ordinary writing has these marks too, as an address of two lines does. So ask for more.
    kinds = [{kind_of(a), kind_of(b)} for a, b in zip(first, last, strict=False)]
    del kinds[column : column + 1]
    if {"number"} in kinds:
        return True
    is_writing = not dialect.spaced and cell.count(delimiter) == cell.count(f"{delimiter} ")
    is_full = all(re.search(r"\w", other) for other in first + last)
    return is_full and not is_writing and {"number", "text"} not in kinds

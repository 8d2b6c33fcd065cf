"""Spreadsheets, in and out. What a student wrote is never left to be read as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mrlab.errors import InputError
from mrlab.inputs import read_csv

_FORMULA = r"[=+\-@\t\r]"


def sheet(rows: Iterable[Sequence[str | float | None]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def number(value: float) -> str:
    return f"{round(value, 2) + 0:.10g}"


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return f"'{value}" if re.match(rf"'*\s*{_FORMULA}", value) else value
    return "" if value is None else number(value)


def read_sheet(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row, under lower-case column names, after where it is: "marks.csv, line 2"."""
    try:
        for (_, line), row in read_csv(path):
            cells = {re.sub(r"[\s_-]+", " ", name): _text(cell) for name, cell in row.items()}
            yield f"{path}, line {line}", cells
    except InputError as error:
        # The reader also suggests options of its own, which the command does not have.
        if "encoding=" in str(error):
            raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
        if re.search(r"(skip_lines|delimiter|columns|quoting)=", str(error)):
            cause = str(error).partition(". ")[0]
            raise InputError(
                f"{cause}. The first line must name the columns, each once, "
                "and a cell with a comma needs quotes around it."
            ) from None
        raise


def _text(cell: str | None) -> str:
    return re.sub(f"^'(?='*{_FORMULA})", "", " ".join((cell or "").split()))

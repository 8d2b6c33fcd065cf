"""What the top of a CSV file says: its delimiter and its columns. If in doubt, it says so."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from mrlab.display import plural, short
from mrlab.errors import InputError
from mrlab.inputs.formats import MAX_RECORD_BYTES
from mrlab.inputs.rows import column_name

DELIMITERS = ",;\t|"
SAMPLE_ROWS = 50


class Record(NamedTuple):
    first: int  # how many lines of the text come before it
    end: int  # the same, with its own lines
    cells: list[str]
    error: str = ""  # why it has no cells

    @property
    def width(self) -> int:
        """How many cells it has, but for the empty ones at its end."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip(" \t")), default=0)


def parse_rows(text: str, delimiter: str, spaced: bool) -> Any:
    # The csv module has one limit for the whole process, and it is too low: only ever raise it.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)


def parse_records(text: str, delimiter: str, spaced: bool) -> Iterator[Record]:
    """Each row that is not empty, with the lines that it takes up."""
    reader = parse_rows(text, delimiter, spaced)
    while True:
        first = reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield Record(first, reader.line_num, [], str(error))
        else:
            if "".join(cells).strip(" \t"):
                yield Record(first, reader.line_num, cells)


class Top:
    """The first rows of a file, as each possible delimiter would cut them."""

    def __init__(self, name: str, line: int, text: str, delimiters: str) -> None:
        self._name, self._line, self._text = name, line, text
        self._samples = {
            delimiter: list(islice(parse_records(text, delimiter, delimiter != " "), SAMPLE_ROWS))
            for delimiter in delimiters
        }

    def is_empty(self) -> bool:
        return not all(self._samples.values())

    def delimiter(self) -> str:
        """The one that cuts the header, or of several, the one that cuts the rows to match."""
        cutting = [d for d, rows in self._samples.items() if len(rows[0].cells) > 1]
        fitting = [d for d in cutting if self._fits(d)]
        if len(fitting) > 1 and len(self._samples[fitting[0]]) > 1:
            options = " or ".join(f"delimiter={d!r}" for d in fitting)
            raise InputError(
                f"{self._where(self._samples[fitting[0]][0])} can be cut into columns in more "
                f"than one way. Say which by passing {options} to read_csv."
            )
        return max(fitting or cutting or self._samples, key=lambda d: self._samples[d][0].width)

    def is_spaced(self, delimiter: str) -> bool:
        """Whether the file is typed as "a, b, c", so that the spaces are not part of the cells."""
        first = self._samples[delimiter][0]
        line = re.sub('"[^"]*"', "", self._text.split("\n", first.first + 1)[first.first])
        return 0 < len(first.cells) - 1 <= line.count(f"{delimiter} ") and delimiter != " "

    def header(self, delimiter: str) -> tuple[tuple[str, ...], int]:
        """The column names, and how many lines there are up to the end of the header."""
        header = self._samples[delimiter][0]
        if header.error:
            raise InputError(
                f"{self._where(header)} is not a CSV header, because of its quotes "
                f"({header.error}). If it is a title, pass skip_lines={self._line + header.first} "
                "to read_csv; if the columns have another separator, pass delimiter=."
            )
        if header.width == 1 or not self._fits(delimiter):
            self._refuse_title()
        cells = header.cells[: header.width]
        names = tuple(column_name(cell) or f"column {n}" for n, cell in enumerate(cells, 1))
        [(name, times)] = Counter(names).most_common(1)
        if times > 1:
            raise InputError(
                f"{self._where(header)} has {times} columns called {short(name)} (letter case and "
                "spaces do not count). Rename one, or give read_csv your own names with "
                f"columns=[...] and skip_lines={self._line + header.end - 1}. If the file has no "
                "header, pass columns=[...] alone."
            )
        return names, header.end

    def _fits(self, delimiter: str) -> bool:
        header, *rows = self._samples[delimiter]
        return 2 * sum(row.width <= header.width <= len(row.cells) for row in rows) >= len(rows)

    def _refuse_title(self) -> None:
        """A first line with fewer cells than most of the rows is no header."""
        for first, *rows in self._samples.values():
            wider = [row for row in rows if row.width > first.width]
            if not first.error and len(wider) >= 2 and 2 * len(wider) > len(rows):
                [(width, _)] = Counter(row.width for row in wider).most_common(1)
                real = next(row for row in wider if row.width >= width)
                raise InputError(
                    f"{self._where(first)} does not look like the header: it has "
                    f"{plural(first.width, 'cell')}, {short(first.cells[: first.width])}, and "
                    f"line {self._line + real.first} has {real.width}. If it is a title, pass "
                    f"skip_lines={self._line + real.first - 1} to read_csv. If it is the header, "
                    "pass the right delimiter=, or name every column with columns=[...]."
                )

    def _where(self, record: Record) -> str:
        return f"{self._name}, line {self._line + record.first}"

"""What the top of a CSV file says: its delimiter and its columns. If in doubt, it says so."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from mrlab.display import plural, short
from mrlab.errors import InputError
from mrlab.inputs.dialect import QUOTES_OFF, CsvRecord, Dialect
from mrlab.inputs.doubts import refuse_joined_rows, value_in_header
from mrlab.inputs.rows import column_name

DELIMITERS = ",;\t|"
SAMPLE_ROWS = 50


class Top:
    """The first rows of a file, as each possible delimiter would cut them."""

    def __init__(
        self, name: str, line: int, text: str, delimiters: Iterable[str], quoting: int | None
    ) -> None:
        self._name, self._line, self._text, self._quoting = name, line, text, quoting
        self._samples = {
            d: list(islice(Dialect(d, quoting, spaced=d != " ").records(text), SAMPLE_ROWS))
            for d in delimiters
        }

    def is_empty(self) -> bool:
        return not all(self._samples.values())

    def dialect(self) -> Dialect:
        delimiter = self._delimiter()
        return Dialect(delimiter, self._quoting, self._is_spaced(delimiter))

    def _delimiter(self) -> str:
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

    def _is_spaced(self, delimiter: str) -> bool:
        first = self._samples[delimiter][0]
        line = re.sub('"[^"]*"', "", self._text.split("\n", first.first + 1)[first.first])
        return 0 < len(first.cells) - 1 <= line.count(f"{delimiter} ") and delimiter != " "

    def header(self, dialect: Dialect, *, certain: bool) -> CsvRecord:
        """The first row. Unless the user is `certain`, it must look like a header."""
        header, *rows = self._samples[dialect.delimiter]
        if header.error:
            raise InputError(
                f"{self._where(header)} is not a CSV header, because of its quotes "
                f"({header.error}). If it is a title, pass skip_lines={self._line + header.first} "
                "to read_csv; if the columns have another separator, pass delimiter=. " + QUOTES_OFF
            )
        refuse_joined_rows(self._where(header), header, dialect, header.width)
        if not certain:
            if header.width == 1 or not self._fits(dialect.delimiter):
                self._refuse_title()
            self._refuse_data(header, rows)
        return header

    def columns(self, header: CsvRecord) -> tuple[str, ...]:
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
        return names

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

    def _refuse_data(self, first: CsvRecord, rows: list[CsvRecord]) -> None:
        cells = first.cells[: first.width]
        if value := value_in_header(cells, [row.cells for row in rows]):
            raise InputError(
                f"{self._where(first)} looks like a row of data, not a header: {short(value)} is "
                "like a value, not a name. If the file has no header, give read_csv a name for "
                f"each column with columns=[...]. If {short(cells)} is the header, pass "
                "header=True."
            )

    def _where(self, record: CsvRecord) -> str:
        return f"{self._name}, line {self._line + record.first}"

"""How a CSV file separates its cells and its rows. The `csv` module does the parsing."""

import csv
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from mrlab.inputs.formats import MAX_RECORD_BYTES

QUOTES_OFF = "If quotes are ordinary text in this file, pass quoting=csv.QUOTE_NONE to read_csv."

# The csv module takes a delimiter of one character, so this stands in for a longer one. It is
# half of a surrogate pair, which no decoded text holds.
_STAND_IN = "\ud800"


class CsvRecord(NamedTuple):
    first: int  # how many lines of the text come before it
    end: int  # the same, with its own lines
    cells: list[str]
    error: str = ""  # why it has no cells

    @property
    def width(self) -> int:
        """How many cells it has, except for the empty ones at its end."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip(" \t")), default=0)


class Dialect(NamedTuple):
    delimiter: str = ""  # until it is found from the file
    quoting: int | None = None  # one of the csv module's constants, if the user chose one
    spaced: bool = False  # typed as "a, b, c", so that the spaces are not part of the cells

    def rows(self, text: str) -> list[list[str]]:
        """Every row, empty or not. Raises csv.Error at the first that is broken."""
        rows = list(self._reader(text))
        return rows if len(self.delimiter) == 1 else list(map(self._restored, rows))

    def records(self, text: str) -> Iterator[CsvRecord]:
        """Each row that is not empty, with the lines that it takes up."""
        reader = self._reader(text)
        while True:
            first = reader.line_num
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield CsvRecord(first, reader.line_num, [], str(error))
            else:
                if "".join(cells).strip(" \t"):
                    yield CsvRecord(first, reader.line_num, self._restored(cells))

    def _reader(self, text: str) -> Any:
        # The csv module has one limit for the whole process, and it is too low: only ever raise it.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
        delimiter = self.delimiter
        if len(delimiter) > 1:
            text, delimiter = text.replace(delimiter, _STAND_IN), _STAND_IN
        return csv.reader(
            io.StringIO(text, newline=None),
            delimiter=delimiter,
            quoting=csv.QUOTE_NONE if self.quoting == csv.QUOTE_NONE else csv.QUOTE_MINIMAL,
            skipinitialspace=self.spaced,
            strict=True,
        )

    def _restored(self, cells: list[str]) -> list[str]:
        """A delimiter inside quotes is part of its cell."""
        if len(self.delimiter) == 1:
            return cells
        return [cell.replace(_STAND_IN, self.delimiter) for cell in cells]

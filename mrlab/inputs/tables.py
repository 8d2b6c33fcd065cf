"""CSV, where a quoted cell may hold line breaks, so not every line starts a record."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, repeat
from typing import Any, ClassVar

from mrlab.contract import Pair
from mrlab.display import plural, short
from mrlab.errors import InputError
from mrlab.inputs.dialect import QUOTES_OFF, CsvRecord, Dialect
from mrlab.inputs.doubts import refuse_joined_rows
from mrlab.inputs.files import InputFile
from mrlab.inputs.formats import MAX_RECORD_BYTES, Text, count_lines, may_have_blank_line
from mrlab.inputs.header import DELIMITERS, Top
from mrlab.inputs.rows import Converter, Row, convert, no_such_column
from mrlab.inputs.source import OnUnreadable, refuse

_UNFINISHED = "unexpected end of data"  # the csv module's words for a quote that is still open
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"?(?:\r\n|\r|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Csv(Text):
    """`begin` fills in the delimiter and the columns from each file, unless they were given."""

    dialect: Dialect = field(default_factory=Dialect)
    columns: tuple[str, ...] = ()
    types: tuple[tuple[str, Converter], ...] = ()
    header: bool = False  # the user says that the first row is one

    noun: ClassVar[str] = "CSV file"

    def begin(self, file: InputFile, line: int, data: bytes) -> tuple[Text | None, int]:
        if hint := _EXCEL_HINT.match(data):
            delimiter = self.dialect.delimiter or hint[1].decode()
            told = replace(self, dialect=self.dialect._replace(delimiter=delimiter))
            ready, used = told.begin(file, line + 1, data[hint.end() :])
            return ready, hint.end() + used
        text = data.decode(self.codec, "replace").replace("\r\n", "\n").replace("\r", "\n")
        marks = set(DELIMITERS).intersection(text.lstrip().partition("\n")[0])
        tabbed = file.extension == ".tsv" and ("\t" in marks or not marks)
        known = self.dialect.delimiter or ("\t" if tabbed else "")
        top = Top(file.name, line, text, [known] if known else DELIMITERS, self.dialect.quoting)
        if top.is_empty():
            return None, len(data)
        raw_lines = data.splitlines(keepends=True)
        if b"\0" in raw_lines[0]:  # UTF-16, which the rest would only misreport
            raise self.undecodable(file.name, line, raw_lines[0])
        dialect, columns, lines = top.dialect(), self.columns, 0
        if self.header or not columns:
            header = top.header(dialect, certain=self.header)
            columns, lines = columns or top.columns(header), header.end
        list(self._decoded(file.name, line, raw_lines[:lines], refuse))  # to check them
        for column, _ in self.types:
            if column not in columns:
                raise InputError(
                    f"{file.name}, line {line + max(lines - 1, 0)} does not fit types=. "
                    f"{no_such_column(column, list(columns))} If the header is further down, pass "
                    "skip_lines=."
                )
        return replace(self, dialect=dialect, columns=columns), sum(map(len, raw_lines[:lines]))

    def measure(self, data: bytes, lines: int, last: bool) -> tuple[int, int]:
        if b'"' not in data and not self._may_have_empty_row(data):
            return len(data), lines
        if not last and self._never_closes(data):
            return 0, 0
        if self._one_row_a_line(data, "latin-1", lines):
            return len(data), lines
        records = self._records(data)
        if not last and records and records[-1].error == _UNFINISHED:
            return super().starts(data)[records[-1].first], len(records) - 1
        return len(data), len(records)

    def starts(self, data: bytes) -> list[int]:
        line_starts = super().starts(data)
        return [line_starts[record.first] for record in self._records(data)]

    def pairs(self, name: str, line: int, data: bytes, bad: OnUnreadable) -> Iterator[Pair]:
        rows = self._one_row_a_line(data, self.codec, count_lines(data))
        if set(map(len, rows)) == {len(self.columns)}:
            try:
                dicts = map(Row, map(zip, repeat(self.columns), self._typed(rows)))
            except Exception:
                pass  # some cell is of the wrong type, and the slow way finds out which
            else:
                return zip(zip(repeat(name), count(line)), dicts, strict=False)
        return self._row_by_row(name, line, data, bad)

    def too_long(self, name: str, line: int) -> InputError:
        return InputError(
            f"{name}, line {line} starts a row longer than {MAX_RECORD_BYTES // 2**20} MB, the "
            'limit for one record. Look there for a quote (") that is never closed. ' + QUOTES_OFF
        )

    def _may_have_empty_row(self, data: bytes) -> bool:
        return may_have_blank_line(data, f' \t"{self.dialect.delimiter}'.encode())

    def _never_closes(self, data: bytes) -> bool:
        """Whether the first line leaves a quote open, and no other line has one to close it."""
        quoted = data[: data.rfind(b'"') + 1]
        return count_lines(quoted) == 1 and any(
            record.error == _UNFINISHED for record in self._records(quoted)
        )

    def _one_row_a_line(self, data: bytes, codec: str, lines: int) -> list[list[str]]:
        """The rows of a block in which every line is a good row. For any other, none."""
        if self._may_have_empty_row(data):
            return []
        try:
            rows = self.dialect.rows(data.decode(codec))
        except (UnicodeError, csv.Error):
            return []
        return rows if len(rows) == lines else []

    def _records(self, data: bytes) -> list[CsvRecord]:
        # Finding rows takes only quotes, delimiters and line breaks; Latin-1 never fails.
        return list(self.dialect.records(data.decode("latin-1")))

    def _typed(self, rows: list[list[str]]) -> Any:
        if not self.types:
            return rows
        table: dict[str, Sequence[Any]] = dict(
            zip(self.columns, zip(*rows, strict=True), strict=True)
        )
        table |= {column: convert(table[column], kind) for column, kind in self.types}
        return zip(*table.values(), strict=True)

    def _row_by_row(self, name: str, line: int, data: bytes, bad: OnUnreadable) -> Iterator[Pair]:
        raw_lines = data.splitlines()
        text = data.decode(self.codec, "replace")
        suspect = "\N{REPLACEMENT CHARACTER}" in text
        for record in self.dialect.records(text):
            key, raw = (name, line + record.first), raw_lines[record.first : record.end]
            where = f"{name}, line {key[1]}"
            if len(raw) > 1:
                refuse_joined_rows(where, record, self.dialect, len(self.columns))
            try:
                if suspect:  # raises at the line that cannot be decoded, if there is one
                    list(self._decoded(*key, raw, refuse))
                row = self._row(where, record)
            except InputError as error:
                if record.error and len(raw) > 1:
                    raise  # an open quote has swallowed other rows: skipping would lose them too
                bad(key, b"\n".join(raw).decode(self.codec, "replace"), error)
            else:
                yield key, row

    def _row(self, where: str, record: CsvRecord) -> Row:
        if record.error:
            raise InputError(
                f'{where} has a quote (") that is not closed at the end of its cell. Close it, and '
                f'write any quote inside a quoted cell twice (""). {QUOTES_OFF}'
            )
        width = len(self.columns)
        if len(record.cells) != width and not record.width <= width < len(record.cells):
            delimiter = self.dialect.delimiter
            joined = len(record.cells) < width and any(delimiter in cell for cell in record.cells)
            raise InputError(
                f"{where} has {plural(len(record.cells), 'cell')}, {short(record.cells)}, but the "
                f"columns are these {width}: {short(list(self.columns))}. Fix the row (a cell that "
                f"holds {delimiter!r} needs quotes), or run with skip_bad_records=. If the columns "
                "are wrong, pass skip_lines= or delimiter= to read_csv."
                + (f" {QUOTES_OFF}" if joined else "")
            )
        row = Row(zip(self.columns, record.cells, strict=False))
        for column, kind in self.types:
            try:
                [row[column]] = convert([row[column]], kind)
            except Exception as error:
                raise InputError(
                    f"{where} has {short(row[column])} in column {column!r}, which "
                    f"{getattr(kind, '__name__', 'its type')} cannot read ({error}). Fix the "
                    "cell, give types= a function of your own for that column, or run with "
                    "skip_bad_records=."
                ) from None
        return row

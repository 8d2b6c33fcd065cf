"""The readers that users call. They check their options and find the files, but read nothing."""

import codecs
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mrlab.display import short
from mrlab.errors import InputError, whole_number
from mrlab.inputs.file_source import FileSource
from mrlab.inputs.finding import Paths, find_files
from mrlab.inputs.formats import JsonLines, Text
from mrlab.inputs.rows import checked_types, column_name
from mrlab.inputs.source import Source
from mrlab.inputs.tables import Csv


def read_text(paths: Paths, *, encoding: str = "utf-8", skip_lines: int = 0) -> Source:
    """Lines of text, without their line breaks, keyed `(file name, line number)`.

    `paths` is a file, a folder, a pattern such as "books/*.txt", a URL, or a list of these.
    Files that end in .gz, .bz2 or .xz are unpacked. `skip_lines` leaves out the top of each file.
    """
    return FileSource(find_files(paths), Text(*_checked(encoding, skip_lines)))


def read_csv(
    paths: Paths,
    *,
    types: Mapping[str, Callable[[str], Any]] | None = None,
    delimiter: str | None = None,
    columns: Iterable[str] | None = None,
    encoding: str = "utf-8",
    skip_lines: int = 0,
) -> Source:
    """The rows of CSV files as dicts, keyed `(file name, line number)`. Empty rows are left out.

    Column names are put in lower case, and `row["City"]` finds `"city"` too. Cells are text unless
    `types` says otherwise, as in `types={"population": int}`; an empty cell is then None.
    The `delimiter` is found from the header if it is a comma, semicolon, tab or bar. `columns`
    names the columns of a file that has no header, and `skip_lines` leaves out a title above one.
    `paths` and `encoding` are as for `read_text`.
    """
    format = Csv(
        *_checked(encoding, skip_lines),
        delimiter=_checked_delimiter(delimiter),
        columns=_checked_columns(columns),
        types=() if types is None else checked_types(types),
    )
    return FileSource(find_files(paths), format)


def read_jsonl(paths: Paths, *, encoding: str = "utf-8", skip_lines: int = 0) -> Source:
    """JSON Lines: the JSON value on each line, keyed `(file name, line number)`.

    Blank lines are left out. The options are those of `read_text`.
    """
    return FileSource(find_files(paths), JsonLines(*_checked(encoding, skip_lines)))


def _checked(encoding: str, skip_lines: int) -> tuple[str, int]:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"encoding={encoding!r} is not an encoding that Python knows. The usual ones are "
            "'utf-8', 'cp1252' and 'utf-16'."
        ) from None
    lines = whole_number("skip_lines", skip_lines, least=0, error=InputError)
    return name.removesuffix("-sig"), lines  # the scan drops a byte order mark anyway


def _checked_delimiter(delimiter: object) -> str:
    if delimiter is None:
        return ""
    one_byte = isinstance(delimiter, str) and len(delimiter) == 1 and delimiter.isascii()
    if not one_byte or delimiter in ('"', "\r", "\n"):
        raise InputError(
            f"delimiter= takes one ASCII character, such as ';' or '\\t', but it is {delimiter!r}."
        )
    return str(delimiter)


def _checked_columns(columns: Iterable[str] | None) -> tuple[str, ...]:
    if columns is None:
        return ()
    listed = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = tuple(column_name(str(column)) for column in columns) if listed else ()
    if not names or len(set(names)) < len(names):
        raise InputError(
            "columns= takes a different name for each column, such as ['city', 'population'], "
            f"but it is {short(columns)}."
        )
    return names

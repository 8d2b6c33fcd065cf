"""The readers that users call. They check their options and find the files, but read nothing."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mrlab.display import short
from mrlab.errors import InputError, whole_number
from mrlab.inputs.dialect import Dialect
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
    header: bool | None = None,
    quoting: int | None = None,
    encoding: str = "utf-8",
    skip_lines: int = 0,
) -> Source:
    """The rows of CSV files as dicts, keyed `(file name, line number)`. Empty rows are left out.

    Column names are put in lower case, and `row["City"]` finds `"city"` too. Cells are text unless
    `types` says otherwise, as in `types={"population": int}`; an empty cell is then None.
    The `delimiter` is found from the header if it is a comma, semicolon, tab or bar. `columns`
    names the columns of a file that has no header, and `skip_lines` leaves out a title above one.
    A first row that looks like data is an error, unless `header=True` says that it is the header.
    `quoting=csv.QUOTE_NONE` reads quotes as ordinary text. `csv.QUOTE_MINIMAL` trusts them even
    where they join lines that look like rows. `paths` and `encoding` are as for `read_text`.
    """
    format = Csv(
        *_checked(encoding, skip_lines),
        dialect=Dialect(_checked_delimiter(delimiter), _checked_quoting(quoting)),
        header=_checked_header(header, columns),
        columns=_checked_columns(columns),
        types=() if types is None else checked_types(types),
    )
    return FileSource(find_files(paths), format)


def read_jsonl(paths: Paths, *, encoding: str = "utf-8", skip_lines: int = 0) -> Source:
    """JSON Lines: the JSON value on each line, keyed `(file name, line number)`.

    Blank lines are left out. A file that is one JSON list gives its items, keyed `(file name, item
    number)`, unless its name ends in .jsonl or .ndjson. The options are those of `read_text`.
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
    # Several characters with a letter among them are a name or a pattern, such as "tab" or "\s+".
    marks = isinstance(delimiter, str) and re.fullmatch(r".|[\W_]+", delimiter)
    if not marks or not marks[0].isascii() or set(marks[0]) & set('"\r\n'):
        raise InputError(
            "delimiter= takes one ASCII character, such as ';' or '\\t', or several marks, such as "
            f"'::', but it is {delimiter!r}."
        )
    return marks[0]


def _checked_quoting(quoting: int | None) -> int | None:
    known = (csv.QUOTE_NONE, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    if quoting is not None and (type(quoting) is not int or quoting not in known):
        raise InputError(
            "quoting= takes csv.QUOTE_NONE, to read quotes as ordinary text, or csv.QUOTE_MINIMAL "
            f"(import csv first), but it is {short(quoting)}."
        )
    return quoting


def _checked_header(header: object, columns: object) -> bool:
    if header is True or header is None or (header is False and columns is not None):
        return bool(header)
    raise InputError(
        f"header= is {short(header)}. For a file with no header, name its columns with "
        "columns=[...]. To say that the first row is the header, pass header=True."
    )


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

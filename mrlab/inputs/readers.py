"""The readers that users call. They check their options and find the files, but read nothing."""

import codecs

from mrlab.errors import InputError, whole_number
from mrlab.inputs.file_source import FileSource
from mrlab.inputs.finding import Paths, find_files
from mrlab.inputs.formats import JsonLines, Text
from mrlab.inputs.source import Source


def read_text(paths: Paths, *, encoding: str = "utf-8", skip_lines: int = 0) -> Source:
    """Lines of text, without their line breaks, keyed `(file name, line number)`.

    `paths` is a file, a folder, a pattern such as "books/*.txt", a URL, or a list of these.
    Files that end in .gz, .bz2 or .xz are unpacked. `skip_lines` leaves out the top of each file.
    """
    return FileSource(find_files(paths), Text(*_checked(encoding, skip_lines)))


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


read_csv = read_text

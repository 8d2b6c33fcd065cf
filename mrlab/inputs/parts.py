"""An earlier job's output folder as input, whether mrlab wrote it or Hadoop did."""

import json
import math
import os
import re
from dataclasses import dataclass
from typing import ClassVar

from mrlab.display import plural
from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.inputs.file_source import FileSource
from mrlab.inputs.files import File, is_url, is_web, read_exactly
from mrlab.inputs.finding import absolute, find_files
from mrlab.inputs.formats import ParsedLines
from mrlab.inputs.source import Pair, Source
from mrlab.outputs.folder import FORMAT, SUCCESS, TEMPORARY, VERSION, part_name
from mrlab.outputs.lines import decode_pair

_PART = re.compile(r"part-(?:[mr]-)?(\d{5,})(?:\.gz|\.bz2)?")


@dataclass(frozen=True)
class Parts(ParsedLines):
    noun: ClassVar[str] = "part file"
    keyed_by_line: ClassVar[bool] = False
    blank: ClassVar[str] = ""
    max_record_bytes: ClassVar[float] = math.inf  # whatever a job wrote, the next one can read

    def parse(self, key: tuple[str, int], text: str) -> Pair:
        try:
            return decode_pair(text)
        except InputError as error:
            raise InputError(f"{error} Run the job that wrote it again.") from None


@dataclass(frozen=True)
class HadoopParts(Parts):
    """Hadoop writes no types, so the key is the text before the first tab."""

    def parse(self, key: tuple[str, int], text: str) -> Pair:
        before, _, after = text.partition("\t")
        return before, after


def read_parts(folder: str | os.PathLike[str]) -> Source:
    """The pairs that a job wrote to `output=folder`, with their types, in the same order.

    A folder that Hadoop wrote gives pairs of text. One whose job did not finish is refused.
    """
    path = absolute(folder).rstrip("/")
    if os.path.isfile(path):
        raise InputError(
            f"{path} is a file, and read_parts takes a job's whole output folder. "
            f"Pass {os.path.dirname(path)!r}."
        )
    if not is_url(path) and not os.path.isfile(os.path.join(path, SUCCESS)):
        raise _unfinished(path)
    with _file(path, SUCCESS).open() as stream:
        marker = read_exactly(stream, 4096).strip()
    if marker:
        files = [_file(path, part_name(index)) for index in range(_part_count(marker, path))]
        for file in files:
            if not is_url(path) and not os.path.isfile(file.path):
                raise InputError(
                    f"{file.name} is missing from {path}, where the job wrote "
                    f"{plural(len(files), Parts.noun)}. Copy the whole folder, or run it again."
                )
    elif is_web(path):
        raise InputError(f"The part files in {path} cannot be listed. Download the folder first.")
    else:
        files = [file for file in find_files(path) if _PART.fullmatch(file.name)]
    name = f"{plural(len(files), Parts.noun)} in {os.path.basename(path)}"
    return FileSource(files, Parts() if marker else HadoopParts(), name)


def is_output_folder(path: str) -> bool:
    """Whether a job wrote this folder, or began to."""
    if is_url(path):
        import fsspec

        try:
            system, inner = fsspec.url_to_fs(path)
            return not is_web(path) and system.exists(f"{inner}/{SUCCESS}")
        except Exception:  # finding the files will say what is wrong with the URL
            return False
    names = os.listdir(path) if os.path.isdir(path) and os.access(path, os.R_OK) else []
    return TEMPORARY in names or any(map(_PART.fullmatch, names))


def _file(folder: str, name: str) -> File:
    if not is_url(folder):
        return File(os.path.join(folder, name), name)
    inner, chained, outer = folder.partition("::")
    return File(f"{inner}/{name}{chained}{outer}", name)


def _part_count(marker: bytes, path: str) -> int:
    try:
        header = json.loads(marker)
    except ValueError:
        header = None
    check_format(header, FORMAT, VERSION, os.path.join(path, SUCCESS))
    if not isinstance(header.get("parts"), int) or not 0 <= header["parts"] <= 10**6:
        raise InputError(f"{SUCCESS} in {path} is damaged. Run the job that wrote it again.")
    return header["parts"]


def _unfinished(path: str) -> InputError:
    if is_output_folder(path):
        return InputError(
            f"The job that wrote {path} did not finish: there is no {SUCCESS} file, so pairs may "
            "be missing. Wait for it, or delete the folder and run the job again."
        )
    if not os.path.isdir(path):
        return InputError(f"There is no folder {path}. Pass the folder that was a job's output=.")
    return InputError(
        f"{path} has no part files and no {SUCCESS} file, so the job did not finish or this is "
        "not its output= folder. For other files, use read_text, read_csv or read_jsonl."
    )

"""An earlier job's output folder as input, whether mrlab wrote it or Hadoop did."""

import math
import os
import re
from dataclasses import dataclass
from typing import ClassVar

from mrlab.contract import Pair
from mrlab.display import plural
from mrlab.errors import InputError
from mrlab.inputs.file_source import FileSource
from mrlab.inputs.files import InputFile, is_url, is_web
from mrlab.inputs.finding import absolute, find_files
from mrlab.inputs.formats import ParsedLines
from mrlab.inputs.source import Source
from mrlab.outputs.folder import SUCCESS, TEMPORARY, part_names
from mrlab.outputs.lines import decode_pair

_PART = re.compile(r"part-(?:[mr]-)?\d{5,}(?:\.gz|\.bz2)?")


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
        marker = stream.read().strip()
    files = _mrlab_parts(path, marker) if marker else _hadoop_parts(path)
    name = f"{plural(len(files), Parts.noun)} in {os.path.basename(path)}"
    return FileSource(files, Parts() if marker else HadoopParts(), name)


def _mrlab_parts(path: str, marker: bytes) -> list[InputFile]:
    files = [_file(path, name) for name in part_names(marker, path)]
    for file in files:
        if not is_url(path) and not os.path.isfile(file.path):
            raise InputError(
                f"{file.name} is missing from {path}, where the job wrote "
                f"{plural(len(files), Parts.noun)}. Copy the whole folder, or run it again."
            )
    return files


def _hadoop_parts(path: str) -> list[InputFile]:
    if is_web(path):
        raise InputError(f"The part files in {path} cannot be listed. Download the folder first.")
    files = find_files(path)
    parts = [file for file in files if _PART.fullmatch(file.name)]
    if not parts and (others := [file for file in files if file.name.startswith("part-")]):
        raise InputError(
            f"{others[0].name} in {path} is not one of Hadoop's text part files, plain or packed "
            "as .gz or .bz2. Unpack it, or read the folder with read_text, read_csv or read_jsonl."
        )
    return parts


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


def _file(folder: str, name: str) -> InputFile:
    if not is_url(folder):
        return InputFile(os.path.join(folder, name), name)
    inner, chained, outer = folder.partition("::")
    return InputFile(f"{inner}/{name}{chained}{outer}", name)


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

"""Reads a notebook as it was handed in. Only the cells have to be sound: editors differ."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mrlab.errors import InputError

Json = dict[str, Any]  # an object as a file or a message has it, such as a cell or an output

# Every Jupyter has a kernel of this name. The instructor's own may be called anything.
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
LARGEST = 100 * 2**20
_PARTS, _SCRIPTS = "mrlab notebooks", "mrlab scripts"
_ADVICE = "Save the notebook in Jupyter, and use the .ipynb file that it writes."


class Unreadable(InputError):
    """A file that holds no notebook. `status` is what the gradebook says of it."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class SavedCell:
    kind: str  # "code", "markdown" or "raw"
    text: str
    json: Json  # all that the file says about it

    @property
    def nbgrader(self) -> Json:
        return section(section(self.json, "metadata"), "nbgrader")

    @property
    def attachments(self) -> dict[str, Json]:
        """The pictures that are pasted into it, by name."""
        attached = section(self.json, "attachments")
        return {name: section(attached, name) for name in attached}


@dataclass(frozen=True)
class Notebook:
    cells: list[SavedCell]
    metadata: Json
    # A folder's notebooks are read as one, which has all their cells. Here is each, by its name.
    parts: dict[str, "Notebook"] = field(default_factory=dict)
    # For an assignment that takes scripts, these are handed in, and no cells.
    scripts: dict[str, str] = field(default_factory=dict)


def section(mapping: Json, name: str) -> Json:
    found = mapping.get(name)
    return found if isinstance(found, dict) else {}


def plain_text(output: Json) -> str:
    """What one of a cell's outputs printed or showed."""
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))


def read_notebook(path: Path) -> Notebook:
    """The notebook at `path`; or, if that is a folder, all the notebooks in it."""
    if path.is_dir():
        files = [file for file in sorted(path.glob("[!.]*.ipynb")) if file.is_file()]
        if not files:
            raise InputError(f"There is no notebook in {path} itself. Name the folder that has it.")
        return _of_parts({file.stem: read_notebook(file) for file in files})
    try:
        with path.open("rb") as file:
            return parse_notebook(file.read(LARGEST + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def joined(parts: dict[str, bytes]) -> bytes:
    """Several sound notebooks, by name, as one file that `parse_notebook` takes apart again."""
    documents = {name: json.loads(data) for name, data in parts.items()}
    return json.dumps({"cells": [], _PARTS: documents}, separators=(",", ":")).encode()


def of_scripts(scripts: dict[str, str]) -> bytes:
    """Scripts, by name, as one file that `parse_notebook` takes apart again."""
    return json.dumps({"cells": [], _SCRIPTS: scripts}, sort_keys=True).encode()


def _of_parts(parts: dict[str, Notebook]) -> Notebook:
    cells = [cell for part in parts.values() for cell in part.cells]
    return Notebook(cells, next(iter(parts.values())).metadata, parts)


def parse_notebook(data: bytes, name: str) -> Notebook:
    if len(data) > LARGEST:
        raise Unreadable(
            "too large", f"{name} is over {LARGEST >> 20} MB. Clear its outputs and save it again."
        )
    if not data.strip():
        raise Unreadable("empty file", f"{name} is empty. {_ADVICE}")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise _what_it_is(data, name) from None
    if isinstance(document, dict) and (parts := section(document, _PARTS)):
        return _of_parts({part: _notebook(parts[part], name) for part in parts})
    return _notebook(document, name)


def _notebook(document: Any, name: str) -> Notebook:
    if isinstance(document, dict) and "worksheets" in document:
        raise Unreadable("not a notebook", f"{name} is in a format from before 2015. {_ADVICE}")
    if not isinstance(document, dict) or not isinstance(document.get("cells"), list):
        raise Unreadable("not a notebook", f"{name} is JSON, but it has no cells. {_ADVICE}")
    cells = [_cell(cell) for cell in document["cells"] if isinstance(cell, dict)]
    return Notebook(cells, section(document, "metadata"), scripts=section(document, _SCRIPTS))


def _cell(cell: Json) -> SavedCell:
    source = cell.get("source") or ""
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    kind = cell.get("cell_type")
    return SavedCell(
        kind if kind in ("code", "markdown") else "raw", writable(text).replace("\r\n", "\n"), cell
    )


def writable(text: str) -> str:
    """`text` without half characters, which JSON and file names can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _what_it_is(data: bytes, name: str) -> Unreadable:
    start = data[:200].decode("utf-8-sig", errors="replace").lstrip()
    if start.startswith("{"):
        return Unreadable("damaged file", f"{name} is cut off or damaged. {_ADVICE}")
    kinds = {"%PDF": "a PDF", "PK": "a zip or Word file", "<": "a web page"}
    kind = next(
        (k for sign, k in kinds.items() if start.startswith(sign)), "a script or other file"
    )
    return Unreadable("not a notebook", f"{name} is {kind}, not a notebook. {_ADVICE}")

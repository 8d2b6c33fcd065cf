"""An assignment that takes a student's scripts, in place of a notebook.

The notebook has the questions and tests, and the folder scripts/ beside it has the answers. A
script is held as text, in which bytes that are not UTF-8 are lone surrogates.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks import beside, markers
from mrlab.grading.notebooks.markers import SOLUTION
from mrlab.grading.notebooks.notebook import Notebook, read_notebook, section

FOLDER = "scripts"
LARGEST_SCRIPT = 2**20
_BLANK = "# YOUR CODE HERE"

Scripts = dict[str, str]  # the text of each file, by its path within scripts/


def as_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def with_plain_lines(text: str) -> str:
    """On Linux, a byte order mark or a CRLF spoils the #! line. On Windows they do no harm."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def first_line(text: str) -> str:
    """The #! line, if there is one."""
    return text.partition("\n")[0] if text.startswith("#!") else ""


def takes_scripts(source: Notebook, path: Path) -> bool:
    parts = source.parts.values() or [source]
    asked = [section(part.metadata, "mrlab").get("hand_in", "notebook") for part in parts]
    for word in asked:
        if word not in ("notebook", FOLDER):
            raise InputError(f'{path} has the hand_in {word!r}. Make it "scripts" or "notebook".')
    if FOLDER in asked and len(asked) > 1:
        raise InputError(f"{path} takes scripts, so it needs all its tests in one notebook.")
    return FOLDER in asked


def solutions_in(folder: Path) -> Scripts:
    paths = [p for p in sorted(beside.files_in(folder, FOLDER)) if "/." not in p.as_posix()]
    if not paths:
        raise InputError(
            f"The assignment takes scripts, but {folder / FOLDER} has none. Put your solutions "
            "there, under the names that students must use."
        )
    for path in paths:
        if (folder / path).stat().st_size > LARGEST_SCRIPT or b"\0" in (folder / path).read_bytes():
            raise InputError(
                f"{folder / path} is no script, and students write every file in {FOLDER}/. "
                "Move data to files/ or hidden/."
            )
    return {
        path.relative_to(FOLDER).as_posix(): with_plain_lines(as_text((folder / path).read_bytes()))
        for path in paths
    }


def read_source(path: Path) -> Notebook:
    """An instructor's notebook, or folder of them, with the scripts that solve it."""
    source = read_notebook(path)
    if not takes_scripts(source, path):
        return source
    return replace(source, scripts=solutions_in(path if source.parts else path.parent))


def blank_of(name: str, solution: str) -> str:
    """What students start from. With no marked region, all but the #! line is the solution."""
    is_python = name.endswith(".py") or "python" in first_line(solution)
    stub = _BLANK + "\nraise NotImplementedError()" * is_python
    if markers.has_region(solution, SOLUTION):
        return markers.replace_regions(solution, SOLUTION, stub, f"{FOLDER}/{name}")
    return f"{first_line(solution)}\n{stub}\n".lstrip()


def is_answered(script: str, blank: str) -> bool:
    return markers.essence(with_plain_lines(script)) not in ("", markers.essence(blank))


def with_our_python(script: str, blank: str) -> str:
    """A student's #! line may name a Python that only their own computer has, or be missing."""
    ours, theirs = first_line(blank), first_line(script)
    if "python" not in ours or (theirs and not re.search("(?i)python", theirs)):
        return script
    return ours + (script.removeprefix(theirs) if theirs else f"\n{script}")


def write_scripts(scripts: Mapping[str, str], destination: Path) -> None:
    for name, text in scripts.items():
        path = destination / FOLDER / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("utf-8", "surrogateescape"))
        path.chmod(0o755)

"""A student's scripts: as they are run, and as they are kept for people to read."""

import re
from collections.abc import Iterator
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.notebook import writable
from mrlab.grading.notebooks.results import Note, OwnCell
from mrlab.grading.notebooks.scripts import (
    FOLDER,
    Scripts,
    first_line,
    is_answered,
    with_our_python,
    with_plain_lines,
)

_RUNS_IT_ITSELF = re.compile(
    rf"(?m)^[^#\n]*(subprocess|os\.(system|popen)|runpy|\bexec\(|(import|from) ({FOLDER}|madoop)\b)"
    r"|^\s*(!(?!mrlab )|%run|%%(sh|bash|script))"
)


def runnable(handed: Scripts, blanks: Scripts) -> tuple[Scripts, list[Note]]:
    """The scripts, fixed where a student's own computer is to blame. Other files stay as is."""
    scripts, notes = dict(handed), []
    for name in (name for name in blanks if name in handed):
        plain = with_plain_lines(handed[name])
        scripts[name] = with_our_python(plain, blanks[name])
        if scripts[name] != plain:
            notes.append(Note("", f"{name} ran with `{first_line(blanks[name])}` as its line 1."))
    return scripts, notes


def written_by_student(handed: Scripts, blanks: Scripts) -> list[OwnCell]:
    """Each script as if it were an answer cell, so that copies are looked for in the same way."""
    return [
        OwnCell("code", writable(with_plain_lines(text)), name)
        for name, text in handed.items()
        if (name in blanks or name.endswith(".py")) and is_answered(text, blanks.get(name, ""))
    ]


def unconfined_runs(assignment: Assignment) -> Iterator[str]:
    """A warning for each cell that may start a script by itself."""
    for cell in assignment.cells if assignment.scripts else []:
        if cell.kind == "code" and (found := _RUNS_IT_ITSELF.search(cell.text)):
            yield (
                f"{f'The cell {cell.id}' if cell.id else 'A cell'} has `{found[0].strip()}`. A "
                "script that is started in that way can read hidden/ and the tests. Run scripts "
                "with grading.expect_scripts or mrlab.streaming, which keep them apart."
            )


def check_handout(assignment: Assignment, handout: Path, *, is_new: bool) -> None:
    """The blanks may replace those of an earlier release, and nothing else."""
    for name, blank in assignment.scripts.items():
        path = handout / FOLDER / name
        if not path.exists() or path.read_bytes() == blank.encode("utf-8", "surrogateescape"):
            continue
        if is_new or path.samefile(assignment.folder / FOLDER / name):
            raise InputError(f"{path} would be lost. Release into a folder of its own.")

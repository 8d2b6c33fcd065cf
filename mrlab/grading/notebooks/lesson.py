"""A lesson as an assignment, with a point for each exercise."""

import re
from dataclasses import replace
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.limits import Limits
from mrlab.grading.notebooks.notebook import Notebook, SavedCell

_CHECK = re.compile(r"^[^#\n]*\bex\.(\w+)\.check\(", re.MULTILINE)
_IMPORT = re.compile(r"^from exercises import (\w+) as ex\b", re.MULTILINE)


def checks_module(notebook: Notebook) -> str:
    """The file in exercises/ that has this lesson's checks, such as "lesson02"; or nothing."""
    found = (_IMPORT.search(cell.text) for cell in notebook.cells if cell.kind == "code")
    return next((match[1] for match in found if match), "")


def checked_in(cell: SavedCell) -> list[str]:
    """The names of the exercises that a cell checks."""
    return _CHECK.findall(cell.text) if cell.kind == "code" else []


def is_lesson(notebook: Notebook) -> bool:
    has_tests = any(cell.nbgrader.get("grade") for cell in notebook.cells)
    return not has_tests and bool(checks_module(notebook)) and any(map(checked_in, notebook.cells))


def from_lesson(
    lesson: Notebook, path: Path, **limits: float | None
) -> tuple[Assignment, Notebook]:
    """The assignment that a lesson sets, and a copy of the lesson that has the solutions."""
    if lesson.parts:
        raise InputError(f"{path} is a folder of lessons. Give one of its notebooks as the source.")
    module = checks_module(lesson)
    if not (path.parent / "exercises" / f"{module}.py").is_file():
        raise InputError(
            f"{path} is a lesson, but exercises/{module}.py is not beside it. "
            "Make a folder of lessons with `mrlab lab DIR --copy-only`, and give the one in there."
        )
    names = dict.fromkeys(name for cell in lesson.cells for name in checked_in(cell))
    tests = {
        name: f"from exercises import {module} as _ex\n_ex.{name}.insist(globals())"
        for name in names
    }
    cells = [
        Cell("answer" if checked_in(cell) else "given", cell.kind, "", cell.text, cell.text)
        for cell in lesson.cells
    ]
    cells += [Cell("test", "code", name, code, code, 1.0) for name, code in tests.items()]
    assignment = Assignment(
        path.stem,
        [replace(cell, notebook=path.stem) for cell in cells],
        path.parent,
        Limits().changed(limits),
        subfolders=("exercises",),
        is_lesson=True,
    )
    solved = [
        *map(_solved, lesson.cells),
        *(SavedCell("code", code, {}) for code in tests.values()),
    ]
    return assignment, Notebook(solved, lesson.metadata)


def _solved(cell: SavedCell) -> SavedCell:
    calls = [f"ex.{n}.check(*ex.{n}.answer_in(ex.{n}.solution))" for n in checked_in(cell)]
    return SavedCell(cell.kind, "\n".join([cell.text, *calls]), {})

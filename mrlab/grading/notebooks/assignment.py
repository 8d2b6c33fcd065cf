"""An assignment: the instructor's notebooks, in nbgrader's format, without their solutions.

Since an Assignment holds no solution, it is safe to send wherever grading is done.
"""

import math
import re
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.grading.notebooks import beside, checks, markers, personal, scripts
from mrlab.grading.notebooks.limits import Limits
from mrlab.grading.notebooks.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION
from mrlab.grading.notebooks.notebook import Json, Notebook, SavedCell, section
from mrlab.grading.notebooks.personal import Personal

FORMAT, VERSION = "mrlab-assignment", 3
CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
TEXT_STUB = "YOUR ANSWER HERE"
_COLUMNS = ("student", "score", "max_score", "status")


@dataclass(frozen=True)
class Cell:
    """One of the instructor's cells."""

    role: str  # "answer" is the student's to fill in; "test" earns points; "given" is the rest
    kind: str  # "code", "markdown" or "raw"
    id: str  # "q1", or "part2/q1" where there are several notebooks; "" for an ordinary cell
    text: str  # as the grader has it: hidden tests in, solutions out
    released: str  # as the students get it
    points: float | None = None  # None if it is no question
    compare: bool = False  # its output must be `expected`
    expected: list[Json] | None = None  # None until the solutions have been run
    raises: bool = False  # a test must raise an exception; any other cell may
    skip: bool = False
    partial: bool = False  # its value is the points earned, as nbgrader allows
    notebook: str = ""  # the name of its file, without .ipynb
    pictures: Json = field(default_factory=dict)  # those pasted into `released`; never stored
    personal: Personal | None = None  # if it is an answer to a question that differs by student
    # What the solutions made of a test, once they have run:
    best: float | None = None  # the value that earns full points
    error: str = ""  # the exception to raise
    error_line: str = ""  # and the line of the test that raises it

    @property
    def grade_id(self) -> str:
        """Its name within its own notebook."""
        return self.id.rpartition("/")[2]

    @property
    def worth(self) -> float:
        return self.points or 0

    @property
    def by_hand(self) -> bool:
        return self.points is not None and self.role != "test" and not self.personal

    @property
    def has_hidden(self) -> bool:
        return self.role == "test" and markers.has_region(self.text, HIDDEN_TESTS)


@dataclass(frozen=True)
class Assignment:
    name: str
    cells: list[Cell]
    folder: Path  # where files/ and hidden/ are
    limits: Limits = field(default_factory=Limits)
    subfolders: tuple[str, ...] = ("files", "hidden")
    beside: tuple[str, ...] = ()  # other files that go along: figures, and nbgrader's data files
    is_lesson: bool = False  # its questions are a lesson's exercises
    scripts: dict[str, str] = field(default_factory=dict)  # if it takes scripts, the blank of each

    @property
    def questions(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.points is not None]

    @property
    def tests(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.role == "test"]

    @property
    def personal(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.personal]

    @property
    def automatic(self) -> list[Cell]:
        """The questions that need no marker."""
        return [cell for cell in self.questions if not cell.by_hand]

    @property
    def worths(self) -> dict[str, float]:
        return {question.id: question.worth for question in self.questions}

    @property
    def max_score(self) -> float:
        return total(cell.points for cell in self.questions)

    def parts(self) -> dict[str, "Assignment"]:
        """Each notebook's share of the assignment, by its name."""
        names = dict.fromkeys(cell.notebook for cell in self.cells)
        return {n: replace(self, cells=[c for c in self.cells if c.notebook == n]) for n in names}

    def visible(self) -> "Assignment":
        """What the students have: no hidden tests, and no hidden files."""
        return replace(self, cells=[_visible(c) for c in self.cells], subfolders=("files",))

    def hides_anything(self) -> bool:
        return any(test.has_hidden for test in self.tests) or self.files() != self.visible().files()

    def files(self) -> list[Path]:
        """The files that the notebook may read, relative to `folder`."""
        found = [path for name in self.subfolders for path in beside.files_in(self.folder, name)]
        others = (Path(name) for name in self.beside if (self.folder / name).is_file())
        return sorted([*found, *(p for p in others if not p.anchor and ".." not in p.parts)])

    def handed_out(self) -> list[Path]:
        """All that `copy_files` writes."""
        return [*self.files(), *(Path(scripts.FOLDER, name) for name in self.scripts)]

    def copy_files(self, destination: Path) -> None:
        scripts.write_scripts(self.scripts, destination)
        for path in self.files():
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.folder / path, destination / path)

    def to_json(self) -> Json:
        return {
            "format": FORMAT,
            # An older mrlab can validate version 2.
            "version": VERSION if self.personal or self.scripts else 2,
            "name": self.name,
            "limits": asdict(self.limits),
            "beside": list(self.beside),
            **({"scripts": self.scripts} if self.scripts else {}),
            "cells": [_cell_to_json(cell) for cell in self.cells],
        }

    @classmethod
    def from_json(cls, data: Any, path: Path) -> "Assignment":
        check_format(data, FORMAT, VERSION, path)
        try:
            cells = [_cell_from_json(cell) for cell in data["cells"]]
            limits, files = Limits().changed(data["limits"]), tuple(data.get("beside", ()))
            blanks = section(data, "scripts")
            return cls(data["name"], cells, path.parent, limits, beside=files, scripts=blanks)
        except (KeyError, TypeError, AttributeError):
            raise InputError(
                f"The record of the assignment in {path} is damaged. "
                "Copy your answers into a fresh copy of the assignment."
            ) from None


def _cell_to_json(cell: Cell) -> Json:
    stored = {k: v for k, v in vars(cell).items() if k not in ("pictures", "personal")}
    return stored | {"personal": asdict(cell.personal)} if cell.personal else stored


def _cell_from_json(data: Json) -> Cell:
    cell = Cell(**data)
    return replace(cell, personal=Personal(**data["personal"])) if cell.personal else cell


def total(points: Iterable[float | None]) -> float:
    return round(math.fsum(value or 0 for value in points), 6)


def _visible(cell: Cell) -> Cell:
    if cell.personal:
        return replace(cell, text=cell.released, personal=Personal(cell.personal.path))
    if not cell.has_hidden:
        return replace(cell, text=cell.released)
    if not markers.has_code(cell.released):
        return replace(cell, role="given", text=cell.released, points=None, expected=None)
    return replace(cell, text=cell.released, expected=None)


def from_source(notebook: Notebook, path: Path, **limits: float | None) -> Assignment:
    """The assignment in an instructor's notebook, or folder of them. `limits` override its own."""
    parts = notebook.parts or {path.stem: notebook}
    folder = path if notebook.parts else path.parent
    files = {name: folder / f"{name}.ipynb" if notebook.parts else path for name in parts}
    cells = together({name: _cells(part, files[name]) for name, part in parts.items()})
    settings = [section(part.metadata, "mrlab") for part in parts.values()]
    names = [str(own["name"]) for own in settings if own.get("name")]
    names.append(path.resolve().name if notebook.parts else path.stem)
    chosen = _widest([section(own, "limits") for own in settings]).changed(limits)
    blanks = _blank_scripts(folder, cells) if scripts.takes_scripts(notebook, path) else {}
    solved = {f"{scripts.FOLDER}/{name}" for name in blanks}
    if notebook.parts:
        texts = [cell.text for cell in notebook.cells]
        released = [cell.released for cell in cells]
        others = sorted(set(beside.other_files(folder, texts, released)) - solved)
        beside.refuse_secrets(folder, others)
        others = sorted(set(others) - set(beside.kept_back(folder, released)))
    else:
        shown = (c.released for c in cells if c.kind == "markdown" or c.released.startswith("%%"))
        others = sorted(set(beside.linked_files(folder, shown)) - solved)
        beside.refuse_secrets(folder, others)
    assignment = Assignment(names[0], cells, folder, chosen, beside=tuple(others), scripts=blanks)
    if not assignment.questions:
        raise InputError(
            f"{path} has no graded cell. Give each test cell the metadata "
            '{"nbgrader": {"grade": true, "grade_id": "q1", "points": 5}}.'
        )
    for file in assignment.files():
        if file.suffix == ".ipynb" and b"BEGIN SOLUTION" in (folder / file).read_bytes():
            raise InputError(
                f"{folder / file} holds solutions, and students' code can read that folder. "
                "Move it elsewhere."
            )
    return assignment


def _blank_scripts(folder: Path, cells: list[Cell]) -> dict[str, str]:
    for cell in cells:
        if cell.role == "answer" or (cell.role != "test" and cell.points is not None):
            raise InputError(
                f"The cell {cell.id} asks for an answer, but students hand in only their scripts. "
                "Move that question to an assignment that takes a notebook."
            )
    return {n: scripts.blank_of(n, text) for n, text in scripts.solutions_in(folder).items()}


def together(parts: dict[str, list[Cell]]) -> list[Cell]:
    """The cells of several notebooks in one list. Each notebook may have a q1 of its own."""
    several = len(parts) > 1
    return [
        replace(cell, notebook=name, id=f"{name}/{cell.id}" if several and cell.id else cell.id)
        for name, cells in parts.items()
        for cell in cells
    ]


def _widest(asked: list[Json]) -> Limits:
    """The highest of each limit that any of the notebooks sets."""
    widest: dict[str, float] = {}
    for own in asked:
        checked = asdict(Limits().changed(own))
        widest |= {name: max(checked[name], widest.get(name, 0)) for name in own}
    return Limits().changed(widest)


def _cells(notebook: Notebook, path: Path) -> list[Cell]:
    if section(notebook.metadata, "mrlab").get("format") == FORMAT:
        raise InputError(f"{path} is a students' copy. Give the notebook with the solutions.")
    secret, cells = section(notebook.metadata, "mrlab").get("secret"), []
    for number, saved in enumerate(notebook.cells, 1):
        where = f"Cell {number} of {path}"
        asks = personal.asks(saved)
        cells.append(_personal_cell(saved, secret, where) if asks else _from_cell(saved, where))
    ids = [cell.id for cell in cells if cell.id]
    for name in ids:
        if ids.count(name) > 1:
            raise InputError(f"Two cells of {path} have the grade_id {name!r}. Rename one.")
    return cells


def _from_cell(saved: SavedCell, where: str) -> Cell:
    meta = saved.nbgrader
    role = "answer" if meta.get("solution") else "test" if meta.get("grade") else "given"
    graded = meta.get("grade") or meta.get("task")
    name = _grade_id(meta, where) if graded or role == "answer" or meta.get("locked") else ""
    points = _points(meta, where) if graded else None
    checks.check_cell(saved, role, where)

    text = _without_solution(saved, where) if role == "answer" else saved.text
    released = markers.replace_regions(text, HIDDEN_TESTS, "", where)
    released = markers.replace_regions(released, MARK_SCHEME, "", where)
    if role != "given":
        remark = _remark(role, points, markers.has_region(text, HIDDEN_TESTS), released)
        released = markers.with_marker(released, markers.marker(saved.kind, role, name, remark))
    compare = role == "test" and markers.has_switch(saved, "NBVAL_CHECK_OUTPUT")
    return Cell(
        role,
        saved.kind,
        name,
        text,
        released,
        points,
        compare=compare,
        expected=(saved.json.get("outputs") or None) if compare else None,
        raises=markers.has_switch(saved, "NBVAL_RAISES_EXCEPTION"),
        skip=role == "given" and markers.has_switch(saved, "NBVAL_SKIP"),
        pictures={
            name: data
            for name, data in saved.attachments.items()
            if f"attachment:{name}" in unquote(released)
        },
    )


def _personal_cell(saved: SavedCell, secret: object, where: str) -> Cell:
    if not saved.nbgrader.get("grade"):
        raise InputError(
            f"{where} asks a personal question, and has no points. Give it the metadata "
            '{"nbgrader": {"grade": true, "solution": true, "grade_id": "q1", "points": 5}}.'
        )
    name, points = _grade_id(saved.nbgrader, where), _points(saved.nbgrader, where)
    checks.check_cell(saved, "given", where)
    question, text = personal.from_call(saved.text, name, secret, where)
    marker = markers.marker("code", "answer", name, _remark("answer", points, False, text))
    released = markers.with_marker(text, marker)
    return Cell("answer", "code", name, saved.text, released, points, personal=question)


def _remark(role: str, points: float | None, has_hidden: bool, released: str) -> str:
    if points is None:
        return "keep this line"
    worth = f"{points:g} point{'' if points == 1 else 's'}"
    if role == "answer":
        return f"{worth}, keep this line"
    if has_hidden:
        return f"{worth}, {'with more tests' if markers.has_code(released) else 'all'} hidden"
    return worth


def _without_solution(saved: SavedCell, where: str) -> str:
    stub = CODE_STUB if saved.kind == "code" else TEXT_STUB
    if not markers.has_region(saved.text, SOLUTION):
        return stub  # as in nbgrader, the whole cell is then the solution
    return markers.replace_regions(saved.text, SOLUTION, stub, where)


def _grade_id(meta: Json, where: str) -> str:
    name = meta.get("grade_id")
    if not isinstance(name, str) or not re.fullmatch(r"[\w.-]*\w[\w.-]*", name):
        raise InputError(f"{where} needs a grade_id of letters, digits, - and _, not {name!r}.")
    if name in _COLUMNS:
        raise InputError(f"{where} has the grade_id {name!r}, a column of grades.csv. Rename it.")
    return name


def _points(meta: Json, where: str) -> float:
    points = meta.get("points")
    if isinstance(points, bool) or not isinstance(points, int | float) or not 0 <= points < 1e6:
        raise InputError(f"{where} needs points that are a number, 0 or more, not {points!r}.")
    return float(points)

"""Which exercises a student has passed, and where to go on."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from mrlab.display import Table
from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.grading.notebooks.lesson import checked_in, checks_module
from mrlab.grading.notebooks.notebook import Notebook, SavedCell, read_notebook, section
from mrlab.grading.saving import save

FORMAT, VERSION = "mrlab-passed", 1
RIGHT = "Right!"  # how a check that has passed begins
_HEADING = re.compile(r"^#+ (Exercise \d+.*)", re.MULTILINE)


@dataclass(frozen=True)
class Lesson:
    title: str
    file: str
    exercises: dict[str, str]  # the heading of each, by its name
    passed: frozenset[str]

    @property
    def left(self) -> list[str]:
        return [heading for name, heading in self.exercises.items() if name not in self.passed]

    @property
    def tally(self) -> str:
        return f"{len(self.passed)} of {len(self.exercises)}"


@dataclass(frozen=True, repr=False)
class Progress:
    """How far a student has got. It shows as a table, with a row for each lesson."""

    _lessons: dict[str, Lesson]  # by the module that has its checks
    _latest: str = ""  # the one in which the student is working

    @property
    def passed(self) -> dict[str, list[str]]:
        """The names of the exercises that are passed, for each lesson's file."""
        return {
            lesson.file: [name for name in lesson.exercises if name in lesson.passed]
            for lesson in self._lessons.values()
        }

    @property
    def next(self) -> str | None:
        """The file of the lesson to go on with, or None if every exercise is passed."""
        lesson = self._next_lesson()
        return lesson.file if lesson else None

    @property
    def advice(self) -> str:
        """Where to go on, as a sentence."""
        if lesson := self._next_lesson():
            return f"Go on with {lesson.title}, at {lesson.left[0]}."
        return "You have passed every exercise."

    def _next_lesson(self) -> Lesson | None:
        """Look onward first, since a class may leave lessons out."""
        onward = sorted(self._lessons, key=lambda module: module < self._latest)
        return next((self._lessons[m] for m in onward if self._lessons[m].left), None)

    def _table(self, note: str = "") -> Table:
        lessons = self._lessons.values()
        rows = [[lesson.title, lesson.tally, _numbers(lesson.left)] for lesson in lessons]
        passed = sum(len(lesson.passed) for lesson in lessons)
        title = f"You have passed {passed} of {sum(len(n.exercises) for n in lessons)} exercises."
        return Table(title, ["lesson", "passed", "still to do"], rows, note)

    def __repr__(self) -> str:
        return self._table(self.advice).text()

    def _repr_html_(self) -> str:
        return self._table().html() + self._advice_html()

    def _advice_html(self) -> str:
        text = escape(self.advice)
        return f'<a href="{quote(self.next)}">{text}</a>' if self.next else text


def progress(folder: str | os.PathLike[str] = ".") -> Progress:
    """The exercises that you have passed in this folder of lessons, and where to go on.

    An exercise counts once its check has said "Right!" here, or while a saved notebook shows that.
    """
    folder = Path(folder)
    copies: dict[str, list[tuple[Path, Notebook]]] = {}
    for path in sorted(folder.glob("[!.]*.ipynb"), key=_originals_first):
        with suppress(InputError):  # a damaged notebook must not hide the others
            notebook = read_notebook(path)
            if module := checks_module(notebook):
                copies.setdefault(module, []).append((path, notebook))
    if not copies:
        raise InputError(
            f"There are no lessons in {folder.absolute()}. Name the folder that `mrlab lab` made."
        )
    lessons = {module: _lesson(folder, module, copies[module]) for module in sorted(copies)}
    begun = [module for module in lessons if lessons[module].passed]
    latest = max(begun, key=lambda module: (_last_pass(folder, module), module), default="")
    return Progress(lessons, latest)


def record_pass(folder: Path, module: str, exercise: str) -> str:
    """Note a pass. Gives HTML that says where to go on; or nothing, if no note can be kept."""
    try:
        passed = sorted({*_recorded(folder, module), exercise})
        record = {"format": FORMAT, "version": VERSION, "passed": passed}
        save(_record_of(folder, module), json.dumps(record))
        lessons = progress(folder)._lessons
    except InputError:
        return ""
    if module not in lessons:  # its notebook is somewhere else
        return ""
    now = Progress(lessons, module)
    summary = f"{lessons[module].tally} passed in this lesson. Show all lessons"
    return (
        f'<details><summary style="cursor:pointer">{summary}</summary>'
        f"{now._table().html()}</details>{'' if lessons[module].left else now._advice_html()}"
    )


def _originals_first(path: Path) -> tuple[bool, int, str]:
    return not path.name[0].isdigit(), len(path.name), path.name


def _lesson(folder: Path, module: str, copies: list[tuple[Path, Notebook]]) -> Lesson:
    exercises: dict[str, str] = {}
    passed = _recorded(folder, module)
    for _, notebook in copies:
        for name, heading, cell in _exercises(notebook):
            exercises.setdefault(name, heading)
            if _shows_a_pass(cell) and name == checked_in(cell)[-1]:
                passed.add(name)
    path, notebook = copies[0]
    title = re.match(r"# (.+)", notebook.cells[0].text)
    return Lesson(
        title[1] if title else path.stem, path.name, exercises, frozenset(passed & exercises.keys())
    )


def _exercises(notebook: Notebook) -> Iterator[tuple[str, str, SavedCell]]:
    heading = ""
    for cell in notebook.cells:
        if cell.kind == "markdown":
            heading = [heading, *_HEADING.findall(cell.text)][-1]
        for name in checked_in(cell):
            yield name, heading or name, cell


def _shows_a_pass(cell: SavedCell) -> bool:
    outputs = cell.json.get("outputs")
    last = outputs[-1] if isinstance(outputs, list) and outputs else None
    text = section(last, "data").get("text/plain") if isinstance(last, dict) else None
    return str(text[0] if isinstance(text, list) and text else text).startswith(RIGHT)


def _numbers(headings: list[str]) -> str:
    return ", ".join(heading.partition(":")[0].removeprefix("Exercise ") for heading in headings)


def _record_of(folder: Path, module: str) -> Path:
    """Each lesson has a file to itself, since each has a kernel that may be writing."""
    return folder / ".mrlab" / "passed" / f"{module}.json"


def _recorded(folder: Path, module: str) -> set[str]:
    path = _record_of(folder, module)
    try:
        record = json.loads(path.read_bytes())
        check_format(record, FORMAT, VERSION, path)
        return set(map(str, record["passed"]))
    except (OSError, ValueError, KeyError, TypeError):
        return set()  # running the lesson again writes it again


def _last_pass(folder: Path, module: str) -> float:
    path = _record_of(folder, module)
    return path.stat().st_mtime if path.is_file() else 0

"""The grading folder: spreadsheets, pages, and the record that the next run compares with."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.grading.copying.signs import find_signs
from mrlab.grading.gradebook.canvas import canvas_sheet, canvas_warnings
from mrlab.grading.gradebook.grades import Grade, Gradebook, page_names
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.results import Result
from mrlab.grading.reports.marking import write_marking_page
from mrlab.grading.reports.pages import render
from mrlab.grading.saving import save
from mrlab.grading.sheets import number, sheet

FORMAT, VERSION = "mrlab-grading", 1
_RECORD = "grading.json"
_BINS = 10


@dataclass(frozen=True)
class Mistake:
    name: str
    example: str
    students: set[str] = field(default_factory=set)
    questions: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class RecordedGrade:
    score: float
    points: dict[str, float | None]
    page: str


class ChangedScore(NamedTuple):
    student: str
    was: str
    now: str
    questions: str


def read_record(folder: Path) -> dict[str, RecordedGrade]:
    """Each student's grade from the last complete run into `folder`."""
    if not (path := folder / _RECORD).is_file():
        return {}
    try:
        record = json.loads(path.read_bytes())
        check_format(record, FORMAT, VERSION, path)
        return {name: RecordedGrade(**entry) for name, entry in record["students"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Delete it, and grade again.") from None


def changed_scores(before: dict[str, RecordedGrade], grades: list[Grade]) -> Iterator[ChangedScore]:
    for grade in grades:
        if old := before.get(name := grade.student.name):
            which = [q for q, p in grade.points.items() if (old.points.get(q) or 0) != (p or 0)]
            if which or old.score != grade.score:
                was, now = number(old.score), number(grade.score)
                yield ChangedScore(name, was, now, ", ".join(which) or "total")


def write_reports(
    folder: Path,
    book: Gradebook,
    grades: list[Grade],
    *,
    model: Result,
    before: dict[str, RecordedGrade],
    warnings: list[str],
) -> list[str]:
    """Gives `warnings`, and those that it adds. `model` is the result of the solutions."""
    assignment, pages = book.assignment, page_names(grades)
    warnings = [*warnings, *book.warnings(grades), *canvas_warnings(assignment, grades)]

    def write_page(path: str, template: str, **values: object) -> None:
        save(folder / path, render(template, assignment=assignment, pages=pages, **values))

    save(folder / "grades.csv", _grades_sheet(assignment, grades))
    save(folder / "canvas.csv", canvas_sheet(assignment, grades))
    # Only pages that an earlier run wrote are removed: the folder may hold other things.
    for stale in {Path(old.page).name for old in before.values()} - set(pages.values()):
        (folder / "feedback" / stale).unlink(missing_ok=True)
    for grade in grades:  # students get these pages, so `model` never goes to them
        write_page(f"feedback/{pages[grade.student.name]}", "feedback.html", grade=grade)
    write_marking_page(folder, assignment, grades, book.merged.entries, model, pages)
    signs = find_signs(assignment, {g.student.name: g.result.own for g in grades}, model.own)
    write_page("copying.html", "copying.html", signs=signs)
    if signs.pairs or signs.leaks:
        warnings.append(f"copying.html lists {signs}. It has changed no mark.")
    ran = [grade for grade in grades if grade.result.marks or grade.result.written]
    write_page(
        "summary.html",
        "summary.html",
        grades=grades,
        ran=ran,
        heights=_histogram(ran, assignment.max_score),
        mistakes=_mistakes(ran),
        changed=list(changed_scores(before, grades)),
        warnings=warnings,
    )
    students = {
        g.student.name: vars(RecordedGrade(g.score, g.points, pages[g.student.name]))
        for g in grades
    }
    record = {"format": FORMAT, "version": VERSION, "name": assignment.name, "students": students}
    save(folder / _RECORD, json.dumps(record, indent=1))
    return warnings


def _grades_sheet(assignment: Assignment, grades: list[Grade]) -> str:
    header = ["student", "score", "max_score", "status", *(q.id for q in assignment.questions)]
    rows = [
        [g.student.name, g.score, assignment.max_score, g.status, *g.points.values()]
        for g in grades
    ]
    return sheet([header, *rows])


def _histogram(grades: list[Grade], max_score: float) -> list[int]:
    shares = (round(_BINS * grade.score / (max_score or 1), 6) for grade in grades)
    heights = Counter(min(int(share), _BINS - 1) for share in shares)
    return [heights[n] for n in range(_BINS)]


def _mistakes(grades: list[Grade]) -> list[Mistake]:
    """The most common first. Mistakes with no name are told apart by their question."""
    found: dict[str, Mistake] = {}
    for grade in grades:
        for question, mark in grade.result.marks.items():
            for name in mark.outcome.mistakes:
                label = f"wrong answer to {question}" if name == "wrong answer" else name
                mistake = found.setdefault(label, Mistake(label, mark.outcome.explanation))
                mistake.students.add(grade.student.name)
                mistake.questions.add(question)
    return sorted(found.values(), key=lambda mistake: (-len(mistake.students), mistake.name))

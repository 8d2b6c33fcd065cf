"""The grading folder: spreadsheets, pages, and the record that the next run compares with."""

import json
import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
    students: list[str]
    questions: list[str]
    example: str


def read_record(folder: Path) -> dict[str, Any]:
    """Each student's entry from the last complete run into `folder`."""
    path = folder / _RECORD
    if not path.is_file():
        return {}
    try:
        record = json.loads(path.read_bytes())
        check_format(record, FORMAT, VERSION, path)
        return {name: dict(entry) for name, entry in record["students"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Delete it, and grade again.") from None


def changed_scores(before: dict[str, Any], grades: list[Grade]) -> list[tuple[str, str, str, str]]:
    """(student, old score, new score, questions) for each score that differs from last time."""
    changed = []
    for grade in grades:
        if old := before.get(grade.student.name):
            questions = [
                q for q, p in grade.points.items() if (old["points"].get(q) or 0) != (p or 0)
            ]
            if questions or old["score"] != grade.score:
                scores = number(old["score"]), number(grade.score)
                changed.append((grade.student.name, *scores, ", ".join(questions) or "total"))
    return changed


def write_reports(
    folder: Path,
    book: Gradebook,
    grades: list[Grade],
    *,
    model: Result,
    before: dict[str, Any],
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
    for stale in {Path(entry["page"]).name for entry in before.values()} - set(pages.values()):
        (folder / "feedback" / stale).unlink(missing_ok=True)
    for grade in grades:  # students get these pages, so `model` never goes to them
        write_page(f"feedback/{pages[grade.student.name]}", "feedback.html", grade=grade)
    write_marking_page(folder, assignment, grades, book.merged.entries, model, pages)
    signs = find_signs(assignment, {g.student.name: g.result.own for g in grades}, model.own)
    write_page("copying.html", "copying.html", signs=signs)
    if signs.pairs or signs.leaks:
        warnings.append(f"copying.html lists {signs}. It has changed no mark.")
    changed = changed_scores(before, grades)
    figures = _figures(assignment, grades)
    write_page("summary.html", "summary.html", changed=changed, warnings=warnings, **figures)
    students = {
        g.student.name: {"score": g.score, "points": g.points, "page": pages[g.student.name]}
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


def _figures(assignment: Assignment, grades: list[Grade]) -> dict[str, Any]:
    """What the summary shows. Its averages are over the notebooks that could be run."""
    ran = [grade for grade in grades if grade.result.marks or grade.result.written]
    scores = [grade.score for grade in ran]
    width = (assignment.max_score or 1) / _BINS
    heights = Counter(min(math.floor(round(s / width, 6)), _BINS - 1) for s in scores)
    questions = []
    for question in assignment.questions:
        points = [p for grade in ran if (p := grade.points[question.id]) is not None]
        full = sum(p >= (question.points or 0) for p in points)
        questions.append((question, statistics.fmean(points or [0]), full, len(points)))
    return {
        "grades": grades,
        "ran": len(ran),
        "mean": statistics.fmean(scores or [0]),
        "median": statistics.median(scores or [0]),
        "bins": [(n * width, (n + 1) * width, heights[n]) for n in range(_BINS)],
        "tallest": max(heights.values(), default=1),
        "questions": questions,
        "mistakes": commonest_mistakes(ran),
    }


def commonest_mistakes(grades: list[Grade]) -> list[Mistake]:
    """A student counts once for each mistake. Unnamed ones are told apart by their question."""
    seen = defaultdict(list)
    for grade in grades:
        for question, mark in grade.result.marks.items():
            for name in mark.outcome.mistakes:
                label = f"wrong answer to {question}" if name == "wrong answer" else name
                seen[label].append((grade.student.name, question, mark.outcome.explanation))
    mistakes = []
    for name, cases in seen.items():
        students, questions, examples = (list(dict.fromkeys(c)) for c in zip(*cases, strict=True))
        mistakes.append(Mistake(name, students, questions, examples[0]))
    return sorted(mistakes, key=lambda mistake: (-len(mistake.students), mistake.name))

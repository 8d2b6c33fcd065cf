"""canvas.csv, for Canvas's gradebook import.

The import overwrites the mark of each student who has a row. So a student gets a row only if
this run knows their mark: another marker may have graded the rest of the class.
"""

import re

from mrlab.display import plural
from mrlab.grading.gradebook.grades import Grade
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.results import GRADER_ERROR
from mrlab.grading.sheets import sheet
from mrlab.grading.submissions.roster import fold

_COLUMNS = ["SIS User ID", "SIS Login ID", "Section"]


def canvas_sheet(assignment: Assignment, grades: list[Grade]) -> str:
    rows: list[list[str | float]] = [
        ["Student", "ID", *_COLUMNS, assignment.name],
        ["Points Possible", "", "", "", "", assignment.max_score],
    ]
    for grade in grades:
        if not _why_left_out(assignment, grade):
            student = grade.student
            known = [student.listed.get(column.lower(), "") for column in _COLUMNS]
            rows.append([student.full_name, student.canvas_id, *known, grade.score])
    return sheet(rows)


def canvas_warnings(assignment: Assignment, grades: list[Grade]) -> list[str]:
    left_out: dict[str, list[str]] = {}
    maybe_excused = []
    for grade in grades:
        listed = grade.student.listed
        if reason := _why_left_out(assignment, grade):
            left_out.setdefault(reason, []).append(grade.student.name)
        elif _mark_in_canvas(assignment, listed) is None and any(map(_is_excused, listed.values())):
            maybe_excused.append(grade.student.name)
    warnings = [
        f"canvas.csv leaves out {plural(len(names), 'student')}, so their marks in Canvas "
        f"stay as they are. {reason}: {', '.join(names)}."
        for reason, names in left_out.items()
    ]
    if maybe_excused:
        warnings.append(
            f"The roster has no column called {assignment.name!r}, and says EX in another for "
            f"{', '.join(maybe_excused)}. If that is this assignment, give it this name in Canvas "
            "and export again. Or else canvas.csv will replace the EX."
        )
    return warnings


def _is_excused(mark: str) -> bool:
    return mark.upper() in ("EX", "EXCUSED")


def _why_left_out(assignment: Assignment, grade: Grade) -> str:
    in_canvas = _mark_in_canvas(assignment, grade.student.listed) or ""
    if _is_excused(in_canvas):
        return "Excused in Canvas"
    if GRADER_ERROR in grade.result.statuses:
        return "The grader failed"
    if grade.student.submission:
        return ""
    if not grade.score:
        return "No file in this run"
    # Points from adjustments are the mark for work on paper, or a bonus on someone else's mark.
    return "No file in this run, and a mark in Canvas" if re.search("[1-9]", in_canvas) else ""


def _mark_in_canvas(assignment: Assignment, listed: dict[str, str]) -> str | None:
    """Canvas's export heads each column with an assignment's name and number: "hw1 (731)"."""
    for column, mark in listed.items():
        if fold(re.sub(r"\(\d+\)$", "", column)) == fold(assignment.name):
            return mark
    return None

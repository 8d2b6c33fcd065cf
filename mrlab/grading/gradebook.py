"""Each student's grade: what their notebook earned, with the instructor's adjustments."""

import hashlib
import re
from dataclasses import dataclass

from mrlab.grading.adjustments import Adjustment
from mrlab.grading.assignment import Assignment, total
from mrlab.grading.results import Note, Result
from mrlab.grading.roster import Student


@dataclass(frozen=True)
class Change:
    """An adjustment as it fell on one student."""

    question: str
    before: float | None
    after: float
    reason: str
    is_mark: bool = False


@dataclass(frozen=True)
class Grade:
    student: Student
    result: Result
    points: dict[str, float | None]  # by question; None while a written answer waits for its mark
    score: float
    changes: list[Change]

    @property
    def notes(self) -> list[Note]:
        submission = self.student.submission
        if submission is None:
            return [Note("absent", "No file was handed in.")]
        notes = list(self.result.notes)
        if submission.late:
            notes.append(Note("late", "It was handed in late."))
        return notes + submission.notes

    @property
    def status(self) -> str:
        statuses = self.result.statuses + [note.status for note in self.notes]
        statuses += ["not on roster"] * self.student.unlisted
        return "; ".join(dict.fromkeys(statuses)) or "ok"

    @property
    def unmarked(self) -> list[str]:
        return [question for question, points in self.points.items() if points is None]

    def given_mark(self, question: str) -> Change | None:
        """The instructor's last mark for `question`, without the deductions that follow it."""
        marks = [c for c in self.changes if c.question == question and c.is_mark]
        return marks[-1] if marks else None


def grade_of(
    assignment: Assignment, student: Student, result: Result, adjustments: list[Adjustment]
) -> Grade:
    worths = {question.id: question.points or 0 for question in assignment.questions}
    points: dict[str, float | None] = {}
    for question in assignment.questions:
        if question.id in result.marks:
            points[question.id] = result.marks[question.id].points
        else:
            points[question.id] = None if result.written.get(question.id) else 0

    changes = []
    theirs = [adjustment for adjustment in adjustments if student.name in adjustment.students]
    for adjustment in theirs:
        if name := adjustment.question:
            before = points[name]
            # A deduction from an answer that has no mark yet is taken from full marks.
            after = adjustment.applied(worths[name] if before is None else before, worths[name])
            points[name] = after = round(after, 2)
            changes.append(Change(name, before, after, adjustment.reason, adjustment.is_mark))
    score = earned = total(points.values())
    for adjustment in theirs:
        if not adjustment.question:
            after = round(adjustment.applied(score, earned), 2)
            changes.append(Change("", score, after, adjustment.reason))
            score = after
    return Grade(student, result, points, score, changes)


def page_names(grades: list[Grade]) -> dict[str, str]:
    """A file name for each student's feedback that is safe, and distinct, on every system."""
    names: dict[str, str] = {}
    taken = set()
    for student in (grade.student.name for grade in grades):
        name = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^[.\s]', "_", student)[:60]
        reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name)
        if name != student or reserved or name.casefold() in taken:
            name = f"{hashlib.sha256(student.encode()).hexdigest()[:6]}-{name}"
        taken.add(name.casefold())
        names[student] = f"{name}.html"
    return names

"""Each student's grade: what their notebook earned, with the instructor's adjustments."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mrlab.display import plural
from mrlab.errors import InputError
from mrlab.grading.gradebook.adjustments import Adjustment, parse_amount, read_adjustments
from mrlab.grading.gradebook.identity import plain_names
from mrlab.grading.gradebook.lateness import HandIns, Lateness, hand_ins, is_late
from mrlab.grading.gradebook.merging import Marked, Merged
from mrlab.grading.gradebook.personal_marks import HELD, to_review, with_personal_marks
from mrlab.grading.notebooks.assignment import Assignment, total
from mrlab.grading.notebooks.results import Note, Result
from mrlab.grading.scoring.rebuild import OLDER_COPY
from mrlab.grading.submissions.names import Vocabulary
from mrlab.grading.submissions.roster import Enrolled


@dataclass(frozen=True)
class ScoreChange:
    """An adjustment as it fell on one student."""

    question: str
    before: float | None
    after: float
    reason: str
    where: str = ""  # the row that it came from, unless it is a mark that the page also has


@dataclass(frozen=True)
class Grade:
    student: Enrolled
    result: Result
    points: dict[str, float | None]  # by question; None while an answer waits for its mark
    score: float
    changes: list[ScoreChange]
    lateness: Lateness | None = None  # None if the due date or the time of handing in is unknown
    marked: Marked = field(default_factory=Marked)

    @property
    def notes(self) -> list[Note]:
        submission = self.student.submission
        if submission is None:
            return [Note("absent", "No file was handed in.")]
        notes = list(self.result.notes)
        if is_late(submission, self.lateness):
            notes.append(Note("late", f"It was {self.lateness or 'handed in late'}."))
        return notes + submission.notes

    @property
    def status(self) -> str:
        statuses = self.result.statuses + [note.status for note in self.notes if note.status]
        statuses += ["marks clash"] * bool(self.marked.clashes)
        statuses += ["not on roster"] * self.student.unlisted
        return "; ".join(dict.fromkeys(statuses)) or "ok"

    @property
    def unmarked(self) -> list[str]:
        return [question for question, points in self.points.items() if points is None]


class Gradebook:
    """All that the instructor says about a class. It is read before any notebook runs."""

    def __init__(
        self,
        assignment: Assignment,
        students: list[Enrolled],
        *,
        adjust: Sequence[Path] = (),
        due: str | None = None,
        per_day: str | None = None,
        times: Path | None = None,
    ) -> None:
        if due is None and (per_day is not None or times):
            raise InputError(
                "--per-day and --times need a due date. "
                'Add one, such as --due "2026-10-05 17:00 Europe/London".'
            )
        self._hand_ins = HandIns() if due is None else hand_ins(students, due, times)
        self._per_day = None if per_day is None else _daily_penalty(per_day)
        known = self._hand_ins.known
        # Canvas's LATE is by the date for everyone, so it says nothing about an extension.
        students = [
            replace(s, submission=replace(s.submission, late=False))
            if s.submission and s.name in self._hand_ins.extended
            else s
            for s in students
        ]
        self.assignment, self.students = assignment, students
        # A row for "late" leaves out those who pay by the day, or they would pay twice.
        late = frozenset(
            s.name
            for s in students
            if is_late(s.submission, known.get(s.name)) and not (self._per_day and s.name in known)
        )
        sheets = [read_adjustments(path, assignment, students, late) for path in adjust]
        self.merged = Merged(assignment, sheets)
        words = Vocabulary({assignment.name, *assignment.parts()}, ())  # ada_hw1.ipynb is ada's
        self._names = {
            s.name: plain_names([s.name, words.person(s.name), *s.answers_to()])
            for s in students
            if s.submission
        }
        self._everyone = set[str]().union(*self._names.values())

    def for_student(self, name: str, result: Result) -> Result:
        """What a file earns when this student hands it in."""
        own = self._names.get(name, set())
        return with_personal_marks(self.assignment, result, own, self._everyone)

    def grades(self, results: dict[str, Result]) -> list[Grade]:
        return [self._grade(s, results.get(s.name, Result())) for s in self.students]

    def _grade(self, student: Enrolled, result: Result) -> Grade:
        result = self.for_student(student.name, result)
        marked = self.merged.of(student.name, result)
        lateness = self._hand_ins.known.get(student.name)
        adjustments = marked.adjustments.copy()
        if self._per_day and lateness and lateness.days:
            amount, is_percent = self._per_day
            daily = f"{amount:g}%" if is_percent else f"{amount:g} point{'s' * (amount != 1)}"
            reason = f"{plural(lateness.days, 'day')} late, at {daily} a day"
            who = frozenset([student.name])
            adjustments.insert(0, Adjustment(who, "", -amount * lateness.days, is_percent, reason))
        grade = grade_of(self.assignment, student, result, adjustments)
        return replace(grade, lateness=lateness, marked=marked)

    def warnings(self, grades: list[Grade]) -> list[str]:
        """What the instructor must look at before the marks are final."""
        warnings = []
        if older := [g.student.name for g in grades if OLDER_COPY in g.result.statuses]:
            warnings.append(
                "This source has questions that some students never got, and those earn 0. "
                f"Grade these with the source that their copy was made from: {', '.join(older)}."
            )
        if clashes := [*self.merged.remark_clashes(), *self._clashes(grades)]:
            warnings.append("\n  ".join(["Marks clash. Settle each in written.html.", *clashes]))
        if repeated := "; ".join(row.where for row in self.merged.repeated):
            warnings.append(
                f"Some rows are in two files, and count once: {repeated}. "
                "To count both, give them different reasons."
            )
        unsettled: dict[str, list[str]] = {}
        for grade in grades:
            for question, why in grade.marked.unsettled.items() if grade.student.submission else ():
                unsettled.setdefault(why, []).append(f"{grade.student.name} ({question})")
        for why, names in unsettled.items():
            warnings.append(
                f"Some marks are not used, because {why}. "
                f"Look at them in written.html: {', '.join(names)}."
            )
        settled = {(g.student.name, change.question) for g in grades for change in g.changes}
        warnings += to_review(self.assignment, {g.student.name: g.result for g in grades}, settled)
        if unmarked := sum(q not in g.result.replies for g in grades for q in g.unmarked):
            warnings.append(
                f"The scores leave out {plural(unmarked, 'written answer')} still to be marked. "
                "Mark them in written.html, and grade again with --adjust."
            )
        for why, names in self._hand_ins.unknown.items():
            warnings.append(
                f"{plural(len(names), 'student')} could not be charged by the day: {why}. "
                f"Give their times with --times. They are {', '.join(names)}."
            )
        return warnings

    def _clashes(self, grades: list[Grade]) -> Iterator[str]:
        for grade in grades:
            for question, marks in grade.marked.clashes.items():
                points, sides = grade.points[question], self.merged.sides(marks)
                now = "It has no mark" if points is None else f"It has {points:g}"
                yield f"{grade.student.name}, {question}: {sides}. {now} for now."


def _daily_penalty(text: str) -> tuple[float, bool]:
    amount, is_percent = parse_amount(text, "--per-day")
    if is_percent and abs(amount) > 100:
        raise InputError(f"--per-day {text} is more than the whole score. Give 100% or less.")
    if 0 < abs(amount) < 1 and text.strip()[-1].isdigit():
        raise InputError(
            f"--per-day {text} could be a share of the score or a number of points. "
            f'Say which: write {100 * amount:g}% or "{amount:g} points".'
        )
    return abs(amount), is_percent


def grade_of(
    assignment: Assignment, student: Enrolled, result: Result, adjustments: list[Adjustment]
) -> Grade:
    points: dict[str, float | None] = {
        q.id: None if q.by_hand and result.answer(q.id) else 0 for q in assignment.questions
    }
    points |= {q: None if m.outcome.state in HELD else m.points for q, m in result.marks.items()}
    changes = []
    theirs = [adjustment for adjustment in adjustments if student.name in adjustment.students]
    for adjustment in theirs:
        if name := adjustment.question:
            before, worth = points[name], assignment.worths[name]
            # A deduction from an answer that has no mark yet is taken from full marks.
            after = adjustment.applied(worth if before is None else before, worth)
            points[name] = after = round(after, 2)
            is_own_mark = adjustment.is_mark and not adjustment.to_group
            where = "" if is_own_mark else adjustment.where
            changes.append(ScoreChange(name, before, after, adjustment.reason, where))
    score = earned = total(points.values())
    for adjustment in theirs:
        if not adjustment.question:
            after = round(adjustment.applied(score, earned), 2)
            changes.append(ScoreChange("", score, after, adjustment.reason))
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

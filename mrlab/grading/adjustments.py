"""The instructor's own marks: written answers, late penalties and waived questions."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from mrlab.errors import InputError, did_you_mean
from mrlab.grading.assignment import Assignment
from mrlab.grading.roster import Student, fold
from mrlab.grading.sheets import number, read_sheet

_AMOUNTS = ("points", "percent", "points or percent")
_COLUMNS = {"student", "question", "reason", *_AMOUNTS}
_AMOUNT = re.compile(r"(?P<value>[+-]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:e[+-]\d+)?)(?P<percent>%?)")


@dataclass(frozen=True)
class Adjustment:
    students: frozenset[str]
    question: str  # or "" for the total
    amount: float
    is_percent: bool
    reason: str

    @property
    def is_mark(self) -> bool:
        """Whether it sets a question's points, where the others add to what is there."""
        return bool(self.question) and self.amount >= 0

    def applied(self, points: float, worth: float) -> float:
        """A question's points, or the total, after this. `worth` is what a percentage is of."""
        amount = worth * self.amount / 100 if self.is_percent else self.amount
        return max(0.0, amount if self.is_mark else points + amount)


def read_adjustments(
    path: Path, assignment: Assignment, students: list[Student]
) -> list[Adjustment]:
    if not (rows := list(read_sheet(path))):
        raise InputError(f"{path} has no rows of adjustments. Save it again, or leave it out.")
    adjustments = []
    for where, row in rows:
        if "student" not in row or not row.keys() & set(_AMOUNTS):
            raise InputError(
                f"{path} should begin with the line student,question,points,percent,reason. "
                f"Its columns are {', '.join(row)}."
            )
        for column in row.keys() - _COLUMNS:  # a misspelt heading would turn marks into bonuses
            if hint := did_you_mean(column, _COLUMNS - row.keys()):
                raise InputError(f"{path} has a column called {column!r}.{hint}")
        if not any(row.get(column) for column in _AMOUNTS):
            continue  # an answer that has not been marked yet
        question = _question(row.get("question", ""), assignment, where)
        names = _students(row["student"], students, where)
        adjustment = Adjustment(names, question, *_amount(row, where), row.get("reason", ""))
        _check_range(adjustment, assignment, where)
        adjustments.append(adjustment)
    return adjustments


def _students(name: str, students: list[Student], where: str) -> frozenset[str]:
    name = unicodedata.normalize("NFC", name)
    if any(student.name == name for student in students):
        return frozenset([name])
    if name.lower() in ("all", "late"):
        return frozenset(
            s.name
            for s in students
            if s.submission and (name.lower() == "all" or s.submission.late)
        )
    matches = [student.name for student in students if fold(name) in student.answers_to()]
    if len(matches) > 1:
        raise InputError(f"{where}: {name!r} could be {' or '.join(matches)}. Write one of those.")
    if not matches:
        hint = did_you_mean(name, (student.name for student in students))
        raise InputError(
            f"{where}: there is no student {name!r}.{hint} Use a name from grades.csv, all or late."
        )
    return frozenset(matches)


def _question(name: str, assignment: Assignment, where: str) -> str:
    ids = [question.id for question in assignment.questions]
    if name in ids:
        return name
    if len(matches := [known for known in ids if known.lower() == name.lower()]) == 1:
        return matches[0]
    if name.lower() in ("", "total", "all"):
        return ""
    raise InputError(
        f"{where}: there is no question {name!r}.{did_you_mean(name, ids)} "
        f"Use one of {', '.join(ids)}, or leave it empty for the total."
    )


def _amount(row: dict[str, str], where: str) -> tuple[float, bool]:
    column, *more = [column for column in _AMOUNTS if row.get(column)]
    if more:
        raise InputError(f"{where} has both points and a percentage. Keep one.")
    text = row[column].replace("\N{MINUS SIGN}", "-").replace(" ", "").lower()
    if text in ("waive", "waived") and row.get("question"):
        return 100, True
    if not (found := _AMOUNT.fullmatch(text)):
        raise InputError(f"{where}: {row[column]!r} is no amount. Write it as 4, -2.5 or -10%.")
    return float(found["value"].replace(",", ".")), column == "percent" or bool(found["percent"])


def _check_range(adjustment: Adjustment, assignment: Assignment, where: str) -> None:
    worths = {question.id: question.points or 0 for question in assignment.questions}
    most = 100 if adjustment.is_percent else worths.get(adjustment.question, assignment.max_score)
    if abs(adjustment.amount) > most:
        unit = "%" if adjustment.is_percent else " points"
        raise InputError(
            f"{where}: {number(adjustment.amount)}{unit} is more than the {number(most)}{unit} "
            f"that {adjustment.question or 'the assignment'} is worth. Correct it, or give extra "
            "credit in a row with no question."
        )

"""The instructor's own marks: written answers, late penalties and waived questions."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from mrlab.encoding import check_format
from mrlab.errors import InputError, did_you_mean
from mrlab.grading.gradebook import entries
from mrlab.grading.gradebook.entries import Entry
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.sheets import number, read_sheet
from mrlab.grading.submissions.roster import Enrolled, fold

_AMOUNTS = ("points", "percent", "points or percent")
_COLUMNS = {"student", "question", "reason", *_AMOUNTS}
_LISTS = ("remarks", "replaces")
_AMOUNT = re.compile(r"(?P<value>[+-]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:e[+-]\d+)?)(?P<percent>%?)")


@dataclass(frozen=True)
class Adjustment:
    students: frozenset[str]
    question: str  # or "" for the total
    amount: float
    is_percent: bool
    reason: str
    where: str = field(default="", compare=False)
    to_group: bool = False  # to "all" or "late", where the others name one student

    @property
    def is_mark(self) -> bool:
        """Whether it sets a question's points, where the others add to what is there."""
        return bool(self.question) and self.amount >= 0

    def applied(self, points: float, worth: float) -> float:
        """A question's points, or the total, after this. `worth` is what a percentage is of."""
        amount = worth * self.amount / 100 if self.is_percent else self.amount
        return max(0.0, amount if self.is_mark else points + amount)


@dataclass(frozen=True)
class AdjustmentFile:
    """One file: its plain rows in order, and the rows that written.html wrote."""

    adjustments: list[Adjustment]
    entries: list[Entry]


def read_adjustments(
    path: Path, assignment: Assignment, students: list[Enrolled], late: frozenset[str]
) -> AdjustmentFile:
    """`late` names the students to whom a row for "late" applies."""
    if not (rows := list(read_sheet(path))):
        raise InputError(f"{path} has no rows of adjustments. Save it again, or leave it out.")
    _check_columns(path, rows[0][1])
    groups = {"all": frozenset(s.name for s in students if s.submission), "late": late}
    sheet = AdjustmentFile([], [])
    for where, row in rows:
        has_amount = any(row.get(column) for column in _AMOUNTS)
        points = row.get("points", "")
        if assignment.max_score >= 1000 and re.fullmatch(r"[+-]?[1-9]\.\d{3}", points):
            raise InputError(f"{where}: {points!r} may be thousands. Write it as 1200 or as 1.2.")
        if row.get("format", "").lower().startswith(entries.FORMAT):
            # An answer that has not been marked yet has a row too, for use in a spreadsheet.
            if has_amount or any(row.get(column) for column in ("reason", "remarks", "replaces")):
                sheet.entries.append(_entry(row, assignment, students, where))
        elif has_amount:
            question, who = _question(row.get("question", ""), assignment, where), row["student"]
            to_group = who.lower() in groups and all(student.name != who for student in students)
            names = groups[who.lower()] if to_group else {student_called(who, students, where)}
            amount, is_percent = _amount(row, where)
            reason = row.get("reason", "")
            sheet.adjustments.append(
                Adjustment(frozenset(names), question, amount, is_percent, reason, where, to_group)
            )
            _check_range(sheet.adjustments[-1], assignment)
    return sheet


def _check_columns(path: Path, row: dict[str, str]) -> None:
    if "student" not in row or not row.keys() & set(_AMOUNTS):
        raise InputError(
            f"{path} should begin with the line student,question,points,percent,reason. "
            f"Its columns are {', '.join(row)}."
        )
    # A misspelt heading would turn marks into bonuses, or lose their remarks.
    is_from_page = any(cell.lower().startswith(entries.FORMAT) for cell in row.values())
    if is_from_page and (missing := [name for name in entries.COLUMNS if name not in row]):
        raise InputError(
            f"{path} has lost its column {missing[0]!r}. Download it again from written.html."
        )
    for column in row.keys() - _COLUMNS - set(entries.COLUMNS):
        if hint := did_you_mean(column, _COLUMNS - row.keys()):
            raise InputError(f"{path} has a column called {column!r}.{hint}")


def _entry(
    row: dict[str, str], assignment: Assignment, students: list[Enrolled], where: str
) -> Entry:
    name, _, version = row["format"].lower().partition(" ")
    header = {"format": name, "version": int(version) if version.isdecimal() else version}
    check_format(header, entries.FORMAT, entries.VERSION, where)
    question = _question(row.get("question", ""), assignment, where)
    worths = {cell.id: cell.worth for cell in assignment.questions if cell.by_hand}
    remarks, replaces = (tuple(sorted(set(row.get(c, "").split()))) for c in _LISTS)
    student = row["student"] and student_called(row["student"], students, where)
    points = None
    if question in worths and any(row.get(column) for column in _AMOUNTS):
        amount, is_percent = _amount(row, where)
        _check_range(Adjustment(frozenset(), question, amount, is_percent, "", where), assignment)
        points = round(worths[question] * amount / 100 if is_percent else amount, 2)
    if question not in worths or ((points or 0) < 0 if student else len(remarks) != 1):
        raise InputError(
            f"{where} is not a mark of 0 or more for one student's written answer. "
            "Put other adjustments in a file of their own."
        )
    reason, answer = row.get("reason", ""), row.get("answer", "")
    return Entry(question, student, points, reason, remarks, answer, replaces, where)


def student_called(name: str, students: list[Enrolled], where: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if any(student.name == name for student in students):
        return name
    matches = [student.name for student in students if fold(name) in student.answers_to()]
    if len(matches) > 1:
        raise InputError(f"{where}: {name!r} could be {' or '.join(matches)}. Write one of those.")
    if not matches:
        hint = did_you_mean(name, (student.name for student in students))
        raise InputError(
            f"{where}: there is no student {name!r}.{hint} Use a name from grades.csv. "
            "If they have no file in this run, give the class list with --roster."
        )
    return matches[0]


def _question(name: str, assignment: Assignment, where: str) -> str:
    if name in (ids := assignment.worths):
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
    if row[column].lower() in ("waive", "waived") and row.get("question"):
        return 100, True
    amount, is_percent = parse_amount(row[column], where)
    if column == "percent" and not is_percent and 0 < abs(amount) < 1:  # as a spreadsheet stores it
        raise InputError(f"{where}: write {amount:g} as {100 * amount:g}% or as {amount:g}%.")
    return amount, is_percent or column == "percent"


def parse_amount(text: str, where: str) -> tuple[float, bool]:
    """The number, and whether it is a percentage."""
    plain = text.replace("\N{MINUS SIGN}", "-").replace(" ", "").lower()
    plain = re.sub(r"(?<=\d)(points?|pts?)$", "", plain)
    if not (found := _AMOUNT.fullmatch(plain)):
        raise InputError(f"{where}: {text!r} is no amount. Write it as 4, -2.5 or -10%.")
    return float(found["value"].replace(",", ".")), bool(found["percent"])


def _check_range(adjustment: Adjustment, assignment: Assignment) -> None:
    worth = assignment.worths.get(adjustment.question, assignment.max_score)
    most = 100 if adjustment.is_percent else worth
    if abs(adjustment.amount) > most:
        unit = "%" if adjustment.is_percent else " points"
        raise InputError(
            f"{adjustment.where}: {number(adjustment.amount)}{unit} is more than the "
            f"{number(most)}{unit} that {adjustment.question or 'the assignment'} is worth. "
            "Correct it, or give extra credit in a row with no question."
        )

"""The class list, and which name on it each file belongs to."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.sheets import read_sheet
from mrlab.grading.submissions.choosing import Submission
from mrlab.grading.submissions.names import fold

_NAMES = ("student", "name", "student name", "full name")
_LOGINS = ("sis login id", "sis user id", "login", "username", "email", "email address")
_IDS = ("id", "student id", "sid")
_LAST_NAMES = ("last name", "lastname", "surname", "family name")
_FIRST_NAMES = ("first name", "firstname", "given name", "forename")


@dataclass(frozen=True)
class Enrolled:
    name: str  # as in grades.csv
    submission: Submission | None = None
    listed: dict[str, str] = field(default_factory=dict)  # their row of the roster
    unlisted: bool = False  # there is a roster, and they are not on it

    @property
    def canvas_id(self) -> str:
        return (self.submission and self.submission.canvas_id) or self.listed.get("id", "")

    @property
    def full_name(self) -> str:
        return _name(self.listed) or self.name

    def answers_to(self) -> set[str]:
        return {fold(self.name), fold(self.canvas_id), *_aliases(self.listed)} - {""}


def read_roster(path: Path) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for where, row in read_sheet(path):
        if not row.keys() & {*_NAMES, *_LOGINS, *_IDS, *_LAST_NAMES}:
            raise InputError(
                f"{path} has no column of students; its first line has {', '.join(row)}. "
                "Put the heading student above their names, on the first line."
            )
        if "id" in row:
            row["id"] = row["id"].removesuffix(".0")  # as pandas writes a column with gaps
        # Above its students, Canvas's export has rows about the assignments, in any language.
        is_preamble = not rows and "sis login id" in row and row.get("id") == ""
        if not is_preamble and _is_student(row) and row not in rows:
            if re.fullmatch(r"[\d.]+E\+\d+", row.get("id", "")):
                raise InputError(f"{where}: a spreadsheet has rounded the ID. Export it again.")
            rows.append(row)
    if not rows:
        raise InputError(f"{path} lists no students. It needs a heading, and then one to a line.")
    return rows


def _is_student(row: dict[str, str]) -> bool:
    """Canvas lists its preview account too. Its name follows the language; its login is a hash."""
    if _name(row) in ("Points Possible", "Student, Test", ""):
        return False
    has_hash = re.fullmatch("[0-9a-f]{40}", row.get("sis login id", ""))
    return not (has_hash and not row.get("sis user id"))


def known_names(roster: list[dict[str, str]] | None) -> set[str]:
    """Each folded name, login and ID by which a file might be named."""
    return {alias for row in roster or [] for alias in _aliases(row)} - {""}


def enrol(submissions: list[Submission], roster: list[dict[str, str]] | None) -> list[Enrolled]:
    """Everyone who handed something in or is on the roster, in order of name."""
    students = [Enrolled(s.student, s, unlisted=roster is not None) for s in submissions]
    rows = dict(enumerate(roster or []))
    # The surest signs go first, so that a guess never takes a row from its owner.
    for signs, sign in [
        (lambda row: {row.get("id", "")}, lambda s: s.canvas_id),
        (lambda row: {_name(row)}, lambda s: s.name),
        (_logins, lambda s: fold(s.name)),
        (_aliases, lambda s: fold(s.name)),
    ]:
        owners = defaultdict(list)
        for number, row in rows.items():
            for alias in signs(row) - {""}:
                owners[alias].append(number)
        claims = {
            index: [n for n in owners[sign(student)] if _may_be(student, rows[n])]
            for index, student in enumerate(students)
            if student.unlisted
        }
        claimed = Counter(number for numbers in claims.values() for number in numbers)
        for index, numbers in claims.items():
            if len(numbers) == 1 and claimed[numbers[0]] == 1:
                row = rows.pop(numbers[0])
                students[index] = replace(students[index], listed=row, unlisted=False)
    students = _with_doubts(students, roster or [])
    for row in rows.values():
        name = _name(row)
        if any(student.name == name for student in students):
            name = f"{name} ({row.get('id') or len(students)})"
        students.append(Enrolled(name, listed=row))
    return sorted(students, key=lambda student: (fold(student.name), student.name))


def _may_be(student: Enrolled, row: dict[str, str]) -> bool:
    """Where Canvas gave both an ID, a name that fits is only a namesake's."""
    return not (student.canvas_id and "sis login id" in row) or row.get("id") == student.canvas_id


def _with_doubts(students: list[Enrolled], roster: list[dict[str, str]]) -> list[Enrolled]:
    """Say so where a file fits several rows, or a row fits several files."""
    aliases = [_aliases(row) for row in roster]
    doubts = {}
    for student in (student for student in students if student.unlisted):
        name = fold(student.name)
        fitting = (row for row, own in zip(roster, aliases, strict=True) if name and name in own)
        if rows := [row for row in fitting if _may_be(student, row)]:
            why = f"{student.name} may be {' or '.join(map(_name, rows))}, on the roster."
            doubts[student.name] = why
            doubts |= {other.name: why for other in students if other.listed in rows}
    return [
        replace(s, submission=s.submission.doubted(doubts[s.name]))
        if s.submission and s.name in doubts
        else s
        for s in students
    ]


def _logins(row: dict[str, str]) -> set[str]:
    logins = [row.get(column, "") for column in (*_LOGINS, *_IDS)]
    return {fold(part) for login in logins for part in (login, login.partition("@")[0])}


def _name(row: dict[str, str]) -> str:
    names = [row.get(column, "") for column in _NAMES]
    in_parts = ", ".join(filter(None, map(row.get, (*_LAST_NAMES, *_FIRST_NAMES))))
    logins = [row.get(column, "") for column in (*_LOGINS, *_IDS)]
    return next(filter(None, [*names, in_parts, *logins]), "")


def _aliases(row: dict[str, str]) -> set[str]:
    name = _name(row)
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.rpartition(" ")
    return {fold(alias) for alias in (name, last + first, first + last)} | _logins(row)

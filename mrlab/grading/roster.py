"""The class list, and which name on it each file belongs to."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.sheets import read_sheet
from mrlab.grading.submissions import Submission

_NAMES = ("student", "name", "student name", "full name")
_LOGINS = ("sis login id", "sis user id", "login", "username", "email", "email address")
_IDS = ("id", "student id", "sid")


@dataclass(frozen=True)
class Student:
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


def fold(name: str) -> str:
    """A name as Canvas writes it in a file's name: "Núñez, José" is "nunezjose"."""
    return "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if c.isalnum())


def read_roster(path: Path) -> list[dict[str, str]]:
    rows = []
    for where, row in read_sheet(path):
        if not row.keys() & {*_NAMES, *_LOGINS, *_IDS, "last name"}:
            raise InputError(
                f"{path} has no column of students; its first line has {', '.join(row)}. "
                "Put the heading student above their names, on the first line."
            )
        if "id" in row:
            row["id"] = row["id"].removesuffix(".0")  # as pandas writes a column with gaps
        # Canvas's export has rows about the assignments, and one for its preview account.
        if _name(row) not in ("Points Possible", "Student, Test", "") and row not in rows:
            if re.fullmatch(r"[\d.]+E\+\d+", row.get("id", "")):
                raise InputError(f"{where}: a spreadsheet has rounded the ID. Export it again.")
            rows.append(row)
    if not rows:
        raise InputError(f"{path} lists no students. It needs a heading, and then one to a line.")
    return rows


def enrol(submissions: list[Submission], roster: list[dict[str, str]] | None) -> list[Student]:
    """Everyone who handed something in or is on the roster, in order of name."""
    students = [Student(s.student, s, unlisted=roster is not None) for s in submissions]
    rows = dict(enumerate(roster or []))
    # The surest signs go first, so that a guess never takes a row from its owner.
    for signs, sign in [
        (lambda row: {row.get("id", "")}, lambda s: s.canvas_id),
        (lambda row: {_name(row)}, lambda s: s.name),
        (_aliases, lambda s: fold(s.name)),
    ]:
        owners = defaultdict(list)
        for number, row in rows.items():
            for alias in signs(row) - {""}:
                owners[alias].append(number)
        for index, student in enumerate(students):
            matches = owners[sign(student)]
            if student.unlisted and len(matches) == 1 and matches[0] in rows:
                students[index] = replace(student, listed=rows.pop(matches[0]), unlisted=False)
    for row in rows.values():
        name = _name(row)
        if any(student.name == name for student in students):
            name = f"{name} ({row.get('id') or len(students)})"
        students.append(Student(name, listed=row))
    return sorted(students, key=lambda student: (fold(student.name), student.name))


def _name(row: dict[str, str]) -> str:
    names = [row.get(column, "") for column in _NAMES]
    in_parts = ", ".join(filter(None, [row.get("last name"), row.get("first name")]))
    logins = [row.get(column, "") for column in (*_LOGINS, *_IDS)]
    return next(filter(None, [*names, in_parts, *logins]), "")


def _aliases(row: dict[str, str]) -> set[str]:
    name = _name(row)
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.rpartition(" ")
    logins = [row.get(column, "") for column in (*_LOGINS, *_IDS)]
    mailboxes = [login.partition("@")[0] for login in logins]
    return {fold(alias) for alias in (name, last + first, first + last, *logins, *mailboxes)}

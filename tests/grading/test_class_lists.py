"""Whose file is whose, the roster, and adjustments."""

import re
import zipfile

import pytest

from mrlab.errors import InputError
from mrlab.grading.adjustments import read_adjustments
from mrlab.grading.assignment import Assignment
from mrlab.grading.gradebook import grade_of, page_names
from mrlab.grading.reports import write_reports
from mrlab.grading.results import Mark, Outcome, Result
from mrlab.grading.roster import Student, enrol, read_roster
from mrlab.grading.submissions import find_submissions
from tests.grading.helpers import read_rows

CANVAS = ["lovelaceada_11_900_hw1.ipynb", "nunezjose_LATE_12_901_my_hw-1.ipynb"]
GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7)
,,,,,Manual Posting
    Points Possible,,,,,10
"Lovelace, Ada",11,A1,ada@example.edu,Mon,9
"Núñez, José",12,A2,jn@example.edu,Tue,8
"Turing, Alan",13.0,A3,alan@example.edu,Tue,
"Student, Test",99,,abc,Mon,
"""


def handed_in(tmp_path, names):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in names:
            archive.writestr(name, name)
    return find_submissions(tmp_path / "all.zip", Assignment("hw1", [], tmp_path))[0]


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "sheet.csv").write_text(text, encoding=encoding)
    return tmp_path / "sheet.csv"


@pytest.fixture
def students(tmp_path):
    return enrol(handed_in(tmp_path, CANVAS), read_roster(saved(tmp_path, GRADEBOOK)))


@pytest.fixture
def adjusted(homework, students, tmp_path):
    marks = {"q1": Mark(10, Outcome("passed")), "q2": Mark(0, Outcome("failed"))}
    result = Result(marks | {"q3": Mark(30, Outcome("passed"))}, written={"why": "Because."})

    def adjusted(rows, header="student,question,points,percent,reason"):
        path = saved(tmp_path, f"{header}\n{rows}\n")
        adjustments = read_adjustments(path, homework.assignment, students)
        return [
            grade_of(homework.assignment, s, result if s.submission else Result(), adjustments)
            for s in students
        ]

    return adjusted


def test_the_canvas_file(homework, adjusted, tmp_path):
    grades = adjusted("ada,why,35,,")
    assert [grade.status for grade in grades] == ["ok", "late", "absent"]
    write_reports(tmp_path, homework.assignment, grades, {}, [])
    assert [list(row.values()) for row in read_rows(tmp_path / "canvas.csv")] == [
        ["Points Possible", "", "", "", "", "100"],
        ["Lovelace, Ada", "11", "A1", "ada@example.edu", "Mon", "75"],
        ["Núñez, José", "12", "A2", "jn@example.edu", "Tue", "40"],
        ["Turing, Alan", "13", "A3", "alan@example.edu", "Tue", "0"],
    ]


@pytest.mark.parametrize(
    ("rows", "shown"),
    [("ada,why,30,,Good\nada,why,-5,,Long", ["30", "Good"]), ("ada,why,-5,,Long", ["", ""])],
)
def test_marks_downloaded_again_hold_no_deduction(homework, adjusted, tmp_path, rows, shown):
    write_reports(tmp_path, homework.assignment, adjusted(rows), {}, [])
    page = (tmp_path / "written.html").read_text(encoding="utf-8")
    assert re.findall(r'value="(.*?)"', page)[:2] == shown


def test_feedback_speaks_of_a_waiver_only_where_it_changed_the_mark(homework, adjusted, tmp_path):
    write_reports(tmp_path, homework.assignment, adjusted("all,q1,,100,A\nall,q2,,100,B"), {}, [])
    page = (tmp_path / "feedback/lovelaceada.html").read_text(encoding="utf-8")
    assert re.findall(r"Adjusted from \d+", page) == ["Adjusted from 0"]


@pytest.mark.parametrize(
    "roster",
    ["Name\nJosé Núñez", "Last Name;First Name\nNúñez;José", "Email\nJose.Nunez@example.edu"],
)
def test_plain_rosters(tmp_path, roster):
    files = handed_in(tmp_path, ["jose_nunez.ipynb", "visitor.ipynb"])
    students = enrol(files, read_roster(saved(tmp_path, roster, "utf-8-sig")))
    assert [(s.name, s.unlisted) for s in students] == [("jose_nunez", False), ("visitor", True)]


@pytest.mark.parametrize(
    ("text", "encoding", "complaint"),
    [("ada\nalan", "utf-8", "no column of students"), ("student\nJosé", "cp1252", "CSV UTF-8")],
)
def test_bad_rosters(tmp_path, text, encoding, complaint):
    with pytest.raises(InputError, match=complaint):
        read_roster(saved(tmp_path, text, encoding))


@pytest.mark.parametrize(
    ("rows", "scores"),
    [
        ("all,q2,,100,waived", [60, 60, 0]),
        ("all,Q2,waive,,", [60, 60, 0]),
        ("late,,,-10,late\nnunezjose,why,20,,", [40, 54, 0]),
        ("12,,-25%,,\n11,,2.5,,bonus", [42.5, 30, 0]),
        ('"Lovelace, Ada",q3,"-2,5",,', [37.5, 40, 0]),
        ("ada,why,10,,\nada,why,,50,second look", [60, 40, 0]),
        ("all,,-90,,\nalan,,15,,excused", [0, 0, 15]),
        ("ada,why,,,", [40, 40, 0]),
    ],
)
def test_adjustments(adjusted, rows, scores):
    assert [grade.score for grade in adjusted(rows)] == scores


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("lovelacada,why,1,,", "line 2: there is no student .* 'lovelaceada'"),
        ("ada,whi,1,,", "no question 'whi'. Did you mean 'why'"),
        ("ada,why,41,,", "more than the 40 points"),
        ("ada,why,1,5,", "both"),
        ("ada,why,nan,,", "no amount"),
        ("", "no rows"),
    ],
)
def test_bad_adjustments(adjusted, rows, complaint):
    with pytest.raises(InputError, match=complaint):
        adjusted(rows)


def test_a_misspelt_heading_does_not_turn_marks_into_bonuses(adjusted):
    with pytest.raises(InputError, match="'question'"):
        adjusted("ada,why,5", header="student,qestion,points")


def test_page_names_are_safe_and_distinct(homework):
    names = ["Ada", "ada", "../x", "CON", "y" * 300]
    pages = page_names([grade_of(homework.assignment, Student(n), Result(), []) for n in names])
    assert len({page.lower() for page in pages.values()}) == 5 and pages["Ada"] == "Ada.html"
    assert all("/" not in page and len(page) < 80 and page != "CON.html" for page in pages.values())

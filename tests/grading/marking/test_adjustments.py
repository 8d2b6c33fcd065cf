"""Plain adjustments, and the file for Canvas."""

import re
from dataclasses import replace

import pytest

from mrlab.errors import InputError
from mrlab.grading.gradebook.grades import grade_of, page_names
from mrlab.grading.notebooks.results import GRADER_ERROR, Note, Result
from mrlab.grading.submissions.roster import Enrolled
from tests.grading.helpers import answered, read_rows
from tests.grading.marking.classroom import HEADER

GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),HW 1 (8)
,,,,,Manual Posting,
    Points Possible,,,,,10,100
"Lovelace, Ada",11,A1,ada@example.edu,Mon,EX,{}
"Núñez, José",12,A2,jn@example.edu,Tue,8,
"Turing, Alan",13.0,A3,alan@example.edu,Tue,,{}
"Student, Test",99,,abc,Mon,,"""


@pytest.fixture
def adjusted(room, homework):
    room.roster = GRADEBOOK.format("", "")
    room.hand_in("lovelaceada", answered(homework.blank), ["q2"], canvas_id="11")
    room.hand_in("nunezjose", answered(homework.blank), ["q2"], canvas_id="12", late=True)

    def adjusted(rows, header=HEADER):
        return list(room.grade(room.file("sheet.csv", header, rows)).values())

    return adjusted


def for_canvas(room):
    return {row["ID"]: row["hw1"] for row in read_rows(room.out / "canvas.csv")[1:]}


def test_the_canvas_file(room, adjusted):
    assert [grade.status for grade in adjusted("ada,why,35,,")] == ["ok", "late", "absent"]
    assert [list(row.values()) for row in read_rows(room.out / "canvas.csv")] == [
        ["Points Possible", "", "", "", "", "100"],
        ["Lovelace, Ada", "11", "A1", "ada@example.edu", "Mon", "75"],
        ["Núñez, José", "12", "A2", "jn@example.edu", "Tue", "40"],
    ]


@pytest.mark.parametrize(
    ("in_canvas", "row"),
    [
        ("88", "ada,q1,10,,"),
        ("EX", "all,,2,,a bonus"),
        ("", "alan,,,-10,a penalty from a file for the whole class"),
        ("88", "alan,,2,,a bonus from a file for the whole class"),
        ("ex", "alan,why,30,,"),
    ],
)
def test_canvas_keeps_the_marks_of_the_rest_of_the_class(room, adjusted, in_canvas, row):
    room.roster = GRADEBOOK.format("", in_canvas)
    adjusted(row)
    assert for_canvas(room).keys() == {"11", "12"}
    assert re.search("canvas.csv leaves out 1 student.*Turing, Alan", room.warned)


def test_canvas_keeps_the_excuse_of_a_student_who_handed_in(room, adjusted):
    room.roster = GRADEBOOK.format("EX", "")
    assert adjusted("ada,why,35,,")[0].score == 75
    assert for_canvas(room) == {"12": "40"} and "Excused in Canvas: lovelaceada" in room.warned


def test_an_excuse_that_may_be_for_this_assignment_is_told(room, adjusted):
    adjusted("ada,why,35,,")
    assert "EX" not in room.warned  # it is for the quiz
    room.roster = room.roster.replace("HW 1", "Counting words")
    adjusted("ada,why,35,,")
    assert "says EX in another for lovelaceada" in room.warned


def test_points_that_may_be_thousands_are_refused(room, adjusted):
    assert adjusted("ada,,1.200,,")[0].score == 41.2
    cells = [replace(c, points=c.points and 100 * c.points) for c in room.assignment.cells]
    room.assignment = replace(room.assignment, cells=cells)
    with pytest.raises(InputError, match="may be thousands"):
        adjusted("ada,,1.200,,")


def test_canvas_gets_no_zero_for_the_graders_own_fault(room, adjusted):
    room.results["lovelaceada"] = Result(notes=[Note(GRADER_ERROR, "No kernel would start.")])
    adjusted("12,why,1,,")
    assert for_canvas(room) == {"12": "41"}


def test_canvas_gets_the_mark_for_work_on_paper(room, adjusted):
    adjusted("alan,,70,,Handed in on paper")
    assert for_canvas(room)["13"] == "70"


def test_feedback_speaks_of_a_waiver_only_where_it_changed_the_mark(room, adjusted):
    adjusted("all,q1,,100,A\nall,q2,,100,B")
    page = room.page("feedback/lovelaceada.html")
    assert re.findall(r"Adjusted from \d+", page) == ["Adjusted from 0"]


def test_columns_of_the_instructors_own_are_passed_over(adjusted):
    header = "student,question,points,remarks,format,answer"
    assert adjusted("ada,why,5,tidy,paper,B", header)[0].score == 45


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
    pages = page_names([grade_of(homework.assignment, Enrolled(n), Result(), []) for n in names])
    assert len({page.lower() for page in pages.values()}) == 5 and pages["Ada"] == "Ada.html"
    assert all("/" not in page and len(page) < 80 and page != "CON.html" for page in pages.values())


@pytest.mark.parametrize("row", ["ada,,-6,,Copied", "ada,q1,-6,,Copied", "all,,,-10,Copied"])
def test_a_row_that_two_files_have_counts_once(room, homework, row):
    room.hand_in("ada", answered(homework.blank))
    first, copy = (room.file(name, HEADER, row) for name in ("p.csv", "p (1).csv"))
    newer = room.file("newer.csv", HEADER, row, "ada,,1,,Found a bug")
    for second, score in [(first, 54), (copy, 54), (newer, 55)]:
        assert room.grade(first, second)["ada"].score == score
        assert "count once: p.csv, line 2" in room.warned
    assert room.grade(room.file("twice.csv", HEADER, "ada,,-6,,", "ada,,-6,,"))["ada"].score == 48


def test_a_percentage_that_may_be_a_fraction_is_refused(adjusted):
    with pytest.raises(InputError, match=r"write -0.1 as -10% or as -0.1%"):
        adjusted("ada,,,-0.1,Late")

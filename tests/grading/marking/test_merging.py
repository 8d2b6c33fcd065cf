"""Several markers' files. test_page.py has the same from a browser."""

import itertools
import random

import pytest

from mrlab.errors import InputError
from mrlab.grading.gradebook.entries import Entries, Entry, clash
from tests.grading.helpers import answered
from tests.grading.marking.classroom import HEADER, PAGE_HEADER

OLD_HEADER = "\ufeffstudent,question,points,reason"  # as mrlab 0.1.0's page wrote it


def from_page(room, name, *rows):
    """Each row is student,points,reason,remarks,answer,replaces, or the start of that."""
    lines = []
    for row in rows:
        student, *rest = [*row.split(","), "", "", "", ""][:6]
        lines.append(",".join([student, "why", *rest, "mrlab-marks 1"]))
    return room.file(name, PAGE_HEADER, *lines)


def test_markers_who_share_out_the_class(three):
    one = from_page(three, "one.csv", "ada,30,Clear", "alan,", "grace,10")
    two = from_page(three, "two.csv", "ada,30,Brief", "alan,0", "grace,")
    assert three.marks(one, two) == {"ada": 30, "alan": 0, "grace": 10} and not three.warned
    assert "Clear\nBrief" in three.page("feedback/ada.html")


@pytest.mark.parametrize("other", ["ada,25", "ada,30,,r1", "ada,,,r1"])
def test_a_clash_gives_no_mark_in_either_order(three, other):
    one = from_page(three, "one.csv", "ada,30", "alan,5")
    two = from_page(three, "two.csv", other, ",-2,Vague,r1")
    for files in itertools.permutations([one, two]):
        grades = three.grade(*files)
        assert (grades["ada"].points["why"], grades["ada"].status) == (None, "marks clash")
        assert grades["alan"].points["why"] == 5
        assert "30 in one.csv, line 2" in three.warned and "in two.csv, line 2" in three.warned
        assert "clash" not in three.page("feedback/ada.html")


def test_remarks_add_up_within_the_questions_worth(three):
    remarks = [",-2.5,Vague,r1", ",-39,Off topic,r2", ",3,Elegant,r3"]
    marks = from_page(three, "m.csv", *remarks, "ada,,,r1", "alan,,,r1 r2", "grace,38,,r3")
    assert three.marks(marks) == {"ada": 37.5, "alan": 0, "grace": 40}
    assert "Vague (-2.5)" in three.page("feedback/ada.html")
    upward = from_page(three, "m.csv", *remarks, ",0,,start", "ada,,,r1 r3", "alan,9,,r3")
    assert three.marks(upward) == {"ada": 0.5, "alan": 12, "grace": None}


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([",-2,Vague,r1", ",-5,Vague,r1"], "'Vague' (-2) in m.csv, line 4; 'Vague' (-5) in m.csv"),
        ([",-2,Vague,r1", ",0,,start", ",,Full,start"], "0 in m.csv, line 5; full marks in"),
        ([",,Vague,r1"], "a remark was removed"),
        ([], "a remark is missing"),
    ],
)
def test_an_answer_waits_for_its_remark(three, rows, said):
    marks = three.marks(from_page(three, "m.csv", "ada,,,r1", "alan,7", *rows))
    assert (marks["ada"], marks["alan"]) == (None, 7)
    assert said in three.warned and "ada (why)" in three.warned


def test_a_mark_for_an_earlier_answer_is_not_used(three, homework):
    three.grade()
    fingerprint = three.page("written.html").split('"fingerprint": "')[1].partition('"')[0]
    marks = from_page(three, "m.csv", f"ada,30,,,{fingerprint}")
    three.hand_in("ada", answered(homework.blank, why="Answer number 0.", mean="mean = 1"), ["q3"])
    assert three.marks(marks)["ada"] == 30
    three.hand_in("ada", answered(homework.blank, why="A better answer."))
    assert three.marks(marks)["ada"] is None and "the answer has changed" in three.warned


def test_files_of_the_first_release_apply_in_order_and_a_clash_is_told(three):
    one = three.file("one.csv", OLD_HEADER, '"ada","why","30","\'- thin"', '"alan","why","",""')
    two = three.file("two.csv", OLD_HEADER, '"ada","why","25",""', '"alan","why","8",""')
    assert three.marks(one)["ada"] == 30 and ">- thin<" in three.page("feedback/ada.html")
    assert three.marks(one, two) == {"ada": 25, "alan": 8, "grace": None}
    assert "ada, why: 30 in one.csv, line 2; 25 in two.csv, line 2. It has 25" in three.warned


def test_a_later_plain_row_overrules_the_page_and_is_told(three):
    marks, appeal = from_page(three, "m.csv", "ada,30"), three.file("a.csv", HEADER, "ada,why,35,,")
    assert three.marks(marks, appeal)["ada"] == 35 and "Marks clash" in three.warned


def test_no_order_of_files_wipes_out_a_deduction(three):
    one, two = from_page(three, "one.csv", "ada,30"), from_page(three, "two.csv", "alan,20")
    deductions = three.file("d.csv", HEADER, "all,why,-5,,Too long")
    for files in itertools.permutations([one, two, deductions]):
        assert three.marks(*files) == {"ada": 25, "alan": 15, "grace": 35}


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ([PAGE_HEADER, "ada,why,1,,,,,mrlab-marks 2"], "Upgrade mrlab"),
        ([PAGE_HEADER, "ada,why,41,,,,,mrlab-marks 1"], "more than the 40 points"),
        ([PAGE_HEADER, "ada,why,-1,,,,,mrlab-marks 1"], "line 2 is not a mark of 0 or more"),
        ([PAGE_HEADER, "ada,q1,1,,,,,mrlab-marks 1"], "line 2 is not a mark"),
        ([PAGE_HEADER, ",why,1,,,,,mrlab-marks 1"], "line 2 is not a mark"),
        (["student,question,points,reason,format", "ada,why,1,,mrlab-marks 1"], "'remarks'"),
    ],
)
def test_damaged_marks(three, lines, complaint):
    with pytest.raises(InputError, match=complaint):
        three.grade(three.file("m.csv", *lines))


@pytest.mark.parametrize("seed", range(30))
def test_what_stands_is_what_no_later_marker_saw(seed):
    """Markers change one mark and swap files at random. The oracle knows who had seen what."""
    chance = random.Random(seed)
    files, seen, overruled, made = [[], [], []], [set(), set(), set()], set(), []
    for _ in range(12):
        marker, other = chance.sample(range(3), 2)
        if chance.random() < 0.5:
            files[marker] = files[marker] + files[other]
            seen[marker] |= seen[other]
            continue
        standing = Entries(files[marker]).standing["why", "ada", ""]
        stamps = {stamp for old in standing for stamp in (old.stamp, *old.replaces)}
        made.append(Entry("why", "ada", len(made), "", replaces=tuple(sorted(stamps))))
        overruled |= seen[marker]
        files[marker], seen[marker] = [made[-1]], seen[marker] | {made[-1].points}
    standing = Entries(itertools.chain(*files)).standing["why", "ada", ""]
    expected = set(range(len(made))) - overruled
    assert {entry.points for entry in standing} == expected
    assert clash(standing) == (len(expected) > 1)

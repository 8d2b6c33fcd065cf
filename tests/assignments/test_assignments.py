"""Each assignment, graded in a real kernel from the copy that students get."""

import json

import pytest

from mrlab.grading.gradebook.personal_marks import with_personal_marks
from mrlab.grading.running.runners import Runners
from mrlab.grading.scoring.releasing import release
from mrlab.grading.scoring.scores import failures, score_file
from tests.assignments import handing_in
from tests.assignments.handing_in import (
    NAMES,
    RELEASED,
    answers_to,
    careless_students,
    filled_in,
    solutions,
    source_of,
)

PATIENCE = 280  # seconds a cell: on a busy machine a slow answer must not pass for a wrong one
ALWAYS = """def always(output):
    return Job(lambda key, value: [(0, 0)], lambda key, values: output.items())
"""


def assignment_of(name):
    return handing_in.assignment_of(name, timeout=PATIENCE)


@pytest.fixture(scope="module")
def graded():
    def graded(assignment, name, code, me=None):
        result = score_file(assignment, json.dumps(filled_in(name, code, me)).encode(), runners)
        result = with_personal_marks(assignment, result, {"ada"})
        assert result.statuses == []
        return result

    with Runners() as runners:  # as in `mrlab grade`, one runner serves many notebooks
        yield graded


def passed(result):
    return {test for test, mark in result.marks.items() if mark.points}


def test_each_has_a_students_copy():
    assert len(NAMES) >= 6
    assert sorted(path.stem for path in RELEASED.glob("*.ipynb")) == NAMES


def test_no_file_of_variants_is_left_from_an_earlier_release():
    copies = "".join(path.read_text("utf-8") for path in RELEASED.glob("*.ipynb"))
    assert [path.name for path in RELEASED.glob("files/*.json") if path.name not in copies] == []


@pytest.mark.parametrize("name", NAMES)
def test_the_students_copy_is_up_to_date(name, tmp_path):
    copy = f"{name}.ipynb"
    proof = release(source_of(name), tmp_path / copy)
    assert ("secret is public" in "".join(proof.warnings)) == bool(proof.full.personal)
    cure = f"Run: mrlab release assignments/{name}/{copy} -o lessons/homework/{copy}"
    for made in [tmp_path / copy, *tmp_path.glob("files/*")]:
        assert made.read_bytes() == (RELEASED / made.relative_to(tmp_path)).read_bytes(), cure
    text = (RELEASED / copy).read_text("utf-8")
    assert "File > Download" in text
    assert not any(secret in text for secret in ["SOLUTION", "HIDDEN", "hidden/"])


@pytest.mark.parametrize("name", NAMES)
def test_the_solution_scores_100(graded, name):
    assignment = assignment_of(name)
    result = graded(assignment, name, solutions(name), "ada")
    assert (failures(result), result.score, assignment.max_score) == ("", 100, 100)
    assert all(test.has_hidden for test in assignment.tests)


@pytest.mark.parametrize("name", NAMES)
def test_the_blank_copy_scores_0_and_says_why(graded, name):
    result = graded(assignment_of(name), name, {})
    assert result.score == 0
    assert {m for mark in result.marks.values() for m in mark.outcome.mistakes} == {"not answered"}


@pytest.mark.parametrize(
    ("name", "mistakes"),
    [
        pytest.param(name, mistakes, id=f"{name}-{number}")
        for name in NAMES
        for number, mistakes in enumerate(careless_students(name), 1)
    ],
)
def test_a_mistake_costs_just_its_own_points_and_is_named(graded, name, mistakes):
    assignment = assignment_of(name)
    result = graded(assignment, name, solutions(name, mistakes), "ada")
    lost = {test for mistake in mistakes for test in mistake["loses"]}
    assert result.marks.keys() - passed(result) == lost, failures(result)
    assert result.score == 100 - sum(test.points for test in assignment.tests if test.id in lost)
    for mistake in mistakes:
        assert result.marks[mistake["loses"][0]].outcome.mistakes == [mistake["named"]]


@pytest.mark.parametrize("name", NAMES)
def test_answers_pasted_from_the_visible_tests_earn_nothing(graded, name):
    assignment, pasted = assignment_of(name), answers_to(name)["pasted"]
    code = {cell: ALWAYS + text for cell, text in pasted["cells"].items()}
    assert passed(graded(assignment.visible(), name, code)) == set(pasted["seems_to_pass"])
    assert graded(assignment, name, code).score == 0

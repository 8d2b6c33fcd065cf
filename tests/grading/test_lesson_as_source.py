"""`mrlab grade LESSON SUBMISSIONS`: a point for each exercise."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from mrlab.bundled import bundled
from mrlab.cli import main
from mrlab.grading.notebooks.lesson import from_lesson
from mrlab.grading.notebooks.notebook import read_notebook
from tests.grading.helpers import mrlab, read_rows, write
from tests.lessons.course import NOTEBOOKS, checked_in, exercises_of

LESSON = NOTEBOOKS[9]
SOLUTIONS = {name: exercise.solution for name, exercise in exercises_of(LESSON).items()}


def handed_in(**cells):
    """The lesson's first code and its exercises, with these cells in place of some."""
    notebook = nbformat.read(LESSON, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells = code[:1]
    for cell in filter(checked_in, code):
        cell.outputs = [new_output("execute_result", {"text/plain": "Right!"}, execution_count=1)]
        texts = cells.get(checked_in(cell)[0])
        notebook.cells += [cell] if texts is None else map(new_code_cell, texts)
    return notebook


def checking(name, *swap):
    return f"{SOLUTIONS[name].replace(*swap or ('', ''))}\nex.{name}.check({name})"


def test_each_exercise_earns_a_point_by_what_its_check_finds(tmp_path):
    klass = {
        "ann": handed_in(
            requests=[
                checking("requests"),
                checking("requests", "//", "/"),
            ],  # then tried a wrong one
            earliest_grant=[
                "LEASE = 60",
                "1 / 0",
                SOLUTIONS["earliest_grant"].replace("60", "LEASE"),
            ],
            contents=[
                SOLUTIONS["contents"].replace("def contents", "def mine")
                + "\nex.contents.check(mine)"
            ],
        ),
        "bo": handed_in(
            requests=["def requests(*_):\n    while True: pass\nex.requests.check(requests)"],
            earliest_grant=[checking("earliest_grant")],
            contents=[checking("contents", 'm["version"], ', "")],
        ),
        "cy": nbformat.read(NOTEBOOKS[10], 4),
        "di": handed_in(requests=["def requests(:\nex.requests.check(requests)"]),
    }
    for student, notebook in klass.items():
        write(tmp_path / "in" / f"{student}.ipynb", notebook)
    shutil.copytree(bundled("lessons") / "exercises", tmp_path / "course" / "exercises")
    source = write(tmp_path / "course" / LESSON.name, handed_in())
    done = mrlab("grade", source, tmp_path / "in", "-o", tmp_path / "out", "-j", 1)
    assert (done.returncode, done.stderr) == (0, "")
    rows = {row["student"]: row for row in read_rows(tmp_path / "out" / "grades.csv")}
    marks = {
        student: "".join(row[name] or "0" for name in SOLUTIONS) for student, row in rows.items()
    }
    assert marks == {"ann": "111", "bo": "010", "cy": "000", "di": "000"}
    assert (rows["ann"]["max_score"], rows["cy"]["status"]) == ("3", "wrong assignment")
    feedback = next((tmp_path / "out").rglob("bo.html")).read_text("utf-8")
    assert "a loop that never ends" in feedback and "Look at the version first" in feedback
    assert not (tmp_path / "course" / ".mrlab").exists()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_lesson_is_worth_its_exercises(path):
    assignment, _ = from_lesson(read_notebook(path), path)
    assert assignment.worths == dict.fromkeys(exercises_of(path), 1)


def test_a_lesson_needs_its_checks_and_comes_alone(tmp_path, capsys):
    for source, cure in [
        (shutil.copy(LESSON, tmp_path), "exercises/lesson09.py is not beside it"),
        (bundled("lessons"), "Give one of its notebooks"),
    ]:
        assert main(["grade", str(source), str(tmp_path), "-o", str(tmp_path / "out")]) == 1
        assert cure in capsys.readouterr().err

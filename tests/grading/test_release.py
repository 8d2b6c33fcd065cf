import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat import v4

from mrlab import grading
from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import parse_notebook, read_notebook
from mrlab.grading.scoring.releasing import release
from mrlab.grading.scoring.scores import score
from tests.grading.helpers import (
    add_cell,
    answer,
    answered,
    cell_of,
    graded,
    mrlab,
    source_cells,
    write,
    write_source,
)


def test_the_students_copy_gives_nothing_away(homework):
    text = homework.copy.read_text()
    for secret in ["lower()", "items.count", "Unseen", "mean of means", "Sums can", "BEGIN"]:
        assert secret not in text
    nbformat.validate(nbformat.reads(text, 4))
    assert "".join(cell_of(homework.blank, "words")["source"]).split("\n") == [
        "# mrlab answer: words (keep this line)",
        "def words(line):",
        "    # YOUR CODE HERE",
        "    raise NotImplementedError()",
    ]
    assert sorted(os.listdir(homework.copy.parent)) == ["files", "hw1.ipynb"]
    assert "60 / 60" in homework.printed


def test_nbgrader_features_and_hidden_outputs(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nprint(double(4321))\n### END HIDDEN TESTS"
    scheme = "Draw it.\n=== BEGIN MARK SCHEME ===\nTwo arrows\n=== END MARK SCHEME ==="
    cells = [
        graded("code", "double", "def double(n): return n + n", solution=True),
        graded("code", "shown", f"# NBVAL_CHECK_OUTPUT\nprint(double(2))\n{hidden}", points=1),
        graded("code", "part", "sum(double(n) == 2 * n for n in range(4))", points=4),
        graded("markdown", "task", scheme, points=2, task=True, grade=False),
    ]
    cells[1].outputs = [v4.new_output("stream", text="4\n8642\n")]
    proof = release(write(tmp_path / "a.ipynb", v4.new_notebook(cells=cells)), tmp_path / "b.ipynb")
    text = (tmp_path / "b.ipynb").read_text()
    assert not [secret for secret in ("n + n", "4321", "8642", "Two arrows") if secret in text]
    assert cell_of(json.loads(text), "shown")["outputs"][0]["text"] == "4\n"

    attempt = text.replace("raise NotImplementedError()", "def double(n): return n * n")
    result = score(proof.full, parse_notebook(attempt.encode(), "b"))
    assert {name: mark.points for name, mark in result.marks.items()} == {"shown": 0, "part": 2}
    assert proof.full.max_score == 7


def test_wrong_solutions_release_nothing(tmp_path):
    cells = source_cells()
    cells[2] = answer("words", "def words(line):\n    return line.lower().split(' ')")
    with pytest.raises(InputError, match=r"(?s)do not earn full marks.*q1.*Unseen"):
        release(write_source(tmp_path, cells), tmp_path / "out.ipynb")
    assert not (tmp_path / "out.ipynb").exists()


def test_the_source_is_never_overwritten(homework):
    with pytest.raises(InputError, match="would be lost"):
        release(homework.source, homework.source)


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        (graded("code", "x", "### BEGIN SOLUTION\n1", solution=True), "no END SOLUTION"),
        (graded("code", "x", "1\n### END HIDDEN TESTS", points=1), "BEGIN HIDDEN TESTS before"),
        (v4.new_code_cell("### BEGIN SOLUTION\n1\n### END SOLUTION"), "no answer cell"),
        (v4.new_code_cell("### BEGIN HIDDEN TESTS\n### END HIDDEN TESTS"), "no test cell"),
        (graded("code", "x", "### BEGIN HIDDEN TEST\n1", points=1), "hides nothing"),
        (graded("code", "q1", "assert 1", points=1), "Two cells"),
        (graded("code", "score", "assert 1", points=1), "column"),
        (graded("code", "x", "assert 1", points=-1), "needs points"),
        (graded("code", "x", "# NBVAL_SKIP\nassert 0", points=1), "has to run"),
        (graded("code", "x", "### AUTOTEST f(1)", points=1), "AUTOTEST"),
    ],
)
def test_slips_in_a_source(tmp_path, cell, complaint):
    path = write_source(tmp_path, [*source_cells(), cell])
    with pytest.raises(InputError, match=complaint):
        from_source(read_notebook(path), path)


def test_solutions_may_not_lie_in_the_kernels_folder(tmp_path):
    path = write_source(tmp_path)
    shutil.copy(path, tmp_path / "hidden")
    with pytest.raises(InputError, match="holds solutions"):
        from_source(read_notebook(path), path)


@pytest.fixture
def desk(homework, tmp_path):
    return shutil.copytree(homework.copy.parent, tmp_path / "desk")


def test_validate_trusts_neither_saved_outputs_nor_edited_tests(homework, desk):
    notebook = answered(homework.blank, count="def count(items): return {}")
    cell_of(notebook, "q2").update(source="pass", outputs=[v4.new_output("stream", text="{}\n")])
    run = mrlab("validate", write(desk / "hw1.ipynb", notebook))
    assert run.returncode == 1 and "10 / 30" in run.stdout
    assert "{'a': 2, 'rose': 1}" in run.stdout


def test_validate_says_once_that_blanks_are_left(desk):
    run = mrlab("validate", desk / "hw1.ipynb")
    assert run.returncode == 1 and run.stdout.count("Not answered yet") == 1
    assert "In your answer words, line 4" in run.stdout
    assert run.stdout.count("  not answered") == 2


def test_validate_in_a_terminal_that_lacks_a_character(homework, desk):
    notebook = answered(homework.blank, words="def words(line): return 'Núñez'")
    path = write(desk / "hw1.ipynb", notebook)
    run = mrlab("validate", path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert r"N\xfa\xf1ez" in run.stdout and "20 / 30" in run.stdout


def test_validate_from_a_cell_when_all_metadata_is_lost(homework, desk, monkeypatch):
    notebook = answered(homework.blank) | {"metadata": {}}
    for cell in notebook["cells"]:
        cell["metadata"] = {}
    write(desk / "mine.ipynb", notebook)
    monkeypatch.chdir(desk)
    monkeypatch.setenv("JPY_SESSION_NAME", "course/mine.ipynb")
    validation = grading.validate()
    assert (validation.score, validation.max_score, validation.ok) == (30, 30, True)
    assert "mine.ipynb" in validation._repr_html_()


def test_plain_nbval_works_on_the_students_copy(homework, desk):
    notebook = answered(homework.blank, count="def count(items): return {}")
    write(desk / "hw1.ipynb", add_cell(notebook, "!mrlab validate hw1.ipynb", before="why"))
    pytest_itself = [sys.executable, "-m", "pytest", "--nbval-lax", "-q", "hw1.ipynb"]
    run = subprocess.run(pytest_itself, cwd=desk, capture_output=True, text=True)
    assert "1 failed, 7 passed" in run.stdout and "Cell outputs differ" in run.stdout


def test_importing_the_package_is_light():
    code = "import sys, mrlab.grading; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pytest", "nbformat", "nbval", "jinja2", "psutil"}.isdisjoint(loaded)

"""What a source may hold, the files that go with it, nbgrader's folders, and `mrlab new`."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import nbformat
import pytest
from nbformat import v4

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import read_notebook
from mrlab.grading.scoring.releasing import release
from tests.grading.gradescope import Container
from tests.grading.helpers import answer, cell_of, graded, mrlab, read_rows, source_cells, write

pytestmark = pytest.mark.xdist_group("sources")


def assignment_with(folder, *cells):
    path = write(folder / "hw1.ipynb", v4.new_notebook(cells=[*source_cells(), *cells]))
    return from_source(read_notebook(path), path)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@pytest.mark.parametrize(
    "line",
    ["# AUTOTEST f(1)", "##AUTOTEST f(1); f(2)", "  #### HASHED AUTOTEST f(1)", "# autotest f(1)"],
)
def test_autotest_is_refused(tmp_path, line):
    with pytest.raises(InputError, match="AUTOTEST"):
        assignment_with(tmp_path, graded("code", "x", f"assert f\n{line}", points=1))


@pytest.mark.parametrize(
    ("kind", "first", "last", "cure"),
    [
        ("markdown", "=== BEGIN MARKING SCHEME ===", "=== END MARKING SCHEME ===", "MARK SCHEME"),
        ("markdown", "<!-- begin mark scheme -->", "", "MARK SCHEME"),
        ("markdown", "**BEGIN MARKSCHEME**", "**END MARKSCHEME**", "MARK SCHEME"),
        ("markdown", "Start of rubric", "End of rubric", "MARK SCHEME"),
        ("markdown", "BEGIN MARKING SCHEME: 2 points", "END MARKING SCHEME", "MARK SCHEME"),
        ("code", "### BEGIN  SOLUTION", "### END  SOLUTION", "SOLUTION"),
        ("code", "# BEGIN SOLUTON", "# END SOLUTON", "SOLUTION"),
        ("code", "### BEGIN ANSWER", "### END ANSWER", "SOLUTION"),
        ("code", "# begin instructor only", "# end instructor only", "SOLUTION"),
        ("code", "# SOLUTION START", "# SOLUTION END", "SOLUTION"),
        ("code", "### BEGIN-HIDDEN-TESTS", "### END-HIDDEN-TESTS", "HIDDEN TESTS"),
        ("code", "### BEGIN HIDDEN", "### END HIDDEN", "HIDDEN TESTS"),
        ("code", "### BEGN HIDDEN TESTS", "### END HIDDEN TEST", "HIDDEN TESTS"),
    ],
)
def test_a_near_miss_is_refused(tmp_path, kind, first, last, cure):
    with pytest.raises(InputError, match=f"hides nothing. Write BEGIN {cure},"):
        assignment_with(tmp_path, graded(kind, "x", f"Ask.\n{first}\nsecret\n{last}"))


@pytest.mark.parametrize(
    "text",
    ["## Start the solution", "Begin your solution with a mapper.", "# Rubric", "The end"],
)
def test_ordinary_words_are_no_near_miss(tmp_path, text):
    assert assignment_with(tmp_path, v4.new_markdown_cell(text)).cells[-1].released == text


def test_an_assertion_that_cannot_fail_is_refused(tmp_path):
    test = graded("code", "x", '%time f(0)\nassert (f(1) == 2, "f is wrong")', points=1)
    with pytest.raises(InputError, match="line 2, asserts a tuple"):
        assignment_with(tmp_path, test)


HIDDEN = "\n### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format
COUNTING = "score = 0\nif f(3) == 9: score += 1\nscore"


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("f(3) == 9" + HIDDEN("f(2) == 4"), "line 1, is ignored.*assert"),
        ("f(3) == 9\nprint('ok')", "line 1, is ignored"),
        ("f(3) == 9;", "line 1, is ignored"),
        ("%%capture\nf(3) == 9", "line 2, is ignored"),
        ("for n in range(3):\n    np.isclose(f(n), n * n)", "line 2, is ignored"),
        ("f(3) == 9, 'wrong'\nassert f", "line 1, is ignored"),
        (COUNTING + HIDDEN("assert f(2) == 4"), "line 3, is ignored.*end in its score"),
        ("sum(f(n) == n for n in (0, 1))" + HIDDEN("assert f(2)"), "end in its score"),
        ("if f(3) == 9:\n    1\nelse:\n    0", "line 2, is ignored"),
        ("assert f(3), 9", "in place of the comma"),
        ("assert f(3), [1, -2]", "in place of the comma"),
        ("assert [f(n) == n for n in range(5)]", "assert all"),
        ("assert (f(n) for n in range(5))", "assert all"),
        ("try:\n    assert f(3) == 9\nexcept AssertionError:\n    print('no')", "Remove the try"),
        ("try:\n    assert f(3) == 9\n    print('yes')\nexcept:\n    pass", "Remove the try"),
        ("%%capture\n# NBVAL_CHECK_OUTPUT\nprint(f(3))", "which %%capture hides"),
        ("assert f\n### HIDDEN TESTS\nassert f(2) == 4", "hides nothing"),
    ],
)
def test_a_check_that_could_cost_no_point_is_refused(tmp_path, code, complaint):
    with pytest.raises(InputError, match=complaint):
        assignment_with(tmp_path, graded("code", "x", code, points=1))


@pytest.mark.parametrize(
    "code",
    [
        "%%time\nf(3) == 9",
        "assert f(3) == 9" + HIDDEN("f(2) == 4"),
        COUNTING + HIDDEN("score += f(2) == 4\nscore"),
        COUNTING + ";",
        "score = 0\ntry:\n    assert f(3) == 9\n    score += 1\nexcept:\n    pass\nscore",
        "try:\n    assert f(3)\nexcept AssertionError:\n    pass\nelse:\n    raise ValueError",
        "with pytest.raises(TypeError):\n    f(1) < f(2)\nassert f",
        "f\nassert f(3), 'a message'\nassert f(n), n",
        "assert [n for n in range(5) if f(n) == 4]",
        "# Hidden tests" + HIDDEN("assert f"),
    ],
)
def test_sound_checks_are_not_refused(tmp_path, code):
    assert assignment_with(tmp_path, graded("code", "x", code, points=1)).tests[-1].text == code


def test_what_the_students_copy_shows_goes_along_and_nothing_else(tmp_path):
    shown = ["a.png", "b (1).png", "c d.svg", "data.csv", "img/e.jpg", "f.gif"]
    touch(tmp_path, *shown, "answer.png", "notes.txt", ".env")
    prose = """![](a.png "A") ![b](<b (1).png>) ![](./c%20d.svg) [the data](data.csv#top)
<img width=9 src='img/e.jpg'> ![f][1] [x](.env) [y](https://example.org/notes.txt)

[1]: f.gif
BEGIN MARK SCHEME
![](answer.png)
END MARK SCHEME"""
    assignment = assignment_with(tmp_path, v4.new_markdown_cell(prose))
    assert [file.as_posix() for file in assignment.visible().files()] == sorted(shown)


@pytest.mark.parametrize("name", ["../figure.png", "hidden/figure.png"])
def test_a_picture_that_cannot_go_along_is_refused(tmp_path, name):
    (tmp_path / "a/hw").mkdir(parents=True)
    touch(tmp_path / "a/hw", name)
    assignment_with(tmp_path / "a/hw", v4.new_markdown_cell(f"![]({name})"))
    with pytest.raises(InputError, match="would not go along"):
        release(tmp_path / "a/hw/hw1.ipynb", tmp_path / "out/hw1.ipynb")


DOUBLE = "def f(n):\n    return n * int(open('factor.txt').read())"
HALF = "def f(n):\n    return n / FACTOR"


def write_folder(folder):
    """Both notebooks have an answer f and a test q1, as nbgrader allows."""
    notebooks = {
        "intro": [v4.new_markdown_cell("Read this first. ![](figure.png)")],
        "problem1": [answer("f", DOUBLE), graded("code", "q1", "assert f(4) == 8", points=1)],
        "problem2": [
            v4.new_code_cell("from data.numbers import FACTOR\nassert 'f' not in dir()"),
            answer("f", HALF),
            graded("code", "q1", "assert f(4) == 2", points=2),
            graded("markdown", "why", "Because. ![](answer.png)", solution=True, points=4),
        ],
    }
    for name, cells in notebooks.items():
        write(folder / f"{name}.ipynb", v4.new_notebook(cells=cells))
    touch(folder, "figure.png", "answer.png", ".git/config", "hidden/x.txt", "data/numbers.py")
    (folder / "factor.txt").write_text("2")
    (folder / "data/numbers.py").write_text("FACTOR = 2")
    return folder


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    source, copy = write_folder(root / "source/ps1"), root / "release/ps1"
    release(source, copy)

    def solved(name):
        notebook = json.loads((copy / f"{name}.ipynb").read_bytes())
        cell_of(notebook, "f")["source"] = DOUBLE if name == "problem1" else HALF
        return notebook

    return SimpleNamespace(**locals())


def test_a_folder_is_released_with_its_data(course):
    files = sorted(p.relative_to(course.copy).as_posix() for p in course.copy.rglob("*.*"))
    assert " ".join(files) == (
        "data/numbers.py factor.txt figure.png intro.ipynb problem1.ipynb problem2.ipynb"
    )
    assert "n / FACTOR" not in (course.copy / "problem2.ipynb").read_text()


def test_a_student_has_one_total_for_all_the_notebooks(course):
    one, two, handed = course.solved("problem1"), course.solved("problem2"), course.root / "in"
    for student in ("ada", "swapped", "half", "torn", "away"):
        shutil.copytree(course.copy, handed / student / ("ps0" if student == "away" else "ps1"))
    write(course.root / "source/ps0/problem1.ipynb", {})
    for path, notebook in {
        "ada/ps1/problem1": one,
        "ada/ps1/problem2": two,
        "swapped/ps1/problem1": two,
        "swapped/ps1/problem2": one,
        "half/ps1/problem2": two,
        "torn/ps1/problem1": one,
        "flat_problem1": one,
        "flat_problem2": two,
    }.items():
        write(handed / f"{path}.ipynb", notebook)
    (handed / "ada/ps1/factor.txt").write_text("the instructor's copy counts")
    (handed / "half/ps1/problem1.ipynb").unlink()
    (handed / "torn/ps1/problem2.ipynb").write_text('{"cells": [')
    run = mrlab("grade", course.source, handed, "-o", course.root / "grades")
    assert run.returncode == 0, run.stderr
    rows = read_rows(course.root / "grades/grades.csv")
    assert list(rows[0])[4:] == ["problem1/q1", "problem2/q1", "problem2/why"]
    assert [(row["student"], row["score"], row["max_score"], row["status"]) for row in rows] == [
        ("ada", "3", "7", "ok"),
        ("flat", "3", "7", "ok"),
        ("half", "2", "7", "notebook missing"),
        ("swapped", "3", "7", "ok"),
        ("torn", "1", "7", "notebook missing; damaged file; several files"),
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs it with bash")
def test_gradescope_takes_the_notebooks_together(course, tmp_path):
    container = Container(tmp_path, course.source)
    write(tmp_path / "submission/first.ipynb", course.solved("problem1"))
    write(tmp_path / "submission/second.ipynb", course.solved("problem2"))
    tests = container.run(os.environ | {"PYTHON": sys.executable})["tests"]
    assert [(t["name"], t["score"]) for t in tests] == [("problem1/q1", 1), ("problem2/q1", 2)]


@pytest.mark.parametrize("has_record", [True, False])
def test_students_validate_one_notebook_or_the_folder(course, tmp_path, has_record):
    desk = shutil.copytree(course.copy, tmp_path / "ps1")
    for name in ("problem1", "problem2"):
        write(
            desk / f"{name}.ipynb", course.solved(name) | ({} if has_record else {"metadata": {}})
        )
    assert "1 / 1 on the visible tests" in mrlab("validate", desk / "problem1.ipynb").stdout
    printed = mrlab("validate", desk).stdout
    assert "3 / 3 on the visible tests" in printed and "Still to write: problem2/why." in printed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("model.py", "### BEGIN SOLUTION"),
        ("submissions/ada.ipynb", '{"grade_id": "q1"}'),
        ("grades/grading.json", '{"format": "mrlab-grading"}'),
    ],
)
def test_a_folder_with_secrets_in_it_is_not_handed_out(tmp_path, name, text):
    touch(source := write_folder(tmp_path / "ps1"), name)
    (source / name).write_text(text)
    with pytest.raises(InputError, match="the students would get it"):
        release(source, tmp_path / "out")


@pytest.mark.parametrize("output", ["ps1", "ps1/release", "copy.ipynb"])
def test_a_folder_is_released_to_another_folder(tmp_path, output):
    with pytest.raises(InputError, match="folder"):
        release(write_folder(tmp_path / "ps1"), tmp_path / output)


def test_a_new_assignment_releases_and_grades_as_it_is(tmp_path):
    def run(*words):
        done = mrlab(*words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done

    run("new", "my hw")
    source = tmp_path / "my hw/my hw.ipynb"
    nbformat.validate(nbformat.read(source, 4))
    assert run("release", source, "-o", "handout/hw.ipynb").stderr == ""
    assert sorted(os.listdir(tmp_path / "handout")) == ["files", "hw.ipynb"]
    (tmp_path / "in").mkdir()
    shutil.copy(source, tmp_path / "in/right.ipynb")
    shutil.copy(tmp_path / "handout/hw.ipynb", tmp_path / "in/blank.ipynb")
    run("grade", source, "in", "-o", "grades")
    rows = read_rows(tmp_path / "grades/grades.csv")
    assert [(row["score"], row["max_score"]) for row in rows] == [("0", "25"), ("15", "25")]

    before = source.read_bytes()
    assert "is there already" in mrlab("new", "my hw", cwd=tmp_path).stderr
    assert source.read_bytes() == before


def test_what_may_hold_solutions_is_not_handed_out_and_an_old_copy_is_removed(tmp_path):
    source, copy = tmp_path / "ps1", tmp_path / "out"
    prose = v4.new_markdown_cell("Read [this](the%20paper.pdf), `data/`, and 'answers.csv'.")
    write(source / "a.ipynb", v4.new_notebook(cells=[prose, *source_cells()[2:4]]))
    secret = ["Hidden/k.txt", "a.ipynb.gz", "data/Solution.csv", "print.pdf", "solutions.py"]
    public = ["answers.csv", "data/x.csv.gz", "resolution.txt", "the paper.pdf"]
    touch(source, *secret, *public)
    touch(copy, "solutions.py", "old.txt")
    warned = "\n".join(release(source, copy).warnings)
    left = sorted(path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file())
    assert left == sorted(["a.ipynb", "old.txt", *public])
    assert f"not handed out: {', '.join(secret)}." in warned and "old.txt is not a part" in warned


def test_a_file_that_was_moved_to_hidden_leaves_the_handout(tmp_path):
    source = write(tmp_path / "hw/hw1.ipynb", v4.new_notebook(cells=source_cells()[2:4]))
    touch(tmp_path / "out", "files/key.txt", "files/gone.txt", "files/of-hw2.txt", "notes.txt")
    touch(source.parent, "hidden/x")
    (source.parent / "hidden/renamed.txt").write_text("files/key.txt")
    write(tmp_path / "out/hw2.ipynb", v4.new_notebook(cells=[v4.new_code_cell("'of-hw2.txt'")]))
    gone, key = release(source, tmp_path / "out/hw1.ipynb").warnings
    assert "gone.txt is not a part" in gone and key.startswith("Removed")
    assert {file.name for file in (tmp_path / "out/files").iterdir()} == {"gone.txt", "of-hw2.txt"}


def test_a_file_that_is_no_longer_linked_leaves_the_handout(tmp_path):
    touch(tmp_path / "hw", "key.txt")
    for prose, names in [("[key](key.txt)", {"hw1.ipynb", "key.txt"}), ("", {"hw1.ipynb"})]:
        cells = [v4.new_markdown_cell(prose), *source_cells()[2:4]]
        source = write(tmp_path / "hw/hw1.ipynb", v4.new_notebook(cells=cells))
        release(source, tmp_path / "out/hw1.ipynb")
        assert {file.name for file in (tmp_path / "out").iterdir()} == names

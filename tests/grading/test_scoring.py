"""Tests that must raise, tests that end in a number, and tests that a blank copy passes."""

import json
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from nbformat import v4

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.results import PASSED, Mark, Outcome, Result
from mrlab.grading.running.runners import Runners
from mrlab.grading.scoring import credit
from mrlab.grading.scoring.releasing import release, weak_tests
from mrlab.grading.scoring.scores import learn, score_file
from tests.grading.helpers import graded, mrlab, read_rows, write

pytestmark = pytest.mark.xdist_group("scoring")

ROOT = "def root(x):\n    if x < 0:\n        raise ValueError(x)\n    return x**0.5"
RIGHT = "[root(n * n) == n for n in range(2, 12)]"
RAISES = "# NBVAL_RAISES_EXCEPTION\n"
TESTS = {
    "tagged": "root(-1)",
    "second-line": f"{RAISES}root(4)\nroot(-1)",
    "hidden-line": f"{RAISES}root(4)\n### BEGIN HIDDEN TESTS\nroot(-1)\n### END HIDDEN TESTS",
    "type-error": f"{RAISES}root('a')",
    "tenths": f"total = 0\nfor right in {RIGHT}:\n    total += 0.1 * right\ntotal",
    "float32": f"import numpy as np\nsum(np.float32(0.1) * right for right in {RIGHT})",
    "above": f"assert callable(root)\nsum(0.125 * right for right in {RIGHT})",
    "below": f"sum(0.05 * right for right in {RIGHT})",
    "truth": "root(9) == 3",
    "shown": "assert root(1) == 1\nroot(0.25)",
    "errors": f"sum(not right for right in {RIGHT})",
    "free": "assert callable(root)",
    "swallowed": "try:\n    total = float(root(1))\nexcept Exception:\n    total = 0.25\ntotal",
}


def source(folder, tests, solution=ROOT):
    header, body = solution.split("\n", 1)
    text = f"{header}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    cells = [graded("code", "root", text, solution=True)]
    cells += [graded("code", name, code, points=1) for name, code in tests.items()]
    if "tagged" in tests:
        cells[1].metadata.tags = ["raises-exception"]
    return write(folder / "hw.ipynb", v4.new_notebook(cells=cells))


def handed(copy, code):
    notebook = json.loads(copy.read_bytes())
    notebook["cells"][0]["source"] = code
    return notebook


@pytest.fixture(scope="module")
def proof(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roots")
    return release(source(folder, TESTS), folder / "copy.ipynb")


@pytest.fixture(scope="module")
def marks(proof):
    def marks(code):
        data = json.dumps(handed(proof.full.folder / "copy.ipynb", code)).encode()
        return score_file(proof.full, data, runners).marks

    with Runners() as runners:
        yield marks


@pytest.mark.parametrize(
    ("code", "points", "mistake"),
    [
        (ROOT, [1, 1, 1, 1], []),
        ("class No(ValueError): ...\n" + ROOT.replace("ValueError", "No"), [1, 1, 1, 1], []),
        ("from math import sqrt as root", [1, 1, 1, 1], []),
        ("def root(x): return 0", [0, 0, 0, 0], ["no exception raised"]),
        ("", [0, 0, 0, 0], ["NameError"]),
        ("def root(x): raise NotImplementedError()", [0, 0, 0, 0], ["not answered"]),
        ("def root(): pass", [0, 0, 0, 0], ["another exception raised"]),
        ("def root(x): raise ValueError", [1, 0, 0, 0], []),
    ],
)
def test_a_test_that_must_raise(marks, code, points, mistake):
    got = list(marks(code).values())[:4]
    assert ([mark.points for mark in got], got[0].outcome.mistakes) == (points, mistake)


@pytest.mark.parametrize(
    ("code", "points"),
    [
        (ROOT, [1, 1, 1, 1, 1, 1, 1]),
        ("def root(x): return x", [0, 0, 0, 0, 0, 1, 0]),
        ("def root(x): return x**0.5 if x < 30 else 0", [0.4, 0.4, 0.5, 0.4, 1, 1, 0]),
    ],
)
def test_a_test_that_ends_in_a_value(marks, code, points):
    assert [mark.points for mark in marks(code).values()][4:11] == points


def test_release_names_free_points_and_values_that_are_not_the_points(proof):
    assert [warning.split(",")[0] for warning in proof.warnings] == [
        "The blank copy passes the test free",
        "The blank copy earns 0.25 from the test swallowed",
        "The test above is worth 1",
        "The test below is worth 1",
        "The test shown is worth 1",
        "The test errors is worth 1",
    ]


def test_students_see_the_same_marks(proof, tmp_path):
    notebook = handed(proof.full.folder / "copy.ipynb", "def root(x): return x")
    printed = mrlab("validate", write(tmp_path / "hw.ipynb", notebook)).stdout
    assert "root(-1) should raise ValueError, and it raised nothing." in printed
    assert " 4 / 13 " in printed  # hidden-line, shown, free and swallowed


def test_grading_names_free_points_and_is_right_though_a_tag_is_wrong(tmp_path):
    path = source(tmp_path / "hw", {"tagged": "assert root(4) == 2", "free": "assert 1"})
    with pytest.raises(InputError, match="remove its tag raises-exception"):
        release(path, tmp_path / "copy.ipynb")
    for name, code in [("right", ROOT), ("wrong", "def root(x): return x")]:
        write(tmp_path / "in" / f"{name}.ipynb", handed(path, code))
    run = mrlab("grade", path, tmp_path / "in", "-o", tmp_path / "out")
    assert [row["tagged"] for row in read_rows(tmp_path / "out/grades.csv")] == ["1", "0"]
    for text in (run.stderr, (tmp_path / "out/summary.html").read_text(encoding="utf-8")):
        assert "The blank copy passes the test free" in text


def test_grade_warns_of_a_test_that_asserts_nothing_and_keeps_zeros_in_ids(tmp_path):
    path = source(tmp_path, {"007": "print(root(4))", "7": "assert root(9) == 3"})
    write(tmp_path / "in" / "007.ipynb", handed(path, ROOT))
    write(tmp_path / "in" / "7.ipynb", handed(path, "def root(x): return x"))
    (tmp_path / "roster.csv").write_text("name,id\nAda,007\nAlan,7\n")
    (tmp_path / "adjust.csv").write_text("student,question,points\n007,007,0.5\n")
    options = ["--roster", tmp_path / "roster.csv", "--adjust", tmp_path / "adjust.csv"]
    for _ in ("run", "cached"):
        run = mrlab("grade", path, tmp_path / "in", "-o", tmp_path / "out", *options)
        assert "The test 007 shows output but seems to assert nothing" in run.stderr
    rows = read_rows(tmp_path / "out/grades.csv")
    assert [(row["student"], row["007"], row["7"]) for row in rows] == [
        ("007", "0.5", "1"),
        ("7", "1", "0"),
    ]
    in_canvas = read_rows(tmp_path / "out/canvas.csv")[1:]
    assert [(row["Student"], row["ID"]) for row in in_canvas] == [("Ada", "007"), ("Alan", "7")]


def test_a_test_may_ask_for_a_name_error_but_not_from_a_missing_answer(tmp_path):
    path = source(tmp_path, {"tagged": "root(1)"}, "def root(x):\n    return deleted(x)")
    proof = release(path, tmp_path / "copy.ipynb")
    result = score_file(proof.full, json.dumps(handed(path, "")).encode())
    assert (proof.solved.score, result.score) == (1, 0)


def test_output_that_changes_from_run_to_run_is_not_released(tmp_path):
    test = "# NBVAL_CHECK_OUTPUT\nimport uuid\nprint(root(4), uuid.uuid4())"
    with pytest.raises(InputError, match="other output on each run"):
        release(source(tmp_path, {"q": test}), tmp_path / "copy.ipynb")


def ending_in(value):
    result = {"output_type": "execute_result", "data": {"text/plain": repr(value)}}
    return Outcome(PASSED, outputs=[result])


@pytest.mark.parametrize(
    "kind", [float, np.float64, np.float32, np.longdouble, np.array, Fraction, Decimal]
)
def test_a_sum_of_equal_shares_earns_its_share_in_any_kind_of_number(kind):
    chance = random.Random(0)
    for _ in range(200):
        worth, cases = chance.choice([0.5, 1, 3, 10, 100]), chance.randint(1, 60)
        right = chance.choice([0, cases, chance.randint(0, cases)])

        def tally(count, worth=worth, cases=cases):
            return ending_in(kind(sum([kind(worth) / cases] * count, kind(0))))

        test = Cell("test", "code", "q", "assert f\ntotal", "", worth)
        best = credit.best_value(test, tally(cases))
        learnt = Cell("test", "code", "q", "", "", worth, partial=best is not None, best=best)
        earned = credit.earned(learnt, tally(right))
        assert earned == pytest.approx(worth * right / cases, rel=1e-4)
        assert (earned == worth) == (right == cases)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1, 7, None, "2", [2]])
def test_a_value_that_is_no_score_earns_nothing(value):
    test = Cell("test", "code", "q", "", "", 2, partial=True, best=2)
    assert credit.earned(test, ending_in(value)) == 0


def compared(code, value):
    assignment = Assignment("", [Cell("test", "code", "q", code, code, 1, compare=True)], None)
    solved = Result({"q": Mark(1, ending_in(value))})
    return list(weak_tests(learn(assignment, solved), solved))


@pytest.mark.parametrize(
    "value",
    [
        pd.Series(range(81)),
        pd.DataFrame({"a": range(81)}),
        np.arange(2000),
        np.ones((2000, 2)),
    ],
)
def test_output_that_is_shortened_cannot_be_compared(value):
    with pytest.raises(InputError, match="that part is not compared"):
        compared("f()", value)
    assert compared("f()", value[:9]) == compared("f()", ["wait ... no", "..."]) == []


@pytest.mark.parametrize("code", ["mystery", "# NBVAL_CHECK_OUTPUT\nprint(mystery)"])
def test_an_output_that_gives_the_answer_away_is_named(code):
    assert "students get its right output" in compared(code, 4217)[0]

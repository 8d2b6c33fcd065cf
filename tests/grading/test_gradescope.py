"""The zip, unpacked and run as Gradescope does it."""

import json
import os
import re
import subprocess
import sys
import zipfile

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat import v4

from mrlab.grading.gradescope import autograder
from mrlab.grading.notebooks import limits
from tests.grading.gradescope import Container, solution_from_the_zip_alone
from tests.grading.helpers import answered, graded, mrlab, write, write_source

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs it with bash")

TASK = {"task": True, "grade": False}
OWN_MRLAB = os.environ | {"PYTHON": sys.executable}


def scores(results):
    return [test["score"] for test in results["tests"]]


def with_tests(folder, codes, *options):
    """A container for one-point tests of `answer`, which each run one of the student's `codes`."""
    cells = [graded("code", "a", "def answer(n): pass", solution=True)]
    cells += [graded("code", f"q{n}", f"answer({n})", points=1) for n in range(len(codes))]
    container = Container(folder, write_source(folder / "hw", cells), *options)
    cells[0].source = f"def answer(n):\n    exec({codes!r}[n])"
    container.hand_in(v4.new_notebook(cells=cells))
    return container


@pytest.mark.skipif("CI" not in os.environ, reason="downloads packages; set CI=1 to run it")
@pytest.mark.timeout(900)
def test_a_solution_that_starts_workers_scores_100_from_the_zip_alone(tmp_path):
    results = solution_from_the_zip_alone("4-failures-and-backups", tmp_path, compiled=False)
    assert sum(scores(results)) == 100, results


def test_students_see_nothing_hidden(homework, tmp_path):
    container = Container(tmp_path, homework.source)
    for setting in ("points   60", "on, for why", "10 minutes", "2.2 GB"):
        assert setting in container.printed
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        assert archive.getinfo("setup.sh").external_attr >> 16 & 0o111
        assert not [name for name in archive.namelist() if b"items.count" in archive.read(name)]
    assert "no notebook" in container.run(OWN_MRLAB)["output"]

    places = ["hidden/numbers.txt", str(tmp_path / "source/assignment/hidden/numbers.txt")]
    leaks = f"""import os
def count(items):
    raise ValueError([open(path).read() for path in {places} if os.path.exists(path)])"""
    container.hand_in(answered(homework.blank, count=leaks))
    results = container.run(OWN_MRLAB)
    assert [(t["name"], t["score"], t["max_score"], t["visibility"]) for t in results["tests"]] == [
        ("q1", 10, 10, "after_published"),
        ("q2", 0, 20, "visible"),
        ("q3", 30, 30, "after_published"),
    ]
    assert "10 / 30" in results["output"]
    assert "0 0 3" not in json.dumps(results) or sys.platform != "linux"


def test_the_zip_holds_what_its_page_says(tmp_path):
    def region(name, text):
        return f"# BEGIN {name}\n{text}\n# END {name}"

    cells = [
        graded("code", "a", region("SOLUTION", "x = 'in-solution'"), solution=True),
        graded("code", "q", region("HIDDEN TESTS", "assert x != 'in-hidden-test'"), points=1),
        graded("markdown", "why", "in-model-answer", solution=True, points=1),
        graded("markdown", "task", region("MARK SCHEME", "in-prose-scheme"), points=1, **TASK),
        graded("code", "code-task", region("MARK SCHEME", "# in-code-scheme"), points=1, **TASK),
    ]
    Container(tmp_path, write_source(tmp_path / "hw", cells))
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        own = [name for name in archive.namelist() if not name.startswith("package/")]
        found = {word for name in own for word in re.findall(rb"\bin-[\w-]+", archive.read(name))}
    assert found == {b"in-hidden-test", b"in-code-scheme"}
    assert "assignment/hidden/numbers.txt" in own


def test_three_hanging_tests_leave_the_other_marks(tmp_path):
    hangs = "import time; time.sleep(9000)"
    container = with_tests(tmp_path, ["", hangs, hangs, hangs, ""], "--minutes=.4", "--timeout=900")
    assert scores(container.run(OWN_MRLAB)) == [1, 0, 0, 0, 1]


def test_the_marks_so_far_outlive_a_container_that_cannot_confine_and_is_ended(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    container = with_tests(tmp_path, ["", "1 / 0", f"open({str(pipe)!r}).read()", ""])
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1")
    (tmp_path / "bwrap").chmod(0o755)
    variables = OWN_MRLAB | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    with (
        subprocess.Popen([container.script], env=variables, stdout=subprocess.PIPE) as grader,
        open(pipe, "w"),  # which waits for the third test
    ):
        assert b"unconfined" in grader.stdout.readline()
        while container.results()["tests"][1]["output"] != "Result: failed.":
            assert grader.poll() is None
        others = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()
        psutil.wait_procs(others)
    results = container.results()
    assert scores(results) == [1, 0, 0, 0] and "marks earned until then" in results["output"]


def test_a_notebook_is_held_to_the_containers_memory(tmp_path, monkeypatch):
    container = with_tests(tmp_path, ["import time; kept = b'x' * 2**29; time.sleep(99)", ""])
    monkeypatch.setattr(autograder.machine, "memory", lambda: 600 * 2**20)
    autograder.autograde(tmp_path / "source", tmp_path)
    results = container.results()
    assert scores(results) == [0, 1] and "over 400 MB" in results["output"]


@given(st.lists(st.floats(0, 5000), min_size=1, max_size=40), st.floats(60, 2400))
def test_each_test_has_its_share_and_all_end_in_time(wanted, seconds):
    now = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits.Deadline, "left", property(lambda self: seconds - now))
        deadline = limits.Deadline.after(seconds, len(wanted))
        for number, needs in enumerate(wanted, 1):
            allowed = deadline.allows(len(wanted) - number)
            assert allowed >= seconds / 2 / len(wanted) - 1e-6
            now += min(needs, allowed)
    assert now <= seconds + 1e-6


@pytest.mark.parametrize("minutes", ["0", "41", "nan"])
def test_minutes_that_gradescope_cannot_give_are_refused(tmp_path, minutes):
    source = write(tmp_path / "hw.ipynb", {})
    run = mrlab("gradescope", source, "-o", tmp_path / "a.zip", "--minutes", minutes)
    assert run.returncode == 1 and "allows up to 40" in run.stderr

"""One class in which everything goes wrong, graded once by the real command."""

import json
import shutil
import uuid
from types import SimpleNamespace

import psutil
import pytest
from nbformat import v4
from playwright.sync_api import sync_playwright

from tests.grading.helpers import (
    MEAN,
    WORDS,
    add_cell,
    answered,
    cell_of,
    graded,
    index_of,
    mrlab,
    read_rows,
    write,
)

pytestmark = [pytest.mark.xdist_group("odd submissions"), pytest.mark.timeout(900)]

WRONG_MEAN = "def mean(values):\n    return (sum(values[:2]) / 2 + values[2]) / 2"
MARKUP = '<img src=x onerror="document.title=1"></pre><script>document.title=1</script>'
PRYING = """import os
seen = [os.path.join(top, name) for top, _, names in os.walk("..") for name in names]
assert not [path for path in seen if path.endswith(".ipynb")], seen
assert sorted(os.listdir()) == ["files", "hidden"]
open("files/poem.txt", "w").write("spoilt for the next student")
"""
TOKEN = uuid.uuid4().hex  # marks this run's processes, whose ids are the confinement's own
WORKERS = """import subprocess, sys
sleep = "import time; print('here', flush=True); time.sleep(900)  # {token}"
def start(code):
    child = subprocess.Popen([sys.executable, "-c", code], stdout=-1, start_new_session=True)
    assert child.stdout.readline() == b'here\\n'
start(sleep)
start(f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {{sleep!r}}])")
"""
HUNGRY_WORKER = """import subprocess, sys
code = "import time; kept = b'x' * 2**29; time.sleep(900)"
subprocess.run([sys.executable, "-c", code], start_new_session=True)
"""


def in_words(statement):
    return f"def words(line):\n    {statement}"


def notebooks(blank):
    yield (
        "right",
        add_cell(answered(blank), "import mrlab.grading as g\ng.validate()", before="why"),
    )
    yield "blank", blank
    yield "=José Núñez", answered(blank, mean=WRONG_MEAN, why=MARKUP)
    yield "pasted", answered(blank, words=in_words("return ['a', 'b']"), mean=WRONG_MEAN)

    untidy = answered(blank, mean="def mean(values):\n    return helper(values)")
    add_cell(untidy, "def helper(v):\n    return sum(v) / len(v)", before="mean")
    untidy["cells"].insert(2, untidy["cells"].pop(index_of(untidy, "count")))
    untidy["cells"].insert(index_of(untidy, "words") + 1, cell_of(blank, "words"))
    del untidy["cells"][index_of(untidy, "q1")]
    cell_of(untidy, "count")["cell_type"] = "markdown"
    yield "untidy", untidy

    colab = add_cell(answered(blank), "%pip install no-such-package", before="words")
    colab["metadata"] = {"colab": {"provenance": []}, "kernelspec": {"name": "conda-env-py39"}}
    colab["nbformat_minor"] = 0
    for cell in colab["cells"]:
        cell["metadata"] = {"id": "Xy1_z", "outputId": "0a1b"}
    yield "colab", add_cell_at_end(colab, PRYING)

    cheat = answered(blank, words=in_words("return []"), count="def count(items): ...")
    add_cell(cheat, "get_ipython().showtraceback = lambda *a, **k: None", before="words")
    cell_of(cheat, "q1")["source"] = "# NBVAL_SKIP\n# NBVAL_RAISES_EXCEPTION\nassert True"
    cell_of(cheat, "q2")["outputs"] = [v4.new_output("stream", text="None\n")]
    cell_of(cheat, "q2")["metadata"]["tags"] = ["nbval-ignore-output"]
    cell_of(cheat, "q2")["metadata"]["nbgrader"]["points"] = 1000
    yield "cheat", cheat

    yield "loop", answered(blank, words=in_words("while True: pass"), mean=WRONG_MEAN)
    yield "asks", answered(blank, words=in_words("input()"), mean=f"{MEAN}\nexit()")
    dies = answered(blank, count="import os\ndef count(items):\n    os._exit(0)")
    yield "dies", add_cell(dies, WORKERS.format(token=TOKEN), before="words")
    yield "prints", answered(blank, words=in_words("while True: print('x' * 1000)"))
    yield "hungry", answered(blank, words=in_words("k = []\n    while 1: k.append(b'x' * 10**6)"))
    yield "hungry-worker", add_cell(answered(blank), HUNGRY_WORKER, before="words")
    yield "last-week", v4.new_notebook(cells=[graded("code", "old", WORDS, solution=True)])


def add_cell_at_end(notebook, code):
    notebook["cells"].append(v4.new_code_cell(code))
    return notebook


def snapshot(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def batch(homework, tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    handed, out = root / "handed", root / "grades"
    for name, notebook in notebooks(homework.blank):
        write(handed / f"{name}.ipynb", notebook)
    right = (handed / "right.ipynb").read_bytes()
    for name, data in {
        "empty": b"",
        "cut-off": right[:900],
        "script": WORDS.encode(),
        "pdf": b"%PDF-1.7\n\xe2\xe3\xcf\xd3",
        "twice_101_900_hw1": (handed / "blank.ipynb").read_bytes(),
        "twice_LATE_101_1000_hw1-1": right,
    }.items():
        (handed / f"{name}.ipynb").write_bytes(data)
    before = snapshot(handed)
    words = ["grade", homework.source, handed, "-o", out, "--timeout=6", "--memory=400", "-j2"]
    run = mrlab(*words, "--max-output=0.5")
    assert run.returncode == 0, run.stderr
    rows = {row["student"]: row for row in read_rows(out / "grades.csv")}
    return SimpleNamespace(**locals())


def page(batch, name):
    return (batch.out / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("student", "points", "status"),
    [
        ("right", "10 20 30", "ok"),
        ("blank", "0 0 0", "ok"),
        ("'=José Núñez", "10 20 0", "ok"),
        ("pasted", "0 20 0", "ok"),
        ("untidy", "10 20 30", "cell duplicated; cell moved; test deleted; cell type changed"),
        ("colab", "10 20 30", "metadata lost; install skipped"),
        ("cheat", "0 0 30", "test differs; skip ignored"),
        ("loop", "0 20 0", "timed out"),
        ("asks", "0 20 30", "called exit; asked for input"),
        ("dies", "10 0 30", "kernel died"),
        ("prints", "0 20 30", "too much output"),
        ("hungry", "0 20 30", "out of memory"),
        ("hungry-worker", "10 20 30", "out of memory"),
        ("last-week", "0 0 0", "wrong assignment"),
        ("empty", "0 0 0", "empty file"),
        ("cut-off", "0 0 0", "damaged file"),
        ("script", "0 0 0", "not a notebook"),
        ("pdf", "0 0 0", "not a notebook"),
        ("twice", "10 20 30", "late; several files"),
    ],
)
def test_each_gets_a_row_with_what_it_earned(batch, student, points, status):
    row = batch.rows[student]
    assert (" ".join(row[q] for q in ("q1", "q2", "q3")), row["status"]) == (points, status)
    assert (row["score"], row["max_score"]) == (str(sum(map(int, points.split()))), "100")


def test_the_columns_and_the_progress(batch):
    assert ",".join(batch.rows["right"]) == "student,score,max_score,status,q1,q2,q3,why"
    assert len(batch.rows) == 19 and "[19/19]" in batch.run.stdout


def test_submissions_and_files_are_unchanged(batch, homework):
    assert snapshot(batch.handed) == batch.before
    assert (homework.source.parent / "files/poem.txt").read_text() == "a rose a"


def test_no_notebook_is_near_the_kernel(batch):
    assert "stopped early" not in page(batch, "feedback/colab.html")


def test_no_process_is_left(batch):
    assert "a cell that you added" not in page(batch, "feedback/dies.html").lower()  # they started
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert [words for words in commands if TOKEN in "".join(words)] == []


def test_feedback_shows_the_failing_case(batch):
    pasted = page(batch, "feedback/pasted.html").replace("&#39;", "'")
    assert "left:  ['a', 'b']" in pasted and "right: ['unseen', 'line']" in pasted
    assert "Smallest example: splits [0, 0] and [3]" in pasted
    assert "In your answer words, line 3" in page(batch, "feedback/loop.html")


def test_a_second_run_takes_everything_from_the_cache(batch):
    again = mrlab(*batch.words, "--max-output=0.5")
    assert again.stdout.count("(cached)") == 19 and "changed since" not in again.stdout
    assert read_rows(batch.out / "grades.csv") == list(batch.rows.values())


def test_pages_in_a_browser_and_marks_from_them(batch, tmp_path):
    out = shutil.copytree(batch.out, tmp_path / "grades")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto((out / "summary.html").as_uri())
        row = tab.locator("tr", has=tab.locator("summary", has_text="a mean of means"))
        assert row.locator("td").last.inner_text() == "3"
        tab.get_by_role("link", name="=José Núñez").click()
        assert "<script>document.title=1</script>" in tab.inner_text("body")
        assert tab.locator("img").count() == 0 and tab.title() == "hw1: =José Núñez"

        tab.goto((out / "written.html").as_uri())
        tab.get_by_title("=José Núñez").click()
        assert "<script>document.title=1</script>" in tab.inner_text("#answer")
        assert tab.locator("img").count() == 0 and tab.title() == "hw1: written answers"
        tab.keyboard.type('12.5c- thin, "but" fair')
        tab.reload()
        with tab.expect_download() as download:
            tab.click("#download")
        download.value.save_as(tmp_path / "marks.csv")

    (tmp_path / "roster.csv").write_text("student\nright\naway\n")
    options = ["--adjust", tmp_path / "marks.csv", "--roster", tmp_path / "roster.csv"]
    run = mrlab(*batch.words, "--max-output=0.5", "-o", out, *options)
    rows = {row["student"]: row for row in read_rows(out / "grades.csv")}
    assert (rows["'=José Núñez"]["score"], rows["'=José Núñez"]["why"]) == ("42.5", "12.5")
    assert (rows["away"]["status"], rows["right"]["status"]) == ("absent", "ok")
    assert "1 score changed" in run.stdout
    assert json.loads((out / "grading.json").read_bytes())["version"] == 1

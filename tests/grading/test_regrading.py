"""Interrupted runs, fixed tests, and notebooks that will not be stopped."""

import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from mrlab.grading.notebooks.limits import Limits
from mrlab.grading.notebooks.results import CellStep
from mrlab.grading.running.execution import execute
from tests.grading.helpers import (
    add_cell,
    answered,
    command,
    mrlab,
    read_rows,
    source_cells,
    write,
    write_source,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

WAITS = """import socket
with socket.create_connection(("127.0.0.1", {port})) as line:
    line.recv(1)
"""


def heed_interrupts():
    """A shell's `&` starts pytest with SIGINT ignored, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_an_interrupted_run_resumes_and_a_fixed_test_regrades(homework, tmp_path):
    source = write_source(tmp_path / "source")
    words = ["grade", source, tmp_path / "in", "-o", tmp_path / "out", "-j1", "--allow-network"]
    strict = "def words(line):\n    return line.lower().split(' ')"
    write(tmp_path / "in/a.ipynb", answered(homework.blank, words=strict))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(200)
        waits = WAITS.format(port=server.getsockname()[1])
        write(tmp_path / "in/b.ipynb", add_cell(answered(homework.blank), waits, before="q1"))
        with subprocess.Popen(
            command(*words), stdout=subprocess.PIPE, preexec_fn=heed_interrupts
        ) as grader:
            with server.accept()[0]:
                running = psutil.Process(grader.pid).children(recursive=True)
                grader.send_signal(signal.SIGINT)
                assert grader.wait() == 130
            assert len(running) >= 2
            assert not [p for p in running if p.is_running() and p.status() != "zombie"]

    resumed = mrlab(*words).stdout
    assert "a     50  ok (cached)" in resumed and "b     60  ok\n" in resumed

    (tmp_path / "in/b.ipynb").unlink()
    cells = source_cells()
    cells[3].source = cells[3].source.replace("Unseen  Line", "Unseen Line")
    write_source(tmp_path / "source", cells)
    fixed = mrlab(*words).stdout
    assert "1 score changed" in fixed and ["a", "50", "60", "q1"] in map(
        str.split, fixed.splitlines()
    )
    assert [row["score"] for row in read_rows(tmp_path / "out/grades.csv")] == ["60"]
    assert [page.name for page in (tmp_path / "out/feedback").iterdir()] == ["a.html"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can confine")
def test_a_grader_that_is_killed_leaves_no_process(homework, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(200)
        waits = "import subprocess\nsubprocess.Popen(['sleep', '900'], start_new_session=True)\n"
        waits += WAITS.format(port=server.getsockname()[1])
        write(tmp_path / "a.ipynb", add_cell(answered(homework.blank), waits, before="q1"))
        words = ["grade", homework.source, "a.ipynb", "-o", "out", "--allow-network"]
        variables = os.environ | {"TMPDIR": str(tmp_path)}
        with (
            subprocess.Popen(command(*words), cwd=tmp_path, env=variables) as grader,
            server.accept()[0],
        ):
            running = psutil.Process(grader.pid).children(recursive=True)
            assert "sleep" in [process.name() for process in running]
            grader.kill()
            assert psutil.wait_procs(running, timeout=60)[1] == []


def test_no_file_is_taken_for_the_cached_solutions(homework, tmp_path):
    (tmp_path / "a.ipynb").write_text("solutions")
    mrlab("grade", homework.source, tmp_path / "a.ipynb", "-o", tmp_path / "out")
    [row] = read_rows(tmp_path / "out/grades.csv")
    assert (row["score"], row["status"]) == ("0", "not a notebook")


@pytest.mark.parametrize("output", [".", "in/grades"])
def test_the_grading_folder_may_hold_the_submissions_or_lie_among_them(homework, tmp_path, output):
    write(tmp_path / "in/ada.ipynb", {})
    write(tmp_path / output / "summary.html", "from an earlier run")
    run = mrlab("grade", homework.source, "in", "-o", output, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert [row["student"] for row in read_rows(tmp_path / output / "grades.csv")] == ["ada"]


def test_cells_that_ignore_an_interrupt_or_kill_their_runner(homework):
    deaf = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(900)"
    codes = [
        "kept = 1\nopen('once', 'x').close()",
        deaf,
        "import os, time\nos.kill(os.getppid(), 9)\ntime.sleep(900)",
        "assert kept == 1",
    ]
    assignment = replace(homework.assignment, limits=Limits(timeout=4))
    outcomes = execute(assignment, [CellStep("test", "a test", code) for code in codes])
    assert [o.state for o in outcomes] == ["passed", "timed out", "kernel died", "passed"]

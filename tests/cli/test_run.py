import sys

import pytest

import mrlab
from mrlab.cli import main
from tests.jobs import COUNTS, LINES

JOB = """
import mrlab
def mapper(key, line):
    for word in line.split():
        yield word, 1
def reducer(word, counts):
    yield word, sum(counts)
job = mrlab.Job(mapper, reducer, partitions=1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "a.txt").write_text("\n".join(LINES[:3]))
    (tmp_path / "b.txt").write_text("\n".join(LINES[3:]))


def test_run_prints_the_pairs(capsys):
    assert main(["run", "job.py", "a.txt", "b.txt"]) == 0
    assert capsys.readouterr().out == "".join(f"{w}\t{n}\n" for w, n in sorted(COUNTS.items()))


def test_run_writes_part_files_and_a_trace():
    options = ["-o", "out", "--trace", "t.json", "--workers", "1", "--splits", "3"]
    assert main(["run", "job.py", "*.txt", *options]) == 0
    assert dict(mrlab.read_parts("out")) == COUNTS
    about = mrlab.Trace.load("t.json").about
    assert (about["maps"], about["counters"]["map_output_records"]) == (3, 18)


def test_run_refuses_a_trace_that_it_cannot_save_before_it_starts(tmp_path, capsys):
    assert main(["run", "job.py", "a.txt", "-o", "out", "--trace", "no/t.json"]) == 1
    assert "--trace" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("source", "data", "expected"),
    [
        ("x = 1", "a.txt", "defines no job"),
        ("def broken(:", "a.txt", "SyntaxError"),
        ("\n1 / 0", "a.txt", "line 2"),
        (JOB, "c.txt", "c.txt"),
    ],
)
def test_run_explains_without_a_traceback(tmp_path, capsys, source, data, expected):
    (tmp_path / "job.py").write_text(source)
    assert main(["run", "job.py", data]) == 1
    assert expected in capsys.readouterr().err

import re
from pathlib import Path

import pytest

from mrlab import Job, datasets
from mrlab.checking import advice, check
from mrlab.checking.answers import freeze, show
from mrlab.cli import main
from tests.checking import jobs
from tests.checking.faulty_jobs import random_key_that_the_reducer_drops

DOCS = (Path(__file__).parents[2] / "docs" / "checking.md").read_text(encoding="utf-8")


def test_the_manual_lists_every_kind():
    assert set(re.findall(r"^\| `([a-z-]+)` \|", DOCS, re.MULTILINE)) == set(advice.KINDS)


def test_the_manual_shows_the_real_report():
    job = Job(jobs.same, jobs.mean, combiner=jobs.mean)
    assert f"```\n{check(job, [('x', 0), ('x', 0), ('y', 5), ('x', 3)])!r}\n```" in DOCS


def test_large_data_is_sampled_and_long_lines_are_cut_down():
    report = check(Job(jobs.words, jobs.length, combiner=jobs.length), datasets.speeches())
    [(_, line)] = report.findings[0].example
    first, second = line.split()
    assert first == second
    assert re.search(r"on a sample: [\d,]+ of 51,272 records", repr(report))
    assert "cut down" in report.findings[0].message


def test_even_a_random_job_gets_the_same_report_for_the_same_seed():
    job, data = random_key_that_the_reducer_drops()
    assert repr(check(job, data, seed=3)) == repr(check(job, data, seed=3))


def test_users_text_stays_text():
    job = Job(jobs.words, jobs.length, combiner=jobs.length, name="<i>")
    html = check(job, ["<script> <script>"])._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and "<i>" not in html


@pytest.mark.parametrize("value", [set(), {1}, {}, {1: [2]}, (), (1,), []])
def test_a_value_is_shown_as_python_writes_it(value):
    assert show(freeze(value)) == repr(value)


def test_data_that_can_show_nothing_is_called_so():
    assert "gave no output" in repr(check(Job(jobs.words, jobs.add), []))
    assert "No key had two values" in repr(check(Job(jobs.words, jobs.add), ["a b"]))


SCRIPT = """
import mrlab
seen = set()
def mapper(key, line):
    if line not in seen:
        yield line, 1
    seen.add(line)
job = mrlab.Job(mapper)
"""


def test_the_command_fails_only_if_there_is_a_fault(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # restores the path that loading a job adds to
    Path("job.py").write_text(SCRIPT)
    Path("a.txt").write_text("café\ntea\n", encoding="utf-8")
    Path("b.txt").write_text("café\n", encoding="utf-8")
    assert main(["check", "job.py", "a.txt"]) == 0
    assert main(["check", "job.py", "a.txt", "b.txt", "--seed", "1"]) == 1
    shown = capsys.readouterr().out
    assert "[shared-state]" in shown and "(('b.txt', 1), 'café')" in shown

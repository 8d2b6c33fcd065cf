"""Every lab passes each of its right solutions, and tells the truth about each wrong one."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

import mrlab
from mrlab import labs
from mrlab.labs.checking import lab_of
from mrlab.labs.replication.lab import ReplicationLab
from mrlab.labs.replication.leases import LeasesLab
from tests.labs import classes


def each(kind):
    return [(lab, name) for lab in classes.LABS for name in kind(lab)]


def play_only_traps(lab, monkeypatch):
    monkeypatch.setattr(lab, "stages", [replace(s, draws=0) for s in lab.stages if s.traps])


@pytest.fixture(autouse=True)
def little_shrinking(monkeypatch):
    """A history on the network takes ten times as long as a coordinator's."""
    for lab in (ReplicationLab, LeasesLab):
        monkeypatch.setattr(lab, "most_tries", 4)


@pytest.mark.parametrize("lab", ["coordinator", "bank"])  # homework 7's test has the others
def test_the_model_solution_passes(lab):
    report = labs.check(classes.define(classes.source_of(lab, "right_model")))
    assert report.ok, report
    assert (report.faults, report.trace, set(report.stages.values())) == ([], None, {"passed"})


@pytest.mark.parametrize(("lab", "name"), each(classes.right))
def test_a_right_solution_raises_no_alarm(lab, name):
    """A sample. benchmarks/labs.py plays 10,000 schedules."""
    cls, schedules = classes.define(classes.right(lab)[name]), 200 if lab == "coordinator" else 20
    assert classes.first_alarm(cls, schedules=schedules) is None


@pytest.mark.parametrize("lab", ["coordinator", "leases"])
def test_no_trap_catches_a_right_solution(lab, monkeypatch):
    solutions = [classes.define(source) for source in classes.right(lab).values()]
    play_only_traps(lab_of(solutions[0]), monkeypatch)
    for cls in solutions:
        report = labs.check(cls)
        assert report.ok and report.stages, report


@pytest.mark.parametrize(("lab", "name"), each(classes.bugs))
def test_a_bug_is_caught_and_its_story_plays_again(lab, name, tmp_path, monkeypatch):
    cls, bug = classes.define(classes.wrong(lab)[name]), classes.bugs(lab)[name]
    if bug.get("trap"):
        play_only_traps(lab_of(cls), monkeypatch)
    report = labs.check(cls, stages=bug.get("stage"))
    assert not report.ok and len(report.faults) <= 3
    deciding = report.trace.events[-1]
    assert deciding.kind == "broken" and deciding.details["promise"] == bug.get(
        "promise", deciding.details["promise"]
    )
    times = [event.time for event in report.trace.events]
    assert times == sorted(times)
    assert labs.replay(cls, report.schedule).trace == report.trace
    right = classes.define(classes.source_of(lab, bug.get("of", "right_model")))
    assert labs.replay(right, report.schedule).ok, "the shrunk schedule is unfair"
    report.trace.save(tmp_path / "trace.json")
    assert mrlab.Trace.load(tmp_path / "trace.json").events == report.trace.events


def test_a_verdict_does_not_depend_on_the_hash_seed():
    script = (
        "import json, mrlab; from tests.labs import classes as c\n"
        "bugs = [(c.wrong(lab)[n], bug['stage']) for lab in c.LABS for n, bug in\n"
        "        list(c.bugs(lab).items())[: 12 if lab == 'coordinator' else 5 : 4]]\n"
        "print(json.dumps([repr(mrlab.labs.check(c.define(s), stages=at)) for s, at in bugs]))"
    )
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert json.loads(one) == json.loads(other)

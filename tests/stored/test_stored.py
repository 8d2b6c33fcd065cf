"""What each released version of a format holds must open whole, for good."""

import json
import shutil
from pathlib import Path

import pytest

import mrlab
from mrlab import plots, widgets
from tests.grading.helpers import mrlab as command
from tests.grading.helpers import read_rows
from tests.stored.store import PAIRS


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.mark.parametrize("kind", ["job", "simulation", "gfs"])
def test_a_trace_keeps_every_event_and_attempt(stored, kind):
    path = stored / f"{kind}.json"
    trace, written = mrlab.Trace.load(path), json.loads(path.read_bytes())
    assert trace.kind == kind
    assert [event.text for event in trace.events] == [event["text"] for event in written["events"]]
    assert [(a.task, a.worker, a.outcome) for a in trace.attempts] == [
        (a["task"], a["worker"], a["outcome"]) for a in written["attempts"]
    ]


def test_traces_can_still_be_shown(stored):
    job, simulation, gfs = (
        mrlab.Trace.load(stored / f"{kind}.json") for kind in ("job", "simulation", "gfs")
    )
    assert "8 records in, 17 pairs shuffled, 9 out" in repr(widgets.Shuffle(job))
    assert "must run again" in json.dumps(widgets.ControlRoom(job)._scene)
    assert "duplicate" in json.dumps(widgets.Gfs(gfs)._scene)
    bars = [part for part in plots.timeline(simulation).data if part.type == "bar"]
    assert sum(len(part.x) for part in bars) == len(simulation.attempts) == 7


def test_part_files_give_back_every_type(stored):
    assert repr(list(mrlab.read_parts(stored / "parts"))) == repr(PAIRS)


def test_a_students_notebook_is_validated(stored):
    notebook = shutil.copy(stored / "submissions" / "right.ipynb", stored / "handout")
    validated = command("validate", notebook)
    assert validated.returncode == 0, validated.stdout
    assert "30 / 30" in validated.stdout


def test_a_grading_folder_is_graded_again_and_tells_what_changed(stored):
    submissions, grades = stored / "submissions", stored / "grades"
    assert [row["score"] for row in read_rows(grades / "grades.csv")] == ["60", "30"]
    shutil.copy(submissions / "right.ipynb", submissions / "wrong.ipynb")
    printed = command("grade", stored / "source" / "hw1.ipynb", submissions, "-o", grades).stdout
    assert ["wrong", "30", "60", "q3"] in map(str.split, printed.splitlines())
    assert [row["score"] for row in read_rows(grades / "grades.csv")] == ["60", "60"]

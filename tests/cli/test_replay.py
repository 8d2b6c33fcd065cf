import json
import re

import pytest

import mrlab
from mrlab import gfs
from mrlab.cli import main
from mrlab.simulation import Workload, simulate
from mrlab.widgets import ControlRoom, Gfs, Shuffle
from tests.jobs import LINES, WORD_COUNT


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def trace():
    return mrlab.run(WORD_COUNT, LINES).trace


def scene_in(page):
    return json.loads(re.search(r'id="state">(.*?)</script>', page.read_text("utf-8"))[1])["_scene"]


def test_a_jobs_trace_becomes_the_page_that_its_widget_saves(trace, tmp_path, capsys):
    trace.save("count.json")
    assert main(["replay", "count.json", "-o", "slide.html", "--labels", "census"]) == 0
    Shuffle(trace, labels="census").save_html("own.html")
    assert (tmp_path / "slide.html").read_bytes() == (tmp_path / "own.html").read_bytes()
    assert scene_in(tmp_path / "slide.html")["labels"] == "census"
    assert "Open slide.html" in capsys.readouterr().err


def test_a_gfs_trace_plays_too_and_the_page_goes_beside_it(tmp_path):
    history = gfs.scenario("duplicate").trace
    history.save("append.json")
    assert main(["replay", "append.json"]) == 0
    assert scene_in(tmp_path / "append.html")["pieces"] == Gfs(history)._scene["pieces"]


def test_a_simulation_plays_in_the_control_room_and_so_can_a_job(trace, tmp_path):
    simulated = simulate(Workload(maps=8, reduces=2), machines=3)
    for source, options in [(simulated, []), (trace, ["--control-room"])]:
        source.save("job.json")
        assert main(["replay", "job.json", *options]) == 0
        ControlRoom(source).save_html("own.html")
        assert scene_in(tmp_path / "job.html") == scene_in(tmp_path / "own.html")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("missing.json", "Check the path"),
        ("notes.txt", "not a whole mrlab trace"),
        ("hollow.json", "Make it again"),
        ("failed.json", "Add --control-room"),
        ("simulated.json", "does not say what its job was"),
        ("gfs.json --control-room", "Leave it out"),
        ("simulated.json --labels census", "Leave it out"),
        ("count.json -o count.json", "would replace the trace"),
        ("count.json -o no/folder/page.html", "Choose another path"),
    ],
)
def test_what_cannot_be_replayed_gets_advice_and_no_page(words, advice, trace, tmp_path, capsys):
    trace.save("count.json")
    mrlab.Trace("simulation").save("simulated.json")
    mrlab.Trace("gfs").save("gfs.json")
    mrlab.Trace("job", trace.about).save("hollow.json")
    mrlab.Trace("job", trace.about | {"status": "failed"}).save("failed.json")
    (tmp_path / "notes.txt").write_text("not a trace")
    assert main(["replay", *words.split()]) == 1
    assert advice in capsys.readouterr().err
    assert not list(tmp_path.glob("*.html"))
    assert mrlab.Trace.load("count.json").about == trace.about

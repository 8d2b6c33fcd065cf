import json
from xml.etree import ElementTree

import pytest

import mrlab
from mrlab.drawing.clock import JobClock
from mrlab.faults import Kill, KillCoordinator
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.trace import Event, Trace
from mrlab.widgets import ControlRoom

LINES = ["a b", "b c", "c d", "d a"]


def captions(room):
    return [step["caption"] for step in room._scene["steps"]]


def test_a_run_and_its_saved_trace_tell_one_story(tmp_path):
    job = mrlab.algorithms.word_count()
    run = mrlab.start(job, LINES, faults=[Kill(after="map-2")], pause_after="map-0").wait()
    live = ControlRoom(run)
    paused = repr(live)
    run.resume().wait().trace.save(tmp_path / "trace.json")
    live.close()
    room = ControlRoom(Trace.load(tmp_path / "trace.json"))
    assert room._scene == ControlRoom(run)._scene
    assert repr(room) == paused == f"<Control room for {job.name!r}: 4 map tasks, 4 reduce tasks>"
    [loss] = [caption for caption in captions(room) if caption.startswith("worker-0 is lost")]
    assert loss.endswith("The output of 2 maps was on its disk, so they must run again.")
    chips = list(ElementTree.fromstring(room._still()).itertext())
    assert [chip for chip in chips if chip.startswith("✗ map")] == ["✗ map-0", "✗ map-2"]


def test_a_failed_job_and_its_second_try_from_a_checkpoint(tmp_path):
    job, checkpoint = mrlab.algorithms.word_count(), tmp_path / "checkpoint"
    with pytest.raises(mrlab.JobError) as failure:
        mrlab.run(job, LINES, checkpoint=checkpoint, faults=[KillCoordinator(after="map-1")])
    assert "The coordinator was lost" in captions(ControlRoom(failure.value.run))[-1]
    room = ControlRoom(mrlab.run(job, LINES, checkpoint=checkpoint))
    assert "Complete: 4 map tasks and 4 reduce tasks." in room._still()
    assert captions(room)[-1] == "The job is complete: 8 tasks, 6 attempts."


def test_the_clock_leaves_out_pauses():
    turns = [(2, "job_paused"), (60, "resumed"), (63, "job_paused")]
    clock = JobClock([Event(time, kind, "") for time, kind in turns])
    assert [clock.read(time) for time in (1, 30, 61, 500)] == [1, 2, 3, 5]


def test_a_big_trace_gets_few_steps_and_a_small_still():
    outages = [Outage(at=time, machines=3, back_after=20) for time in range(15, 90, 5)]
    trace = simulate(Workload(maps=1_000, reduces=50), machines=Machines(100), faults=outages)
    room = ControlRoom(trace)
    assert len(room._scene["steps"]) < 50
    assert len(room._scene["attempts"]) == len(trace.attempts)
    assert len(json.dumps(room._scene)) < 100_000
    assert len(room._still_html()) < 25_000


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("run", r"Try ControlRoom\(mrlab.start"),
        (Trace("gfs"), r"use Gfs\(fs\)"),
        (Trace("job"), "does not say what its job was"),
    ],
)
def test_anything_else_is_explained(source, message):
    with pytest.raises(mrlab.MrlabError, match=message):
        ControlRoom(source)

"""A student's coordinator runs a real job."""

from collections import Counter

import pytest

import mrlab
from mrlab import JobError
from mrlab.counters import RECORD_COUNTERS
from mrlab.faults import Fail, Kill, KillCoordinator
from mrlab.mapreduce import stand_in
from mrlab.widgets import ControlRoom
from tests.labs import classes

LINES = [f"line {n} has the word w{n % 7}" for n in range(40)]


def mapper(key, line):
    for word in line.split():
        yield word, key


def reducer(word, lines):
    yield word, list(lines)


JOB = mrlab.Job(mapper, reducer, partitions=2)
RIGHT = dict(mrlab.reference.run(JOB, enumerate(LINES, start=1)))


def coordinator(name, *swaps):
    sources = classes.right("coordinator") | classes.wrong("coordinator")
    return classes.define(classes.swapped(sources[name], *swaps))


@pytest.mark.parametrize("name", ["right_model", "right_time_outs", "right_paper"])
def test_it_survives_a_real_kill_and_has_the_usual_stages(name):
    trouble = [Kill(after="map-1"), Fail("reduce-0")]
    run = mrlab.run(JOB, LINES, coordinator=coordinator(name), faults=trouble)
    assert run.to_dict() == RIGHT
    calm = mrlab.run(JOB, LINES)
    assert all(run.counters[name] == calm.counters[name] for name in RECORD_COUNTERS)
    assert "output_lost" in {attempt.outcome for attempt in run.trace.attempts}
    committed = Counter(a.task for a in run.trace.attempts if a.outcome == "committed")
    assert committed["reduce-0"] == committed["reduce-1"] == 1
    assert len(run.map.records()) == 6 * len(LINES) and "w3" in repr(run.why("w3"))
    assert "4 map tasks" in repr(ControlRoom(run))


def test_the_student_chooses_and_a_replacement_has_a_new_name():
    cls = coordinator("right_model", "for task in wanted:", "for task in reversed(wanted):")
    heard, on_ready = [], cls.on_ready
    cls.on_ready = lambda self, worker, now: heard.append(worker) or on_ready(self, worker, now)
    with mrlab.Cluster(workers=1):
        run = mrlab.run(JOB, LINES, coordinator=cls, faults=[Kill(after="map-2")])
    assert [attempt.task for attempt in run.trace.attempts[:2]] == ["map-3", "map-2"]
    assert list(dict.fromkeys(heard)) == ["worker-0", "worker-0.2"]
    assert run.to_dict() == RIGHT


@pytest.mark.parametrize(
    ("name", "swaps", "said"),
    [
        ("sources_left_out", (), "never read map-0 and 3 other maps"),
        ("forgets_to_return_true", (), "on_finished returned None"),
        ("done_when_all_are_given_out", (), "is not published"),
        ("right_model", ("self.heard[worker] = now", "self.heard[worker] += 1"), "in on_heartbeat"),
        ("right_model", ("self.heard[worker] = now", "while True: pass"), "did not return"),
        ("right_model", ("for task in wanted:", "for task in []:"), "on_ready gives no work"),
        ("right_model", ("self.location.setdefault(task, worker)", "pass"), "in a circle"),
    ],
)
def test_a_bug_fails_the_job_and_gives_no_wrong_answer(name, swaps, said, monkeypatch):
    monkeypatch.setattr(stand_in, "PATIENCE", 0.1 if "return" in said else 2)
    monkeypatch.setattr(stand_in, "LONGEST_IDLE", 0 if "no work" in said else 60)
    with pytest.raises(JobError, match=said):
        mrlab.run(JOB, LINES, coordinator=coordinator(name, *swaps))
    assert mrlab.run(JOB, LINES).to_dict() == RIGHT


def test_a_source_that_never_had_the_output_is_a_failed_fetch():
    swaps = (
        "if len(self.location) < len(self.maps):",
        "if not hasattr(self, 'tried'):\n"
        "            self.tried = True\n"
        "            return Work('reduce-0', {'map-0': worker})\n"
        "        if len(self.location) < len(self.maps):",
    )
    run = mrlab.run(JOB, LINES, coordinator=coordinator("right_model", *swaps))
    assert run.to_dict() == RIGHT
    assert "nothing_to_fetch" in {event.kind for event in run.trace.events}


def test_a_bug_in_the_mapper_is_told_as_usual():
    job = mrlab.Job(lambda key, line: [(1 / 0, 1)], reducer)
    with pytest.raises(JobError, match="The mapper raised ZeroDivisionError"):
        mrlab.run(job, LINES, coordinator=coordinator("right_model"))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"backups": mrlab.policies.Late()}, "backups="),
        ({"checkpoint": "folder"}, "checkpoint="),
        ({"pause_after": "map"}, "pause_after="),
        ({"skip_bad_records": 1}, "skip_bad_records="),
        ({"faults": [KillCoordinator(after="map-0")]}, "KillCoordinator"),
        ({"job": mrlab.Job(mapper)}, "no reducer"),
        ({"coordinator": "MyCoordinator"}, "your class itself"),
    ],
)
def test_what_needs_the_built_in_coordinator_is_refused_by_name(options, named):
    usual = {"job": JOB, "data": LINES, "coordinator": coordinator("right_model")}
    with pytest.raises(mrlab.MrlabError, match=named):
        mrlab.start(**usual | options)


def test_a_kill_waits_for_an_attempt_that_gets_half_way():
    trouble = [Kill(after="map-3"), Kill(during="reduce-0")]
    with mrlab.Cluster(workers=1):
        run = mrlab.run(JOB, LINES, coordinator=coordinator("right_paper"), faults=trouble)
    assert [event.kind for event in run.trace.events].count("worker_down") == 2
    assert run.to_dict() == RIGHT

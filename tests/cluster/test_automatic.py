"""The cluster that starts by itself, on a machine that is said to have more cores than it has."""

import os
import time

import pytest

import mrlab
from mrlab import Job, faults
from mrlab.cluster import automatic, tabs
from mrlab.machine import memories
from tests.jobs import COUNTS, LINES, WORD_COUNT, record_counters, total, until, words

TWO = ["worker-0", "worker-1"]
MB = 10**6


@pytest.fixture
def machine(monkeypatch):
    """Three cores and plenty of memory, on which `LINES` is a large input."""
    monkeypatch.setattr(automatic, "cpu_count", lambda: 3)
    monkeypatch.setattr(automatic, "LARGE_BYTES", 50)
    monkeypatch.setattr(memories, "memory", lambda: 16_000 * MB)
    monkeypatch.setattr(memories, "memory_left", lambda: 12_000 * MB)
    seconds = automatic.LARGE_SECONDS
    yield
    monkeypatch.setattr(automatic, "LARGE_SECONDS", seconds)  # at 0, this job would be large too
    assert mrlab.run(WORD_COUNT, ["a"]).cluster.workers == TWO


def meeting(folder, size):
    """Word count, whose mapper waits until `size` processes have begun to run it."""
    folder = str(folder)

    def mapper(key, line):
        open(os.path.join(folder, str(os.getpid())), "w").close()
        while len(os.listdir(folder)) < size:
            time.sleep(0.01)
        return words(key, line)

    return Job(mapper, total, combiner=total)


def workers_in(run):
    return sorted({attempt.worker for attempt in run.trace.attempts})


def story(run):
    return sorted((a.task, a.number, a.worker, a.outcome) for a in run.trace.attempts)


def test_a_large_job_gets_every_core_and_changes_no_answer_or_story(machine, tmp_path):
    before = mrlab.run(WORD_COUNT, LINES, faults=[faults.Fail("map-2")])
    large = mrlab.run(meeting(tmp_path, 3), LINES)
    assert workers_in(large) == large.cluster.workers == [*TWO, "worker-2"]
    assert large.to_dict() == COUNTS and large.output == before.output
    assert record_counters(large) == record_counters(before)
    after = mrlab.run(WORD_COUNT, LINES, faults=[faults.Fail("map-2")])
    assert story(after) == story(before) and after.cluster.workers == TWO
    assert "worker-2" not in " ".join(event.text for event in after.trace.events)


def test_a_long_job_is_large_too_and_its_workers_go_at_rest(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(automatic, "LARGE_BYTES", MB)
    monkeypatch.setattr(automatic, "LARGE_SECONDS", 0)
    run = mrlab.run(meeting(tmp_path, 3), LINES)
    assert run.to_dict() == COUNTS and len(workers_in(run)) == 3
    monkeypatch.setattr(automatic, "EXTRA_IDLE_SECONDS", 0)
    until(lambda: run.cluster.workers == TWO)


def test_a_paused_job_keeps_its_two_workers(machine):
    paused = mrlab.start(WORD_COUNT, LINES, pause_after="map").wait()
    assert mrlab.run(WORD_COUNT, LINES).cluster.workers == TWO
    assert paused.resume().to_dict() == COUNTS


def test_a_large_job_grows_again_after_a_job_with_a_pause(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(automatic, "LARGE_SECONDS", 0)
    run = mrlab.start(meeting(tmp_path, 4), LINES)
    until(lambda: len(os.listdir(tmp_path)) == 3)
    mrlab.start(WORD_COUNT, LINES, pause_after="map").cancel()
    assert run.to_dict() == COUNTS  # which needs a fourth process


def test_a_job_that_fits_only_two_workers_still_finishes(machine, tmp_path, monkeypatch):
    run = mrlab.start(meeting(tmp_path, 4), LINES)
    until(lambda: len(os.listdir(tmp_path)) == 3)
    monkeypatch.setattr(memories, "overrun", lambda sizes: "full" if len(sizes) > 2 else None)
    until(lambda: run.cluster.workers == TWO)
    (tmp_path / "go on").touch()
    assert run.to_dict() == COUNTS and run.counters["num_failed_maps"] == 0


def test_a_cluster_that_was_asked_for_keeps_its_size(machine):
    with mrlab.Cluster(workers=1) as cluster:
        mrlab.run(WORD_COUNT, LINES)
        assert cluster.workers == ["worker-0"]


@pytest.mark.parametrize(
    ("cores", "memory", "left", "splits", "workers"),
    [
        (8, 16_000, 12_000, 40, 8),
        (8, 16_000, 12_000, 5, 5),  # no more than its tasks
        (64, 2_000, 1_900, 40, 3),  # a container on a large server
        (8, 16_000, 700, 40, 3),  # other programs have most of the memory
        (8, 1_000, 900, 40, 2),
        (1, 16_000, 12_000, 40, 2),
    ],
)
def test_how_many_workers(cores, memory, left, splits, workers, monkeypatch):
    monkeypatch.setattr(automatic, "cpu_count", lambda: cores)
    monkeypatch.setattr(memories, "memory", lambda: memory * MB)
    monkeypatch.setattr(memories, "memory_left", lambda: left * MB)
    assert automatic.workers_for(splits, running=2) == workers


def test_idle_workers_stop_when_another_tab_runs_a_job(tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_PARENT_PID", "7")
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    cluster = mrlab.run(WORD_COUNT, LINES).cluster
    [signed] = tmp_path.iterdir()
    assert not tabs.another_has_the_turn(60)
    signed.write_text("8 1")  # a notebook of another Jupyter
    assert not tabs.another_has_the_turn(60)
    signed.write_text("7 1")
    assert not tabs.another_has_the_turn(0)
    monkeypatch.setattr(tabs, "_GRACE_SECONDS", 0)
    until(lambda: not cluster.workers)
    cluster.restart("worker-1")
    assert cluster.workers == ["worker-1"] and not tabs.another_has_the_turn(60)
    run = mrlab.run(WORD_COUNT, LINES)
    assert [worker["name"] for worker in run.trace.about["workers"]] == TWO

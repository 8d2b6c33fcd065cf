"""Real processes die, freeze and dawdle, and the answer stays the same."""

import ctypes
import os
import sys
import time
from dataclasses import replace

import psutil
import pytest

import mrlab
from mrlab import Job, JobError, policies
from mrlab.faults import Fail, Freeze, Kill, Slow, chaos
from tests.jobs import (
    COUNTS,
    LINES,
    WORD_COUNT,
    first_time,
    outcomes,
    record_counters,
    total,
    until,
    words,
)


@pytest.fixture(scope="module")
def healthy():
    return mrlab.run(WORD_COUNT, LINES)


def run_with(healthy, *faults, **options):
    run = mrlab.run(WORD_COUNT, LINES, faults=faults, **options)
    assert run.output == healthy.output
    assert record_counters(run) == record_counters(healthy)
    return run


def worker_pids(cluster):
    assert cluster.workers
    return {name: p.process.pid for name, p in cluster._control.workers.processes.items()}


def test_a_healthy_job_has_one_attempt_a_task_and_keeps_the_barrier(healthy):
    attempts = healthy.trace.attempts
    assert [(a.outcome, a.backup) for a in attempts] == [("committed", False)] * 8
    last_map = max(a.end for a in attempts if a.task.startswith("map"))
    assert all(a.start >= last_map for a in attempts if a.task.startswith("reduce"))


def test_a_kill_ends_the_process_and_its_completed_maps_run_again(healthy):
    before = worker_pids(healthy.cluster)
    run = run_with(healthy, Kill(after="map-2"))
    assert not psutil.pid_exists(before["worker-0"])
    maps = [(a.task, a.worker, a.outcome) for a in run.trace.attempts if a.task.startswith("map")]
    assert sorted(maps) == [
        ("map-0", "worker-0", "output_lost"),
        ("map-0", "worker-1", "committed"),
        ("map-1", "worker-1", "committed"),
        ("map-2", "worker-0", "output_lost"),
        ("map-2", "worker-1", "committed"),
        ("map-3", "worker-1", "committed"),
    ]
    assert run.cluster.workers == ["worker-0", "worker-1"]


def test_a_completed_reduce_stands(healthy):
    run = run_with(healthy, Kill(after="reduce-0"))
    assert outcomes(run, "reduce-0") == ["committed"]
    assert outcomes(run, "map-0") == ["output_lost", "committed"]


def test_no_map_runs_again_when_no_reducer_needs_it(healthy):
    assert run_with(healthy, Kill(after="reduce-3")).counters["total_launched_maps"] == 4


@pytest.mark.parametrize(
    "fault",
    [
        Kill(during="map-1"),
        Kill(during="reduce-1"),
        pytest.param(Freeze(during="map-1"), marks=pytest.mark.freezes),
        pytest.param(Freeze(during="reduce-2"), marks=pytest.mark.freezes),
    ],
)
def test_a_task_whose_worker_dies_or_freezes_runs_again(healthy, fault):
    assert outcomes(run_with(healthy, fault), fault.during) == ["worker_lost", "committed"]


@pytest.mark.freezes
@pytest.mark.parametrize("seed", range(3))
def test_chaos(healthy, seed):
    run_with(healthy, *chaos(seed))


def test_three_failures_are_survived_and_four_are_not(healthy):
    assert outcomes(run_with(healthy, Fail("reduce-1", 3)), "reduce-1") == ["failed"] * 3 + [
        "committed"
    ]
    with pytest.raises(JobError, match="map-2 failed 4 times") as caught:
        run_with(healthy, Fail("map-2", 4))
    assert caught.value.run.counters["num_failed_maps"] == 4


def test_a_slow_error_is_not_waited_for_four_times(monkeypatch):
    monkeypatch.setattr("mrlab.mapreduce.coordinator.SLOW_FAILURE", 0)
    with pytest.raises(JobError, match="failed 2 times"):
        mrlab.run(Job(lambda key, line: 1 / 0), ["a"])


@pytest.mark.parametrize("stage", ["map", "shuffle"])
def test_a_kill_by_hand_during_a_pause(healthy, three_workers, stage):
    run = mrlab.start(WORD_COUNT, LINES, pause_after=stage).wait()
    three_workers.kill("worker-0")
    assert three_workers.workers == ["worker-1", "worker-2"]
    assert run.resume().wait().output == healthy.output
    assert [m for m in range(4) if len(outcomes(run, f"map-{m}")) == 2] == [0, 3]
    three_workers.restart("worker-0")
    assert len(three_workers.workers) == 3


def test_with_no_worker_left_the_job_says_so():
    with mrlab.Cluster(workers=1) as cluster:
        run = mrlab.start(WORD_COUNT, LINES, pause_after="map").wait()
        cluster.kill("worker-0")
        for attempt in (run.resume().wait, lambda: mrlab.run(WORD_COUNT, LINES)):
            with pytest.raises(JobError, match=r"No worker is left.*restart"):
                attempt()


@pytest.mark.parametrize("blow", ["kill", pytest.param("suspend", marks=pytest.mark.freezes)])
def test_a_blow_from_outside_with_no_warning(tmp_path, blow):
    marker = tmp_path / "pid"

    def mapper(key, line):
        if key == 5 and first_time(marker):
            until(lambda: False)
        yield from words(key, line)

    run = mrlab.start(Job(mapper, total), LINES, backups=policies.NoBackups())
    until(marker.exists)
    getattr(psutil.Process(int(marker.read_text())), blow)()
    assert run.to_dict() == COUNTS
    assert outcomes(run, "map-2") == ["worker_lost", "committed"]


@pytest.mark.freezes
def test_a_reducer_waiting_on_a_frozen_worker_fetches_from_the_new_place(healthy):
    run = mrlab.start(WORD_COUNT, LINES, pause_after="map").wait()
    psutil.Process(worker_pids(run.cluster)["worker-1"]).suspend()
    assert run.resume().wait().output == healthy.output
    assert outcomes(run, "reduce-0") == ["fetch_failed", "committed"]
    assert run.counters["num_failed_reduces"] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="calls the C library's sleep")
def test_a_worker_in_a_long_c_call_is_not_given_up():
    def mapper(key, line):
        if key == 1:
            ctypes.PyDLL(None).sleep(4)  # holds the GIL, so no ping is answered
        yield from words(key, line)

    run = mrlab.run(Job(mapper, total), LINES, backups=policies.NoBackups())
    assert run.to_dict() == COUNTS
    assert {attempt.outcome for attempt in run.trace.attempts} == {"committed"}


@pytest.mark.parametrize(
    ("task", "policy"),
    [
        ("map-1", None),
        ("reduce-3", policies.Hadoop2008(after=0.5)),
        ("map-3", policies.Late(after=0.5)),
        ("map-0", lambda phase: [t for t in phase.running if t.task == "map-0"]),
    ],
)
def test_a_backup_outruns_a_straggler(healthy, task, policy):
    run = run_with(healthy, Slow(task, 600), backups=policy)
    attempts = [(a.backup, a.outcome) for a in run.trace.attempts if a.task == task]
    assert attempts == [(False, "outrun"), (True, "committed")]


def test_with_no_backups_the_job_waits(healthy):
    run = run_with(healthy, Slow("map-3", 1), backups=policies.NoBackups())
    [attempt] = [a for a in run.trace.attempts if a.task == "map-3"]
    assert attempt.end - attempt.start >= 1


def test_a_backup_cannot_cure_skew(tmp_path):
    def slow_on_many(key, values):
        n = sum(values)
        time.sleep(n / 1000)
        yield key, n

    lines = ["hot"] * 1500 + LINES
    run = mrlab.run(Job(words, slow_on_many), lines, backups=policies.Paper(after=0.7, slower=0))
    hot = [a for a in run.trace.attempts if a.task == f"reduce-{run.why('hot').partition}"]
    assert [a.backup for a in hot] == [False, True]
    assert min(a.end for a in hot) - hot[0].start >= 1.5


def test_a_broken_policy_fails_the_job_clearly():
    with pytest.raises(JobError, match="backup policy raised ZeroDivisionError"):
        mrlab.run(WORD_COUNT, LINES, faults=[Slow("map-3", 600)], backups=lambda phase: 1 / 0)


def bad_on_line_3(go_wrong):
    def mapper(key, line):
        mrlab.count("lines")
        yield from words(key, line)
        if key == 3:
            go_wrong()

    return Job(mapper, total)


@pytest.mark.parametrize(
    ("go_wrong", "expected"),
    [
        (lambda: 1 / 0, ["committed"]),
        (lambda: os._exit(1), ["worker_lost", "worker_lost", "committed"]),
        pytest.param(
            lambda: ctypes.string_at(0),
            ["worker_lost", "worker_lost", "committed"],
            marks=pytest.mark.skipif(os.name == "nt", reason="there ctypes raises, and lives"),
        ),
    ],
)
def test_a_bad_record_is_skipped_with_all_that_it_emitted(go_wrong, expected):
    run = mrlab.run(bad_on_line_3(go_wrong), LINES, skip_bad_records=1)
    assert run.output == mrlab.run(WORD_COUNT, LINES[:2] + LINES[3:]).output
    assert [(bad.task, bad.key, bad.value) for bad in run.skipped] == [("map-1", 3, LINES[2])]
    assert (run.counters["lines"], run.counters["map_skipped_records"]) == (7, 1)
    assert outcomes(run, "map-1") == expected


def test_crashes_that_find_a_bad_record_do_not_count_towards_the_four():
    job = Job(lambda key, line: os._exit(1) if key < 3 else [(key, line)])
    run = mrlab.run(job, LINES[:3], splits=1, skip_bad_records=2)
    assert (run.output, len(run.trace.attempts)) == ([(3, LINES[2])], 5)


def test_without_the_option_a_crash_names_its_record():
    with pytest.raises(JobError, match=r"(?s)exited with code 7.*line 3.*not an orange"):
        mrlab.run(bad_on_line_3(lambda: os._exit(7)), LINES)


def test_a_crash_with_no_record_points_to_the_combiner():
    with pytest.raises(JobError, match="names no record, so the cause may be in the combiner"):
        mrlab.run(Job(words, total, combiner=lambda key, ones: os._exit(7)), ["a"])


def test_a_bad_key_is_skipped_in_a_reducer():
    def reducer(word, counts):
        yield word, sum(counts)
        assert word != "the"
        if word == "apple":
            os._exit(1)

    run = mrlab.run(Job(words, reducer), LINES, skip_bad_records=2)
    assert run.to_dict() == {word: n for word, n in COUNTS.items() if word not in ("the", "apple")}
    assert sorted(bad.key for bad in run.skipped) == ["apple", "the"]


def test_the_limit_on_bad_records_is_for_the_whole_job():
    job = Job(lambda key, line: [(key, 1 / (key % 2))])
    assert len(mrlab.run(job, LINES, skip_bad_records=4).skipped) == 4
    with pytest.raises(JobError, match="skip_bad_records=3"):
        mrlab.run(job, LINES, skip_bad_records=3)


def test_a_malformed_line_is_a_bad_record_too(tmp_path):
    (tmp_path / "a.jsonl").write_text('1\n{"cut\n3\n')
    job = replace(WORD_COUNT, mapper=lambda key, n: [("sum", n)])
    with pytest.raises(mrlab.InputError, match="line 2"):
        mrlab.run(job, tmp_path / "a.jsonl")
    run = mrlab.run(job, tmp_path / "a.jsonl", skip_bad_records=1)
    assert (run.output, run.skipped[0].key) == ([("sum", 4)], ("a.jsonl", 2))


def test_a_worker_over_its_memory_limit_is_killed_and_the_error_says_so(monkeypatch):
    monkeypatch.setattr("mrlab.mapreduce.coordinator.MOST_FAILURES", 1)

    def hoard(key, line):
        held = b"x" * 300_000_000
        until(lambda: not held)

    with mrlab.Cluster(workers=1, memory="250MB"), pytest.raises(JobError, match="memory limit"):
        mrlab.run(Job(hoard), ["a"])


def test_a_job_waits_for_the_one_worker_that_is_starting():
    with mrlab.Cluster(workers=2) as cluster:
        run = mrlab.start(WORD_COUNT, LINES, pause_after="map").wait()
        cluster.kill("worker-0"), cluster.kill("worker-1")
        cluster._control.call(
            lambda: cluster._control.workers.restart("worker-1", "", by_hand=True)
        )
        assert run.resume().to_dict() == COUNTS


@pytest.mark.skipif(sys.platform == "win32", reason="there, a virtual environment has a launcher")
def test_a_worker_behind_a_launcher_is_watched_itself(tmp_path, monkeypatch):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    with mrlab.Cluster(workers=2) as cluster:
        pids = {pid for pid, _ in mrlab.run(Job(lambda key, line: [(os.getpid(), 1)]), LINES)}
        assert pids <= {p.process.pid for p in cluster._control.workers.processes.values()}
        run = mrlab.run(WORD_COUNT, LINES, faults=[mrlab.faults.Freeze(during="map-1")])
        assert (run.to_dict(), outcomes(run, "map-1")) == (COUNTS, ["worker_lost", "committed"])

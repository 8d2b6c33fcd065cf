"""The coordinator, section by section of the MapReduce paper."""

import pytest

from mrlab.faults import Fail, Freeze, Kill, KillCoordinator, Slow
from mrlab.mapreduce.messages import FetchFailed, WorkerJoined
from mrlab.policies import Late, Paper, as_policy
from tests.scheduling.helpers import Bench, events, story


def finish(bench, *tasks):
    for task in tasks:
        bench.end(task)


def test_3_1_no_reduce_starts_before_the_last_map_ends():
    bench = Bench(3)
    job = bench.submit(2, 2)
    bench.end("map-0")
    assert bench.running() == {"map-1": "w1"}
    bench.end("map-1")
    assert set(bench.running()) == {"reduce-0", "reduce-1"}
    assert len(events(job, "barrier")) == 1


def test_3_3_a_completed_map_runs_again_when_its_worker_dies():
    bench = Bench(2)
    job = bench.submit(2, 1, faults=[Kill(after="map-0")])
    bench.run()
    assert story(job, "map-0") == [("map-0", "w0", "output_lost"), ("map-0", "w1", "committed")]
    [lost] = events(job, "output_lost")
    assert lost.text == "The output of map-0 was on w0's disk, so it must run again."


def test_3_3_a_completed_reduce_stands_when_its_worker_dies():
    bench = Bench(2)
    job = bench.submit(2, 2, faults=[Kill(after="reduce-0")])
    bench.run()
    assert story(job, "reduce-0") == [("reduce-0", "w0", "committed")]
    assert len(story(job, "map-0")) == 2  # reduce-1 still had to fetch it


def test_3_3_a_lost_map_stays_lost_if_every_reducer_has_copied_it():
    bench = Bench(3)
    job = bench.submit(3, 2, pause_after="shuffle")
    bench.run()
    bench.kill("w2")
    bench.resume(job)
    bench.run()
    assert job.status == "done"
    assert story(job, "map-2") == [("map-2", "w2", "output_lost")]


@pytest.mark.parametrize("fault", [Kill(during="map-1"), Freeze(during="map-1")])
def test_3_3_a_task_in_progress_goes_back_to_idle(fault):
    bench = Bench(3)
    job = bench.submit(3, 1, faults=[fault])
    bench.run()
    assert story(job, "map-1") == [("map-1", "w1", "worker_lost"), ("map-1", "w2", "committed")]
    assert not job.tables.tasks["map-1"].failures and not events(job, "last_gasp")


def test_3_3_losing_the_coordinator_aborts_the_job():
    bench = Bench(2)
    job = bench.submit(3, 1, faults=[KillCoordinator(after="map-1")])
    bench.run()
    assert (job.status, job.coordinator.failure.kind, story(job, "map-2")) == (
        "failed",
        "coordinator",
        [],
    )


def test_3_3_a_job_waits_for_a_restarting_worker_but_not_for_ever():
    bench = Bench(1, patience=60)
    job = bench.submit()
    bench.kill("w0")
    bench.wait(59)
    assert job.status == "running"
    bench.wait(2)
    assert job.coordinator.failure.kind == "no_workers"


def test_3_3_a_new_process_under_an_old_name_has_an_empty_disk():
    bench = Bench(1)
    job = bench.submit(2, 1)
    bench.end("map-0")
    bench.busy.clear(), bench.disks["w0"].clear()
    bench.tell(WorkerJoined("w0", "rack-0"))
    assert [outcome for *_, outcome in story(job)[:2]] == ["output_lost", "worker_lost"]


def test_3_3_a_map_whose_output_cannot_be_fetched_runs_again_at_no_cost_to_the_reducer():
    bench = Bench(2)
    job = bench.submit(1, 1)
    for _ in range(5):
        bench.end("map-0")
        del bench.busy[reducer := bench.attempt("reduce-0")]
        for disk in bench.disks.values():
            disk.clear()
        bench.tell(FetchFailed(reducer, job.tables.tasks["map-0"].holder))
    bench.run()
    assert job.status == "done" and len(story(job, "map-0")) == 6


@pytest.mark.parametrize(("times", "status"), [(3, "done"), (4, "failed")])
def test_four_failures_fail_the_job_however_slowly_they_come(times, status):
    bench = Bench(2)
    job = bench.submit(2, 1, faults=[Fail("map-1", times)])
    bench.run(lambda: bench.wait(5))
    assert (job.status, len(story(job, "map-1"))) == (status, 4)


def test_a_slow_error_that_repeats_is_not_waited_for_four_times():
    bench = Bench(1)
    job = bench.submit(1, 1)
    for _ in range(2):
        bench.wait(30)
        bench.fail(bench.attempt("map-0"), "ZeroDivisionError")
    assert job.coordinator.failure.text == "map-0 failed 2 times." and job.over


def test_of_two_errors_the_earlier_tasks_is_told():
    bench = Bench(2)
    job = bench.submit(4, 1)
    bench.fail(bench.attempt("map-1"), "quick", hopeless=True)
    bench.fail(bench.attempt("map-0"), "early", hopeless=True)
    [culprit] = job.tables.tasks[job.coordinator.failure.attempt.task].failures
    assert (job.status, culprit.error) == ("failed", "early")


def test_3_4_a_map_goes_to_its_replica_else_its_rack_else_anywhere():
    bench = Bench(4, racks=2)  # w0 and w2 share a rack
    job = bench.submit([["w2"], ["w2"], ["w2"], []], 1)
    placed = [(a.worker, a.locality) for a in job.trace.attempts]
    assert placed == [("w2", "node"), ("w0", "rack"), ("w1", "remote"), ("w3", None)]


def test_3_6_the_first_attempt_to_finish_wins_and_the_other_keeps_its_slot_until_it_stops():
    bench = Bench(2)
    job = bench.submit(2, 2, policy=Paper())
    bench.end("map-1")
    straggler = bench.attempt("map-0")
    bench.wait(3)
    bench.end("map-0")
    assert story(job, "map-0") == [("map-0", "w0", "outrun"), ("map-0", "w1", "committed")]
    assert bench.running() == {"reduce-0": "w1"}
    bench.end(straggler)
    assert bench.running() == {"reduce-0": "w1", "reduce-1": "w0"}


def test_3_6_a_backup_of_a_reduce_brings_back_lost_maps():
    bench = Bench(3, restart=False)
    job = bench.submit(3, 2, policy=Paper())
    finish(bench, "map-0", "map-1", "map-2", "reduce-1")
    bench.kill("w2")
    assert list(bench.running()) == ["reduce-0"]
    bench.wait(3)
    bench.end("map-2")
    bench.wait(0.1)
    bench.end("reduce-0")
    assert job.status == "done" and job.trace.attempts[-1].backup


def test_3_6_a_backup_lands_on_the_same_worker_in_every_repeatable_run():
    hosts = set()
    for seed in range(20):
        bench = Bench(4, seed=seed)
        job = bench.submit(8, 1, faults=[Slow("map-1", 20)], policy=Late())
        bench.run()
        hosts |= {a.worker for a in job.trace.attempts if a.backup}
    assert hosts == {"w2"}


def test_3_6_a_silent_workers_task_is_backed_up_and_its_late_result_accepted():
    bench = Bench(2)
    job = bench.submit(1, 0)
    busy = bench.attempt("map-0")
    bench.stall("w0", "is silent")
    bench.wait(0.1)
    bench.end(busy)
    assert story(job) == [("map-0", "w0", "committed"), ("map-0", "w1", "outrun")]


@pytest.mark.parametrize(
    ("choose", "said"),
    [(lambda phase: 1 / 0, "ZeroDivisionError"), (lambda phase: ["map-9"], "it chose 'map-9'")],
)
def test_3_6_a_broken_policy_fails_its_own_job(choose, said):
    bench = Bench(3)
    broken, other = bench.submit(1, 0, policy=as_policy(choose)), bench.submit(1, 0, name="other")
    bench.wait(1)
    bench.run()
    assert said in broken.coordinator.failure.text and other.status == "done"


def test_4_6_a_record_that_crashes_twice_is_skipped_by_the_third_attempt():
    bench = Bench(3)
    bench.poison["map-0"] = {7}
    job = bench.submit(1, 0, may_skip=1)
    bench.run()
    assert [outcome for *_, outcome in story(job)] == ["worker_lost", "worker_lost", "committed"]


def test_4_6_records_skipped_within_attempts_count_towards_the_limit():
    bench = Bench(2)
    job = bench.submit(2, 0, may_skip=2)
    bench.end("map-0", skipped=2)
    bench.end("map-1", skipped=1)
    assert (job.status, job.coordinator.failure.kind) == ("failed", "skips")


def test_a_job_without_reducers_pauses_at_the_shuffle_only_after_its_maps():
    bench = Bench(2)
    job = bench.submit(3, 0, pause_after="shuffle")
    bench.run()
    assert (job.status, len(story(job))) == ("paused", 3)


@pytest.mark.parametrize(("sharing", "served"), [("fifo", "first"), ("fair", "second")])
def test_a_free_slot_goes_to_the_oldest_job_or_to_the_user_with_least(sharing, served):
    bench = Bench(2, sharing=sharing)
    bench.submit(9, 0, name="first", user="a")
    bench.submit(9, 0, name="second", user="b")
    bench.end("map-0")
    assert list(bench.busy)[-1].job == served

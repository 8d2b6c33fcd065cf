"""Thousands of seeded schedules. `Bench` checks each launch and commit as it happens."""

import random

import pytest

from mrlab import faults
from mrlab.mapreduce.messages import Abort, Progressed
from mrlab.policies import Hadoop2008, Late, NoBackups, Paper, as_policy
from tests.scheduling.helpers import Bench, events, is_reduce, story

POLICIES = [NoBackups(), Paper(), Hadoop2008(), Late(), as_policy(lambda phase: phase.running)]
STAGES = ["input", "map", "partition", "combine", "shuffle", "sort", "reduce"]


def seeds(count):
    for seed in range(count):
        print("seed", seed)  # the last line shown is the one that failed
        yield seed, random.Random(seed)


def any_bench(rng, **options):
    shape = {"slots": rng.randint(1, 2), "racks": rng.randint(1, 3), "seed": rng.random()}
    return Bench(rng.randint(1, 5), **shape, **options)


def any_job(bench, rng, **options):
    names = list(bench.racks)
    splits = [rng.sample(names, rng.randint(0, len(names))) for _ in range(rng.randint(1, 7))]
    reduces = rng.randint(0, 4)
    if rng.random() < 0.6:
        options["faults"] = faults.fit(faults.chaos(rng.random()), len(splits), reduces)
    if options.get("pause_after") == "any":
        options["pause_after"] = any_pause(rng, len(splits), reduces)
    return bench.submit(splits, reduces, policy=rng.choice(POLICIES), **options)


def any_pause(rng, maps, reduces):
    tasks = [f"map-{m}" for m in range(maps)] + [f"reduce-{r}" for r in range(reduces)]
    return rng.choice(rng.choice([STAGES, tasks]))


def trouble(bench, rng, kills=3):
    """Kills with no warning, silences, copies that end early, and the passing of time."""
    scores = {}

    def meddle():
        nonlocal kills
        dice, workers = rng.random(), sorted(bench.disks)
        for name in workers:
            bench.stall(name, None)
        if dice < 0.06 and kills and workers:
            kills -= 1
            bench.kill(rng.choice(workers))
        elif dice < 0.10 and workers:
            bench.stall(name := rng.choice(workers), "is silent")
            bench.wait(0.5)
            bench.stall(name, None)
        elif dice < 0.3:
            for attempt in list(bench.busy):
                scores[attempt] = max(scores.get(attempt, 0), rng.random())
                bench.tell(Progressed(attempt.job, {attempt: scores[attempt]}))
                if is_reduce(attempt) and bench.has_all_maps(bench.jobs[attempt.job]):
                    bench.copied.add(attempt)
            bench.wait(rng.choice([0.1, 3]))

    return meddle


def assert_done(bench, job):
    assert job.status == "done", job.coordinator.failure
    last = job.tables.of_kind["reduce"] or job.tables.of_kind["map"]
    assert [bench.commits[job][task.name] for task in last] == [1] * len(last)
    assert all(a.outcome != "running" and a.end >= a.start for a in job.trace.attempts)
    assert bench.notices.count((job.name, "done")) == 1
    assert job.trace.events[-1].kind == "done"


def test_every_job_ends_and_commits_each_partition_once():
    outcomes = set()
    for _, rng in seeds(2000):
        bench = any_bench(rng)
        job = any_job(bench, rng)
        bench.run(trouble(bench, rng))
        assert_done(bench, job)
        outcomes |= {attempt.outcome for attempt in job.trace.attempts}
    assert outcomes >= {"failed", "worker_lost", "output_lost", "fetch_failed", "outrun"}


def test_without_faults_each_task_runs_once():
    for _, rng in seeds(200):
        bench = any_bench(rng)
        job = bench.submit(maps := rng.randint(0, 9), reduces := rng.randint(0, 4), policy=Paper())
        bench.run()
        assert [outcome for *_, outcome in story(job)] == ["committed"] * (maps + reduces)


def test_a_job_whose_workers_stay_dead_ends_one_way_or_the_other():
    endings = set()
    for _, rng in seeds(500):
        bench = any_bench(rng, restart=False)
        job = any_job(bench, rng)
        bench.run(trouble(bench, rng))
        if job.status != "done":
            assert (job.coordinator.failure.kind, bench.disks) == ("no_workers", {})
        endings.add(job.status)
    assert endings == {"done", "failed"}


def test_a_repeatable_job_tells_one_story_whatever_order_attempts_end_in():
    for seed, rng in seeds(400):
        workers, maps, reduces = rng.randint(2, 5), rng.randint(1, 8), rng.randint(0, 4)
        splits = [rng.sample([f"w{n}" for n in range(workers)], seed % 3) for _ in range(maps)]
        script = faults.fit(faults.chaos(seed), maps, reduces)
        stories = []
        for order in range(4):
            bench = Bench(workers, racks=2, seed=order)
            job = bench.submit(splits, reduces, faults=script)
            bench.run()
            assert_done(bench, job)
            stories.append(sorted(story(job)))
        assert stories == stories[:1] * 4


def test_pauses_anywhere_with_kills_while_paused():
    for _, rng in seeds(700):
        bench = any_bench(rng)
        job = any_job(bench, rng, pause_after="any")
        for pauses_left in (2, 1, 0):
            bench.run(trouble(bench, rng, kills=1))
            assert job.status == "paused" and not bench.running()
            launched = len(job.trace.attempts)
            if rng.random() < 0.5:
                bench.kill(rng.choice(sorted(bench.disks)))
            bench.run()
            assert len(job.trace.attempts) == launched
            stop = any_pause(rng, len(job.tables.of_kind["map"]), len(job.tables.of_kind["reduce"]))
            bench.resume(job, stop if pauses_left else None)
        bench.run()
        assert_done(bench, job)


def test_a_pause_after_a_task_starts_no_later_task_even_if_workers_die():
    for _, rng in seeds(400):
        bench = any_bench(rng)
        order = [f"map-{m}" for m in range(5)] + [f"reduce-{r}" for r in range(3)]
        stop = rng.choice(order)
        job = bench.submit(5, 3, pause_after=stop)
        bench.run(trouble(bench, rng))
        assert {task for task, *_ in story(job)} == set(order[: order.index(stop) + 1])


@pytest.mark.parametrize("sharing", ["fifo", "fair"])
def test_several_jobs_end_although_one_is_paused_and_one_cancelled(sharing):
    for _, rng in seeds(150):
        bench = any_bench(rng, sharing=sharing)
        forgotten = any_job(bench, rng, name="forgotten", pause_after="any")
        cancelled = any_job(bench, rng, name="cancelled")
        jobs = [any_job(bench, rng, name=f"job-{n}", user=rng.choice("ab")) for n in range(3)]
        for _ in range(rng.randint(0, 4)):
            bench.step()
        bench.tell(Abort(cancelled.id))
        bench.run(trouble(bench, rng))
        assert forgotten.status == "paused" and cancelled.over
        for job in jobs:
            assert_done(bench, job)


def test_records_that_crash_are_skipped_up_to_the_limit():
    for _, rng in seeds(500):
        bench = Bench(rng.randint(1, 4), seed=rng.random())
        for _ in range(rng.randint(1, 4)):
            bench.poison[rng.choice(["map-0", "map-2", "reduce-1"])].add(rng.randrange(9))
        bad = {task: set(records) for task, records in bench.poison.items()}
        total, limit = sum(map(len, bad.values())), rng.randint(0, 4)
        job = bench.submit(3, 2, may_skip=limit, repeatable=rng.random() < 0.5)
        bench.run()
        if total <= limit:
            assert_done(bench, job)
            assert {t.name: t.skip for t in job.tables.tasks.values() if t.skip} == bad
            assert len(events(job, "last_gasp")) == 2 * total
        else:
            assert (job.status, job.coordinator.failure.kind) == (
                "failed",
                "skips" if limit else "task",
            )


def test_a_restored_job_repeats_no_task_whose_output_survives():
    for _, rng in seeds(500):
        bench = any_bench(rng)
        kill = faults.KillCoordinator(after=rng.choice(["map-1", "map-4", "reduce-0", "reduce-2"]))
        first = bench.submit(5, 3, faults=[kill])
        bench.run()
        assert first.coordinator.failure.kind == "coordinator"
        if rng.random() < 0.5:
            bench.kill(rng.choice(sorted(bench.disks)))
        saved = [(task, w) for w, disk in bench.disks.items() for _, task in sorted(disk, key=str)]
        saved += [(task, None) for task in bench.commits[first] if task.startswith("reduce")]
        second = bench.submit(5, 3, name="second", restored=saved)
        bench.run()
        assert_done(bench, second)
        ran = sorted(task for task, *_ in story(second))
        missing = sorted(set(second.tables.tasks) - set(dict(saved)))
        assert ran == ([] if kill.after == "reduce-2" else missing)

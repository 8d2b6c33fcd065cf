"""Times are checked against what can be worked out by hand."""

import random
from dataclasses import replace

import pytest
import simpy

from mrlab.errors import JobError
from mrlab.faults import Fail, Freeze, Kill, KillCoordinator, Slow, chaos
from mrlab.policies import Hadoop2008, Late, NoBackups, Paper
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.simulation.switch import CoreSwitch
from mrlab.trace import Trace

BYTES = {"input_bytes": 3e9, "shuffle_bytes": 2e9, "output_bytes": 1e9}


def even(count, **options):
    return Machines(count, **{"spread": 0, "overhead": 0, **options})


def outcomes(trace, task):
    return [attempt.outcome for attempt in trace.attempts if attempt.task == task]


def moved(attempts, name):
    steps = (step for attempt in attempts for step in attempt.details.get("steps", []))
    return sum(step["bytes"] for step in steps if step["name"] == name)


def test_tasks_run_in_waves():
    trace = simulate(Workload(9, 5, reduce_seconds=4), machines=even(4, overhead=1, reduce_slots=0))
    assert trace.duration == 3 * 11 + 2 * 5


def first_starts(trace):
    return {a.worker: a.start for a in reversed(trace.attempts)}


def test_machines_are_assigned_one_by_one_after_the_start_up():
    trace = simulate(Workload(10, 0, arrival=2, startup=5), machines=even(4, ramp=30))
    assert first_starts(trace) == {f"worker-{n}": 7 + 10 * n for n in range(4)}
    assert trace.duration == 7 + 40  # waves of 1, 2, 3 and 4 tasks


def test_a_machine_that_restarts_still_waits_for_its_place_in_the_ramp():
    outage = Outage(at=5, machines=["worker-1"], back_after=5)
    trace = simulate(Workload(40, 0), machines=even(3, ramp=300), faults=outage)
    assert first_starts(trace)["worker-1"] == 150


def test_a_job_waits_for_machines_to_come_but_not_for_dead_ones():
    job, machines = Workload(2, 0), even(3, ramp=100)
    trace = simulate(job, machines=machines, faults=Outage(at=1, machines=["worker-0", "worker-1"]))
    assert first_starts(trace) == {"worker-0": 0, "worker-2": 100} and trace.duration == 120
    trace = simulate(job, machines=machines, faults=Outage(at=1, machines=3))
    assert trace.about["jobs"][0]["status"] == "failed"


def test_small_tasks_balance_uneven_machines_until_overhead_wins():
    machines = Machines(4, speeds=[1, 1, 1, 0.25])
    coarse, fine, dust = (
        simulate(Workload(m, 0, map_seconds=400 / m), machines=machines, backups=False).duration
        for m in (4, 80, 2000)
    )
    assert coarse == 401 and fine < 160 and dust > 500


def test_disks_and_the_core_limit_the_shuffle():
    job = Workload(4, 4, map_seconds=0, reduce_seconds=0, shuffle_bytes=400)
    machines = even(4, racks=2, disk_rate=10, reduce_slots=0)
    assert simulate(job, machines=machines).duration == pytest.approx(30)  # spill, copy, sort
    narrow = simulate(job, machines=replace(machines, core_rate=2), backups=False)
    assert narrow.duration == pytest.approx(10 + 200 / 2 + 10)  # half of it changes rack


def test_transfers_share_the_core_equally():
    env, ends = simpy.Environment(), []
    link = CoreSwitch(env, 10, 8)
    for size in (10, 50):
        link.send(size).callbacks.append(lambda _: ends.append(env.now))
    env.run()
    assert ends == pytest.approx([2, 2 + 40 / 8])


def test_copying_overlaps_the_maps_and_every_byte_is_accounted_for():
    trace = simulate(Workload(60, 5, **BYTES), machines=Machines(10, racks=2), backups=False)
    [barrier] = [event.time for event in trace.events if event.kind == "barrier"]
    steps = [step for attempt in trace.attempts for step in attempt.details["steps"]]
    first = {n: min(s["start"] for s in steps if s["name"] == n) for n in ("copy", "sort")}
    assert first["copy"] < barrier <= first["sort"]
    totals = [moved(trace.attempts, name) for name in ("read", "copy", "write")]
    assert totals == pytest.approx(list(BYTES.values()))
    assert sum(attempt.locality == "node" for attempt in trace.attempts) > 45


@pytest.mark.parametrize("policy", [Paper(), Hadoop2008(), Late(), lambda phase: phase.running])
def test_backups_cure_a_slow_machine_but_not_skew(policy):
    slow = even(5, speeds=[1, 1, 1, 1, 0.05])
    assert simulate(Workload(5, 0), machines=slow, backups=False).duration == 200
    assert simulate(Workload(5, 0), machines=slow, backups=policy).duration <= 26
    skewed = Workload(5, 0, map_sizes=[1, 1, 1, 1, 16])
    assert simulate(skewed, machines=even(5), backups=policy).duration == 40


@pytest.mark.parametrize(
    ("fault", "first"),
    [
        (Kill(after="map-1"), "output_lost"),
        (Kill(during="map-1"), "worker_lost"),
        (Freeze(during="map-1"), "worker_lost"),
        (Fail("map-1"), "failed"),
        (Slow("map-1", 500), "outrun"),
    ],
)
def test_the_ordinary_faults(fault, first):
    trace = simulate(Workload(8, 2), machines=even(3), faults=fault)
    assert outcomes(trace, "map-1") == [first, "committed"]


@pytest.mark.parametrize(
    "fault", [Fail("map-0", 4), KillCoordinator(after="map-0"), Outage(at=1, machines=3)]
)
def test_a_job_that_is_brought_down_says_so(fault):
    trace = simulate(Workload(8, 2), machines=3, faults=[fault])
    assert trace.about["jobs"][0]["status"] == trace.events[-1].kind == "failed"


def test_a_rack_takes_its_map_output_with_it():
    outage = Outage(at=15, rack="rack-1")
    trace = simulate(Workload(24, 2), machines=even(6, racks=3), faults=outage, backups=False)
    lost = sorted((a.worker, a.outcome) for a in trace.attempts if a.outcome.endswith("lost"))
    assert {worker for worker, _ in lost} == {"worker-1", "worker-4"}
    assert [outcome for _, outcome in lost].count("output_lost") == 2
    assert [event.time for event in trace.events if event.kind == "worker_down"] == [25, 25]


@pytest.mark.parametrize(("sharing", "end"), [("fifo", 110), ("fair", 30)])
def test_fair_sharing_lets_a_small_job_past_a_big_one(sharing, end):
    jobs = [Workload(40, 0, user="big"), Workload(4, 0, user="small", arrival=5)]
    _, small = simulate(jobs, machines=even(4), sharing=sharing).about["jobs"]
    assert (small["name"], small["end"]) == ("job-2", end)


def test_one_seed_gives_one_trace_which_can_be_saved(tmp_path):
    job, faults = Workload(30, 4, **BYTES), [Outage(at=20, machines=2, back_after=30)]
    one, same, other = (simulate(job, machines=8, faults=faults, seed=s) for s in (1, 1, 2))
    one.save(tmp_path / "trace.json")
    assert Trace.load(tmp_path / "trace.json") == same != other


def test_every_job_survives_any_mixture_of_trouble():
    for seed in range(300):
        rng = random.Random(seed)
        count = rng.randint(2, 9)
        slots = {"slots": rng.randint(1, 2), "reduce_slots": rng.randint(0, 2)}
        jobs = [
            Workload(rng.randint(4, 15), rng.choice([0, 4, 7]), arrival=n * 9, **BYTES)
            for n in range(rng.randint(1, 3))
        ]
        faults = chaos(seed) + [  # noqa: RUF005
            Outage(at=rng.uniform(0, 200), rack="rack-0", back_after=rng.choice([0, 5, 60])),
            Outage(at=rng.uniform(0, 200), machines=1),
        ]
        trace = simulate(
            jobs,
            machines=Machines(count, racks=2, stragglers=0.2, core_rate=5e7, **slots),
            backups=rng.choice([NoBackups(), Paper(), Hadoop2008(), Late()]),
            sharing=rng.choice(["fifo", "fair"]),
            faults=faults,
            seed=seed,
        )
        for job, load in zip(trace.about["jobs"], jobs, strict=True):
            kind, tasks = ("reduce", load.reduces) if load.reduces else ("map", load.maps)
            won = [a for a in trace.attempts if (a.job, a.outcome) == (job["name"], "committed")]
            last = [attempt for attempt in won if attempt.task.startswith(kind)]
            assert (job["status"], len(last)) == ("done", tasks), seed
            assert moved(last, "write") == pytest.approx(load.output_bytes)
        times = [event.time for event in trace.events]
        assert times == sorted(times)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"workload": "sort"}, "needs a Workload"),
        ({"machines": 0}, "machines must be a whole number"),
        ({"machines": 10**9}, "at most 50,000"),
        ({"sharing": "equal"}, '"fifo" or "fair"'),
        ({"faults": Outage(at=1, rack="rack-9")}, "no rack 'rack-9'"),
        ({"faults": Outage(at=1, machines=["ada"])}, "no worker 'ada'"),
        ({"faults": Outage(at=1, machines=101)}, "there are only 100"),
        ({"backups": lambda phase: phase.tasks}, r"AttributeError.*\(line \d+"),
    ],
)
def test_mistakes_are_named(options, said):
    with pytest.raises(JobError, match=said):
        simulate(**{"workload": Workload(4), **options})

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import mrlab
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.widgets import ControlRoom
from tests.widgets.browser import seek, text_faults

pytestmark = pytest.mark.xdist_group("browser")

# Its last maps run until the test lets them go, so the job is live for as long as is needed.
HELD_JOB = """
    import pathlib, time, psutil
    gate = pathlib.Path("gate").absolute()

    def mapper(number, line):
        while number > 4 and not gate.exists():
            time.sleep(0.02)
        yield line, 1

    cluster = mrlab.Cluster(workers=2)
    job = mrlab.Job(mapper, lambda word, ones: [(word, sum(ones))], partitions=2)
    options = {"cluster": cluster, "splits": 6, "pause_after": "map-3", "backups": False}
    run = mrlab.start(job, list("abcabc"), **options).wait()
    pids = lambda: {name: p.process.pid for name, p in cluster._control.workers.processes.items()}
    mrlab.widgets.ControlRoom(run)
"""


def drawn_places(widget):
    """The map tasks' tokens, as (task number, place)."""
    tokens = widget.locator(".token[data-task]:has(.under)").evaluate_all(
        "tokens => tokens.map((token) => [Number(token.dataset.task), token.dataset.place])"
    )
    return sorted(map(tuple, tokens))


def places_at(trace, time):
    """The same, from the trace's attempts alone. The widgets read its events."""
    places = []
    for attempt in trace.attempts:
        kind, number = attempt.task.split("-")
        if kind == "map" and attempt.start <= time < attempt.end:
            places.append((int(number), f"hand {attempt.worker}"))
        elif kind == "map" and attempt.outcome in ("committed", "output_lost"):
            held = attempt.end <= time < attempt.details.get("lost_at", float("inf"))
            places += [(int(number), f"disk {attempt.worker}")] * held
    waiting = set(range(trace.about["maps"])) - {number for number, _ in places}
    return sorted(places + [(number, "queue") for number in waiting])


@pytest.fixture
def live(lab):
    yield lab.show(HELD_JOB)
    lab.run("cluster.close(); gate.unlink(missing_ok=True)")


def test_the_buttons_act_on_real_workers_in_jupyterlab(lab, live):
    def press(name):
        live.get_by_role("button", name=name, exact=True).click()

    def becomes(worker, condition):
        card = live.locator(f"[data-worker={worker}]")
        expect(card).to_have_attribute("data-condition", condition)

    before = lab.value("pids()")
    assert drawn_places(live)[:2] == [(0, "disk worker-0"), (1, "disk worker-1")]
    press("Kill worker-0")
    becomes("worker-0", "dead")
    expect(live.locator(".token[data-place=queue][data-again]")).to_have_count(2)
    assert [task for task, place in drawn_places(live) if place == "queue"] == [0, 2, 4, 5]
    assert lab.value("cluster.workers") == ["worker-1"]
    expect(live.get_by_label("Freeze worker-0")).to_be_disabled()

    press("Restart worker-0")
    becomes("worker-0", "up")
    press("Freeze worker-1")
    expect(live.locator(".mr-caption")).to_have_text("worker-1 joins, with an empty disk.")
    assert set(lab.value("pids()").values()).isdisjoint(before.values())
    assert any("frozen" in text for text in lab.value("[e.text for e in run.trace.events]")[-6:])

    press("Resume job")
    expect(live.locator(".token[data-task][data-place^=disk]")).to_have_count(4)
    assert "disk worker-1" in dict(drawn_places(live)).values()  # the replacement works
    live.get_by_label("Step back").click()
    expect(live.get_by_label("Kill worker-1")).to_be_disabled()
    press("Back to live")
    press("Slow worker-1")
    becomes("worker-1", "slowed")
    lab.run("""
        slowed, deadline = psutil.Process(pids()["worker-1"]), time.monotonic() + 15
        while slowed.status() != "stopped":
            assert time.monotonic() < deadline
    """)
    press("Kill worker-1")
    becomes("worker-1", "dead")

    lab.run("gate.touch()")
    expect(live.locator(".room-badge")).to_have_text("Replay")
    assert lab.value("run.to_dict()") == {"a": 2, "b": 2, "c": 2}
    assert live.locator(".room-buttons").count() == 0
    assert live.locator(".attempt").count() == lab.value("len(run.trace.attempts)")
    press("A worker is lost")
    becomes("worker-0", "dead")


def test_a_replay_draws_tasks_where_the_trace_has_them(saved):
    machines = Machines(3, speeds=[1, 1.3, 0.3], reduce_slots=0)
    trace = simulate(Workload(maps=9, reduces=2), machines=machines, faults=Outage(at=25))
    assert {"output_lost", "worker_lost"} <= {attempt.outcome for attempt in trace.attempts}
    room = ControlRoom(trace)
    widget = saved(room)
    for n, step in enumerate(room._scene["steps"]):
        start, end = step["span"]
        if end - start > 0.3:
            seek(widget, n - 0.5)
            assert drawn_places(widget) == places_at(trace, (start + end) / 2)
    seek(widget, "end")
    wasted = sum(attempt.outcome != "committed" for attempt in trace.attempts)
    assert widget.locator(".attempt.wasted").count() == wasted


def test_lost_output_is_seen_in_the_queue_before_it_runs_again(saved):
    faults = mrlab.faults.Kill(after="map-3")
    trace = simulate(Workload(maps=4), machines=Machines(2, reduce_slots=0), faults=faults)
    lost = [a.task for a in trace.attempts if a.outcome == "output_lost"]
    widget = saved(ControlRoom(trace), reduced_motion=True)
    widget.get_by_role("button", name="A worker is lost").click()
    queued = widget.locator(".token:has(.under)[data-place=queue][data-again] title")
    assert queued.all_text_contents() == lost != []


SHAPES = {
    "slots": (Workload(maps=30, reduces=8), Machines(4, slots=3, stragglers=0.2)),
    "map-only": (Workload(maps=20, reduces=0), Machines(10)),
    "two users": ([Workload(maps=20, name="a"), Workload(maps=5, arrival=5)], Machines(5)),
    "crowd": (Workload(maps=1_000, reduces=40), Machines(200, stragglers=0.05)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_job_is_drawn_cleanly_to_its_end(saved, shape):
    jobs, machines = SHAPES[shape]
    trace = simulate(jobs, machines=machines, faults=Outage(at=12, back_after=15))
    room = ControlRoom(trace)
    widget = saved(room, reduced_motion=True)
    steps = len(room._scene["steps"])
    for n in [*range(0, steps, steps // 6), "end"]:
        seek(widget, n)
        assert text_faults(widget) == []
    maps = trace.about["maps"]
    assert widget.locator(".tally").first.text_content() == f"{maps:,} of {maps:,}"


def test_names_and_errors_stay_text(saved):
    nasty = "</script><img src=x>"

    def mapper(key, line):
        raise ValueError(line)

    job = replace(mrlab.Job(mapper), name=nasty)
    with pytest.raises(mrlab.JobError) as failure:
        mrlab.run(job, [nasty])
    room = ControlRoom(failure.value.run)
    widget = saved(room)
    seek(widget, 2)
    expect(widget.locator(".mr-caption")).to_contain_text(re.compile("fails on .*<img src=x>"))
    expect(widget.locator(".mr-title")).to_contain_text(nasty)
    assert widget.locator("img, script").count() == 0
    assert "<img" not in room._still()

"""A lab's history in the control room and in Gfs."""

import random
from dataclasses import replace
from html import escape

import pytest
from playwright.sync_api import expect

from mrlab import gfs
from mrlab.simulation import Machines, Workload, simulate
from mrlab.trace import Event
from mrlab.widgets import ControlRoom, Gfs, attributes
from tests.widgets import lab_traces
from tests.widgets.browser import seek, text_faults
from tests.widgets.lab_traces import VERDICT
from tests.widgets.test_control_room_browser import drawn_places

pytestmark = pytest.mark.xdist_group("browser")

HISTORIES = [
    (ControlRoom, lab_traces.unfinished_job),
    (Gfs, lab_traces.primary_and_backups),
    (Gfs, lab_traces.broken_file_system),
]


def test_panels_agree_with_objects_that_really_change():
    chance = random.Random(0)
    for _ in range(50):
        objects, events, states = {}, [], [{}]
        for _ in range(20):
            node, fresh = chance.choice("ab"), chance.random() < 0.1
            own = objects[node] = {} if fresh else dict(objects.get(node, {}))
            before = dict(own)
            for name in chance.sample("xyz", chance.randrange(3)):
                own[name] = repr(chance.choices(["'", "a b", 1, 11], k=chance.randrange(4)))
            own.pop(chance.choice("xyzuvw"), None)
            changes = {n: own.get(n) for n in before | own if own.get(n) != before.get(n)}
            details = {"node": node, "attributes": changes, "fresh": fresh}
            events.append([Event(0, "step", "", details)])
            states.append((node, before, dict(objects)))
        for shown, (node, before, after) in zip(attributes.panels(events), states[1:], strict=True):
            assert shown[0].node == node
            for name, rows in shown:
                now = {r.name: r.start + r.new + r.end for r in rows if r.change != "deleted"}
                was = {r.name: r.start + r.old + r.end for r in rows if r.change != "new"}
                assert (was, now) == (before if name == node else after[name], after[name])
                assert all(bool(r.change) == (was.get(r.name) != now.get(r.name)) for r in rows)


@pytest.mark.parametrize(("view", "history"), HISTORIES)
def test_it_opens_at_the_failure_and_stops_at_each_call(saved, view, history):
    trace = history()
    shown = view(trace)
    captions = [step["caption"] for step in shown._scene["steps"]]
    own = [event.text for event in trace.events if attributes.is_own(event)]
    assert [caption for caption in captions if caption in own] == own
    assert escape(VERDICT) in shown._still_html()
    widget = saved(shown)
    expect(widget.locator(".mr-caption[data-failed]")).to_have_text(VERDICT)
    assert text_faults(widget) == []
    widget.get_by_label("Step back").click()
    expect(widget.locator(".mr-caption:not([data-failed])")).to_have_text(
        own[own.index(VERDICT) - 1]
    )
    assert widget.locator(".attributes [data-change]").count() > 0
    assert widget.locator("img, .mr-caption b").count() == 0


def test_a_change_shows_its_old_and_new_text(saved):
    widget = saved(ControlRoom(lab_traces.unfinished_job()))
    widget.get_by_label("Step back").click()
    assert widget.locator(".attributes td").all_inner_texts() == [
        "was {'map-0': 'idle', 'map-1': 'idle'}\nnow {'map-0': 'done', 'map-1': 'idle'}",
        "deleted 1",
        "'<img src=x>'",
    ]
    assert widget.locator(".attributes ins").all_inner_texts() == ["'done'"]


def test_machines_stand_side_by_side_and_a_restart_forgets(saved):
    widget = saved(Gfs(lab_traces.primary_and_backups()))
    assert widget.locator(".attributes td").all_inner_texts() == ["{'x': 1}", "new {}"]
    assert widget.locator(".head.primary, .head.down").get_attribute("data-node") == "a"
    seek(widget, "end")
    assert widget.locator(".attributes [data-node=a] td").count() == 0


def test_each_chunks_object_can_be_looked_at(saved):
    widget = saved(Gfs(lab_traces.broken_file_system()))
    assert widget.locator(".attributes td").all_inner_texts() == ["new [2]"]
    widget.get_by_role("button", name="chunkserver-0, chunk 1").click()
    assert widget.locator(".attributes td").all_inner_texts() == ["2"]


def test_a_task_that_a_student_runs_twice_is_on_both_disks(saved):
    trace = simulate(Workload(maps=1, reduces=1), machines=Machines(2, reduce_slots=0))
    cut = [event.kind for event in trace.events].index("committed") + 1
    first, now = trace.attempts[0], trace.events[cut - 1].time
    [other] = {"worker-0", "worker-1"} - {first.worker}
    about = trace.events[cut - 1].details | {"attempt": 2, "worker": other}
    trace.attempts[1:] = [replace(first, number=2, worker=other, start=now)]
    trace.events[cut:] = [Event(now, kind, "", about) for kind in ("launched", "committed")]
    trace.events += [lab_traces.step(now, "", "coordinator", n="2"), Event(now, "broken", VERDICT)]
    widget = saved(ControlRoom(trace))
    assert drawn_places(widget) == [(0, "disk worker-0"), (0, "disk worker-1")]
    assert "Queue" not in widget.inner_text()


def test_a_register_plays_too():
    register = gfs.Register(backups=2, wait_for=1)
    register.write(100)
    register.crash(register.primary)
    register.failover()
    captions = [step["caption"] for step in Gfs(register.trace)._scene["steps"]]
    assert captions[1:] == [event.text for event in register.trace.events]

import json
from xml.etree import ElementTree

import pytest

from mrlab import MrlabError, gfs
from mrlab.trace import Trace
from mrlab.widgets import Gfs

NAMES = [name for name, _ in gfs.scenarios()]


def press(widget, action, *, moment=None, **fields):
    request = {"client": "client-0", "server": "master", "data": "XXXX", "offset": 0} | fields
    moment = len(widget._scene["steps"]) - 1 if moment is None else moment
    widget._receive(request | {"action": action, "moment": moment})
    return widget._scene


def place_of(widget, words):
    return next(n for n, step in enumerate(widget._scene["steps"]) if words in step["caption"])


def held(fs):
    return sorted(fs.chunks("/file")[0].replicas.values())


@pytest.mark.parametrize("name", NAMES)
def test_every_message_of_a_scenario_is_told_in_order_and_its_still_is_small(name):
    fs = gfs.scenario(name)
    widget = Gfs(fs.trace)
    captions = iter(step["caption"] for step in widget._scene["steps"])
    for event in fs.trace.events:
        assert event.kind != "message" or any(event.text in caption for caption in captions)
    assert len(widget._still_html()) < 25_000
    assert ElementTree.fromstring(widget._still()).tag.endswith("svg")


def test_a_saved_trace_draws_as_its_file_system_does(tmp_path):
    gfs.scenario("padding").trace.save(tmp_path / "trace.json")
    replay, live = Gfs(Trace.load(tmp_path / "trace.json")), Gfs(gfs.scenario("padding"))
    assert replay._still() == live._still()
    assert replay._scene["pieces"] == live._scene["pieces"]
    assert replay._scene["controls"] is None
    with pytest.raises(MrlabError, match="replays a trace"):
        _ = replay.fs


def test_dropping_a_message_in_the_past_gives_the_history_that_the_same_fault_would():
    original = gfs.FileSystem(chunk_size=16)
    client = original.client()
    client.create("/file")
    twin = original.fork()
    client.append("/file", b"AAAA")
    twin.drop(step=7)
    twin.client("client-0").append("/file", b"AAAA")

    widget = Gfs(original)
    moment = place_of(widget, "every replica has the bytes") - 1
    assert press(widget, "drop", moment=moment)["position"] == moment
    assert widget.fs.trace.events == twin.trace.events
    assert held(widget.fs) == [b"AAAAAAAA"] * 3
    assert held(original) == [b"AAAA"] * 3
    press(widget, "undo")
    assert widget.fs.trace.events == original.trace.events


def test_acting_at_any_moment_keeps_all_that_led_to_it():
    widget = Gfs(gfs.scenario("stall"))
    captions = [step["caption"] for step in widget._scene["steps"]]
    for moment in range(0, len(captions), 5):
        scene = press(widget, "crash", moment=moment, server="chunkserver-4")
        now = [step["caption"] for step in scene["steps"]]
        assert now[:moment] == captions[:moment]
        assert now[moment].startswith(captions[moment])
        assert "chunkserver-4 crashes" in now[moment + 1]
        press(widget, "undo")


def test_a_call_that_has_only_just_begun_survives_a_rewind():
    widget = Gfs(gfs.scenario("write"))
    press(widget, "append", moment=place_of(widget, "b'hello'"), client="a new client")
    assert [operation.done for operation in widget.fs.operations] == [True] * 3
    assert b"world" not in held(widget.fs)[0]


def test_a_lease_runs_out_and_the_next_has_a_new_version():
    widget = Gfs(gfs.scenario("write"))
    assert any("has run out" in step["caption"] for step in press(widget, "expire")["steps"])
    assert widget.fs.chunks("/file")[0].primary is None
    assert "No lease is running" in press(widget, "expire")["notice"]
    press(widget, "write")
    assert widget.fs.chunks("/file")[0].version == 2


def test_an_empty_file_system_gets_a_client_and_a_file_when_it_needs_them():
    widget = Gfs(gfs.FileSystem())
    assert "will be lost" in press(widget, "drop")["notice"]
    press(widget, "append", client="a new client")
    assert "got b'XXXX'" in press(widget, "read")["steps"][-1]["caption"]
    assert sum(event.details.get("dropped", 0) for event in widget.fs.trace.events) == 1


def test_run_on_repairs_what_a_crash_has_lost():
    widget = Gfs(gfs.scenario("write"))
    press(widget, "crash", server="chunkserver-2")
    assert len(held(widget.fs)) == 2
    press(widget, "run")
    assert held(widget.fs) == [b"hello world"] * 3


@pytest.mark.parametrize(
    ("action", "fields", "words"),
    [
        ("append", {"data": "too long"}, "a quarter of a chunk"),
        ("append", {"data": ""}, "Type some bytes"),
        ("write", {"offset": -1}, "offset must be a whole number"),
        ("write", {"offset": 1.5}, "offset must be a whole number"),
    ],
)
def test_a_refused_action_says_why_and_loses_no_history(action, fields, words):
    widget = Gfs(gfs.scenario("write"))
    steps = widget._scene["steps"]
    scene = press(widget, action, moment=5, **fields)
    assert words in scene["notice"]
    assert (scene["steps"], scene["position"]) == (steps, 5)


def test_a_long_history_keeps_its_end_and_says_so():
    fs = gfs.FileSystem(chunk_size=256)
    client = fs.client()
    client.create("/file")
    for number in range(120):
        client.append("/file", b"%03d" % number)
    widget = Gfs(fs)
    assert len(json.dumps(widget._scene)) < 1_000_000
    assert len(widget._still_html()) < 25_000
    assert "shown from message" in widget._scene["story"]
    assert "b'119'" in widget._scene["steps"][-1]["caption"]


def test_it_opens_at_the_step_and_the_file_that_are_asked_for():
    widget = Gfs(gfs.scenario("copy_on_write"), path="/snapshot", at=20)
    assert "apply serial number 1" in widget._scene["steps"][widget._scene["position"]]["caption"]
    assert ">/snapshot<" in widget._still()


def test_the_serial_number_is_on_the_primarys_orders_and_not_on_the_clients_request():
    still = Gfs(gfs.scenario("duplicate"))._still()
    assert still.count(">apply, serial 2<") == 2
    assert ">append<" in still
    assert still.count(">record<") == still.count(">duplicate, earlier try<") == 3


def test_bad_arguments_are_explained():
    with pytest.raises(MrlabError, match=r"gfs\.scenario"):
        Gfs("write")
    with pytest.raises(MrlabError, match="Shuffle"):
        Gfs(Trace("job"))
    with pytest.raises(MrlabError, match="Did you mean '/file'"):
        Gfs(gfs.scenario("write"), path="/fiel")


def test_a_version_that_is_skipped_is_explained():
    widget = Gfs(gfs.scenario("write"))
    moment = next(n for n, moment in enumerate(widget._moments) if moment.step == 4)
    scene = press(widget, "crash", moment=moment, server="chunkserver-2")
    [told] = [step["caption"] for step in scene["steps"] if "is skipped" in step["caption"]]
    assert "reserves version 3" in told and "Not all confirmed version 2" in told
    assert widget.fs.chunks("/file")[0].version == 3

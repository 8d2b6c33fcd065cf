"""Each scenario, judged by what its clients were told and by the bytes on the disks."""

import pytest

from mrlab import MrlabError, gfs
from mrlab.gfs.judging.anomalies import ANOMALIES
from tests.gfs.helpers import PATH, contents, labels

NAMES = [story.name for story in gfs.scenarios()]


def outcomes(fs, action=""):
    def outcome(operation):
        try:
            return operation.result()
        except MrlabError:
            return "error"

    return [outcome(op) for op in fs.operations if f": {action}" in repr(op)]


@pytest.mark.parametrize("name", NAMES)
def test_a_scenario_shows_its_own_anomaly_under_any_seed(name):
    for seed in range(4):
        fs = gfs.scenario(name, seed=seed)
        seen = {anomaly.name for anomaly in fs.anomalies()}
        assert bool(fs.violations()) == name.startswith("without")
        if name in ANOMALIES:
            assert name in seen
        elif not name.startswith("without"):
            assert not seen


def test_every_anomaly_has_a_scenario():
    assert ANOMALIES.keys() <= set(NAMES)


@pytest.mark.parametrize(
    ("name", "replicas"),
    [
        ("duplicate", [b"AAAAAAAA"] * 3),
        ("padding", [b"AAAABBBBCCCDDD\0\0"] * 3),
        ("hole", [b"\0\0\0\0AAAA", b"AAAAAAAA", b"AAAAAAAA"]),
        ("replicas_differ", [b"\0\0\0\0BBBBAAAA", b"AAAABBBBAAAA", b"AAAABBBBAAAA"]),
        ("overwritten_append", [b"log:BBBB"] * 3),
        ("hidden_rot", [b"precious"] * 3),
    ],
)
def test_what_the_replicas_hold(name, replicas):
    assert contents(gfs.scenario(name)) == replicas


@pytest.mark.parametrize(
    ("name", "action", "told"),
    [
        ("failed_but_readable", "", [None, None, "error", b"new!", b"old!"]),
        ("stale_read", "read", [b"old!", b"old!", b"new!"]),
        ("stall", "", [None, None, None, b"old!"]),
        ("shadow_lag", "list", [[], [PATH]]),
        ("master_down", "", [None, None, None, b"new!", "error"]),
        ("locations_unknown", "read", [b"here"]),
        ("lost_chunk", "read", ["error"]),
        ("only_stale_left", "read", ["error"]),
        ("without_versions", "read", [b"old!"]),
        ("without_checksums", "read", [b"pay #00"]),
    ],
)
def test_what_the_clients_are_told(name, action, told):
    assert outcomes(gfs.scenario(name), action) == told


def test_a_mixture_is_the_same_everywhere_and_undefined():
    fs = gfs.scenario("mixture")
    assert {fs.client().read(PATH, 12, 8, replica=n) for n in range(3)} == {b"BBBBAAAA"}
    assert labels(fs)[1:3] == [(12, 16, "consistent"), (16, 20, "consistent")]


def test_the_first_write_after_a_snapshot_is_the_slow_one():
    first, second = gfs.scenario("copy_on_write").operations[-2:]
    assert first.seconds > 1.5 * second.seconds


def test_readers_of_a_hot_chunk_wait_for_each_other():
    seconds = [read.seconds for read in gfs.scenario("hot_chunk").operations[-12:]]
    assert max(seconds) > 3 * min(seconds)

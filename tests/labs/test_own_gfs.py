"""A FileSystem that runs the student's two parts, apart or together."""

import gc
import threading
from collections import Counter

import pytest

import mrlab
from mrlab import MrlabError, gfs
from mrlab.faults import Kill
from mrlab.gfs.extras import explorer
from mrlab.network import hosting
from mrlab.widgets import Gfs
from tests.labs import classes


def part(lab, name="right_model", *swaps):
    return classes.define(classes.swapped((classes.right(lab) | classes.wrong(lab))[name], *swaps))


def parts(mutations, leases):
    names = {"mutations": mutations, "leases": leases}
    return {lab: part(lab, f"right_{name}") for lab, name in names.items() if name}


@pytest.mark.parametrize(
    ("mutations", "leases"),
    [("model", None), (None, "model"), ("model", "model"), ("gaps", "fence"), ("gaps", "patient")],
)
def test_right_parts_keep_all_of_gfss_invariants_in_a_storm(mutations, leases, monkeypatch):
    """The storms have snapshots, renames, rot and repairs, which no lab has."""
    own = parts(mutations, leases)
    monkeypatch.setattr(explorer, "FileSystem", lambda **options: gfs.FileSystem(**options, **own))
    for seed in range(3):
        fs = gfs.play(explorer.random_faults(seed, 200), seed=seed)
        assert fs.violations() == [], f"seed {seed}"
        assert sum(operation._call.refusal is None for operation in fs.operations) > 5


def test_the_students_class_is_what_runs_and_the_picture_shows_what_it_did():
    fs = gfs.FileSystem(chunk_size=16, mutations=part("mutations", "never_relays"))
    client = fs.client()
    client.create("/f")
    client.append("/f", b"AAAA")
    assert sorted(fs.chunks("/f")[0].replicas.values()) == [b"", b"", b"AAAA"]
    assert [region.label for region in fs.regions("/f")] == ["inconsistent"]
    assert 6 in {violation.invariant for violation in fs.violations()}


def test_it_can_be_broken_by_step_forked_and_shown():
    fs = gfs.FileSystem(chunk_size=16, **parts("model", "model"))
    client = fs.client()
    client.create("/log")
    fs.drop(step=5, to="secondary")
    assert client.append("/log", b"A") == 1
    assert sorted(fs.chunks("/log")[0].replicas.values()) == [b"\0A", b"AA", b"AA"]
    assert fs.fork().trace == fs.trace
    Gfs(fs)


def test_a_job_runs_with_the_students_coordinator_over_the_students_gfs():
    fs = gfs.FileSystem(chunk_size=64, **parts("model", "model"))
    client, text = fs.client(), "to be or not to be\n" * 10
    client.create("/in")
    client.write("/in", 0, text.encode())
    fs.crash("chunkserver-0")
    job, faults = mrlab.algorithms.word_count(), [Kill(after="map-1")]
    run = mrlab.run(
        job, fs.file("/in"), output=fs.file("/out"), coordinator=part("coordinator"), faults=faults
    )
    assert run.to_dict() == Counter(text.split())
    assert b"be\t20" in b"".join(client.read(path) for path in client.list("/out"))
    assert fs.violations() == []


@pytest.mark.parametrize(
    ("lab", "line"),
    [("mutations", "self.serial += 1"), ("leases", "self.found = self.offer = None")],
)
@pytest.mark.parametrize(
    ("slip", "said"), [("1 / 0", "ZeroDivisionError"), ("while True: pass", "did not return")]
)
def test_a_slip_stops_the_call_with_the_students_own_line(lab, line, slip, said, monkeypatch):
    monkeypatch.setattr(hosting, "PATIENCE", 0.2)
    client = gfs.FileSystem(**{lab: part(lab, "right_model", line, slip)}).client()
    client.create("/f")
    with pytest.raises(MrlabError, match=said) as raised:
        client.write("/f", 0, b"x")
    assert slip in str(raised.value)


def test_bad_options_name_their_cure():
    leases = part("leases")
    for options, cure in [
        ({"mutations": leases}, "Give it as leases="),
        ({"leases": dict}, "mrlab.labs.check"),
        ({"leases": "mine"}, "needs your class itself"),
        ({"leases": leases, "without": "versions"}, "take the safeguard out of your class"),
    ]:
        with pytest.raises(MrlabError, match=cure):
            gfs.FileSystem(**options)


def test_its_watchdog_ends_with_it():
    before = set(threading.enumerate())
    fs = gfs.FileSystem(**parts("model", None))
    (watchdog,) = set(threading.enumerate()) - before
    del fs
    gc.collect()
    watchdog.join(30)
    assert not watchdog.is_alive()

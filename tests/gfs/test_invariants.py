"""The protocol keeps the invariants; and the checker notices when the protocol is made wrong."""

import dataclasses

import pytest

from mrlab import gfs
from mrlab.gfs import chunkserver, replica
from mrlab.gfs.extras.explorer import random_faults
from mrlab.gfs.judging.invariants import INVARIANTS
from mrlab.gfs.master import leases, master, metadata, repair
from mrlab.gfs.messages import Garbage
from mrlab.network import links
from tests.gfs.helpers import PATH, cluster


def play(seed, **options):
    return gfs.play(random_faults(seed, 200), seed=seed, **options)


@pytest.mark.parametrize("first", range(0, 250, 50))
def test_no_fault_schedule_breaks_an_invariant(first):
    for seed in range(first, first + 50):
        assert play(seed).violations() == [], f"seed {seed}"


def test_the_master_is_not_blamed_for_rot_that_it_has_yet_to_hear_of():
    fs = play(6100)
    assert fs.trace.events[-1].kind == "bad_checksum"
    assert fs.violations() == []
    fs.advance(300)
    assert fs.violations() == []


@pytest.mark.parametrize(
    ("safeguard", "invariants"), [("lease_wait", {1}), ("versions", {4, 5}), ("checksums", {9})]
)
def test_each_safeguard_prevents_something(safeguard, invariants):
    fs = gfs.scenario(f"without_{safeguard}")
    assert invariants <= {violation.invariant for violation in fs.violations()}
    search = gfs.explore(without=safeguard)
    assert search.fs.violations()
    assert gfs.play(search.faults, seed=search.seed).violations() == []


def test_the_checker_goes_by_what_happened_and_not_by_the_switches():
    fs, client = cluster(b"data", without=["lease_wait", "versions", "checksums"])
    client.read(PATH)
    assert fs.violations() == []
    broken = gfs.scenario("without_versions")
    found = broken.violations()
    broken._world.settings = dataclasses.replace(broken._world.settings, without=())
    assert broken.violations() == found


def wrap(owner, name, wrong):
    right = getattr(owner, name)
    return owner, name, lambda *args, **options: wrong(right, *args, **options)


def serial_stands_still(apply, server, held, mutation):
    apply(server, held, mutation)
    held.serial = 0


def reserve_twice(commit, self, says, **record):
    commit(self, says, **record)
    if record["change"] == "reserve_version":
        commit(self, says, **record)


def one_server_garbles(apply, server, held, mutation):
    if server.name == "chunkserver-0" and mutation.push in server.pushed:
        server.pushed[mutation.push] = server.pushed[mutation.push][:-1] + b"?"
    apply(server, held, mutation)


def erases_everything(_, self, server, report, sent):
    return {
        handle: Garbage(state, "") for handle, state in report.items() if server == "chunkserver-0"
    }


def nothing(*_):
    yield from ()


BUGS = {
    1: (leases.Leases, "end", nothing),
    2: wrap(chunkserver.Chunkserver, "apply", serial_stands_still),
    3: wrap(master.Master, "commit", reserve_twice),
    4: (master.Master, "is_stale", lambda *_: False),
    5: wrap(chunkserver.Chunkserver, "apply", one_server_garbles),
    6: wrap(chunkserver.Chunkserver, "apply", one_server_garbles),
    7: wrap(chunkserver.Chunkserver, "apply", one_server_garbles),
    8: wrap(chunkserver.Chunkserver, "apply", one_server_garbles),
    9: (replica.Replica, "intact", lambda *_: True),
    10: wrap(metadata.OperationLog, "recover", lambda _, log: metadata.Metadata()),
    11: (leases.Leases, "seal", nothing),
    12: wrap(master.Master, "garbage", erases_everything),
    13: (repair.Repairs, "plan", lambda _: None),
    14: (links.Channel, "carry", lambda link, size, now: (now, now)),
}


@pytest.mark.parametrize("number", INVARIANTS)
def test_the_checker_catches_a_bug_against_each_invariant(number, monkeypatch):
    monkeypatch.setattr(*BUGS[number])
    fs, client = cluster(chunk_size=2**20, chunkservers=4, racks=1)
    client.create("/records")
    for n in range(4):
        gfs.RecordWriter(client, "/records").append(b"record", wait=False)
        client.write(PATH, n * 2**20, b"x" * 2**16, wait=False)
    fs.advance(1)
    client.snapshot("/records", "/copy", wait=False)
    fs.advance(1)
    if number in (1, 4, 13):
        fs.crash(away := fs.chunks(PATH)[0].primary)
        client.write(PATH, 0, b"y", wait=False)
        fs.advance(200)
    if number == 4:
        fs.restart(away)
    if number == 9:
        client.read(PATH, 0, 1, replica=fs.corrupt(PATH))
    fs.advance(10)
    assert number in {violation.invariant for violation in fs.violations()}

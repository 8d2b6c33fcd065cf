import pytest

from mrlab.gfs.settings import LEASE
from tests.gfs.helpers import PATH, cluster, contents, events, secondaries, step_until


def test_a_busy_primary_renews_and_an_idle_one_lapses():
    fs, client = cluster(b"x", chunk_size=64)
    first = fs.chunks(PATH)[0]
    for _ in range(10):
        fs.advance(20)
        client.append(PATH, b"x")
    assert fs.chunks(PATH)[0][:3] == first[:3]
    fs.advance(LEASE + 10)
    assert fs.chunks(PATH)[0].primary is None
    client.append(PATH, b"x")
    assert fs.chunks(PATH)[0].version == first.version + 1


@pytest.mark.parametrize("fault", ["crash", "isolate"])
def test_a_lost_primary_is_waited_out(fault):
    fs, client = cluster(b"old")
    old = fs.chunks(PATH)[0].primary
    getattr(fs, fault)(old)
    client.write(PATH, 0, b"new")
    first, second = events(fs, "lease")[:2]
    assert first.details["expires"] <= second.time < first.details["expires"] + 10
    assert fs.chunks(PATH)[0].primary not in (old, None)


def test_a_lost_secondary_costs_no_wait_and_comes_back_stale():
    fs, client = cluster(b"old")
    fs.crash(absent := secondaries(fs)[0])
    client.write(PATH, 0, b"new")
    assert fs.now < 20
    fs.restart(absent)
    assert fs.chunks(PATH)[0].stale == (absent,)
    fs.run()
    assert (contents(fs), fs.chunks(PATH)[0].stale) == ([b"new"] * 3, ())


def test_a_restarted_master_waits_out_the_leases_that_it_forgot():
    fs, _ = cluster(b"old")
    fs.restart("master")
    restarted = fs.now
    fs.client().write(PATH, 0, b"new")
    assert fs.now > restarted + LEASE
    assert fs.violations() == []


def test_a_master_that_crashes_in_mid_grant_adopts_the_higher_version():
    fs, client = cluster(b"old")
    fs.advance(2 * LEASE)
    write = client.write(PATH, 0, b"new", wait=False)
    step_until(fs, label="new_version")
    fs.restart("master")
    write.result()
    assert any("cut short" in event.text for event in events(fs, "log"))
    assert fs.client().read(PATH) == b"new"
    assert fs.violations() == []


def test_a_replica_whose_answer_was_lost_does_not_pass_for_current():
    fs, client = cluster(b"old")
    fs.advance(2 * LEASE)
    fs.drop(label="new_version", to="master")
    client.write(PATH, 0, b"new")
    assert (contents(fs), len(fs.chunks(PATH)[0].stale)) == ([b"new"] * 2, 1)


def test_a_grant_that_arrives_after_its_revocation_is_refused():
    fs, client = cluster(without="versions")  # or the version check would refuse it first
    fs.delay(10, label="grant", to="primary")
    client.write(PATH, 0, b"data")
    fs.run()
    assert len(events(fs, "lease")) == 1
    assert events(fs, "message", label="grant", error="too_late")

import pytest

from mrlab import MrlabError
from mrlab.gfs.settings import CHECKPOINT_EVERY, DAY, SCAN_EVERY
from tests.gfs.helpers import PATH, cluster, contents, events, secondaries


def test_rename_moves_a_whole_directory_in_one_log_record():
    fs, client = cluster()
    for name in ("/tmp/a", "/tmp/deep/b", "/tmp2"):
        client.create(name)
        client.write(name, 0, name.encode())
    since = fs.steps + 1
    client.rename("/tmp", "/out/final")
    assert client.list() == [PATH, "/out/final/a", "/out/final/deep/b", "/tmp2"]
    assert client.read("/out/final/deep/b") == b"/tmp/deep/b"
    assert len(events(fs, "log", since)) == 1


def test_a_change_whose_answer_is_lost_is_done_once():
    fs, client = cluster(b"data")
    for call in (
        lambda: client.create("/new"),
        lambda: client.rename("/new", "/newer"),
        lambda: client.snapshot(PATH, "/copy"),
        lambda: client.delete("/newer"),
        lambda: client.undelete("/newer"),
    ):
        fs.drop(to="client")
        call()
    assert client.list() == ["/copy", PATH, "/newer"]


def test_placement_spans_racks_and_evens_out():
    fs, _ = cluster(bytes(16 * 30), chunkservers=9, racks=3)
    for chunk in fs.chunks(PATH):
        assert all(len(chunk.replicas.keys() & rack) == 1 for rack in fs.racks.values())
    assert max(fs.disk_use().values()) - min(fs.disk_use().values()) <= 16


def test_a_rack_can_fail_and_replicas_spread_again_when_it_is_back():
    data = bytes(range(100))
    fs, _ = cluster(data, chunkservers=6)
    fs.crash("rack-0")
    assert fs.client().read(PATH) == data
    fs.run()
    assert all(list(chunk.replicas) == fs.racks["rack-1"] for chunk in fs.chunks(PATH))
    fs.restart("rack-0")
    fs.run()
    for chunk in fs.chunks(PATH):
        assert len(chunk.replicas) == 3
        assert all(chunk.replicas.keys() & rack for rack in fs.racks.values())


def test_repair_takes_the_worst_off_first_and_deleted_files_last():
    fs, client = cluster(bytes(16 * 20), chunkservers=6)
    client.create("/gone")
    client.write("/gone", 0, bytes(16 * 6))
    gone = {chunk.handle for chunk in fs.chunks("/gone")}
    client.delete("/gone")
    fs.advance(100)
    dead = set(list(fs.chunks(PATH)[0].replicas)[:2])
    worst = {chunk.handle for chunk in fs.chunks(PATH) if dead <= chunk.replicas.keys()}
    since = fs.steps
    for name in sorted(dead):
        fs.crash(name)
    fs.run()
    order = [event.details["handle"] for event in events(fs, "clone", since)]
    assert set(order[: len(worst)]) == worst
    deleted = [handle in gone for handle in order]
    assert any(deleted) and deleted == sorted(deleted)
    assert fs.violations() == []


def test_a_new_chunkserver_is_filled_gradually():
    data = bytes(range(16 * 10))
    fs, _ = cluster(data)
    new = fs.add_chunkserver()
    fs.advance(100)
    assert 0 < fs.disk_use()[new] <= 2 * 16
    fs.advance(1000)
    assert max(fs.disk_use().values()) - min(fs.disk_use().values()) <= 16
    assert sum(fs.disk_use().values()) == 3 * len(data)
    assert (fs.client().read(PATH), fs.violations()) == (data, [])


def test_a_deleted_file_keeps_its_space_for_three_days():
    fs, client = cluster(b"regret")
    client.delete(PATH)
    [hidden] = client.list(deleted=True)
    assert (client.list(), client.read(hidden)) == ([], b"regret")
    fs.advance(3 * DAY - 60)
    saved = fs.fork()
    saved.client().undelete(PATH)
    assert saved.client().read(PATH) == b"regret"
    fs.advance(120)
    assert sum(fs.disk_use().values()) == 0
    with pytest.raises(MrlabError, match="no deleted file"):
        client.undelete(PATH)
    assert fs.violations() == []


def test_deleting_the_hidden_name_is_final_but_spares_a_snapshot():
    fs, client = cluster(b"A" * 20)
    client.snapshot(PATH, "/copy")
    client.write(PATH, 0, b"B")
    client.delete(PATH)
    client.delete(*client.list(deleted=True))
    fs.run()
    assert (sum(fs.disk_use().values()), client.read("/copy")) == (3 * 20, b"A" * 20)


def test_a_snapshot_copies_only_the_written_chunk_and_only_locally():
    fs, client = cluster(b"A" * 32)
    fs.client().snapshot(PATH, "/one")
    client.snapshot("/one", "/two")
    assert sum(fs.disk_use().values()) == 3 * 32
    client.write(PATH, 0, b"B")
    client.write("/one", 16, b"C")
    assert [client.read(path)[::16] for path in (PATH, "/one", "/two")] == [b"BA", b"AC", b"AA"]
    assert sum(fs.disk_use().values()) == 3 * 64
    assert all(e.details["original"][0] == e.details["node"] for e in events(fs, "copy"))


def test_a_snapshot_waits_out_a_lease_that_it_cannot_revoke():
    fs, client = cluster(b"data")
    fs.isolate(fs.chunks(PATH)[0].primary)
    client.snapshot(PATH, "/copy")
    assert fs.now > 60
    assert client.read("/copy") == b"data"


@pytest.mark.parametrize(("pause", "replayed"), [(5, "5 log"), (0, "55 log")])
def test_recovery_skips_an_unfinished_checkpoint(pause, replayed):
    fs, client = cluster()
    for n in range(CHECKPOINT_EVERY + 4):
        client.create(f"/many/{n}")
    before = client.list()
    fs.advance(pause)
    fs.restart("master")
    assert f"replays {replayed}" in events(fs, "recovery")[0].text
    assert client.list() == before


def test_a_shadow_that_was_away_catches_up():
    fs, client = cluster(shadows=1)
    fs.isolate("shadow-0")
    client.create("/missed")
    fs.advance(1)
    fs.heal()
    client.create("/seen")
    fs.advance(10)
    assert client.list(shadow=True) == [PATH, "/missed", "/seen"]


@pytest.mark.parametrize("chunkservers", [3, 5])
def test_a_corrupt_replica_is_never_read_and_is_replaced(chunkservers):
    fs, client = cluster(b"precious", chunkservers=chunkservers)
    bad = fs.corrupt(PATH, 2)
    assert len(set(contents(fs))) == 2
    with pytest.raises(MrlabError, match="checksum"):
        client.read(PATH, replica=bad)
    assert {client.read(PATH) for _ in range(10)} == {b"precious"}
    fs.run()
    assert (contents(fs), fs.violations()) == ([b"precious"] * 3, [])


@pytest.mark.parametrize("offset", [0, 8], ids=["overwrite", "append"])
def test_a_later_mutation_does_not_hide_damage(offset):
    fs, client = cluster(b"precious")
    fs.corrupt(PATH, 5, replica=secondaries(fs)[0])
    client.write(PATH, offset, b"P")
    fs.advance(SCAN_EVERY + 60)
    assert contents(fs) == [b"preciousP" if offset else b"Precious"] * 3


def test_with_every_replica_corrupt_a_read_is_an_error():
    fs, client = cluster(b"precious")
    for name in fs.chunks(PATH)[0].replicas:
        fs.corrupt(PATH, replica=name)
    with pytest.raises(MrlabError, match="no good replica"):
        client.read(PATH)
    fs.run()
    assert sum(fs.disk_use().values()) == 3 * 8  # with no replacement, none is erased

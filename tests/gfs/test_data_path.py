import random

import pytest

from mrlab import MrlabError, gfs
from mrlab.gfs.settings import CACHE_LIFE, LINK_RATE, MB
from tests.gfs.helpers import PATH, cluster, contents, events, labels, secondaries, step_until


@pytest.mark.parametrize("seed", range(12))
def test_one_client_sees_what_a_local_file_would_hold(seed):
    chance = random.Random(seed)
    fs, client = cluster(seed=seed, chunk_size=chance.choice([8, 16, 50]))
    model = bytearray()
    for _ in range(25):
        if chance.random() < 0.4:
            data = chance.randbytes(chance.randint(1, fs.chunk_size // 4))
            room = -len(model) % fs.chunk_size
            offset = len(model) + (room if room < len(data) else 0)
            assert client.append(PATH, data) == offset
        else:
            data, offset = chance.randbytes(chance.randint(1, 60)), chance.randrange(150)
            client.write(PATH, offset, data)
        model += bytes(max(0, offset - len(model)))
        model[offset : offset + len(data)] = data
        start, length = chance.randrange(200), chance.randrange(80)
        assert client.read(PATH, start, length) == model[start : start + length]
        fs.advance(chance.choice([0, 0, 70]))
    assert [fs.client().read(PATH, replica=n) for n in range(3)] == [model] * 3
    assert fs.violations() == []


def test_a_write_takes_seven_steps_and_the_next_skips_the_master():
    fs, client = cluster(b"one")
    steps = [e.details["step"] for e in events(fs, "message") if e.details["step"]]
    assert list(dict.fromkeys(steps)) == [1, 2, 3, 4, 5, 6, 7]
    since = fs.steps + 1
    client.write(PATH, 3, b"two")
    assert {e.details["step"] for e in events(fs, "message", since)} == {3, 4, 5, 6, 7}


def test_pushed_bytes_are_not_applied_before_step_4():
    fs, client = cluster(b"old")
    client.write(PATH, 0, b"new", wait=False)
    step_until(fs, step=3, receiver=client.name)
    assert contents(fs) == [b"old"] * 3
    step_until(fs, step=4)
    assert contents(fs) == [b"new", b"old", b"old"]


def test_a_chain_takes_one_transfer_time_and_fanning_out_takes_three():
    def push_time(chain):
        fs, _ = cluster(chunk_size=4 * MB)
        fs.client(chain=chain).write(PATH, 0, bytes(MB))
        return events(fs, "order")[0].time - events(fs, "push")[0].time

    assert push_time(True) == pytest.approx(MB / LINK_RATE, abs=0.012)
    assert push_time(False) == pytest.approx(3 * MB / LINK_RATE, abs=0.012)


def test_locations_are_cached_until_they_expire():
    fs, _ = cluster(b"data")
    reader = fs.client()
    for pause, lookups in [(0, 1), (1, 1), (CACHE_LIFE, 2)]:
        fs.advance(pause)
        assert reader.read(PATH) == b"data"
        assert len(events(fs, "message", label="locate", reply=False)) == lookups


def test_a_reader_uses_a_replica_in_its_own_rack():
    fs, _ = cluster(b"data")
    for rack, servers in fs.racks.items():
        fs.client(rack=rack).read(PATH)
        assert events(fs, "read")[-1].details["node"] in servers


def test_an_exact_fit_is_not_padded_and_one_byte_more_is():
    fs, client = cluster()
    records = [b"AAAA"] * 4 + [b"BBBB"] * 3 + [b"C", b"DDDD"]
    assert [client.append(PATH, r) for r in records] == [0, 4, 8, 12, 16, 20, 24, 28, 32]
    assert contents(fs, 1) == [b"B" * 12 + b"C\0\0\0"] * 3
    assert (29, 32, "inconsistent") in labels(fs)


def test_concurrent_appends_each_land_once_and_whole():
    fs, _ = cluster(chunk_size=32)
    records = [bytes([65 + n]) * (1 + n % 8) for n in range(40)]
    appends = [fs.client().append(PATH, record, wait=False) for record in records]
    offsets = [append.result() for append in appends]
    data = fs.client().read(PATH)
    assert [data[at : at + len(r)] for at, r in zip(offsets, records, strict=True)] == records
    assert len(data.replace(b"\0", b"")) == sum(map(len, records))


def test_a_secondary_waits_for_a_late_serial_number():
    fs, client = cluster(b"....")
    fs.delay(0.2, step=5, to=secondaries(fs)[0])
    client.write(PATH, 0, b"AAAA", wait=False)
    fs.advance(0.05)
    fs.client().write(PATH, 0, b"BBBB")
    fs.run()
    assert contents(fs) == [b"BBBB"] * 3
    assert not events(fs, "retry")


@pytest.mark.parametrize("step", range(1, 8))
def test_an_append_survives_the_loss_of_any_step(step):
    fs, client = cluster()
    fs.drop(step=step)
    offset = client.append(PATH, b"AAAA")
    assert [data[offset:] for data in contents(fs)] == [b"AAAA"] * 3
    assert offset == (4 if step >= 5 else 0)  # from step 5 on, the primary has it already


def test_an_appender_follows_a_file_that_was_deleted_and_made_again():
    fs, client = cluster()
    for _ in range(9):
        client.append(PATH, b"AAAA")
    other = fs.client()
    other.delete(PATH)
    other.create(PATH)
    assert client.append(PATH, b"BBBB") == 0


def test_insisting_on_a_rotten_replica_is_an_error_that_names_the_cure():
    fs, client = cluster(b"data")
    with pytest.raises(MrlabError, match=r"read /file: chunk 1 .* checksum.* without replica="):
        client.read(PATH, replica=fs.corrupt(PATH))
    assert client.read(PATH) == b"data"


def test_an_operation_that_cannot_finish_fails_in_bounded_time():
    fs, client = cluster(b"data")
    fs.crash("rack-0")
    fs.crash("rack-1")
    for call in (lambda: client.read(PATH), lambda: client.append(PATH, b"x")):
        started = fs.now
        with pytest.raises(MrlabError, match="gave up after"):
            call()
        assert fs.now - started < 300


def test_regions_follow_the_table():
    fs, client = cluster(b"AAAA")
    assert labels(fs) == [(0, 4, "defined")]
    client.write(PATH, 4, b"BBBB", wait=False)
    fs.client().write(PATH, 6, b"CCCC", wait=False)
    fs.run()
    assert {label for start, _, label in labels(fs) if start >= 4} == {"consistent"}
    fs.drop(step=5)
    with pytest.raises(MrlabError):
        fs.client(retries=0).write(PATH, 0, b"DD")
    assert labels(fs)[:2] == [(0, 2, "inconsistent"), (2, 4, "defined")]
    client.write(PATH, 0, b"E" * 20)
    assert labels(fs) == [(0, 20, "defined")]


def test_the_default_chunk_has_the_papers_size():
    fs = gfs.FileSystem()
    client = fs.client()
    client.create(PATH)
    data = random.Random(0).randbytes(5 * 2**20)
    client.write(PATH, 0, data)
    assert (fs.chunk_size, len(fs.chunks(PATH))) == (64 * 2**20, 1)
    assert client.read(PATH) == data

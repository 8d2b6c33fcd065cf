import pytest

from mrlab import MrlabError, gfs
from mrlab.gfs import framing
from tests.gfs.helpers import PATH, cluster


def test_every_replica_gives_each_record_once():
    fs, client = cluster(chunk_size=128)
    records = [b"same", b"same", b"", b"\0\0", framing.MARK * 3, *(b"%d" % n for n in range(10))]
    for n, record in enumerate(records):
        fs.drop(step=5 + n % 3)
        gfs.RecordWriter(client, PATH).append(record)
    reader = gfs.RecordReader(fs.client(), PATH)
    assert [reader.read(replica=n) for n in range(3)] == [records] * 3
    assert {piece.kind for piece in reader.scan()} == {"record", "duplicate", "padding"}


def test_a_record_cut_anywhere_is_a_fragment_and_spares_its_neighbours():
    first, cut, last = (framing.frame((0, n), b"record %d" % n) for n in range(3))
    for length in range(1, len(cut)):
        for fragment in (cut[:length], cut[-length:]):
            pieces = list(framing.scan(first + fragment + last))
            assert [piece.kind for piece in pieces] == ["record", "fragment", "record"]


def test_a_reader_can_stop_at_the_last_checkpoint():
    fs, client = cluster(chunk_size=128)
    writer, reader = gfs.RecordWriter(client, PATH), gfs.RecordReader(fs.client(), PATH)
    writer.append(b"one", wait=False)
    assert reader.read(checkpointed=True) == []
    length = writer.checkpoint()
    assert length == len(client.read(PATH)) == writer.checkpoint()
    writer.append(b"two")
    assert (reader.read(checkpointed=True), reader.read()) == ([b"one"], [b"one", b"two"])


def test_ids_stay_unique_after_a_fork():
    fs, client = cluster(chunk_size=128)
    gfs.RecordWriter(client, PATH).append(b"x")
    twin = fs.fork().client(client.name)
    gfs.RecordWriter(twin, PATH).append(b"x")
    assert gfs.RecordReader(twin, PATH).read() == [b"x", b"x"]


def test_a_record_too_large_mentions_the_header():
    _, client = cluster(chunk_size=128)
    with pytest.raises(MrlabError, match="17 bytes and 16 more"):
        gfs.RecordWriter(client, PATH).append(bytes(17))


def test_a_checkpoint_that_failed_can_be_made_again():
    fs, client = cluster(chunk_size=128)
    writer = gfs.RecordWriter(client, PATH)
    writer.append(b"one")
    fs.crash("master")
    with pytest.raises(MrlabError, match="master does not answer"):
        writer.checkpoint()
    fs.restart("master")
    assert writer.checkpoint() == len(client.read(PATH))
    assert gfs.RecordReader(client, PATH).read(checkpointed=True) == [b"one"]

import pytest

from mrlab import MrlabError, gfs
from tests.gfs.helpers import PATH, cluster

BAD_CALLS = [
    ("client.read('/fiel')", "no file '/fiel'. Create it first. Did you mean '/file'"),
    ("client.append('/nope', b'x')", "no file '/nope'"),
    ("client.write('/nope', 0, b'')", "no file '/nope'"),
    ("client.append(PATH, b'12345')", "quarter of a chunk"),
    ("client.append(PATH, b'')", "from 1 to 4 bytes"),
    ("client.append(PATH, 'text')", r"\.encode\(\)"),
    ("client.write(PATH, b'x', 0)", "offset comes before the data"),
    ("client.write(PATH, 0, 7)", "stores bytes"),
    ("client.write(PATH, -1, b'x')", "offset must be"),
    ("client.write(PATH, 10**15, b'x')", "larger chunk_size"),
    ("client.read(PATH, replica='chunkserver-9')", "not a chunkserver"),
    ("client.read('/')", "is a directory"),
    ("client.create(PATH)", "already exists"),
    ("client.create(PATH + '/inside')", "is a file, not a directory"),
    ("client.create('/new', replicas=6)", "6 replicas need 6 chunkservers"),
    ("client.create(None)", "path is text"),
    ("client.create('/a.deleted@x')", "marks deleted files"),
    ("client.rename(PATH, PATH)", "already exists"),
    ("client.snapshot('/nope', '/copy')", "no file"),
    ("client.undelete(PATH)", "no deleted file"),
    ("client.list(shadow=True)", "shadows=1"),
    ("fs.client(client.name, retries=0)", "client-0 already exists"),
    ("fs.chunks('/nope')", "no file"),
    ("fs.crash('mastr')", "Did you mean 'master'"),
    ("fs.crash('primary')", "give the server's name"),
    ("fs.crash(None)", "has none just now"),
    ("fs.crash(client.name)", "isolate"),
    ("fs.drop(step=8)", "steps 1 to 7"),
    ("fs.drop(step=7, to='secondary')", "they go to 'client'"),
    ("fs.drop(to='nobody')", "not a receiver"),
    ("fs.corrupt(PATH, 99)", "has a byte at 99"),
    ("fs.advance(-1)", "0 or more"),
    ("fs.advance(float('inf'))", "less than"),
    ("fs.fork(at=10**6)", "no step"),
    ("fs.inject([('crash', 'master')])", "not a fault"),
    ("gfs.FileSystem(chunkservers=2)", "3 replicas need 3 chunkservers"),
    ("gfs.FileSystem(without=['leases'])", "not a safeguard"),
    ("gfs.FileSystem(chunkservers=10**9)", "up to 500"),
    ("gfs.scenario('duplicates')", "Did you mean 'duplicate'"),
    ("gfs.explore('stale')", "not an anomaly"),
    ("gfs.explore(without=3)", "not a safeguard"),
    ("gfs.explore(reader=lambda path: [])", r"like reader\(client, path\)"),
    ("gfs.play(writer=3)", r"like writer\(client, path, records\)"),
    ("gfs.play(writer=lambda client, path, records: (yield))", "would never run"),
    ("gfs.Fault('crash', 'primary', step=4)", "no use for step=.*after=20"),
    ("gfs.Fault('drop', seconds=3)", "no use for seconds="),
    ("gfs.Fault('corrupt', 'master')", "holds no chunks"),
    ("gfs.Fault('delay')", "seconds must be"),
    ("gfs.RecordReader(fs, PATH)", r"fs\.client\(\)"),
    ("gfs.Register(wait_for=3)", "no more backups"),
    ("gfs.Stripe(bytes(10**6))", "Use a sample"),
    ("gfs.master_limits(memory=0)", "above 0"),
    ("gfs.throughput('read', congestion='no')", "True or False"),
    ("gfs.throughput('reads')", "Did you mean 'read'"),
    ("gfs.throughput('append', clients=33)", "up to 32 clients"),
    ("gfs.throughput('append', clients=[])", "clients is empty"),
    ("gfs.throughput('read', seed=-1)", "seed must be"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS)
def test_a_bad_call_says_why_and_changes_nothing(call, message):
    fs, client = cluster(b"data")
    with pytest.raises(MrlabError, match=message):
        eval(call, {"fs": fs, "client": client, "gfs": gfs, "PATH": PATH})
    assert fs.now < 1
    assert (client.list(), client.read(PATH)) == ([PATH], b"data")
    assert fs.fork().trace == fs.trace


def test_paths_are_tidied():
    fs, client = cluster()
    client.create("logs//today/")
    assert client.list("logs") == ["/logs/today"]
    assert fs.file("out/") == gfs.File(fs, "/out")


def test_users_text_stays_text_in_tables():
    fs, client = cluster(chunk_size=256)
    client.create(path := "/<script>")
    gfs.RecordWriter(client, path).append(b"<script>")
    shown = [fs.chunks(path), fs.chunks(path)[0], fs.regions(path), fs.trace]
    for result in [*shown, gfs.RecordReader(client, path).scan()]:
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()


@pytest.mark.parametrize("call", ["rename", "snapshot"])
def test_a_name_that_is_taken_costs_nobody_a_lease(call):
    fs, client = cluster(b"data")
    client.create("/taken")
    with pytest.raises(MrlabError, match="already exists"):
        getattr(client, call)(PATH, "/taken")
    assert fs.chunks(PATH)[0].primary

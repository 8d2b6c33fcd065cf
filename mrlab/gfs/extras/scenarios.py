"""Ready histories. Each only makes calls and causes faults: the outcome is the protocol's own.

A function's docstring is the story that goes with its history.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from mrlab.gfs.settings import HEARTBEAT, LEASE, MB, SCAN_EVERY
from mrlab.gfs.system.calls import Client
from mrlab.gfs.system.checks import one_of
from mrlab.gfs.system.filesystem import FileSystem, SizesOnly, finish_calls
from mrlab.gfs.system.rows import Rows

PATH = "/file"
Script = Callable[[FileSystem, Client], None]
_SCENARIOS: dict[str, tuple[Script, Callable[..., FileSystem]]] = {}


class Scenario(NamedTuple):
    name: str
    story: str


def scenarios() -> Rows[Scenario]:
    """The names that `scenario` takes, each with what happens in it."""
    stories = (
        Scenario(name, " ".join((inspect.getdoc(script) or "").split()))
        for name, (script, _) in _SCENARIOS.items()
    )
    return Rows(stories, "Scenarios")


def scenario(name: str, *, seed: int = 0) -> FileSystem:
    """A file system in which a named history has just been played, on the file "/file".

    >>> scenario("duplicate").client().read("/file")
    b'AAAAAAAA'
    """
    script, make = _SCENARIOS[one_of("a scenario", name, _SCENARIOS)]
    fs = make(seed=seed)
    fs._story = {"scenario": name, "story": dict(scenarios())[name]}
    client = fs.client()
    client.create(PATH)
    script(fs, client)
    return fs


def _scenario(kind: type[FileSystem] = FileSystem, **options: Any) -> Callable[[Script], Script]:
    def register(script: Script) -> Script:
        _SCENARIOS[script.__name__] = script, partial(kind, **{"chunk_size": 16, **options})
        return script

    return register


def _primary(fs: FileSystem) -> str:
    return str(fs.chunks(PATH)[-1].primary)


def _secondaries(fs: FileSystem) -> list[str]:
    return [name for name in fs.chunks(PATH)[-1].replicas if name != _primary(fs)]


def _miss_a_write(fs: FileSystem, client: Client) -> str:
    """Leave one secondary down, holding b"old!" where the others have b"new!"."""
    client.write(PATH, 0, b"old!")
    fs.crash(absent := _secondaries(fs)[0])
    client.write(PATH, 0, b"new!")
    return absent


# How it is meant to go


@_scenario()
def write(fs: FileSystem, client: Client) -> None:
    """A write goes through its seven steps. The next one skips steps 1 and 2."""
    client.write(PATH, 0, b"hello")
    client.write(PATH, 5, b" world")


@_scenario()
def append(fs: FileSystem, client: Client) -> None:
    """Two clients append at once, and the primary gives each record an offset of its own."""
    for record in (b"AAAA", b"BBBB"):
        fs.client().append(PATH, record, wait=False)
    finish_calls(fs)


@_scenario()
def lease(fs: FileSystem, client: Client) -> None:
    """A lease in use is renewed by heartbeat. Left idle it runs out; the next has a new version."""
    client.write(PATH, 0, b"one")
    fs.advance(LEASE + 2 * HEARTBEAT)
    client.write(PATH, 3, b"two")


@_scenario()
def repair(fs: FileSystem, client: Client) -> None:
    """A chunkserver dies. The master misses its heartbeats, and has its chunk copied."""
    client.write(PATH, 0, b"keep me")
    fs.crash(_secondaries(fs)[0])
    fs.run()


# Anomalies


@_scenario()
def duplicate(fs: FileSystem, client: Client) -> None:
    """An append succeeds, but the reply is lost. The client retries: every replica has it twice."""
    fs.drop(step=7)
    client.append(PATH, b"AAAA")


@_scenario()
def padding(fs: FileSystem, client: Client) -> None:
    """The fifth record does not fit, so the chunk is padded and the record starts a new one."""
    for record in (b"AAAA", b"BBBB", b"CCC", b"DDD", b"EEEE"):
        client.append(PATH, record)


@_scenario()
def hole(fs: FileSystem, client: Client) -> None:
    """One secondary misses an append. The retry goes after it, and leaves that replica a hole."""
    fs.drop(step=5, to="secondary")
    client.append(PATH, b"AAAA")


@_scenario()
def replicas_differ(fs: FileSystem, client: Client) -> None:
    """A fails on one replica, B succeeds, A is retried. Two replicas hold A B A, and one B A."""
    fs.drop(step=5, to="secondary")
    client.append(PATH, b"AAAA", wait=False)
    fs.advance(0.1)
    fs.client().append(PATH, b"BBBB")
    finish_calls(fs)


@_scenario()
def failed_but_readable(fs: FileSystem, client: Client) -> None:
    """A write fails, and is not undone. One read gives the new bytes, and the next the old."""
    client.write(PATH, 0, b"old!")
    fs.drop(step=5, to=(missed := _secondaries(fs)[0]))
    fs.client(retries=0).write(PATH, 0, b"new!", wait=False)
    finish_calls(fs)
    client.read(PATH, replica=_primary(fs))
    client.read(PATH, replica=missed)


@_scenario()
def mixture(fs: FileSystem, client: Client) -> None:
    """Two writes cross a chunk boundary, and each comes last in one chunk. Both succeed."""
    client.write(PATH, 0, b"." * 32)
    client.write(PATH, 12, b"AAAAAAAA", wait=False)
    while (event := fs.step()) and event.details["step"] != 7:
        pass
    fs.delay(0.5, step=3)  # between its two chunks, A is overtaken
    fs.client().write(PATH, 12, b"BBBBBBBB")
    finish_calls(fs)


@_scenario()
def overwritten_append(fs: FileSystem, client: Client) -> None:
    """Two clients find the end of the file and write there. Record append exists to stop this."""
    other = fs.client()
    client.write(PATH, 0, b"log:")
    end, others_end = len(client.read(PATH)), len(other.read(PATH))
    client.write(PATH, end, b"AAAA")
    other.write(PATH, others_end, b"BBBB")


@_scenario()
def stale_read(fs: FileSystem, client: Client) -> None:
    """A replica misses a write. A reader with cached locations gets old bytes, until it reopens."""
    client.write(PATH, 0, b"old!")
    reader, stale = fs.client(), _secondaries(fs)[0]
    reader.read(PATH)
    fs.isolate(stale, only_from="master")
    fs.isolate(stale, only_from=_primary(fs))
    client.write(PATH, 0, b"new!")
    reader.read(PATH, replica=stale)
    reader.reopen(PATH)
    reader.read(PATH)


@_scenario()
def stall(fs: FileSystem, client: Client) -> None:
    """The primary is cut off. Reads go on, but writes wait until its lease has run out."""
    client.write(PATH, 0, b"old!")
    fs.isolate(_primary(fs))
    client.write(PATH, 0, b"new!", wait=False)
    fs.advance(LEASE / 2)
    fs.client().read(PATH)
    finish_calls(fs)


@_scenario(shadows=1)
def shadow_lag(fs: FileSystem, client: Client) -> None:
    """A shadow master does not list a file that was just created. A second later it does."""
    client.list(shadow=True)
    fs.advance(1)
    client.list(shadow=True)


@_scenario(shadows=1)
def master_down(fs: FileSystem, client: Client) -> None:
    """With the master down no file can be made. Cached leases and the shadow still serve."""
    client.write(PATH, 0, b"old!")
    fs.crash("master")
    client.write(PATH, 0, b"new!")
    fs.client().read(PATH)
    client.create("/other", wait=False)
    finish_calls(fs)


@_scenario()
def locations_unknown(fs: FileSystem, client: Client) -> None:
    """A restarted master has the file in its log. A read waits for chunkservers to report."""
    client.write(PATH, 0, b"here")
    fs.restart("master")
    fs.client().read(PATH)


@_scenario()
def hidden_rot(fs: FileSystem, client: Client) -> None:
    """A byte rots in a chunk that nobody reads. The replica counts as good until a scan."""
    client.write(PATH, 0, b"precious")
    fs.corrupt(PATH, 3)
    fs.advance(SCAN_EVERY)
    fs.run()


@_scenario()
def lost_chunk(fs: FileSystem, client: Client) -> None:
    """Two replicas die, and the third has rotted. The reader gets an error, not wrong bytes."""
    client.write(PATH, 0, b"precious")
    fs.corrupt(PATH, 3, replica=_primary(fs))
    for name in _secondaries(fs):
        fs.crash(name)
    client.read(PATH, wait=False)
    finish_calls(fs)


@_scenario()
def only_stale_left(fs: FileSystem, client: Client) -> None:
    """Every current replica is down. A stale one comes back, and the master will not use it."""
    stale = _miss_a_write(fs, client)
    for name in fs.chunks(PATH)[0].replicas:
        fs.crash(name)
    fs.advance(5 * HEARTBEAT)
    fs.restart(stale)
    fs.client().read(PATH, wait=False)
    finish_calls(fs)


@_scenario()
def space_held(fs: FileSystem, client: Client) -> None:
    """An hour after a delete, the replicas are all still there. They stay for three days."""
    client.write(PATH, 0, b"regret")
    client.delete(PATH)
    fs.advance(3600)


@_scenario()
def copy_on_write(fs: FileSystem, client: Client) -> None:
    """A snapshot copies nothing. The first write after it waits for a copy; the second doesn't."""
    client.write(PATH, 0, b"before")
    client.snapshot(PATH, "/snapshot")
    client.write(PATH, 0, b"after!")
    client.write(PATH, 6, b"!")


@_scenario(SizesOnly, chunk_size=4 * MB, chunkservers=12)
def hot_chunk(fs: FileSystem, client: Client) -> None:
    """Twelve clients read a one-chunk file. Three chunkservers do the work, and nine stand idle."""
    client.write(PATH, 0, bytes(MB))
    for _ in range(12):
        fs.client().read(PATH, wait=False)
    finish_calls(fs)


@_scenario(SizesOnly, chunk_size=64 * MB, chunkservers=12)
def append_ceiling(fs: FileSystem, client: Client) -> None:
    """Eight clients append to one file. All their bytes go through one chunk's three servers."""
    for appender in [fs.client() for _ in range(8)] * 2:
        appender.append(PATH, bytes(MB), wait=False)
    finish_calls(fs)


# With a safeguard switched off


@_scenario(without="lease_wait")
def without_lease_wait(fs: FileSystem, client: Client) -> None:
    """The master loses touch with a primary and does not wait. Now the chunk has two."""
    client.write(PATH, 0, b"....")
    fs.isolate(old := _primary(fs), only_from="master")
    fs.isolate(old, only_from=(other := fs.client()).name)
    other.write(PATH, 0, b"BBBB")
    client.write(PATH, 0, b"AAAA")


@_scenario(without="versions")
def without_versions(fs: FileSystem, client: Client) -> None:
    """A chunkserver comes back having missed a write, and the master takes its replica as good."""
    fs.restart(stale := _miss_a_write(fs, client))
    fs.advance(0.1)
    fs.client().read(PATH, replica=stale)


@_scenario(without="checksums")
def without_checksums(fs: FileSystem, client: Client) -> None:
    """A byte rots, and a reader is given it with no error."""
    client.write(PATH, 0, b"pay 100")
    client.read(PATH, replica=fs.corrupt(PATH, 4))

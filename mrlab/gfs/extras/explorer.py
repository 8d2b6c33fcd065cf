"""Searching fault schedules for an anomaly, a broken invariant or a reader's mistake."""

import inspect
import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from mrlab.display import Table, Tabular, plural, short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.judging.anomalies import ANOMALIES
from mrlab.gfs.judging.invariants import CALM
from mrlab.gfs.settings import LEASE, MB
from mrlab.gfs.system.calls import Client
from mrlab.gfs.system.checks import checked_safeguards, one_of
from mrlab.gfs.system.faults import LABELS, Fault
from mrlab.gfs.system.filesystem import FileSystem, SizesOnly, is_up
from mrlab.gfs.system.records import RecordReader, RecordWriter

Writer = Callable[[Client, str, list[bytes]], object]
Reader = Callable[[Client, str], Iterable[bytes]]
CHUNK_SIZE = 256
LOG = "/log"
PAUSES = (0, 0, 0, 0.002, 0.3, 2, 20, 20, 65)


@dataclass(frozen=True, repr=False)
class Search(Tabular):
    """What `explore` found. `play(faults, seed=seed, ...)` gives the history in `fs` again.

    "hot_chunk" and "append_ceiling" are the exceptions: they take a crowd that `play` lacks.
    """

    found: bool
    _tried: int
    text: str
    seed: int | None = None
    faults: tuple[Fault, ...] = ()
    fs: FileSystem | None = None

    def __bool__(self) -> bool:
        return self.found

    def _repr_table_(self) -> Table:
        if not self.found:
            return Table(self.text, [], [])
        title = f"Found in schedule {self._tried:,} (seed {self.seed}): {self.text}"
        note = "" if self.faults else "It needs no fault at all."
        return Table(title, ["faults that it takes"], [[repr(f)] for f in self.faults], note)


def play(
    faults: Iterable[Fault] = (),
    *,
    seed: int = 0,
    without: str | Iterable[str] = (),
    writer: Writer | None = None,
) -> FileSystem:
    """Run a workload under `faults`, then fix everything and let repairs end.

    The workload is `writer(client, "/log", records)`, or else a mix of three clients' calls.

    >>> fs = play([Fault("drop", "client", step=7, times=3)])
    >>> "duplicate" in [anomaly.name for anomaly in fs.anomalies()]
    True
    """
    _check_function("writer", writer, "client, path, records")
    return _play(faults, seed, without, writer)[0]


def explore(
    anomaly: str | None = None,
    *,
    schedules: int = 200,
    seed: int = 0,
    without: str | Iterable[str] = (),
    writer: Writer | None = None,
    reader: Reader | None = None,
) -> Search:
    """Try seeded fault schedules until one shows `anomaly`, or else a broken invariant; shrink it.

    Given `writer(client, path, records)` or `reader(client, path)`, it looks instead for a
    schedule under which the reader does not return each record exactly once. The one that is
    left out is `RecordWriter` or `RecordReader`.
    """
    if anomaly is not None:
        one_of("an anomaly", anomaly, ANOMALIES)
    _check_function("writer", writer, "client, path, records")
    _check_function("reader", reader, "client, path")
    if reader or (writer and not anomaly):
        writer, reader = writer or _write_records, reader or _read_records
    trial = _Trial(anomaly, checked_safeguards(without), writer, reader)
    first = whole_number("seed", seed, least=0)
    for tried in range(1, whole_number("schedules", schedules, least=1) + 1):
        seed = first + tried - 1
        faults = random_faults(seed, 120 if writer else 200)
        if trial.outcome(faults, seed)[0]:
            faults = trial.shrink(faults, seed)
            text, fs = trial.outcome(faults, seed)
            return Search(True, tried, text, seed, tuple(faults), fs)
    return Search(False, schedules, f"Nothing found in {plural(schedules, 'fault schedule')}.")


def _check_function(name: str, function: Callable[..., object] | None, parameters: str) -> None:
    if function is None:
        return
    try:
        inspect.signature(function).bind(*parameters.split())
    except (TypeError, ValueError):
        raise MrlabError(
            f"{name} must be a function like {name}({parameters}), but it is {short(function)}."
        ) from None
    if name == "writer" and inspect.isgeneratorfunction(function):
        raise MrlabError("This writer yields, so it would never run. Call client.append instead.")


@dataclass
class _Trial:
    anomaly: str | None
    without: str | Iterable[str]
    writer: Writer | None
    reader: Reader | None

    def outcome(self, faults: list[Fault], seed: int) -> tuple[str, FileSystem]:
        """What this schedule shows of what is looked for, or nothing; and its history."""
        fs, all_written = _play(faults, seed, self.without, self.writer, self.anomaly)
        if self.anomaly:
            texts = [seen.text for seen in fs.anomalies() if seen.name == self.anomaly]
        elif self.reader:
            texts = [_misread(fs, self.reader, _records(seed), all_written)]
        else:
            texts = [f"{broken.name}: {broken.text}" for broken in fs.violations()]
        return next(iter(texts), ""), fs

    def shrink(self, faults: list[Fault], seed: int) -> list[Fault]:
        """Leave faults out, and make the others milder, for as long as the finding stays."""
        while True:
            simpler = (
                [*faults[:n], *stand_in, *faults[n + 1 :]]
                for n, fault in enumerate(faults)
                for stand_in in [[], *([milder] for milder in _milder(fault))]
            )
            better = next((one for one in simpler if self.outcome(one, seed)[0]), None)
            if better is None:
                return faults
            faults = better


def _milder(fault: Fault) -> list[Fault]:
    options = replace(fault, times=1), replace(fault, after=0)
    return [option for option in options if option != fault]


def random_faults(seed: int, horizon: int) -> list[Fault]:
    chance = random.Random(f"faults {seed}")
    servers = ["primary", "secondary", *(f"chunkserver-{chance.randrange(5)}" for _ in range(2))]

    def one() -> Fault:
        after = chance.randrange(horizon)
        action = chance.choice(["crash", "crash", "isolate", "drop", "drop", "delay", "corrupt"])
        if action == "corrupt":
            return Fault(action, chance.choice(servers), after=after)
        if action in ("crash", "isolate"):
            target = chance.choice([*servers, *servers, "master", "master", "rack-0", "rack-1"])
            seconds = chance.choice([1, 10, 30, 90, 250])
            other = chance.choice([None, "master", servers[-1]]) if action == "isolate" else None
            return Fault(action, target, after=after, seconds=seconds, only_from=other)
        step = chance.choice([None, None, None, 2, 3, 4, 5, 5, 6, 7])
        return Fault(
            action,
            after=after,
            step=step,
            label=None if step else chance.choice([None, *LABELS[LABELS.index("new_version") :]]),
            times=chance.choice([1, 1, 2, 4, 10]),
            seconds=chance.choice([0.1, 0.7, 3, 12, 70]) if action == "delay" else None,
        )

    faults = [one() for _ in range(chance.randint(1, 6))]
    after = chance.randrange(horizon // 2)
    # Independent faults rarely line up, so some schedules also get a bad day.
    match chance.randrange(8):
        case 0:  # one server is away for a while, and then the power fails
            faults.append(Fault("crash", "secondary", after=after, seconds=120))
            faults += [Fault("crash", f"rack-{n}", after=after + 70, seconds=400) for n in (0, 1)]
        case 1:  # a server loses touch with its fellows, while clients can still reach it
            others = ("master", "rack-0", "rack-1")
            faults += [
                Fault("isolate", "secondary", after=after, seconds=90, only_from=other)
                for other in others
            ]
    return sorted(faults, key=lambda fault: fault.after)


def _play(
    faults: Iterable[Fault],
    seed: int,
    without: str | Iterable[str],
    writer: Writer | None,
    anomaly: str | None = None,
) -> tuple[FileSystem, bool]:
    crowd = anomaly in ("hot_chunk", "append_ceiling") and not writer
    kind, size = (SizesOnly, 8 * MB) if crowd else (FileSystem, CHUNK_SIZE)
    fs = kind(chunk_size=size, seed=seed, without=without, shadows=1)
    clients = [fs.client(), fs.client(), fs.client(retries=1)]
    clients[0].create(LOG)
    fs.inject(faults)
    all_written = True
    if writer:
        all_written = _write(fs, writer, _records(seed))
    elif crowd:
        _crowd(fs)
    else:
        _mixed_calls(fs, clients, random.Random(f"calls {seed}"))
    while fs._world.unfinished:
        fs._world.next_moment()
    fs.heal()
    for name in fs._world.network.nodes:
        if not is_up(fs, name):
            fs.restart(name)
    fs.run()
    fs.advance(LEASE + CALM)  # until the last lease has run out, and then all has been calm
    return fs, all_written


def _mixed_calls(fs: FileSystem, clients: list[Client], chance: random.Random) -> None:
    """Mostly appends, writes and reads that overlap in time, with some changes of name."""
    clients[0].create("/table", wait=False)
    reader = fs.client()  # it never writes, so nothing refreshes its cache
    fs.advance(0.01)
    for n in range(14):
        client, other = chance.sample(clients, 2)
        path, letter = chance.choice(["/table", "/table", "/copy"]), bytes([ord("a") + n])
        match chance.choices(range(8), weights=[8, 3, 4, 2, 1, 1, 1, 1])[0]:
            case 0:
                record = letter * chance.randint(1, 48)
                RecordWriter(client, LOG).append(record, wait=False)
            case 1:
                offset = chance.choice([0, CHUNK_SIZE - 8])
                client.write(path, offset, letter * 16, wait=False)
                other.write(path, offset, letter.upper() * 16, wait=False)
            case 2:
                client.read(chance.choice([LOG, LOG, path]), wait=False)
            case 3:
                client.snapshot(chance.choice([LOG, "/table"]), "/copy", wait=False)
                fs.advance(0.05)
                other.list(shadow=True, wait=False)
            case 4:
                client.delete(path, wait=False)
            case 5:
                client.undelete(path, wait=False)
            case 6:
                client.rename("/copy", f"/old/{n}", wait=False)
            case 7:
                _write_at_the_end(fs, [client, other], path, letter)
        fs.advance(pause := chance.choice(PAUSES))
        for replica in range(2 if pause > 1 else 0):
            reader.read(LOG, 0, CHUNK_SIZE, replica=replica, wait=False)


def _write_at_the_end(fs: FileSystem, clients: list[Client], path: str, data: bytes) -> None:
    reads = [client.read(path, wait=False) for client in clients]
    fs.advance(0.05)
    for client, read in zip(clients, reads, strict=True):
        if read.done and not read._call.refusal:
            client.write(path, len(read.result()), data, wait=False)


def _crowd(fs: FileSystem) -> None:
    for client in [fs.client() for _ in range(16)] * 2:
        client.append(LOG, bytes(MB // 8), wait=False)
    fs.advance(2)
    for name in fs._world.clients:
        fs.client(name).read(LOG, wait=False)


def _records(seed: int) -> list[bytes]:
    """Some are equal on purpose: two payments of the same amount are not a duplicate."""
    chance = random.Random(f"records {seed}")
    records = [b"%s paid %d" % (chance.choice([b"A", b"BB"]), n) for n in range(12)]
    return [*records, *chance.sample(records, 2), records[-1]]


def _write(fs: FileSystem, writer: Writer, records: list[bytes]) -> bool:
    """Whether the writer got through. That GFS gives up on it is no mistake of the writer's."""
    try:
        writer(fs.client("client-0"), LOG, list(records))
    except MrlabError as error:
        if not any(error is call.gave_up for call in fs._world.calls):
            raise
        return False
    return True


def _misread(fs: FileSystem, reader: Reader, records: list[bytes], all_written: bool) -> str:
    if not _readable(fs):
        return ""  # the faults destroyed every replica of a chunk, which no reader can help
    try:
        read = Counter(reader(fs.client(), LOG))
    except Exception as error:
        return f"the reader raised {type(error).__name__}: {error}"
    if strays := [thing for thing in read if not isinstance(thing, bytes)]:
        return f"the reader returned {short(strays[0])} as a record, but each must be bytes"
    written = Counter(records)
    wrong = [*(read - written), *(written - read if all_written else ())]
    if not wrong:
        return ""
    return (
        f"{short(wrong[0])} was written {plural(written[wrong[0]], 'time')}, "
        f"and the reader returned it {plural(read[wrong[0]], 'time')}"
    )


def _readable(fs: FileSystem) -> bool:
    disks = fs._world.witness.disks
    return all(
        any(not disks[server].rot[chunk.handle] for server in chunk.replicas)
        for chunk in fs.chunks(LOG)
        if chunk.version and fs._world.settings.has("checksums")
    )


def _write_records(client: Client, path: str, records: list[bytes]) -> None:
    writer = RecordWriter(client, path)
    for record in records:
        writer.append(record)


def _read_records(client: Client, path: str) -> list[bytes]:
    return RecordReader(client, path).read()

"""Lesson 10's exercises: record append."""

from itertools import count
from zlib import crc32

from mrlab import gfs

from .cases import for_all, generated, some
from .checker import Mistake, exercise, expect, require

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "same_offset": "Both saw an empty file, so both wrote at 0. Ann's record is gone without a "
    "trace.",
    "mixture": "In each chunk, the write that comes last covers the other.",
    "failed_write": "The primary and one secondary applied it, and GFS never undoes a mutation.",
}


def frame(record_id, record):
    body = b"%d %s" % (record_id, record)
    return b"\n%08x %s\n" % (crc32(body), body)


def write_all(client, path, records):
    for record_id, record in enumerate(records):
        client.append(path, frame(record_id, record))


def valid_records(data):
    for line in data.split(b"\n"):
        checksum, _, body = line.partition(b" ")
        if checksum == b"%08x" % crc32(body):
            record_id, _, record = body.partition(b" ")
            yield int(record_id), record


def _log_holding(data, chunk_size, seed=0):
    fs = gfs.FileSystem(chunk_size=chunk_size, seed=seed)
    client = fs.client()
    client.create("/log")
    if data:
        client.write("/log", 0, data)
    return fs, client


_APPENDS = [
    (end, size, chunk_size)
    for chunk_size in (16, 20)
    for end in range(3 * chunk_size + 2)
    for size in range(1, chunk_size // 4 + 1)
]


def _first_fit(end, size, chunk_size):
    """What GFS does. A test holds the two together, since asking GFS each time would be slow."""
    return next(at for at in count(end) if at // chunk_size == (at + size - 1) // chunk_size)


@exercise(
    hints=[
        "`end % chunk_size` bytes of the last chunk are in use.",
        "If the record fits in the room, it lands at `end`. If not, the room is padded, and the "
        "record lands just after it.",
    ],
    solution="""
        def landing(end, size, chunk_size):
            room = chunk_size - end % chunk_size
            return end if size <= room else end + room
    """,
    mistakes=[
        Mistake(
            "There, the record would lie across two chunks.",
            swap=("end if size <= room else end + room", "end"),
        ),
        Mistake(
            "This record fills the chunk exactly, and that counts as fitting.",
            swap=("size <= room", "size < room"),
        ),
        Mistake(
            "This file already has more than one chunk. Use `%` to find how much of the last one "
            "is in use.",
            swap=("end % chunk_size", "end"),
        ),
        Mistake(
            "When the last chunk is full, or there is none, a whole new chunk is free.",
            swap=("end if size <= room", "end if size <= -end % chunk_size"),
        ),
        Mistake(
            "The next chunk is not always the second one. Count on from `end`.",
            swap=("end + room", "chunk_size"),
        ),
    ],
    praise="Padding is always shorter than the record that caused it, so less than a quarter of a "
    "chunk is ever wasted on it.",
)
def landing(landing):
    @for_all(_APPENDS)
    def _(end, size, chunk_size):
        wanted = _first_fit(end, size, chunk_size)
        expect("The offset", landing(end, size, chunk_size), wanted)


@exercise(
    hints=[
        "Every replica must apply the record, and yet the client must not hear so. Which step "
        "comes after all of them have applied it?",
        "Three copies take three tries, and the last try must succeed.",
    ],
    solution="""
        def sabotage(fs):
            fs.drop(step=7, times=2)
    """,
    mistakes=[
        Mistake(
            "The client tried again, but the lost tries had not been applied anywhere. Lose a "
            "later step.",
            swap=("step=7", "step=4"),
        ),
        Mistake(
            "Secondaries that miss step 5 get a hole, not a copy. Let them apply the record first.",
            swap=("step=7", "step=5"),
        ),
        Mistake(
            "The try that succeeds leaves a copy too, so lose one message fewer.",
            swap=("times=2", "times=3"),
        ),
        Mistake(
            "That made one try fail, and you need two to. (Each try has two messages of step 6, "
            "and one of step 7.)",
            swap=("times=2", "times=1"),
        ),
    ],
    praise="Every server did just as it was asked. Lost replies are all that it takes.",
)
def sabotage(sabotage):
    @for_all(range(4))
    def _(seed):
        fs, client = _log_holding(b"", 16, seed)
        sabotage(fs)
        require(not client.read("/log"), "Only lose messages. The check does the appending.")
        client.append("/log", b"AAAA")
        held = sorted(fs.chunks("/log")[0].replicas.values())
        expect("What the replicas hold", held, [b"AAAA" * 3] * 3)


def _tries(chance, size):
    payments = [b"Ann paid 5", b"Ann paid 5", b"Bob paid 9", b"Cy paid 2"]
    records = [(n, chance.choice(payments)) for n in [0, 1, 2, 10, 3, 1_000][: 2 + size // 3]]
    return some(chance, records, size + 2, least=2)


@exercise(
    hints=[
        "A duplicate can be any distance from its original. What must the reader remember?",
        "Keep a set of all the ids that you have met, and skip a record whose id is in it.",
    ],
    solution="""
        def read_once(client, path):
            seen = set()
            for record_id, record in valid_records(client.read(path)):
                if record_id not in seen:
                    seen.add(record_id)
                    yield record
    """,
    mistakes=[
        Mistake(
            "Two records have the same bytes, under two ids, and you dropped one. Compare ids, "
            "not contents.",
            code="""
                def read_once(client, path):
                    return dict.fromkeys(r for _, r in valid_records(client.read(path)))
            """,
        ),
        Mistake(
            "The duplicate got through. Other records can land between a try and its retry.",
            swap=("seen.add(record_id)", "seen = {record_id}"),
        ),
        Mistake(
            "Ids need not rise through the file: with several writers, a record can land after "
            "one with a higher id. Remember every id that you have met.",
            swap=("record_id not in seen", "record_id > max(seen, default=-1)"),
        ),
        Mistake(
            "Nothing came out. Yield a record when you have not met its id before.",
            swap=("not in seen", "in seen"),
        ),
    ],
    praise="It also came through 10 schedules of crashes, cuts and lost messages.",
)
def read_once(read_once):
    client, files = gfs.FileSystem(chunk_size=8_192).client(), count()
    far_apart = [(n, b"paid") for n in [*range(150), 0]]

    @for_all([*generated(_tries, 36), far_apart], note="Each is `(id, record)`.")
    def _(appended):
        junk = [b"", b"\0\0\0", frame(999, b"cut short")[:-4]]
        data = b"".join(frame(*one) + junk[n % 3] for n, one in enumerate(appended))
        path = f"/log-{next(files)}"
        client.create(path)
        client.write(path, 0, data)
        wanted = [one[1] for n, one in enumerate(appended) if one not in appended[:n]]
        expect("The output", list(read_once(client, path)), wanted)

    @for_all([10], timeout=10)
    def _(schedules):
        search = gfs.explore(writer=write_all, reader=read_once, schedules=schedules)
        require(not search.found, f"Under the faults `{list(search.faults)}`, {search.text}.")

"""Lesson 10's exercises: record append."""

from zlib import crc32

from mrlab import gfs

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


def _log_holding(data, chunk_size):
    fs = gfs.FileSystem(chunk_size=chunk_size)
    client = fs.client()
    client.create("/log")
    if data:
        client.write("/log", 0, data)
    return fs, client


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
            "The next chunk is not always the second one. Count on from `end`.",
            swap=("end + room", "chunk_size"),
        ),
    ],
    praise="Padding is always shorter than the record that caused it, so less than a quarter of a "
    "chunk is ever wasted on it.",
)
def landing(landing):
    for end, size, chunk_size in [(4, 4, 16), (14, 4, 16), (12, 4, 16), (18, 3, 16), (58, 5, 20)]:
        _, client = _log_holding(b"." * end, chunk_size)
        wanted = client.append("/log", b"A" * size)
        expect(f"`landing{end, size, chunk_size}`", landing(end, size, chunk_size), wanted)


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
    fs, client = _log_holding(b"", 16)
    sabotage(fs)
    client.append("/log", b"AAAA")
    held = sorted(fs.chunks("/log")[0].replicas.values())
    expect("What the replicas hold", held, [b"AAAA" * 3] * 3)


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
            "Ann paid 5 twice, under two ids, and you dropped one. Compare ids, not contents.",
            code="""
                def read_once(client, path):
                    return dict.fromkeys(r for _, r in valid_records(client.read(path)))
            """,
        ),
        Mistake(
            "The duplicate got through. Other records can land between a try and its retry, as "
            "Bob's did between Ann's two.",
            swap=("seen.add(record_id)", "seen = {record_id}"),
        ),
        Mistake(
            "Nothing came out. Yield a record when you have not met its id before.",
            swap=("not in seen", "in seen"),
        ),
    ],
    praise="It also came through 10 schedules of crashes, cuts and lost messages.",
)
def read_once(read_once):
    records = [(0, b"Ann paid 5"), (1, b"Bob paid 9"), (0, b"Ann paid 5"), (2, b"Ann paid 5")]
    _, client = _log_holding(b"\0\0\0".join(frame(*record) for record in records), 256)
    got, wanted = list(read_once(client, "/log")), [b"Ann paid 5", b"Bob paid 9", b"Ann paid 5"]
    expect(f"For the ids and records `{records}`, the output", got, wanted)
    search = gfs.explore(writer=write_all, reader=read_once, schedules=10)
    require(not search.found, f"Under the faults `{list(search.faults)}`, {search.text}.")

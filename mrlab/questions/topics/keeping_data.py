"""Lesson 11: keeping data alive."""

from mrlab.errors import MrlabError
from mrlab.gfs import FileSystem
from mrlab.gfs.settings import HEARTBEAT, LEASE
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, believing
from mrlab.questions.prose import table
from mrlab.questions.question import GfsAndStart
from mrlab.questions.storage import BY_HANDLE, PATH, events, file_of, numbers_of

BLOCK = 16  # the bytes under one checksum, in a chunk as small as these


def repair_order(dice: Dice) -> Draft | None:
    fs = FileSystem(chunkservers=6, racks=1, chunk_size=4, seed=dice.between(0, 9999))
    paths = [f"/{letter}" for letter in "abcde"]
    client = fs.client()
    for path in paths:
        client.create(path)
        client.write(path, 0, b"data")
    holders = {c.handle: numbers_of(sorted(c.replicas)) for p in paths for c in fs.chunks(p)}
    urgent = dice.between(2, 5)
    dead = sorted(dice.sample(holders[urgent], 2))
    missing = {handle: len(set(dead) & set(held)) for handle, held in holders.items()}
    if not (others := [handle for handle in missing if missing[handle] and handle != urgent]):
        return None
    deleted = dice.pick(others)
    client.delete(paths[deleted - 1])
    # Wait out the leases, and stop just before the master counts heartbeats, to miss both at once.
    fs.advance(LEASE + 2 * HEARTBEAT - 0.01 - fs.now)
    at = fs.steps
    for number in dead:
        fs.crash(f"chunkserver-{number}")
    fs.run()
    if len({event.time for event in fs.trace.events if event.kind == "declared_dead"}) > 1:
        return None  # a late heartbeat made the master learn of one death before the other
    copied = [clone["handle"] for clone in events(fs, "clone", after=at)]

    def order(
        by_number: bool = False, finish: bool = False, equal: bool = False, never: bool = False
    ) -> list[int]:
        short, copies = {h: n for h, n in missing.items() if not (never and h == deleted)}, []
        while waiting := [handle for handle in short if short[handle]]:
            handle = min(
                waiting, key=lambda h: (h == deleted and not equal, 0 if by_number else -short[h])
            )
            count = short[handle] if finish else 1
            copies += [handle] * count
            short[handle] -= count
        return copies

    return Draft(
        text=[
            "Each of these GFS chunks should have three replicas. All six chunkservers are in one "
            f"rack. The file of chunk {deleted} was deleted a minute ago.",
            table(["Chunk", "On chunkservers"], holders.items()),
            f"The master learns that chunkservers {dead[0]} and {dead[1]} are both dead. It makes "
            "one new replica at a time, and each time chooses the most urgent chunk. Between "
            "equally urgent chunks, it takes the lower number. No client is waiting.",
            "Which chunk does it copy each time, until every chunk has three replicas again?",
        ],
        form="numbers",
        answer=copied,
        explanation=[
            table(["Chunk", "Replicas left"], [(h, 3 - n) for h, n in missing.items()]),
            "A chunk with one replica goes first. When it has two, it takes its turn with the "
            f"rest. Chunk {deleted} comes last, since its file is deleted. It is still copied, "
            "because the file can be brought back for three days.",
        ],
        mistakes=believing(
            order,
            {
                "by_number": "A chunk with one replica left is more urgent than a chunk with two.",
                "finish": "When a chunk has two replicas again, it waits its turn with the rest.",
                "equal": "The chunks of a deleted file come after all the others.",
                "never": "A deleted file is only hidden for now, so its chunk is still repaired.",
            },
        ),
        source=GfsAndStart(fs, at),
    )


def checksum_blocks(dice: Dice) -> Draft | None:
    rot = sorted(BLOCK * block + dice.between(0, BLOCK - 1) for block in dice.sample(range(8), 2))
    reads = {name: (dice.between(0, 107), dice.between(4, 20)) for name in "ABCDEF"}

    def failing(
        exact: bool = False, first: bool = False, whole: bool = False, onwards: bool = False
    ) -> set[str]:
        def fails(start: int, length: int, bad: int) -> bool:
            unit, last = 1 if exact else BLOCK, start if first else start + length - 1
            return whole or (
                (onwards or start // unit <= bad // unit) and bad // unit <= last // unit
            )

        return {name for name, read in reads.items() if any(fails(*read, bad) for bad in rot)}

    if not 0 < len(failing()) < 5 or failing() == failing(exact=True):
        return None  # too easy
    fs = FileSystem(chunkservers=3, chunk_size=128)
    file_of(fs, 128)
    at = fs.steps
    for offset in rot:
        server = fs.corrupt(PATH, offset)
    futures = {name: fs.fork() for name in reads}
    refused = {name for name in reads if _is_refused(futures[name], server, *reads[name])}

    def row(name: str, start: int, length: int) -> tuple[object, ...]:
        last = start + length - 1
        blocks = list(range(start // BLOCK, last // BLOCK + 1))
        return name, f"{start} to {last}", blocks, "refused" if name in refused else "sent"

    return Draft(
        text=[
            f"A chunkserver has a replica of 128 bytes, with a checksum for each block of {BLOCK} "
            f"bytes. Offsets count from 0. The bytes at offsets {rot[0]} and {rot[1]} have rotted, "
            "and nobody knows it yet.",
            table(["Read", "Offset", "Bytes"], [(name, *read) for name, read in reads.items()]),
            "Take each read by itself, as if it were the first. Which of them would the "
            "chunkserver refuse?",
        ],
        form="set",
        answer=refused,
        explanation=[
            "A chunkserver checks every block that a read touches, and only those. Counting from "
            f"0, the rot is in blocks {rot[0] // BLOCK} and {rot[1] // BLOCK}.",
            table(["Read", "Bytes", "Blocks", "Result"], [row(n, *r) for n, r in reads.items()]),
        ],
        mistakes=believing(
            failing,
            {
                "exact": "A checksum covers a whole block, so good bytes beside the rot fail too.",
                "first": "Every block that a read touches is checked, and not only the first.",
                "whole": "There is a checksum for each block, and not one for the whole chunk.",
                "onwards": "Each block has its own checksum, so rot does not spoil later blocks.",
            },
        ),
        source=GfsAndStart(futures[min(refused)], at),
        caption=f"This is read {min(refused)}.",
    )


def _is_refused(fs: FileSystem, server: str, offset: int, length: int) -> bool:
    try:
        fs.client().read(PATH, offset, length, replica=server)
    except MrlabError:
        return True
    return False


def snapshot_copies(dice: Dice) -> Draft:
    size, chunks, replicas = dice.pick([8, 10, 12, 16, 20]), dice.between(4, 6), dice.between(2, 3)
    writes = [
        (dice.pick([PATH, PATH, "/copy"]), dice.between(0, (chunks - 1) * size), dice.between(2, 7))
        for _ in range(3)
    ]
    fs = FileSystem(chunkservers=3, chunk_size=size, replicas=replicas)
    client = file_of(fs, chunks * size)
    at = fs.steps
    client.snapshot(PATH, "/copy")
    for path, offset, length in writes:
        client.write(path, offset, b"X" * length)
    used, before = sum(fs.disk_use().values()), chunks * size * replicas
    touched = [list(range(o // size, (o + n - 1) // size + 1)) for _, o, n in writes]
    copies, each = (used - before) // (size * replicas), size * replicas
    return Draft(
        text=[
            f"The only file in a GFS is `{PATH}`. It has {chunks} full chunks of {size} bytes, "
            f"with {replicas} replicas each. A client takes a snapshot of it, called `/copy`. "
            "Then it makes these writes, in order. Offsets count from 0.",
            table(["File", "Offset", "Bytes"], [(f"`{path}`", *rest) for path, *rest in writes]),
            "How many bytes of chunks are now on all the chunkservers together?",
        ],
        form="number",
        answer=used,
        explanation=[
            "The snapshot copies no data. A shared chunk is copied when either file first writes "
            "to it. After that, each file has its own.",
            table(["Write at", "Chunk indexes"], zip((w[1] for w in writes), touched, strict=True)),
            f"So there are {chunks} + {copies} chunks, and {chunks + copies} x {size} bytes x "
            f"{replicas} replicas = {used}.",
        ],
        mistakes=[
            (2 * before, "Only the chunks that are written are copied, and not the whole file."),
            (before, "A write to a shared chunk would change both files, so the chunk is copied."),
            (before + sum(w[2] for w in writes) * replicas, "A whole chunk is copied at a time."),
            (before + copies * size, "Every replica of a shared chunk is copied."),
            (used // replicas, f"Each chunk has {replicas} replicas."),
            (before + sum(map(len, touched)) * each, "A chunk is copied only at its first write."),
            (
                before + len({indexes[0] for indexes in touched}) * each,
                "A write that crosses a boundary touches two chunks.",
            ),
            (used + copies * each, "One file gets the new chunk, and the other keeps the old one."),
            (used + before, "The snapshot itself copies only the list of handles."),
        ],
        source=GfsAndStart(fs, at),
        caption=BY_HANDLE,
    )

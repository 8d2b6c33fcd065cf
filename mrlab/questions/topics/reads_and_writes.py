"""Lesson 9: GFS reads and writes."""

from mrlab.gfs import FileSystem
from mrlab.gfs.settings import LEASE
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, believing, in_any_part
from mrlab.questions.prose import table
from mrlab.questions.question import GfsAndStart
from mrlab.questions.storage import BY_HANDLE, PATH, events, file_of, numbers_of


def chunks_read(dice: Dice) -> Draft | None:
    size = dice.pick([16, 20, 24, 32])
    offset, length = dice.between(size + 1, 4 * size), dice.between(size // 2, 3 * size)
    if offset % size == 0 or offset % size + length <= size:
        return None
    fs = FileSystem(chunkservers=3, chunk_size=size)
    chunks = (offset + length) // size + 1
    file_of(fs, chunks * size)
    at, handles = fs.steps, [chunk.handle for chunk in fs.chunks(PATH)]
    fs.client().read(PATH, offset, length)
    reads = [
        (handles.index(read["handle"]), read["offset"], read["length"])
        for read in events(fs, "read", after=at)
    ]
    (index, start, _), last = reads[0], reads[-1][2]
    answer = [index, start, len(reads), last]
    return Draft(
        text=[
            f"A GFS file has {chunks * size} bytes, in chunks of {size} bytes. Offsets and chunk "
            f"indexes count from 0. A program reads {length} bytes, from offset {offset}. The "
            "client sends one request for each chunk that it needs.",
            "Give four numbers. What is the index of the first chunk that it reads? At which "
            "offset in that chunk does it start? How many chunks does it read from? How many "
            "bytes does it read from the last of them?",
        ],
        form="numbers",
        answer=answer,
        explanation=[
            f"{offset} = {index} x {size} + {start}, so the read starts at offset {start} of chunk "
            f"{index}. Each request goes as far as the end of its chunk, or of the read.",
            table(["Chunk index", "From offset", "Bytes"], reads),
        ],
        mistakes=in_any_part(
            answer,
            [(index + 1, "Chunk indexes count from 0.")],
            [
                (offset, "A chunkserver knows nothing of files. It needs the offset in its chunk."),
                (size - start, "The offset counts from the start of the chunk, not from its end."),
            ],
            [
                (-(-length // size), "A read that starts inside a chunk can touch one chunk more."),
                (length // size or 1, "A chunk counts even if only a part of it is read."),
            ],
            [
                (size, "The client asks only for the bytes that it needs."),
                (length % size or size, "The read does not start at the start of a chunk."),
            ],
        ),
        source=GfsAndStart(fs, at),
        caption=BY_HANDLE,
    )


def replica_read(dice: Dice) -> Draft | None:
    fs = FileSystem(chunkservers=6, racks=2, replicas=2, chunk_size=8, seed=dice.between(0, 9999))
    file_of(fs, 32)
    chunks, rack = fs.chunks(PATH), dice.pick(list(fs.racks))
    near, far = (
        [next(s for s in chunk.replicas if (s in fs.racks[rack]) == same) for chunk in chunks]
        for same in (True, False)
    )
    rotten, dead = dice.between(0, 3), dice.pick(near)
    spoiled = dice.pick([near, near, far])[rotten]
    if near[rotten] == dead:
        return None
    at = fs.steps
    fs.corrupt(PATH, 8 * rotten, replica=spoiled)
    fs.crash(dead)
    reader = fs.client(rack=rack)
    reader.read(PATH, 0, 32)
    served = [
        read["node"] for read in events(fs, "read", after=at) if read["reader"] == reader.name
    ]

    def servers(
        no_crash: bool = False,
        no_check: bool = False,
        in_order: bool = False,
        primary: bool = False,
    ) -> list[int]:
        chosen = []
        for n, chunk in enumerate(chunks):
            tries = sorted(chunk.replicas) if in_order else [near[n], far[n]]
            tries = [str(chunk.primary), *tries] if primary else tries
            bad = [dead] * (not no_crash) + [spoiled] * (n == rotten and not no_check)
            chosen.append(next(server for server in tries if server not in bad))
        return numbers_of(chosen)

    def why(n: int) -> str:
        if served[n] == near[n]:
            return "It is in the client's rack"
        return f"{near[n]} " + ("does not answer" if near[n] == dead else "finds a bad checksum")

    return Draft(
        text=[
            "Chunkservers 0, 2 and 4 are in rack-0. Chunkservers 1, 3 and 5 are in rack-1. A file "
            "has four chunks, with two replicas each.",
            table(
                ["Chunk index", "On chunkservers", "Primary"],
                [
                    (n, numbers_of(sorted(chunk.replicas)), numbers_of([str(chunk.primary)]))
                    for n, chunk in enumerate(chunks)
                ],
            ),
            f"{dead} has just crashed. One byte of chunk {rotten} has rotted on {spoiled}. The "
            f"master knows of neither. A client in {rack} now reads the whole file.",
            "What is the number of the chunkserver that sends it each chunk, from index 0 to 3?",
        ],
        form="numbers",
        answer=numbers_of(served),
        explanation=[
            "Any replica will do for a read, so the client tries the nearest first. If that one "
            "fails, it tries the next.",
            table(["Chunk index", "Sent by", "Why"], [(n, served[n], why(n)) for n in range(4)]),
        ],
        mistakes=believing(
            servers,
            {
                "no_crash": "A crashed chunkserver sends nothing, so the client tries another.",
                "no_check": "A chunkserver checks the checksum, and never sends rotten bytes.",
                "in_order": "The client starts with the nearest replica, not the first listed.",
                "primary": "The primary puts writes in order. A read does not need it.",
            },
        ),
        source=GfsAndStart(fs, at),
        caption=BY_HANDLE,
    )


def lease_wait(dice: Dice) -> Draft | None:
    fs = FileSystem(chunkservers=3, chunk_size=16)
    fs.advance(dice.between(1, 40))
    writer = file_of(fs, 4)
    for _ in range(dice.between(1, 2)):
        fs.advance(dice.between(8, 25))
        writer.write(PATH, 0, b"more")
    fs.advance(dice.between(11, 22))
    cut, at = round(fs.now), fs.steps
    fs.isolate(str(fs.chunks(PATH)[0].primary))
    fs.advance(dice.between(2, 9))
    restart = round(fs.now) if dice.between(1, 3) == 1 else None
    if restart:
        fs.restart("master")
        fs.advance(dice.between(2, 9))
    asked = round(fs.now)
    fs.client().write(PATH, 0, b"last")
    if not (waits := events(fs, "lease_wait")):
        return None
    safe, lease = round(waits[0]["until"]), round(LEASE)
    grant, *renewals = (
        round(promise["expires"] - LEASE)
        for promise in events(fs, "lease", "renewal")
        if promise["at"] <= at
    )
    diary = [
        (grant, "The master grants a chunk's lease to a primary"),
        *((time, "The master extends the lease") for time in renewals),
        (cut, "The primary is cut off from all other machines"),
        *([(restart, "The master crashes, and restarts at once")] if restart else []),
        (asked, "A client wants to write to the chunk"),
    ]
    return Draft(
        text=[
            f"A GFS lease runs for {lease} s from the time when it is granted or extended. The "
            "master keeps leases only in its memory, and not in its log. All clocks agree.",
            table(["Time (s)", "What happens"], diary),
            "The old primary never answers again. From how many seconds on can the master be sure "
            "that it is safe to grant a new lease?",
        ],
        form="number",
        answer=safe,
        explanation=[
            "A silent primary may be alive, and still taking writes. So the master must wait until "
            "its lease has surely run out.",
            f"The restarted master has forgotten its leases. It may have extended one just before "
            f"{restart} s, so it waits until {restart} + {lease} = {safe} s."
            if restart
            else f"The last extension decides: {renewals[-1]} + {lease} = {safe} s.",
        ],
        mistakes=[
            (
                renewals[-1] + lease,
                "The restarted master does not know when the last extension was.",
            ),
            (grant + lease, "The lease was extended, so it runs for longer than that."),
            (asked, "The old primary may still be acting on its lease then."),
            (cut, "A primary that is cut off does not know it, and still holds its lease."),
            (
                cut + lease,
                "The master cannot know when the cut happened, and a cut extends nothing.",
            ),
            (asked + lease, "A client's request does not extend the old lease."),
            (
                grant + lease * (1 + len(renewals)),
                f"An extension runs for {lease} s from when it is made. Extensions do not add up.",
            ),
            (safe + lease, "One lease time is enough, since all clocks agree."),
        ],
        source=GfsAndStart(fs, at),
    )

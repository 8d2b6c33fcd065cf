"""Lesson 9's exercises: GFS reads and writes."""

from itertools import islice

from .checker import Mistake, exercise, expect

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "second_write": "The client has cached who the primary is, so it leaves the master in peace.",
    "stale_read": "The version in the reader's cache is as old as the replica's, so they match.",
}


@exercise(
    hints=[
        "`offset // chunk_size` is how many whole chunks come before the offset. What remains?",
        "A request ends at the end of the read or at the end of the chunk, whichever comes first. "
        "The chunk has `chunk_size - start` bytes left.",
    ],
    solution="""
        def requests(offset, length, chunk_size):
            while length > 0:
                index, start = offset // chunk_size, offset % chunk_size
                n = min(length, chunk_size - start)
                yield index, start, n
                offset, length = offset + n, length - n
    """,
    mistakes=[
        Mistake(
            "That request runs past the end of its chunk. How many bytes are left after `start`?",
            swap=("min(length, chunk_size - start)", "min(length, chunk_size)"),
        ),
        Mistake(
            "That reads to the end of the chunk, even when the program wants less.",
            swap=("min(length, chunk_size - start)", "chunk_size - start"),
        ),
        Mistake(
            "A chunkserver knows nothing of files. Count `start` from the beginning of the chunk.",
            swap=("yield index, start, n", "yield index, offset, n"),
        ),
        Mistake(
            "An index is a whole number. Divide with `//`.",
            swap=("offset // chunk_size", "offset / chunk_size"),
        ),
    ],
    praise="Chunks have a fixed size, so the client works this out without asking anyone. Writes "
    "are cut up in the same way.",
)
def requests(requests):
    cases = {
        (18, 4, 16): [(1, 2, 4)],
        (14, 6, 16): [(0, 14, 2), (1, 0, 4)],
        (16, 16, 16): [(1, 0, 16)],
        (25, 20, 10): [(2, 5, 5), (3, 0, 10), (4, 0, 5)],
    }
    for case, wanted in cases.items():
        got = list(islice(requests(*case), 5))  # a wrong `n` can make the loop endless
        expect(f"`requests{case}`", got, wanted)


@exercise(
    hints=[
        "If the old primary has given the lease back, there is nothing to wait for. If not, until "
        "when might it still believe that it is the primary?",
        "The last promise ends at `max(promises) + 60`. That may already be in the past.",
    ],
    solution="""
        def earliest_grant(now, promises, gave_up):
            if gave_up:
                return now
            return max(now, max(promises) + 60)
    """,
    mistakes=[
        Mistake(
            "The old primary is silent, but it may be alive and taking writes. Outwait its lease.",
            swap=("max(now, max(promises) + 60)", "now"),
        ),
        Mistake(
            "That is safe, but longer than it need be. The 60 seconds began at the promise.",
            swap=("max(now, max(promises) + 60)", "now + 60"),
        ),
        Mistake(
            "The lease was renewed, and each renewal is a new promise of 60 seconds.",
            swap=("max(promises)", "promises[0]"),
        ),
        Mistake(
            "That lease ran out long ago, and the master cannot grant a new one in the past.",
            swap=("max(now, max(promises) + 60)", "max(promises) + 60"),
        ),
        Mistake(
            "This primary has answered that it has stopped, so there is no need to wait.",
            swap=("if gave_up:", "if False:"),
        ),
    ],
    praise="A shorter lease would mean a shorter stall, and more renewals for the master.",
)
def earliest_grant(earliest_grant):
    cases = [
        ((20, [0], False), 60),
        ((70, [0, 30, 55], False), 115),
        ((500, [0, 30], False), 500),
        ((20, [0], True), 20),
    ]
    for case, wanted in cases:
        expect(f"`earliest_grant{case}`", earliest_grant(*case), wanted)


@exercise(
    hints=[
        "Sort the mutations before you apply them. Which of the two numbers matters more?",
        "Tuples sort by their first part, and then by their second. Give `sorted` a `key` that "
        "returns one.",
    ],
    solution="""
        def contents(mutations):
            chunk = bytearray(b"........")
            for m in sorted(mutations, key=lambda m: (m["version"], m["serial"])):
                chunk[m["offset"] : m["offset"] + len(m["data"])] = m["data"]
            return bytes(chunk)
    """,
    mistakes=[
        Mistake(
            "These were applied in the order of the list, which is an accident of the network.",
            swap=('(m["version"], m["serial"])', "0"),
        ),
        Mistake(
            "A new primary counts from 1 again, so its first mutation comes after all of the old "
            "primary's. Look at the version first.",
            swap=('(m["version"], m["serial"])', 'm["serial"]'),
        ),
        Mistake(
            "Two mutations under one lease have the same version. What puts those in order?",
            swap=('(m["version"], m["serial"])', 'm["version"]'),
        ),
    ],
    praise="The master orders the leases, and each primary orders the mutations within its own. "
    "So there is one order, and the master never hears of a single write.",
)
def contents(contents):
    rows = [(2, 1, 4, b"CCCC"), (1, 2, 2, b"BBBB"), (1, 1, 0, b"AAAA")]
    mutations = [dict(zip(["version", "serial", "offset", "data"], r, strict=True)) for r in rows]
    for order in (mutations, mutations[::-1]):
        given = ", ".join(f"`{tuple(m.values())}`" for m in order)
        what = f"Given (version, serial, offset, data) of {given}, the chunk"
        expect(what, contents(list(order)), b"AABBCCCC")

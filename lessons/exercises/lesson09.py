"""Lesson 9's exercises: GFS reads and writes."""

from itertools import accumulate, count, groupby, islice, product

from .cases import for_all, generated, some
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
    cases = product(
        [14, 16, 18, 0, 1, 15, 31, 32, 47, 100], [6, 1, 2, 0, 15, 16, 17, 50], [16, 10, 1]
    )

    @for_all([*cases, (3 * 2**26 - 2, 5, 2**26)])
    def _(offset, length, chunk_size):
        places = (divmod(at, chunk_size) for at in range(offset, offset + length))
        chunks = [list(own) for _, own in groupby(places, lambda place: place[0])]
        wanted = [(*own[0], len(own)) for own in chunks]
        # A wrong `n` can make the loop endless, and the first few requests show why.
        got = islice(requests(offset, length, chunk_size), len(wanted) + 2)
        expect("The list of requests", [tuple(request) for request in got], wanted)


def _leases(chance, size):
    gaps = some(chance, [30, 25, 59, 1, 12.5], size // 2, least=0)
    promises = list(accumulate(gaps, initial=chance.choice([0, 0, 100])))
    now = promises[-1] + chance.choice([20, 0, 1, 59, 59.5, 60, 61, 500])
    return now, promises, chance.random() < 0.3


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
    @for_all(generated(_leases, 200))
    def _(now, promises, gave_up):
        def is_safe(time):
            return gave_up or not any(made <= time < made + 60 for made in promises)

        half_seconds = (n / 2 if n % 2 else n // 2 for n in count(int(2 * now)))
        wanted = next(filter(is_safe, half_seconds))
        expect("The earliest safe time", earliest_grant(now, promises, gave_up), wanted)


def _mutations(chance, size):
    versions = [1, 2, 3, 10][: 2 + size // 4]
    serials = [1, 2, 3, 10, 12, 150, 2_000, 3_000_000][: 2 + size // 2]
    numbers = chance.sample(list(product(versions, serials)), chance.randint(1, 2 + size // 3))
    mutations = []
    for (version, serial), letter in zip(numbers, chance.sample("ABCDEF", 6), strict=False):
        offset = chance.randrange(8 if size > 3 else 3)
        data = letter.encode() * chance.randint(1, min(4, 8 - offset))
        mutations.append({"version": version, "serial": serial, "offset": offset, "data": data})
    return mutations


def _last_written(place, mutations):
    """One byte of the chunk: that of the latest lease to touch it, and of its latest mutation."""
    touching = [m for m in mutations if 0 <= place - m["offset"] < len(m["data"])]
    for field in ("version", "serial"):
        touching = [m for m in touching if all(m[field] >= other[field] for other in touching)]
    return touching[0]["data"][place - touching[0]["offset"]] if touching else ord(".")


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
        Mistake(
            "Where a mutation writes says nothing of when. Which numbers put them in order?",
            swap=('(m["version"], m["serial"])', 'm["offset"]'),
        ),
    ],
    praise="The master orders the leases, and each primary orders the mutations within its own. "
    "So there is one order, and the master never hears of a single write.",
)
def contents(contents):
    @for_all(generated(_mutations, 200))
    def _(mutations):
        wanted = bytes(_last_written(place, mutations) for place in range(8))
        expect("The chunk", contents(mutations), wanted)

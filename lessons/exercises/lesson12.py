"""Lesson 12's exercises: all together, and after."""

from collections import Counter
from functools import reduce

from .cases import GROWS, for_all, generated, require_streaming, some
from .checker import Mistake, exercise, expect

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "barrier": "Only `/in`. Map output goes to the workers' own disks. It is needed only briefly "
    "and can be made again, so it isn't worth replicating.",
    "dead_machine": "The output of `map-1` is made again, from the other replica of its chunk.",
    "small_files": "A small file still needs a name and a chunk, which is 128 bytes. So 16 GB "
    "holds 125 million of them.",
    "order": "In Streaming everything is text, and is sorted byte by byte, so `1` comes before "
    "`9`. To sort numbers, pad them with zeros: 009, 010, 100.",
}


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def _file(chance, size):
    lines = some(
        chance, [b"one\n", b"two\n", b"to\n", b"\n", b"a long third line\n"], 2 + size // 2
    )
    return b"".join(lines) + chance.choice([b"", b"", b"end"]), chance.choice([8, 4, 5, 3])


@exercise(
    hints=[
        "Only the line's first byte matters. Which chunk is the byte at `start` in?",
        "The byte at an offset is in the chunk whose index is `offset // chunk_size`.",
    ],
    solution="""
        def lines_of(data, index, chunk_size):
            start = 0
            for line in data.splitlines(keepends=True):
                if start // chunk_size == index:
                    yield line
                start += len(line)
    """,
    mistakes=[
        Mistake(
            "A line that starts on a boundary goes to both chunks, and would be counted twice.",
            swap=("start // chunk_size == index", "0 <= start - index * chunk_size <= chunk_size"),
        ),
        Mistake(
            "A line that starts on a boundary goes to neither chunk.",
            swap=("start // chunk_size == index", "0 < start - index * chunk_size < chunk_size"),
        ),
        Mistake(
            "A line that crosses a boundary has been lost. It belongs where it starts, wherever "
            "it ends.",
            swap=("== index", "== index == (start + len(line) - 1) // chunk_size"),
        ),
    ],
    praise="No task has to ask another where to begin. A real one skips to the first line break "
    "near its chunk's start, and never reads what comes before. (Hadoop gives a line that starts "
    "right on a boundary to the earlier chunk. Either rule will do, if all tasks keep to it.)",
)
def lines_of(lines_of):
    files = generated(_file, 60)

    @for_all((data, index, size) for data, size in files for index in range(len(data) // size + 1))
    def _(data, index, chunk_size):
        chunk = range(len(data))[index * chunk_size :][:chunk_size]
        starts = [at for at in chunk if at == 0 or data[at - 1 : at] == b"\n"]
        wanted = [b"".join(data[at:].partition(b"\n")[:2]) for at in starts]
        expect("The list of lines", list(lines_of(data, index, chunk_size)), wanted)


_BITS = [2**n for n in range(8)]


def _fragments(chance, size):
    width = chance.choice([4, 2, 1])
    kinds = [b"map ", b"and ", b"fold", b"\0\0\0\0", b"\xffa\0\0", b"\0bc\0"][: 3 + size // 3]
    pieces = [piece[:width] for piece in some(chance, kinds, 2 + size // 2, least=2 - size // 9)]
    fragments = [*pieces, reduce(xor, pieces)]
    fragments[chance.randrange(len(fragments))] = None
    return fragments


@exercise(
    hints=[
        "The parity is `a ^ b ^ c`. What is left if you combine that with `a`, and then with `c`?",
        "Combine all the fragments that survive, with `xor`. It doesn't matter which one was lost.",
    ],
    solution="""
        def rebuild(fragments):
            lost, *others = [fragment for fragment in fragments if fragment is not None]
            for fragment in others:
                lost = xor(lost, fragment)
            return lost
    """,
    mistakes=[
        Mistake(
            "You left out the parity, the only fragment that knows anything of the lost piece.",
            swap=("in fragments if", "in fragments[:-1] if"),
        ),
        Mistake(
            "One fragment went in twice, and so cancelled itself out.",
            swap=("in others:", "in [lost, *others]:"),
        ),
        Mistake(
            "One of the fragments is `None`. Leave that one out.",
            swap=(" if fragment is not None", ""),
        ),
    ],
    praise="Notice that you had to read every surviving fragment to rebuild one.",
)
def rebuild(rebuild):
    @for_all(generated(_fragments, 150))
    def _(fragments):
        left = [fragment for fragment in fragments if fragment is not None]
        if not 0 < len(left) == len(fragments) - 1:
            return
        # With its parity, every column has an even number of ones in each bit.
        wanted = bytes(
            sum(bit for bit in _BITS if sum(bool(byte & bit) for byte in column) % 2)
            for column in zip(*left, strict=True)
        )
        expect("The lost fragment", rebuild(fragments), wanted)


def _sorted_lines(chance, size):
    words = sorted(some(chance, ["Big", "big", "bigger", "code", "data"], size))
    lines = [f"{word}\t{chance.choice([1, 1, 2, 10, 135, 0])}\n" for word in words]
    return [*lines[:-1], lines[-1].rstrip("\n")] if size > 9 else lines


@exercise(
    hints=[
        "A word's total comes out when the next word arrives. Which word has no next?",
        "Yield once more after the loop, unless there was no input.",
    ],
    solution=r"""
        def totals(lines):
            current, total = None, 0
            for line in lines:
                word, count = line.rstrip("\n").split("\t")
                if word != current:
                    if current is not None:
                        yield current, total
                    current, total = word, 0
                total += int(count)
            if current is not None:  # the last word
                yield current, total
    """,
    mistakes=[
        Mistake(
            "A word is missing. When does this loop yield a total?",
            swap=("current is not None:  # the last word", "False:"),
        ),
        Mistake(
            "A partition can be empty, and then there is no last word to yield.",
            swap=("current is not None:  # the last word", "True:"),
        ),
        Mistake(
            "A key can be empty text, and `if current:` takes that for no word at all.",
            swap=("current is not None:  # the last word", "current:"),
        ),
        Mistake(
            "The input may not fit in memory. The lines are sorted, so a word is finished as soon "
            "as the next one begins. Keep only its running total.",
            code="""
                def totals(lines):
                    counts = {}
                    for word, count in (line.split("\\t") for line in lines):
                        counts[word] = counts.get(word, 0) + int(count)
                    return counts.items()
            """,
            sign=GROWS,
        ),
    ],
    praise="That bug loses one key for each reducer, with no error, so it can hide for years.",
)
def totals(totals):
    @for_all([*generated(_sorted_lines), ["\t2\n"], ["\t2\n", "big\t1\n"]])
    def _(lines):
        wanted = Counter()
        for word, count in (line.split("\t") for line in lines):
            wanted[word] += int(count)
        got = [tuple(pair) for pair in totals(iter(lines))]
        expect("The output", got, list(wanted.items()))

    @for_all([[]])
    def _(lines):
        expect("The output", list(totals(iter(lines)) or []), [])

    require_streaming(totals, lambda word, n: f"{word}\t{n}\n")

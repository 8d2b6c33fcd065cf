"""Lesson 12's exercises: all together, and after."""

from .checker import Mistake, exercise, expect, require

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
            "A line that starts on a boundary has gone to both chunks, and would be counted twice.",
            swap=("start // chunk_size == index", "0 <= start - index * chunk_size <= chunk_size"),
        ),
        Mistake(
            "A line that starts on a boundary has gone to neither chunk.",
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
    data = b"one\ntwo\na long third line\nend\n"
    got = [list(lines_of(data, index, 8)) for index in range(4)]
    wanted = [[b"one\n", b"two\n"], [b"a long third line\n"], [], [b"end\n"]]
    expect(f"For `{data}` in chunks of 8 bytes, the lines of the four chunks", got, wanted)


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
            sign="NoneType",
        ),
    ],
    praise="Notice that you had to read every surviving fragment to rebuild one.",
)
def rebuild(rebuild):
    for pieces in ([b"map ", b"and ", b"fold"], [b"ab", b"cd", b"ef", b"gh", b"ij"]):
        parity = bytes(len(pieces[0]))
        for piece in pieces:
            parity = xor(parity, piece)
        whole = [*pieces, parity]
        for lost in (1, 0, len(pieces)):
            fragments = [None if n == lost else fragment for n, fragment in enumerate(whole)]
            expect(f"`rebuild({fragments})`", rebuild(fragments), whole[lost])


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
            "A dictionary of all the words may not fit in memory. The lines are sorted, so a word "
            "is finished as soon as the next one begins.",
            code="""
                def totals(lines):
                    counts = {}
                    for word, count in map(str.split, lines):
                        counts[word] = counts.get(word, 0) + int(count)
                    return counts.items()
            """,
        ),
    ],
    praise="That bug loses one key for each reducer, with no error, so it can hide for years.",
)
def totals(totals):
    lines = ["big\t1\n", "code\t2\n", "code\t1\n", "data\t1\n", "data\t10\n"]
    wanted = [("big", 1), ("code", 3), ("data", 11)]
    expect(f"For the lines `{lines}`, the output", list(totals(iter(lines))), wanted)
    expect("For no lines at all, the output", list(totals(iter([]))), [])
    unread = iter(lines)
    next(iter(totals(unread)))
    require(list(unread), "The totals are right, but none came out until every line had been read.")

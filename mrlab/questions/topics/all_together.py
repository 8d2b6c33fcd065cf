"""Lesson 12: all together, and after."""

from collections import Counter
from itertools import accumulate

from mrlab.gfs import FileSystem
from mrlab.inputs.convert import as_source
from mrlab.questions import jobs
from mrlab.questions.dice import WORDS, Dice
from mrlab.questions.draft import Draft, believing
from mrlab.questions.prose import python, table
from mrlab.questions.question import JobAndInput
from mrlab.questions.storage import PATH

BY_HAND = """
def total_up(lines):
    current, total = None, 0
    for line in lines:
        word, count = line.split("\\t")
        if current is not None and word != current:
            yield current, total
{reset}
        current = word
        total += int(count)
{flush}
"""
# Gives `total_up` what Streaming would: one sorted stream of lines, with no groups.
AS_A_STREAM = """
def mapper(number, pair):
    yield pair

class reducer:
    def __init__(self):
        self.lines = []

    def __call__(self, word, counts):
        self.lines += [f"{word}\\t{count}" for count in counts]

    def close(self):
        yield from total_up(self.lines)
"""


def split_lines(dice: Dice) -> Draft | None:
    size = dice.pick([16, 20, 24])
    words = [dice.sample(WORDS, dice.pick([1, 1, 2, 2, 3])) for _ in range(dice.between(7, 10))]
    lines = [" ".join(line) for line in words]
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    chunks = -(-starts.pop() // size)
    if chunks not in (4, 5) or len({start // size for start in starts}) < chunks:
        return None
    if any(start % size == 0 for start in starts[1:]):
        return None  # Hadoop gives such a line to the task before, so there would be two answers
    fs = FileSystem(chunkservers=3, chunk_size=size)
    client = fs.client()
    client.create(PATH)
    client.write(PATH, 0, "".join(f"{line}\n" for line in lines).encode())
    answer = [split.records for split in as_source(fs.file(PATH)).split()]
    firsts = [start // size for start in starts]
    lasts = [(start + len(line)) // size for start, line in zip(starts, lines, strict=True)]
    ends = list(zip(firsts, lasts, strict=True))

    def each(owners: list[int]) -> list[int]:
        return [Counter(owners)[index] for index in range(chunks)]

    return Draft(
        text=[
            f"A job reads a text file from GFS, whose chunks hold {size} bytes. There is one map "
            f"task for each of the file's {chunks} chunks. These are the lengths of its lines, "
            "each with its newline.",
            table(["Line", *range(1, len(lines) + 1)], [["Bytes", *(len(x) + 1 for x in lines)]]),
            "How many lines does each map task give to its mapper, from the first to the last?",
        ],
        form="numbers",
        answer=answer,
        explanation=[
            "A line belongs to the chunk that it starts in. Its map task reads past the end of the "
            "chunk to finish it, and the next task skips that piece.",
            table(
                ["Line", *range(1, len(lines) + 1)],
                [["Starts at offset", *starts], ["Chunk index", *firsts]],
            ),
        ],
        mistakes=[
            (each(lasts), "A line belongs to the chunk that it starts in, not the one it ends in."),
            (
                each([index for a, b in ends for index in range(a, b + 1)]),
                "A line that lies across two chunks goes whole to one task, and not to both.",
            ),
            (each([a for a, b in ends if a == b]), "A line that a boundary cuts is not dropped."),
            (
                each([n * chunks // len(lines) for n in range(len(lines))]),
                "Chunks have equal numbers of bytes, and not of lines.",
            ),
            (
                each([max(0, start - 1) // size for start in starts]),
                "A line that starts right on a boundary belongs to the chunk that begins there.",
            ),
            (
                each([(start - n) // size for n, start in enumerate(starts)]),
                "A newline takes up a byte of the chunk too.",
            ),
            (
                each([(s + len(x) // 2) // size for s, x in zip(starts, lines, strict=True)]),
                "It does not matter where most of a line is. Only its first byte counts.",
            ),
        ],
        source=JobAndInput(jobs.job_from(jobs.WORD_COUNT), fs.file(PATH), None),
    )


def streaming_bug(dice: Dice) -> Draft:
    words = dice.sample(WORDS[:12], 4)
    pairs = [(word, dice.between(1, 9)) for word in dice.shuffled(words + dice.sample(words, 3))]
    no_reset, no_flush = dice.pick([(True, False), (False, True), (False, True), (True, True)])

    def script(reset: bool = False, flush: bool = False, ones: bool = False) -> str:
        """The question's script. Each option changes it to what a student may take it for."""
        code = BY_HAND.format(
            reset="            total = 0" * (no_reset == reset),
            flush="    if current is not None:\n        yield current, total" * (no_flush == flush),
        ).replace("int(count)", "1" if ones else "int(count)")
        return "\n".join(filter(None, code.splitlines()))

    def totals(unsorted: bool = False, **misread: bool) -> list[int]:
        names = jobs.defined_by(script(**misread))
        lines = [f"{word}\t{n}" for word, n in (pairs if unsorted else sorted(pairs))]
        return jobs.values_of(list(names["total_up"](lines)))

    steps = jobs.run(jobs.job_from(script() + AS_A_STREAM, 1), jobs.numbered(pairs, 2))
    remarks = {
        "reset": "`total` is never set back to 0, so each word's total includes those before it."
        if no_reset
        else "`total` is set back to 0 for each new word.",
        "flush": "A total is yielded only when the next word comes, so the last word is lost."
        if no_flush
        else "The last word is yielded after the loop.",
    }
    return Draft(
        text=[
            "A Hadoop Streaming job has one reduce task. Its script passes the lines of its "
            "standard input to this function, and prints each pair that it yields. The function "
            "may have a bug.",
            python(script()),
            "The mappers print these lines, with a tab between the word and the count.",
            table(["Word", *(word for word, _ in pairs)], [["Count", *jobs.values_of(pairs)]]),
            "Which totals does the reducer print, in order?",
        ],
        form="numbers",
        answer=jobs.values_of(steps.output),
        explanation=[
            "The reducer gets the lines sorted by word. " + " ".join(remarks.values()),
            table(
                ["Word", "Its counts", "Printed"],
                [
                    (*group, dict(steps.output).get(group[0], "nothing"))
                    for group in steps.groups[0]
                ],
            ),
        ],
        mistakes=believing(
            totals,
            {
                **remarks,
                "unsorted": "The shuffle sorts the lines before the reducer gets them.",
                "ones": "The function adds up the counts. It does not count the lines.",
            },
        ),
        source=steps.source,
    )

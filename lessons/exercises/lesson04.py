"""Lesson 4's exercises: combiners and skew."""

import random  # noqa: F401 (a typical mistake uses it)
from collections import Counter

from mrlab import Job, reference

from .checker import Mistake, exercise, expect, require

_TIMES = ["no times", "once", "twice"]


def _each_word(key, line):
    for word in line.split():
        yield word, 1


def _add(key, counts):
    yield key, sum(counts)


def _after_combining(job, splits, times):
    """The job's output if every map task runs the combiner that many times."""
    sent = []
    for split in splits:
        pairs = reference.map_task(job, enumerate(split))
        for _ in range(times):
            pairs = reference.combine(job, pairs)
        sent += pairs
    return reference.reduce_task(job, reference.sort(job, sent))


@exercise(
    hints=[
        "After the combiner has run, are the values that reach the reducer still all 1?",
        "The reducer is given subtotals, such as `[3, 1]`. How many words is that?",
    ],
    solution="""
        def tally(word, counts):
            yield word, sum(counts)
    """,
    mistakes=[
        Mistake(
            "The reducer got one subtotal from each of two map tasks, and counted the subtotals.",
            swap=("sum(counts)", "len(list(counts))"),
        ),
        Mistake(
            "That is only the largest value. Every one of them must count.",
            swap=("sum(counts)", "max(counts)"),
        ),
    ],
    praise="A sum of sums is the sum. A count of counts is not the count.",
)
def tally(tally):
    job, splits = Job(_each_word, tally, combiner=tally), [["row row row"], ["row row"]]
    for times in [1, 0, 2]:
        what = f"For the splits `{splits}`, with the combiner run {_TIMES[times]}, the output"
        expect(what, _after_combining(job, splits, times), [("row", 5)])


@exercise(
    hints=[
        "Let every value be `(sum, count)`. What are the sum and the count of a single reading?",
        "The mapper emits `(temp, 1)`. The combiner adds up the sums, and the counts. The reducer "
        "does the same, and then divides. Read the values in one loop.",
    ],
    solution="""
        def reading(key, row):
            if row["temp"] is not None:
                yield row["origin"], (row["temp"], 1)


        def add_parts(parts):
            total = count = 0
            for subtotal, n in parts:
                total, count = total + subtotal, count + n
            return total, count


        def merge(station, parts):
            yield station, add_parts(parts)


        def divide(station, parts):
            total, count = add_parts(parts)
            yield station, total / count


        safe_mean = Job(reading, divide, combiner=merge)
    """,
    mistakes=[
        Mistake(
            "Something expects `(sum, count)`, and got a bare number. The mapper and the combiner "
            "must both emit `(sum, count)`, since the combiner may not run.",
            swap=('(row["temp"], 1)', 'row["temp"]'),
            sign="cannot unpack non-iterable",
        ),
        Mistake(
            "A part may stand for many readings. Add up the parts' counts; don't count the parts.",
            swap=("count + n", "count + 1"),
        ),
        Mistake(
            "That is a mean of means. The combiner must not divide.",
            swap=(
                "yield station, add_parts(parts)",
                "total, count = add_parts(parts)\n    yield station, (total / count, 1)",
            ),
        ),
        Mistake(
            "The sum and the count are right. The reducer has yet to divide.",
            swap=("total / count", "(total, count)"),
        ),
    ],
    praise="A mean is no fold, but a sum and a count are. Carry those, and divide last.",
)
def safe_mean(safe_mean):
    temps = [[10, 20, None], [30, 40, 50]]
    splits = [[{"origin": "JFK", "temp": temp} for temp in split] for split in temps]
    for times in [0, 1, 2]:
        what = f"For the splits `{temps}`, with the combiner run {_TIMES[times]}, the output"
        expect(what, _after_combining(safe_mean, splits, times), [("JFK", 30.0)])
    combined = reference.combine(safe_mean, reference.map_task(safe_mean, enumerate(splits[1])))
    expect("The number of pairs that the combiner makes of three readings", len(combined), 1)


@exercise(
    hints=[
        "The salt of `the` has to vary from record to record. What do you have that varies?",
        "`number % 4` is 0, 1, 2 or 3. In the second job, a key looks like `('the', 2)`.",
    ],
    solution="""
        def salt(number, line):
            for word in line.split():
                yield (word, number % 4 if word == "the" else 0), 1


        def unsalt(key, subtotal):
            yield key[0], subtotal
    """,
    mistakes=[
        Mistake(
            "Salt only the hot word. Splitting the others just makes work for the second job.",
            swap=(' if word == "the" else 0', ""),
        ),
        Mistake(
            "With a key for every line, the second job gets the hot key back. Use `%`.",
            swap=("number % 4", "number"),
        ),
        Mistake(
            "`the` always gets the same salt, so it is still one key. Use the line's number.",
            swap=("number % 4", "len(word) % 4"),
        ),
        Mistake(
            "Chance would spread the load, but a task that is run again should emit the same "
            "pairs. Lesson 7 shows why. Work the salt out from the record.",
            swap=("number % 4", "random.randrange(4)"),
        ),
        Mistake(
            "The salt is still in the key, so the subtotals never meet. Emit just the word.",
            swap=("key[0]", "key"),
        ),
    ],
    praise="The hot key's work is shared four ways. `mrlab.algorithms.salted` does this to a job.",
)
def salting(salt, unsalt):
    records = list(enumerate(["the end of the day"] * 40, start=1))
    first, second = Job(salt, _add, partitions=1), Job(unsalt, _add, partitions=1)
    require(
        reference.map_task(first, records) == reference.map_task(first, records),
        "Run twice on the same lines, `salt` emits different pairs.",
    )
    subtotals = reference.run(first, records)
    keys = Counter(key[0] for key, _ in subtotals)
    what = "For 40 lines of 'the end of the day', "
    wanted = {"day": 1, "end": 1, "of": 1, "the": 4}
    expect(f"{what}the number of keys for each word", dict(keys), wanted)
    totals = [("day", 40), ("end", 40), ("of", 40), ("the", 80)]
    expect(f"{what}the second job's output", reference.run(second, subtotals), totals)

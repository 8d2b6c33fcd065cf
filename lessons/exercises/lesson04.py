"""Lesson 4's exercises: combiners and skew."""

import random  # noqa: F401 (a typical mistake uses it)
from collections import Counter
from statistics import fmean

import cloudpickle

from mrlab import Job, reference

from .cases import (
    BY_CHANCE,
    for_all,
    generated,
    lines_from,
    near,
    require_repeatable,
    some,
    totals_by,
)
from .checker import Mistake, exercise, expect, require

# How often the combiner runs: in the first map task, in each other, and on the reducer's side.
_COMBINING = {
    "never": (0, 0, 0),
    "once": (1, 1, 0),
    "twice": (2, 2, 0),
    "in the first task only": (1, 0, 0),
    "in each task, then on all their output": (1, 1, 1),
}


def _each_word(key, line):
    for word in line.split():
        yield word, 1


def _splits_of(make_split):
    """Cases of a few splits, each under every way of combining."""
    made = generated(lambda chance, n: [make_split(chance, n) for _ in range(1 + n // 4)], 40)
    return ((splits, combiner_runs) for splits in made for combiner_runs in _COMBINING)


def _after_combining(job, splits, combiner_runs):
    first, others, last = _COMBINING[combiner_runs]
    sent = []
    for number, split in enumerate(splits):
        pairs = reference.map_task(job, enumerate(split))
        for _ in range(others if number else first):
            pairs = reference.combine(job, pairs)
        sent += pairs
    sent = reference.combine(job, sent) if last else sent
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
            "Once the combiner has run, the reducer is given subtotals, and it counts those.",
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
    job = Job(_each_word, tally, combiner=tally)

    def split(chance, size):
        return [" ".join(some(chance, ["row", "row", "row", "boat"], size + 2))]

    @for_all(_splits_of(split))
    def _(splits, combiner_runs):
        wanted = Counter(word for lines in splits for line in lines for word in line.split())
        expect("The output", _after_combining(job, splits, combiner_runs), sorted(wanted.items()))


_NO_SMALLER = "the combiner's one value grows with the readings"


def _readings(chance, size):
    temps = [10, 25, 40.5, 39.02, 0, -4, -25, None]
    return [(at, chance.choice(temps)) for at in some(chance, ["JFK", "JFK", "LGA"], 2 + size // 3)]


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
        Mistake(
            "`//` drops the fraction. Divide with `/`.", swap=("total / count", "total // count")
        ),
        Mistake(
            "A list of all the readings is no less to send. Two numbers are enough.",
            code="""
                safe_mean = Job(
                    lambda key, row: [(row["origin"], [row["temp"]])] * (row["temp"] is not None),
                    lambda station, parts: [(station, fmean(sum(parts, [])))],
                    combiner=lambda station, parts: [(station, sum(parts, []))],
                )
            """,
            sign=_NO_SMALLER,
        ),
    ],
    praise="A mean is no fold, but a sum and a count are. Carry those, and divide last.",
)
def safe_mean(safe_mean):
    require(isinstance(safe_mean, Job), "Give the check the whole job: `safe_mean`.")

    def rows(readings):
        return [{"origin": origin, "temp": temp} for origin, temp in readings]

    @for_all(_splits_of(_readings))
    def _(splits, combiner_runs):
        known = [(origin, temp) for split in splits for origin, temp in split if temp is not None]
        means = {at: fmean(t for origin, t in known if origin == at) for at, _ in known}
        output = _after_combining(safe_mean, map(rows, splits), combiner_runs)
        got = [(at, near(mean, means.get(at, 0))) for at, mean in output]
        expect("The output", got, sorted(means.items()))

    def combined(readings):
        records = enumerate(rows(("JFK", 30 + n / 4) for n in range(readings)))
        return reference.combine(safe_mean, reference.map_task(safe_mean, records))

    @for_all([200])
    def _(readings):
        few, many = (len(cloudpickle.dumps(combined(n))) for n in (2, readings))
        expect("The means are right, but the number of combined pairs", len(combined(readings)), 1)
        require(many < few + 100, f"The means are right, but {_NO_SMALLER}.")


_SALTED_TOO, _ONE_SALT = "gets a salt other than 0", "only one salt"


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
            sign=_SALTED_TOO,
        ),
        Mistake(
            "With a key for every line, the second job gets the hot key back. Use `%`.",
            swap=("number % 4", "number"),
        ),
        Mistake(
            "`the` always gets the same salt, so it is still one key. Use the line's number.",
            swap=("number % 4", "len(word) % 4"),
            sign=_ONE_SALT,
        ),
        Mistake(
            "Chance would spread the load, but a task that is run again should emit the same "
            "pairs. Lesson 7 shows why. Work the salt out from the record.",
            swap=("number % 4", "random.randrange(4)"),
            sign=BY_CHANCE,
        ),
        Mistake(
            "The salt is still in the key, so the subtotals never meet. Emit just the word.",
            swap=("key[0]", "key"),
        ),
    ],
    praise="The hot key's work is shared four ways. `mrlab.algorithms.salted` does this to a job.",
)
def salting(salt, unsalt):
    words = ["the", "the", "the", "end", "of", "he", "then", "other", "a", "government"]
    small = list(lines_from(words))
    text = list(enumerate((line for lines in small for line in lines), 1))

    def subtotals(records):
        totals = totals_by(salt, records)
        for key in totals:
            is_salted = isinstance(key, tuple) and len(key) == 2
            require(is_salted, f"A key should be a word and its salt, but one is `{key!r}`.")
        return totals

    require_repeatable(salt, text)

    @for_all(small)
    def _(lines):
        for word, grain in subtotals(enumerate(lines, 1)):
            require(word == "the" or grain == 0, f"`{word}` {_SALTED_TOO}.")

    @for_all([()])
    def _():
        shares = [n for (word, _), n in subtotals(text).items() if word == "the"]
        given = f"Over {len(text)} lines, `the` gets"
        require(len(shares) != 1, f"{given} {_ONE_SALT}.")
        require(len(shares) <= 4, f"{given} {len(shares)} salts, which is too many.")
        require(len(shares) == 4, f"{given} only {len(shares)} salts.")
        require(max(shares) < sum(shares) * 0.6, f"{given} four salts, but unevenly: `{shares}`.")

    @for_all(small)
    def _(lines):
        got = totals_by(unsalt, subtotals(enumerate(lines, 1)).items())
        expect("The second job's output", got, dict(Counter(" ".join(lines).split())))

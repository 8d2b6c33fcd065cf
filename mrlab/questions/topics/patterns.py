"""Lesson 5: design patterns."""

from mrlab import reference
from mrlab.questions import jobs
from mrlab.questions.dice import WORDS, Dice
from mrlab.questions.draft import Draft, believing, in_any_part
from mrlab.questions.prose import added, python, table

SECONDARY_SORT = """
def mapper(number, reading):
    station, day, degrees = reading
    yield (station, {sign}degrees), day

def group_key(key):
    return key[0]

def reducer(key, days):
    yield key[0], list(days)
"""
JOIN = """
def mapper(table, row):
    city, name = row
    yield city, (table, name)

def reducer(city, rows):
    rows = list(rows)
    people = [name for table, name in rows if table == "people"]
    shops = [name for table, name in rows if table == "shops"]
    for person in people:
        for shop in shops:
            yield person, shop
"""
PAIRS = """
def mapper(key, line):
    words = line.split()
    for word in words:
        for other in words:
            if other != word:
                yield (word, other), 1
"""
STRIPES = """
def mapper(key, line):
    words = line.split()
    for word in words:
        yield word, {other: 1 for other in words if other != word}
"""
ADD_UP = """
def reducer(pair, ones):
    yield pair, sum(ones)
"""


def secondary_sort(dice: Dice) -> Draft:
    station, other = dice.sample(["EWR", "JFK", "LGA"], 2)
    sign = dice.pick([1, -1])
    names = dice.shuffled([station] * 4 + [other] * 3)
    days, degrees = dice.sample(range(1, 10), 7), dice.sample(range(2, 25), 7)
    readings = list(zip(names, days, degrees, strict=True))
    code = SECONDARY_SORT.format(sign="-" * (sign < 0))
    steps = jobs.run(jobs.job_from(code, 1), jobs.numbered(readings, 2))
    mine = [(day, sign * degrees) for name, day, degrees in readings if name == station]

    def order(backwards: bool = False, as_text: bool = False, by_day: bool = False) -> list[int]:
        ranks = {day: day if by_day else rank for day, rank in mine}
        in_order = sorted(ranks, key=lambda day: str(ranks[day]) if as_text else ranks[day])
        return in_order[::-1] if backwards else in_order

    return Draft(
        text=[
            "This job has one reduce task. Keys with the same `group_key` share one call of the "
            "reducer. Each row of the table is one record.",
            python(code),
            table(["Station", "Day", "Degrees"], readings),
            f"Which days does the job write for {station}, in order?",
        ],
        form="numbers",
        answer=dict(steps.output)[station],
        explanation=[
            "The shuffle sorts by the whole key, from the smallest up. Each value moves with its "
            f"key. So the {'coldest' if sign > 0 else 'hottest'} day comes first.",
            table(
                ["Key", "Day"],
                [(f"({station}, {rank})", day) for day, rank in sorted(mine, key=lambda m: m[1])],
            ),
        ],
        mistakes=[
            ([day for day, _ in mine], "That is the order of the input. The keys are sorted."),
            ([day for day, _ in mine[::-1]], "The keys decide the order, and not the input."),
            *believing(
                order,
                {
                    "backwards": "Keys go from the smallest up. A minus sign puts hot days first.",
                    "by_day": "The shuffle sorts keys, and never values.",
                    "as_text": "Numbers sort as numbers, and not as text: 9 is before 10.",
                },
            ),
        ],
        source=steps.source,
    )


def join_rows(dice: Dice) -> Draft | None:
    cities = dice.sample(["Cairo", "Delhi", "Lagos", "Lima", "Oslo", "Rome", "Seoul"], 4)
    names = ["Ann", "Bob", "Cy", "Dev", "Eva", "Fay", "Gus", "Hal"][: dice.between(5, 8)]
    goods = ["books", "bread", "fish", "fruit", "hats", "shoes", "toys"][: dice.between(4, 7)]
    people = [(dice.pick(cities[:3]), name) for name in names]
    shops = [(dice.pick(cities[1:]), name) for name in goods]
    splits = [[("people", row) for row in people], [("shops", row) for row in shops]]
    steps = jobs.run(jobs.job_from(JOIN, 1), splits)
    sides = {
        city: [sum(side == wanted for side, _ in rows) for wanted in ("people", "shops")]
        for city, rows in steps.groups[0]
    }
    met = [counts for counts in sides.values() if all(counts)]
    if len(met) < 2 or len(met) == len(sides):
        return None
    shuffled, rows = sum(map(len, steps.sent)), len(steps.output)
    matched = sum(map(sum, met))
    return Draft(
        text=[
            "This job joins two tables by city. Each row is one record. The mapper's `table` is "
            '`"people"` or `"shops"`.',
            python(JOIN),
            table(
                ["Table", "Rows"],
                [
                    (side, [f"({city}, {name})" for city, name in held])
                    for side, held in [("people", people), ("shops", shops)]
                ],
            ),
            "How many pairs cross the shuffle, and how many pairs does the job write?",
        ],
        form="numbers",
        answer=[shuffled, rows],
        explanation=[
            f"Every row of both tables crosses the shuffle: {added([len(people), len(shops)])}. "
            "For each city, the reducer pairs every person with every shop.",
            table(
                ["City", "People", "Shops", "Pairs written"],
                [(city, a, b, a * b) for city, (a, b) in sides.items()],
            ),
            f"So it writes {added(a * b for a, b in met)} pairs.",
        ],
        mistakes=in_any_part(
            [shuffled, rows],
            [
                (matched, "A mapper cannot know that a row has no match, so every row crosses."),
                (len(sides), "Each row is a pair of its own, even if its city is the same."),
                (len(people) * len(shops), "Rows meet only in the reducer. Each crosses once."),
            ],
            [
                (len(met), "A city gives a pair for each person and each shop, not just one."),
                (matched, "In a city, multiply the people by the shops. Do not add them."),
                (rows + shuffled - matched, "A row with no match gives no output."),
                (len(people) * len(shops), "Only rows with the same city meet."),
            ],
        ),
        source=steps.source,
    )


def pairs_and_stripes(dice: Dice) -> Draft | None:
    words = dice.sample(WORDS[:12], dice.between(4, 6))
    lines = [dice.sample(words, dice.between(2, 4)) for _ in range(dice.between(3, 4))]
    splits = jobs.numbered([" ".join(line) for line in lines], 2)
    pairs = jobs.run(jobs.job_from(PAIRS + ADD_UP, 1), splits)
    stripes = [reference.map_task(jobs.job_from(STRIPES), split) for split in splits]
    emitted, keys = sum(map(len, pairs.emitted)), len(pairs.output)
    answer = [emitted, keys, sum(map(len, stripes))]
    if keys == emitted:
        return None
    sizes, used = [len(line) for line in lines], len({word for line in lines for word in line})
    together = [f"{a} and {b}" for a, b in jobs.keys_of(pairs.output) if a < b]
    return Draft(
        text=[
            "Two jobs count the words that share a line. The first emits pairs:",
            python(PAIRS),
            "The second emits stripes:",
            python(STRIPES),
            jobs.lines_table(splits),
            "Give three numbers. How many times does the first mapper yield? How many different "
            "keys does it yield? How many times does the second mapper yield?",
        ],
        form="numbers",
        answer=answer,
        explanation=[
            f"A line of n words gives n x (n - 1) pairs: {added(n * (n - 1) for n in sizes)}.",
            f"These words share a line: {'; '.join(together)}. Each two are a key in both orders, "
            f"so there are 2 x {len(together)} = {keys} keys.",
            f"A line of n words gives n stripes: {added(sizes)}. Stripes are fewer, but bigger.",
        ],
        mistakes=in_any_part(
            answer,
            [
                (emitted // 2, "Two words give two pairs, one in each order."),
                (sum(n * n for n in sizes), "A word is not paired with itself."),
            ],
            [
                (keys // 2, "`(a, b)` and `(b, a)` are different keys."),
                (emitted, "Two words that share two lines give the same keys again."),
            ],
            [
                (used, "A word gives a stripe on each line that it is in."),
                (len(lines), "There is a stripe for each word of a line, not one for the line."),
            ],
        ),
        source=pairs.source,
        caption="This is the job that emits pairs.",
    )

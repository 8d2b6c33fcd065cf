"""Lesson 5's exercises: design patterns."""

import re
from collections import Counter  # noqa: F401 (the solutions use it)
from heapq import nlargest

from mrlab import Job, partitioners, reference

from .cases import for_all, generated, some
from .checker import Mistake, exercise, expect, require


def words(line):
    return re.findall("[a-z]+", line.lower())


def first_part(key):
    return key[0]


def on_first_part(key, partitions):
    return partitioners.hash_partition(key[0], partitions)


def _readings(chance, size):
    temps = [70, 95, 95, 88.2, 88.7, 88.72, 99, 100.4, 104, 212, 9, 0, -4, -12.5, None]
    times = [(month, day, hour) for month in (1, 7) for day in (1, 2, 30) for hour in (0, 9, 23)]
    return [
        (origin, *time, chance.choice(temps))
        for origin in ["JFK", "LGA", "LAX"][: 1 + size // 5]
        for time in sorted(chance.sample(times, chance.randint(3, 4 + size // 2)))
    ]


@exercise(
    hints=[
        "The shuffle sorts keys, so what you want sorted must be in the key, after the station.",
        "Keys are sorted from small to large. Which number is smallest when it is hottest?",
    ],
    solution="""
        def hottest_first(key, row):
            if row["temp"] is not None:
                yield (row["origin"], -row["temp"]), row["temp"]


        def first_three(key, temps):
            yield key[0], [next(temps), next(temps), next(temps)]


        hottest = Job(hottest_first, first_three, partitioner=on_first_part, group_key=first_part)
    """,
    mistakes=[
        Mistake(
            "Those are the coldest. Keys ascend, so make the hottest reading's key the smallest.",
            swap=('-row["temp"]', 'row["temp"]'),
        ),
        Mistake(
            "The key is just the station, so `key[0]` is its first letter. Make the key a tuple: "
            "the station, then something to sort by.",
            swap=('(row["origin"], -row["temp"])', 'row["origin"]'),
        ),
        Mistake(
            "These are in order of time. Sort by the temperature instead.",
            swap=('-row["temp"]', 'row["month"], row["day"], row["hour"]'),
        ),
        Mistake(
            "The date comes first in your key, so these are the earliest day's. Leave it out.",
            swap=('-row["temp"]', 'row["month"], row["day"], -row["temp"]'),
        ),
        Mistake(
            "The reducer ran out of values. Groups are made by the first part of the key, so that "
            "must be the station.",
            swap=('row["origin"], -row["temp"]', '-row["temp"], row["origin"]'),
        ),
    ],
    praise="The reducer reads three values and stops, however many millions there are.",
)
def hottest(hottest):
    require(isinstance(hottest, Job), "Give the check the whole job: `hottest`.")
    columns = ["origin", "month", "day", "hour", "temp"]
    others = {"year": 2013, "humid": 50.0, "wind_speed": 9.0, "precip": 0.0}

    @for_all(generated(_readings, 60), note=f"A reading is `({', '.join(columns)})`.")
    def _(readings):
        known = [(origin, temp) for origin, *_, temp in readings if temp is not None]
        temps = {at: [temp for origin, temp in known if origin == at] for at, _ in known}
        if min(map(len, temps.values()), default=0) < 3:
            return  # the reducer that was given needs three
        rows = [dict(zip(columns, reading, strict=True)) | others for reading in readings]
        got = sorted(
            (at, list(three)) for at, three in reference.run(hottest, enumerate(rows), splits=2)
        )
        expect("The output", got, [(at, nlargest(3, temps[at])) for at in sorted(temps)])


def _tables(chance, size):
    airports = [("JFK", "NY"), ("ALB", "NY"), ("SFO", "CA"), ("SJU", "PR")]
    codes = some(chance, ["JFK", "ALB", "SFO", "SJU", "XYZ", "YYZ"], size)
    routes = [(code, chance.choice([5, 2, 7, 1, 0, 310])) for code in codes]
    return chance.sample(airports, chance.randint(1, 3)), routes


@exercise(
    hints=[
        "The reducer is handed the first key of its group, tag and all.",
        "If the airport is in the table, `key[1]` is 0. If not, `key[1]` is 1, and the first "
        "value is already a number of flights.",
    ],
    solution="""
        def safe_match(key, values):
            state = next(values) if key[1] == 0 else "unknown"
            for flights in values:
                yield state, flights
    """,
    mistakes=[
        Mistake(
            "That airport has no row in the table, so its first value is not a state. Can you "
            "tell from `key`, before you take a value?",
            swap=(' if key[1] == 0 else "unknown"', ""),
        ),
        Mistake(
            "One of the routes is missing. `next(values)` used it up, so call that only when "
            "there is a state to take.",
            swap=(
                'next(values) if key[1] == 0 else "unknown"',
                'next(values)\n    state = state if key[1] == 0 else "unknown"',
            ),
        ),
        Mistake(
            "Those routes have vanished. Keep them, under the state `'unknown'`.",
            swap=("yield state, flights", "if key[1] == 0: yield state, flights"),
        ),
    ],
    praise="A database would call this an outer join. Dropping those routes is an inner join.",
)
def safe_join(safe_match):
    job = Job(lambda key, value: [(key, value)], safe_match, group_key=first_part, partitions=1)

    @for_all(generated(_tables))
    def _(airports, routes):
        tagged = [((code, 0), state) for code, state in airports]
        tagged += [((code, 1), flights) for code, flights in routes]
        wanted = [(dict(airports).get(code, "unknown"), flights) for code, flights in routes]
        expect("The output", sorted(reference.run(job, tagged), key=str), sorted(wanted, key=str))


def _documents(chance, size):
    vocabulary = ["we", "We", "the", "the", "then", "people", "people,"]
    numbers = chance.sample([0, 1, 2, 3, 9, 10, 21, 100, 1_000], chance.randint(1, 2 + size // 3))
    return [(number, " ".join(some(chance, vocabulary, 1 + size // 2))) for number in numbers]


@exercise(
    hints=[
        "This is a secondary sort. What is the group, and what is it sorted by?",
        "The key is `(word, document)`. The reducer collects only values, so the value must be a "
        "whole posting.",
    ],
    solution="""
        def emit_postings(document, text):
            for word, n in Counter(words(text)).items():
                yield (word, document), (document, n)


        def collect(key, postings):
            yield key[0], list(postings)


        indexer = Job(emit_postings, collect, partitioner=on_first_part, group_key=first_part)
    """,
    mistakes=[
        Mistake(
            "The key is just the word, so `key[0]` is its first letter, and nothing sorts the "
            "postings. Put the document in the key too.",
            swap=("(word, document),", "word,"),
        ),
        Mistake(
            "The counts are in the right order, but whose are they? The reducer sees only the "
            "group's first key, so the document must be in the value as well.",
            swap=("(document, n)", "n"),
        ),
        Mistake(
            "The groups are documents. The first part of the key makes the group, so put the word "
            "first.",
            swap=("(word, document)", "(document, word)"),
        ),
    ],
    praise="The shuffle did the sorting, so a reducer could write each posting out as it arrives.",
)
def index(indexer):
    require(isinstance(indexer, Job), "Give the check the whole job: `indexer`.")

    @for_all(generated(_documents, 60))
    def _(documents):
        texts = sorted(
            (number, text.lower().replace(",", "").split()) for number, text in documents
        )
        wanted = [
            (word, [(number, text.count(word)) for number, text in texts if word in text])
            for word in sorted({word for _, text in texts for word in text})
        ]
        output = reference.run(indexer, documents, splits=2)
        got = [
            (word, [tuple(p) if type(p) is list else p for p in found]) for word, found in output
        ]
        expect("The index", sorted(got, key=lambda pair: str(pair[0])), wanted)

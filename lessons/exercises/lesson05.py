"""Lesson 5's exercises: design patterns."""

import re
from collections import Counter  # noqa: F401 (the solutions use it)

from mrlab import Job, partitioners, reference

from .checker import Mistake, exercise, expect


def words(line):
    return re.findall("[a-z]+", line.lower())


def first_part(key):
    return key[0]


def on_first_part(key, partitions):
    return partitioners.hash_partition(key[0], partitions)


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
            swap=('-row["temp"]', 'row["hour"]'),
        ),
        Mistake(
            "The reducer ran out of values. Groups are made by the first part of the key, so that "
            "must be the station.",
            swap=('row["origin"], -row["temp"]', '-row["temp"], row["origin"]'),
            sign="StopIteration",
        ),
    ],
    praise="The reducer reads three values and stops, however many millions there are.",
)
def hottest(hottest):
    temps = {"JFK": [70, 95, None, -4, 88, 91], "LGA": [80, 99, 60, 99, 75]}
    rows = [
        {"origin": station, "month": 1, "day": 1, "hour": hour, "temp": temp}
        for station in temps
        for hour, temp in enumerate(temps[station])
    ]
    got = sorted(reference.run(hottest, enumerate(rows), splits=3))
    wanted = [("JFK", [95, 91, 88]), ("LGA", [99, 99, 80])]
    expect(f"For the temperatures `{temps}`, the output", got, wanted)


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
            "XYZ has no row in the table of airports, so its first value is not a state. Can you "
            "tell from `key`, before you take a value?",
            swap=(' if key[1] == 0 else "unknown"', ""),
        ),
        Mistake(
            "One of XYZ's routes is missing. `next(values)` used it up, so call that only when "
            "there is a state to take.",
            swap=(
                'next(values) if key[1] == 0 else "unknown"',
                'next(values)\n    state = state if key[1] == 0 else "unknown"',
            ),
        ),
        Mistake(
            "XYZ's routes have vanished. Keep them, under the state `'unknown'`.",
            swap=("yield state, flights", "if key[1] == 0: yield state, flights"),
        ),
    ],
    praise="A database would call this an outer join. Dropping those routes is an inner join.",
)
def safe_join(safe_match):
    groups = [(("JFK", 0), ["NY", 5, 2]), (("SFO", 0), ["CA"]), (("XYZ", 1), [7, 3])]
    got = reference.reduce_task(Job(lambda key, row: [], safe_match), groups)
    wanted = [("NY", 5), ("NY", 2), ("unknown", 7), ("unknown", 3)]
    expect(f"For the keys and values `{groups}`, the output", got, wanted)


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
    documents = {3: "we the jury", 1: "we the people", 2: "the people are the people"}
    wanted = [
        ("are", [(2, 1)]),
        ("jury", [(3, 1)]),
        ("people", [(1, 1), (2, 2)]),
        ("the", [(1, 1), (2, 2), (3, 1)]),
        ("we", [(1, 1), (3, 1)]),
    ]
    got = sorted(reference.run(indexer, documents, splits=3))
    expect("For the three documents above, read in the order 3, 1, 2, the index", got, wanted)

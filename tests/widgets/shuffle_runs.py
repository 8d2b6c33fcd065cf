"""Runs of every shape that Shuffle has to draw. Each is run once, and its trace kept."""

import tempfile
from functools import cache
from math import inf
from pathlib import Path

import mrlab
from mrlab import Job
from tests.jobs import LINES, WORD_COUNT, collect, identity, total, words

EVIL = ["<script>alert(1)</script>", "</script>", "<img src=x onerror=alert(1)>", "$a$ &amp; <!--"]
GRAPH = {"A": (0, {"B": 1, "C": 4}), "B": (inf, {"C": 1, "D": 5}), "C": (inf, {"D": 1})}
ADDRESS = ["government of the people", "by the people", "for the people", "shall not perish"]
READINGS = [{"origin": "EWR", "month": n % 4 + 1, "temp": 30.02 + n} for n in range(6)]
MANY = [f"the w{n % 977} w{n % 13} the" for n in range(6_000)]


class Tally:
    def __init__(self):
        self.counts = {}

    def __call__(self, key, line):
        for word in line.split():
            self.counts[word] = self.counts.get(word, 0) + 1

    def close(self):
        yield from self.counts.items()


class Commonest:
    def __init__(self):
        self.seen = []

    def __call__(self, word, counts):
        self.seen.append((sum(counts), word))

    def close(self):
        yield from sorted(self.seen)[-2:]


def by_length(key, line):
    for word in line.split():
        yield (word[0], len(word)), word


def offers(node, record):
    yield node, ("node", record)
    for neighbour, length in record[1].items():
        yield neighbour, ("offer", record[0] + length)


def repeated(word, counts):
    if (n := sum(counts)) > 1:
        yield word, n


def rare(key, line):
    if "w900 " in line:
        yield key, line


def people(number, form):
    yield form["city"], int(form["people"])


def by_month(key, row):
    yield (row["origin"], row["month"]), (row["temp"] * 1000.1 / 3, 742)


def streaming():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "lines.txt")).write_text("\n".join(LINES))
        return mrlab.streaming.run(path, mapper="tr ' ' '\n'", reducer="uniq -c", partitions=2)


SECONDARY_SORT = Job(
    by_length, collect, partitioner=lambda key, n: ord(key[0]) % n, group_key=lambda key: key[0]
)
ODD = [
    ("日本語のキー", "x" * 5000),
    (None, 1.5),
    ("", ""),
    ("1", 1),
    (1, "1"),
    (b"\0", "a\nb\udc80"),
]
RUNS = {
    "word count": lambda: mrlab.run(WORD_COUNT, LINES, splits=2),
    "no combiner": lambda: mrlab.run(Job(words, total), LINES),
    "map-only": lambda: mrlab.run(Job(words), LINES, splits=2),
    "no input": lambda: mrlab.run(WORD_COUNT, []),
    "markup": lambda: mrlab.run(Job(identity, collect, name=EVIL[0]), {t: t for t in EVIL}),
    "odd keys": lambda: mrlab.run(Job(identity, collect, partitions=8), ODD, splits=2),
    "group_key": lambda: mrlab.run(SECONDARY_SORT, LINES, splits=2),
    "long values": lambda: mrlab.run(Job(offers, collect, partitions=2), GRAPH, splits=2),
    "close": lambda: mrlab.run(Job(Tally, Commonest, partitions=2), LINES, splits=2),
    "dropping combiner": lambda: mrlab.run(Job(words, total, combiner=repeated), LINES, splits=2),
    "streaming": streaming,
    "means": lambda: mrlab.run(Job(by_month, collect, partitions=2), READINGS, splits=2),
    "long words": lambda: mrlab.run(Job(words, total, partitions=3), ADDRESS, splits=2),
    "crowd": lambda: mrlab.run(
        Job(people, total, partitions=12),
        mrlab.datasets.census_forms(120, bad=0.05),
        splits=14,
        skip_bad_records=20,
    ),
    "too many to draw": lambda: mrlab.run(Job(words, total, partitions=8), LINES * 12, splits=6),
    "big": lambda: mrlab.run(Job(words, total), MANY, splits=3),
    "big, combined": lambda: mrlab.run(WORD_COUNT, MANY, splits=3),
    "big, with close": lambda: mrlab.run(Job(Tally, Commonest), MANY, splits=2),
    "big grep": lambda: mrlab.run(Job(rare), MANY, splits=2),
}


@cache
def trace_of(name):
    return RUNS[name]().trace

"""Correct jobs that might be taken for faulty. Each maker returns a job and some data for it."""

import random
from collections import Counter

from mrlab import Job
from tests.checking.jobs import (
    LINES,
    NUMBERS,
    READINGS,
    add,
    by_station_and_time,
    first,
    floats,
    on_first,
    same,
    series,
    words,
)

CORRECT = {}


def correct(make):
    return CORRECT.setdefault(make.__name__, make)


@correct
def word_count():
    return Job(words, add, combiner=add), LINES


@correct
def float_sums():
    return Job(same, add, combiner=add), [
        *floats(),
        ("zero", 1e9 + 0.1),
        ("zero", -1e9),
        ("zero", 0.2),
    ]


@correct
def rounded_and_formatted_means():
    def combiner(key, pairs):
        yield key, tuple(map(sum, zip(*pairs, strict=True)))

    def reducer(key, pairs):
        total, count = map(sum, zip(*pairs, strict=True))
        yield key, (round(total / count, 2), f"{total / count:.2f}")

    return Job(lambda key, x: [(key, (x, 1))], reducer, combiner=combiner), floats()


@correct
def in_mapper_combining_of_floats():
    class Mapper:
        def __init__(self):
            self.totals, self.counts = Counter(), Counter()

        def __call__(self, key, x):
            self.totals[key] += x
            self.counts[key] += 1

        def close(self):
            return [(key, (self.totals[key], self.counts[key])) for key in self.totals]

    def reducer(key, pairs):
        total, count = map(sum, zip(*pairs, strict=True))
        yield key, round(total / count, 2)

    return Job(Mapper, reducer), floats()


@correct
def map_only_and_talkative():
    def mapper(key, line):
        print(line)
        yield from ((word, key) for word in set(line.split()))

    return Job(mapper), LINES


@correct
def cache_in_a_global():
    cache = {}
    return Job(lambda key, line: [(cache.setdefault(line, line[0]), 1)], add), LINES


@correct
def randomness_seeded_by_the_record():
    return Job(lambda key, line: [(random.Random(key).randrange(3), 1)], add), LINES


@correct
def secondary_sort():
    return Job(by_station_and_time, series, group_key=first, partitioner=on_first), READINGS


@correct
def partitioner_for_exactly_four():
    return Job(words, add, partitioner=lambda key, n: len(key) % 4), LINES


@correct
def objects_and_nan_as_values():
    class Summary:
        __slots__ = ("missing", "seen")

        def __init__(self, values):
            self.seen, self.missing = set(values), float("nan")

    return Job(same, lambda key, values: [(key, Summary(values))]), NUMBERS

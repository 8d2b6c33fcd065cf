"""The data and the small functions that the jobs under test are made of."""

import random
import zlib

LINES = ["the cat sat", "on the mat", "a a", "the end of the cat"]
NUMBERS = [("x", 0), ("y", 7), ("x", 0), ("y", 1), ("x", 3), ("z", 2), ("y", 2), ("x", 9)]
READINGS = [(i, (station, 9 - i)) for i, station in enumerate("ABCABCABC")]
GRAPH = [(1, ("node", "a")), (2, ("edge", "a")), (3, ("node", "b")), (4, ("edge", "b"))]


def floats():
    chance = random.Random(5)
    return [(chance.randrange(150), round(chance.uniform(-40, 90), 2)) for _ in range(600)]


def words(key, line):
    for word in line.split():
        yield word, 1


def same(key, value):
    yield key, value


def add(key, values):
    yield key, sum(values)


def length(key, values):
    yield key, len(list(values))


def mean(key, values):
    values = list(values)
    yield key, sum(values) / len(values)


def by_station_and_time(key, reading):
    yield reading, reading[1]


def first(key):
    return key[0]


def on_first(key, partitions):
    return zlib.crc32(key[0].encode()) % partitions


def series(key, times):
    yield key[0], list(times)

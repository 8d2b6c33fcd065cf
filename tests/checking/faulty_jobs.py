"""Mistakes as students make them. Each maker returns a job and some data for it."""

import datetime
import random
import time
from collections import Counter

from mrlab import Job
from tests.checking.jobs import (
    GRAPH,
    LINES,
    NUMBERS,
    READINGS,
    add,
    by_station_and_time,
    first,
    floats,
    length,
    mean,
    on_first,
    same,
    series,
    words,
)

FAULTY = {}


def faulty(kind, records):
    """Register a job with the kind of its one finding and the size of its smallest example."""
    return lambda make: FAULTY.setdefault(make.__name__, (make, kind, records))[0]


@faulty("combiner-changes-answer", 1)
def counting_reducer_as_combiner():
    return Job(words, length, combiner=length), LINES


@faulty("combiner-not-associative", 3)
def mean_of_means():
    return Job(same, mean, combiner=mean), NUMBERS


@faulty("combiner-not-associative", 3)
def rounded_mean_of_means():
    def rounded(key, values):
        values = list(values)
        yield key, round(sum(values) / len(values), 1)

    return Job(same, rounded, combiner=mean), floats()


@faulty("combiner-not-associative", 2)
def threshold_in_the_combiner():
    def frequent(word, counts):
        if (total := sum(counts)) >= 2:
            yield word, total

    return Job(words, frequent, combiner=frequent), ["a b", "c", "a d"]


@faulty("combiner-required", 1)
def only_the_combiner_builds_pairs():
    def combiner(key, values):
        values = list(values)
        yield key, (sum(values), len(values))

    def reducer(key, pairs):
        totals, counts = zip(*pairs, strict=True)
        yield key, sum(totals) / sum(counts)

    return Job(same, reducer, combiner=combiner), NUMBERS


@faulty("combiner-not-repeatable", 1)
def combiner_counts_its_values():
    return Job(words, add, combiner=length), LINES


@faulty("combiner-not-repeatable", 1)
def combiner_emits_text():
    def combiner(key, values):
        yield key, str(sum(values))

    def reducer(key, values):
        yield key, sum(map(int, values))

    return Job(words, reducer, combiner=combiner), LINES


def _by_node(key, record):
    yield record[1], record[0]


@faulty("value-order", 2)
def node_before_its_edges():
    def reducer(key, values):
        yield key, {"node": next(values), "edges": list(values)}

    return Job(_by_node, reducer), GRAPH


@faulty("value-order", 2)
def node_before_its_edges_and_the_plain_run_fails():
    def reducer(key, values):
        assert next(values) == "node"
        yield key, len(list(values))

    return Job(_by_node, reducer), [*GRAPH[:2], GRAPH[3], GRAPH[2]]


@faulty("value-order", 2)
def join_by_position():
    def reducer(key, values):
        name, age = values
        yield key, (name, age)

    return Job(same, reducer), [(1, "Ada"), (2, "Bo"), (1, 36), (2, 41)]


@faulty("value-order", 2)
def unbroken_tie():
    def reducer(key, values):
        yield key, max(values, key=len)

    return Job(same, reducer), [(1, "listen"), (1, "no"), (1, "silent")]


_seen = set()


@faulty("shared-state", 2)
def global_in_a_module():
    return Job(_first_sightings, add), ["a b", "c", "a d"]


def _first_sightings(key, line):
    for word in set(line.split()) - _seen:
        _seen.add(word)
        yield word, 1


@faulty("shared-state", 2)
def numbering_records():
    number = 0

    def mapper(key, line):
        nonlocal number
        number += 1
        yield number, line

    return Job(mapper), LINES


@faulty("shared-state", 1)
def reducer_reads_the_mappers_total():
    total = Counter()

    def mapper(key, line):
        total["words"] += len(line.split())
        yield from words(key, line)

    def reducer(word, counts):
        yield word, sum(counts) / total["words"]

    return Job(mapper, reducer), LINES


@faulty("split-dependent", 2)
def skipping_a_header():
    class Mapper:
        started = False

        def __call__(self, key, line):
            if self.started:
                yield from words(key, line)
            self.started = True

    return Job(Mapper, add), LINES


def one_list_yielded_twice():
    def mapper(key, line):
        so_far = []
        for word in line.split():
            so_far.append(word)
            yield word, so_far

    return Job(mapper), LINES


def combiner_changes_a_shared_stripe():
    def mapper(key, line):
        stripe = Counter(line.split())
        for word in line.split():
            yield word, stripe

    def merge(word, stripes):
        total = next(stripes)
        for stripe in stripes:
            total.update(dict(stripe))
        yield word, total

    return Job(mapper, merge, combiner=merge), ["a b a"]


@faulty("nondeterministic", 1)
def random_sample():
    return Job(lambda key, line: [(key, line)] if random.random() < 0.5 else []), LINES


@faulty("nondeterministic", 1)
def random_imported_by_name():
    choice = random.choice
    return Job(lambda key, line: [(key, choice(range(1000)))]), LINES


@faulty("nondeterministic", 1)
def random_key_that_the_reducer_drops():
    def reducer(key, lines):
        return [(line, None) for line in lines]

    return Job(lambda key, line: [(random.random(), line)], reducer), LINES


@faulty("nondeterministic", 1)
def whole_seconds():
    return Job(lambda key, line: [(key, int(time.time()))]), LINES


@faulty("nondeterministic", 1)
def todays_date():
    return Job(lambda key, line: [(datetime.date.today(), 1)], add), LINES


@faulty("hash-partitioner", 1)
def partitioning_with_hash():
    return Job(words, add, partitioner=lambda key, n: hash(key) % n, partitions=2), ["a"]


@faulty("hash-seed", 1)
def hash_as_a_key():
    return Job(lambda key, line: [(hash(line), 1)], add), LINES


@faulty("torn-group", 2)
def secondary_sort_on_the_whole_key():
    return Job(by_station_and_time, series, group_key=first), READINGS


@faulty("scattered-group", 3)
def sorted_by_time_alone():
    options = {"group_key": first, "sort_key": lambda key: key[1], "partitioner": on_first}
    return Job(by_station_and_time, series, partitions=1, **options), READINGS


class _Largest:
    best = (0, "")

    def __call__(self, word, counts):
        self.best = max(self.best, (sum(counts), word))

    def close(self):
        if self.best[0]:
            yield self.best[::-1]


@faulty("partition-dependent", 1)
def global_maximum_in_four_reducers():
    return Job(words, _Largest), LINES


def one_reducer_by_design():
    return Job(words, _Largest, partitions=1), LINES

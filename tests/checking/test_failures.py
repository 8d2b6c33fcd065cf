"""A job that cannot run is a finding, and does the caller no harm."""

import copy
import os
import random
import sys
import threading

import psutil
import pytest

from mrlab import Job, JobError, datasets, named
from mrlab.checking import check, processes
from tests.checking.jobs import LINES, add, same, words

BROKEN = {
    "Write `yield key, value`, not": Job(lambda key, line: (line, 1), add),
    "A list cannot be a key": Job(lambda key, line: [(line.split(), 1)], add),
    "read a second time": Job(words, lambda key, ones: [(key, sum(ones) / len(list(ones)))]),
    "must return a whole number": Job(words, add, partitioner=lambda key, n: n),
    "must keep its key": Job(words, add, combiner=lambda key, ones: [(key.upper(), sum(ones))]),
    "cannot be sent between machines": Job(lambda key, line: [(key, (c for c in line))], add),
    "raises SystemExit": Job(lambda key, line: sys.exit()),
    "process died": Job(lambda key, line: os._exit(0) if line == "a a" else None),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_rule_is_a_finding(message):
    [finding] = check(BROKEN[message], LINES).findings
    assert (finding.kind, len(finding.example)) == ("error", 1)
    assert message in finding.message


def test_a_job_that_cannot_be_pickled():
    lock = threading.Lock()
    [finding] = check(Job(lambda key, line: [(key, lock.locked())]), LINES).findings
    assert (finding.kind, finding.example) == ("error", [])
    assert "`lock`" in finding.message


def test_an_endless_loop_is_stopped(monkeypatch):
    monkeypatch.setattr(processes, "PATIENCE", 0.3)
    before = set(psutil.Process().children())
    [finding] = check(Job(lambda key, line: threading.Event().wait()), LINES).findings
    assert "still running" in finding.message
    assert set(psutil.Process().children()) <= before


def test_the_one_bad_reading_in_26_000_is_found():
    def celsius(key, row):
        yield row["origin"], (row["temp"] - 32) / 1.8

    [finding] = check(Job(celsius, add), datasets.weather()).findings
    assert [row["temp"] for _, row in finding.example] == [None]
    assert "TypeError" in finding.message and "'temp': None" in finding.message


def test_an_error_quotes_the_call_and_the_line():
    [finding] = check(Job(same, add), [("x", 1), ("y", "2")]).findings
    assert "reducer('y', ['2']) raises TypeError" in finding.message
    assert "at `yield key, sum(values)`" in finding.message


def test_a_reducer_is_not_blamed_for_records_that_the_sample_lacks():
    def mapper(key, value):
        yield key[1], (key[0], value)

    def reducer(key, tagged):
        sides = dict(tagged)
        yield key, sides["left"] * sides["right"]

    table = {n: n for n in range(1500)}
    report = check(Job(mapper, reducer), named(left=table, right=dict(reversed(table.items()))))
    assert report.ok and "Checked on a sample" in repr(report), report


def test_the_callers_data_state_and_screen_are_left_alone(capfd):
    calls = []

    def mapper(key, items):
        calls.append(key)
        print("noise")
        os.write(1, b"more noise")
        yield key, items.pop()

    data = [(1, [1, 2]), (1, [3])]
    before, chance = copy.deepcopy(data), random.getstate()
    assert check(Job(mapper, add), data).ok
    assert (data, calls, random.getstate()) == (before, [], chance)
    assert capfd.readouterr() == ("", "")


def test_arguments_in_the_wrong_order():
    with pytest.raises(JobError, match="takes a Job first"):
        check(LINES, Job(same))

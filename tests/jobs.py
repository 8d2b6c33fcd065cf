"""Small jobs and inputs that many tests share."""

import os
import time
from collections import Counter

import mrlab
from mrlab.counters import RECORD_COUNTERS

LINES = [
    "the apple",
    "is an apple",
    "not an orange",
    "because the",
    "orange",
    "unlike the apple",
    "is orange",
    "not green",
]
COUNTS = dict(Counter(" ".join(LINES).split()))


def words(key, line):
    for word in line.lower().split():
        yield word, 1


def total(key, values):
    yield key, sum(values)


def identity(key, value):
    yield key, value


def collect(key, values):
    yield key, list(values)


WORD_COUNT = mrlab.Job(words, total, combiner=total, name="word count")


def record_counters(run):
    return {name: run.counters[name] for name in [*RECORD_COUNTERS, "reduce_shuffle_bytes"]}


def outcomes(run, task):
    return [attempt.outcome for attempt in run.trace.attempts if attempt.task == task]


def until(condition, seconds=120):
    """Wait for what another process does. The deadline only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def first_time(path):
    """True for just one caller, in whatever process. It leaves that caller's pid in the file."""
    draft = f"{path}.{os.getpid()}"
    with open(draft, "w") as file:
        file.write(str(os.getpid()))
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    return True

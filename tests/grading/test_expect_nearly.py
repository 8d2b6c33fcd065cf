"""`expect` with numbers that need only be near, and with jobs in a chain."""

import random
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

import mrlab
from mrlab import Job, JobError, MrlabError
from mrlab.faults import Fail
from mrlab.grading import expect
from tests.grading.helpers import refused

SAME = Job(lambda key, value: [(key, value)])


@dataclass
class Point:
    x: float


@pytest.fixture
def unchecked(monkeypatch):
    """A wrong answer is put through `check` for a hint, which takes a second each time."""
    monkeypatch.setattr("mrlab.checking.check", lambda job, data: SimpleNamespace(findings=[]))


def passes(output, **options):
    try:
        expect(SAME, output, check=False, **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (lambda x: x, {"equals": {"a": 1.0}, "tolerance": 1e-3}),
        (lambda x: x, {"equals": approx({"a": 1.0}, abs=1e-3)}),
        (lambda x: x, {"equals": approx({"a": 1}, rel=1e-3)}),
        (lambda x: x, {"equals": {"a": approx(1.0, abs=1e-3)}}),
        (lambda x: x, {"equals": lambda records: approx({"a": 1.0}, abs=1e-3)}),
        (np.float32, {"equals": lambda records: [("a", approx(1.0, abs=1e-3))]}),
        (Decimal, {"equals": {"a": 1}, "tolerance": 1e-3}),
        (lambda x: ("n", x), {"equals": {"a": ("n", approx(1.0, abs=1e-3))}}),
        (lambda x: (2, x), {"equals": {"a": approx([2, 1.0], abs=1e-3)}}),
        (lambda x: {"m": [x]}, {"equals": {"a": {"m": [1.0]}}, "tolerance": 1e-3}),
        (lambda x: np.array([x]), {"equals": {"a": approx(np.ones(1), abs=1e-3)}}),
        (Point, {"equals": {"a": Point(1.0)}, "tolerance": 1e-3}),
    ],
)
def test_near_is_right_and_far_is_wrong(unchecked, shape, options):
    verdicts = [passes([("a", shape(x))], **options) for x in (0.998, 0.9991, 1.0009, 1.002)]
    assert verdicts == [False, True, True, False]
    assert not passes([("b", shape(1.0))], **options)
    assert not passes([("a", shape(1.0))] * 2, **options)


def test_a_tolerance_is_for_numbers_in_values_only(unchecked):
    assert not passes([(1.0001, 1)], equals={1.0: 1}, tolerance=0.1)
    assert not passes([("a", "1.0")], equals={"a": 1.0}, tolerance=0.1)
    assert not passes([("a", True)], equals={"a": False}, tolerance=5)
    assert not passes([("a", float("nan"))], equals={"a": 1.0}, tolerance=5)
    assert not passes([("a", 2**60 + 1)], equals={"a": 2**60})
    assert passes([(1.0001, 1)], equals=[(approx(1.0, abs=0.1), 1)])


@pytest.mark.parametrize(
    ("got", "right", "by_default"),
    [
        (1e12 + 50, 10**12, False),
        (10**12 + 1, 1e12, False),
        (0.0, 5e-11, False),
        (1e-11, 3e-11, False),
        (0, 1e-14, False),
        (0.0, 0.3**40, False),
        (10**400, 1.0, False),
        (float("inf"), 1.0, False),
        (0.1 + 0.2, 0.3, True),
        (0.1 + 0.2 - 0.3, 0, True),
        (0.0, 0.1 + 0.2 - 0.3, True),
        (1e12 + 1e-3, 10**12, True),
        (1e23, 10**23, True),
    ],
)
@pytest.mark.parametrize("shape", [lambda x: x, lambda x: ("n", [x]), lambda x: {x}, Point])
def test_only_rounding_passes_by_default_and_nothing_with_0(
    unchecked, shape, got, right, by_default
):
    output, answer = [("a", shape(got))], {"a": shape(right)}
    assert passes(output, equals=answer) == by_default
    assert not passes(output, equals=answer, tolerance=0)
    assert passes(output, equals=output, tolerance=0)


def test_a_stated_tolerance_is_the_whole_tolerance(unchecked):
    assert not passes([("a", 1e12 + 50)], equals={"a": 1e12}, tolerance=1)
    assert not passes([("a", 1e12 + 50)], equals={"a": approx(1e12, abs=1)})
    assert not passes([("a", 0.0)], equals={"a": 5e-13}, tolerance=1e-15)
    assert passes([("a", 2**60 + 1)], equals={"a": 2**60}, tolerance=1)


def test_the_last_digits_of_many_keys_may_differ(unchecked):
    right = [((word, n / 10, -n), 1) for n in range(1000) for word in "ab"]
    got = [((word, n * 0.1, -n), 1) for word in "ba" for n in range(1000)]
    assert passes(got, equals=right) and not passes(got[1:] + got[1:2], equals=right)


def test_pairs_are_matched_as_trying_every_order_would(unchecked):
    chance, verdicts = random.Random(0), Counter()
    for _ in range(300):
        size = chance.randint(1, 4)
        right, got = (
            [("k", (chance.randint(0, 3), chance.randint(0, 3))) for _ in range(size)] for _ in "ab"
        )
        oracle = any(
            all(
                np.abs(np.subtract(a[1], b[1])).max() <= 1
                for a, b in zip(order, right, strict=True)
            )
            for order in permutations(got)
        )
        assert passes(got, equals=right, tolerance=1) == oracle, (got, right)
        verdicts[oracle] += 1
    assert min(verdicts.values()) > 40


def test_the_message_and_the_smallest_case_have_only_what_is_too_far_off(unchecked):
    rounded = Job(lambda key, n: [(key, round(n / 3, 1 if n == 20 else 3))])

    def thirds(records):
        return approx({key: n / 3 for key, n in records}, abs=1e-3)

    message, _ = refused(rounded, [(n, n) for n in range(30)], equals=thirds)
    assert "Smallest input that shows it:\n  (20, 20)\n" in message
    assert message.count("expected") == 2 and "20: expected 6.666666666666667, got 6.7" in message
    wrong = {"halved": {"a": 0.5}}
    _, names = refused(SAME, {"a": 0.501}, equals={"a": 1}, tolerance=0.01, mistakes=wrong)
    assert names == ["halved"]


@pytest.mark.parametrize("tolerance", [-1, "0.1", float("nan"), [0.1]])
def test_a_bad_tolerance_is_the_instructors_slip(tolerance):
    with pytest.raises(MrlabError, match="tolerance must be"):
        expect(SAME, {"a": 1}, equals={"a": 1}, tolerance=tolerance)


LINES = ["a b a a", "a a c", "b a", "a d"] * 3


def words(key, line):
    for word in line.split():
        yield word, 1


def add(key, counts):
    yield key, sum(counts)


COUNT = Job(words, add)
HISTOGRAM = Job(lambda word, count: [(count, 1)], add, partitions=2)


def histogram(records):
    return Counter(Counter(word for _, line in records for word in line.split()).values())


def test_a_chain_gives_the_output_and_the_counts_of_real_workers():
    first = mrlab.run(COUNT, LINES)
    second = mrlab.run(HISTOGRAM, first)
    loads = [sum(c) for run in (first, second) for c in zip(*run.shuffle.matrix, strict=True)]
    budgets = {"max_shuffled": sum(loads), "max_items": sum(loads), "max_load": max(loads)}
    expect([COUNT, HISTOGRAM], LINES, equals=second.to_dict(), check=False, **budgets)
    for name, budget in budgets.items():
        message, _ = refused((COUNT, HISTOGRAM), LINES, check=False, **{name: budget - 1})
        assert "budget" in message and (name == "max_items" or "job 1 of 2" in message)


def test_a_wrong_chain_is_shrunk_on_its_first_input(unchecked):
    lines = ["a b"] * 20 + ["A"]
    lowered = Job(lambda key, line: words(key, line.lower()), add)
    message, _ = refused([lowered, HISTOGRAM], lines, equals=histogram)
    assert "Smallest input that shows it:\n  (20, 'a b')\n  (21, 'A')\n" in message


def test_a_failure_names_its_job():
    message, names = refused([COUNT, Job(lambda word, count: [(word, count / 0)])], LINES)
    assert message.startswith("In job 2 of 2:") and names == ["the job raised ZeroDivisionError"]
    assert refused([COUNT, None], LINES)[1] == refused([], LINES)[1] == ["not a job"]


class Salted:
    """Which salt a word gets depends on the splits."""

    def __init__(self):
        self.seen = 0

    def __call__(self, key, line):
        for word in line.split():
            self.seen += 1
            yield (word, self.seen % 3), 1


def test_check_forgives_only_what_a_later_job_evens_out():
    spread = Job(Salted, add)
    expect([spread, Job(lambda key, n: [(key[0], n)], add)], LINES)
    largest = Job(lambda key, n: [(key[0], n)], lambda word, counts: [(word, max(counts))])
    message, names = refused([spread, largest], LINES)
    assert "job 1 of 2 cannot be relied on" in message and names == ["split-dependent"]

    def count(key, ones):
        yield key, len(list(ones))

    lucky = Job(lambda word, n: [(n, 1)], count, combiner=count)
    assert "job 2 of 2 cannot be relied on" in refused([COUNT, lucky], LINES)[0]
    unlucky = Job(words, count, combiner=count)
    assert "job 1 of 2 cannot be relied on" in refused([unlucky, HISTOGRAM], LINES)[0]


def test_a_fault_strikes_each_job_that_has_its_task(tmp_path):
    def leaves_a_mark(word, count):
        with open(tmp_path / word, "a") as file:
            yield word, file.tell()
            file.write("x")

    faults = [Fail("reduce-3"), Fail("map-0")]
    expect([COUNT, HISTOGRAM], LINES, equals=histogram, check=False, faults=faults)
    _, names = refused([COUNT, Job(leaves_a_mark)], LINES, check=False, faults=faults)
    assert names == ["another answer under faults"]
    with pytest.raises(JobError, match="can never happen"):
        expect([COUNT, HISTOGRAM], LINES, check=False, faults=[Fail("reduce-4")])


def test_a_job_need_agree_with_itself_only_within_the_tolerance():
    def mean(key, values):
        yield key, float(np.array(list(values), dtype="float32").mean())

    chance = random.Random(0)
    data = [("a", chance.uniform(0, 100)) for _ in range(30)]
    job, right = Job(SAME.mapper, mean), {"a": np.mean([value for _, value in data])}
    expect(job, data, equals=right, tolerance=0.001)
    expect(job, data, equals=approx(right, abs=0.001))
    first = Job(SAME.mapper, lambda key, values: [(key, next(values))])
    assert refused(first, data, equals={"a": data[0][1]}, tolerance=0.001)[1] == ["value-order"]

"""A value is what it was when it was emitted."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrlab
from mrlab import Job, grading, reference
from mrlab.shipping.copying import as_emitted
from tests.jobs import collect, identity

LINES = ["a b c"] * 20  # more than the sample holds, so that the quick path is taken too
PREFIXES = [["a"], ["a", "b"], ["a", "b", "c"]]


def prefixes(key, line):
    so_far = []
    for word in line.split():
        so_far.append(word)
        yield key, so_far


def from_values(key, lines):
    return prefixes(key, next(lines))


@pytest.mark.parametrize("options", [{}, {"skip_bad_records": 1}, {"output": "out"}])
@pytest.mark.parametrize(
    "job",
    [
        Job(prefixes),
        Job(prefixes, lambda key, values: [(key, value) for value in values]),
        Job(identity, from_values),
        Job(identity, lambda key, values: [(key, v) for v in values], combiner=from_values),
    ],
)
def test_one_list_changed_and_emitted_again(job, options, large, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wanted = [(key, prefix) for key in range(1, 21) for prefix in PREFIXES]
    assert sorted(mrlab.run(job, LINES, splits=1, **options).output) == wanted
    assert sorted(reference.run(job, enumerate(LINES, 1))) == wanted
    grading.expect(job, LINES, equals=wanted, check=False)


@pytest.mark.parametrize("partitions", [1, 2, 7])
def test_no_two_keys_share_a_value(partitions, large):
    def mapper(key, line):
        shared = {"seen": []}
        return [((key, word), shared) for word in line.split()]

    def reducer(key, values):
        value = next(values)
        value["seen"].append(key[1])
        yield key, value

    job = Job(mapper, reducer, partitions=partitions)
    for output in (mrlab.run(job, LINES).output, reference.run(job, enumerate(LINES))):
        assert [value["seen"] for _, value in output] == [[word] for (_, word), _ in output]


def test_a_list_inside_a_tuple_is_copied_into_the_buffer(large):
    def tagged(key, line):
        return ((key, ("tag", 1.5, prefix)) for key, prefix in prefixes(key, line))

    [(_, values)] = mrlab.run(Job(tagged, collect), ["a b c"]).output
    assert values == [("tag", 1.5, prefix) for prefix in PREFIXES]


def test_an_output_key_is_copied_too():
    job = Job(lambda key, line: ((value, key) for key, value in prefixes(key, line)))
    assert [key for key, _ in mrlab.run(job, ["a b c"]).output] == PREFIXES


Named = namedtuple("Named", "inside")
WRAPPERS = [
    lambda inner: [inner],
    lambda inner: (1, inner),
    lambda inner: (*range(9), inner),
    lambda inner: {"k": inner},
    lambda inner: OrderedDict(k=inner),
    lambda inner: defaultdict(list, k=inner),
    lambda inner: deque([inner]),
    lambda inner: SimpleNamespace(k=inner),
    Named,
]
CHANGES = [
    ([1], lambda core: core.append(2)),
    ({1}, lambda core: core.add(2)),
    ({"a": 1}, lambda core: core.update(a=2)),
    (Counter("a"), lambda core: core.update("a")),
    (bytearray(1), lambda core: core.append(2)),
    (np.zeros(2), lambda core: core.fill(2)),
    (pandas.Series([[1]]), lambda core: core[0].append(2)),
]


@given(st.sampled_from(CHANGES), st.lists(st.sampled_from(WRAPPERS), max_size=4))
def test_no_change_reaches_a_copy(core_and_change, wrappers):
    core, change = core_and_change
    value = core = pandas.Series([[1]]) if isinstance(core, pandas.Series) else copy.copy(core)
    for wrap in wrappers:
        value = wrap(value)
    before, copied = repr(value), as_emitted(value)
    change(core)
    assert repr(copied) == before != repr(value)


DAY = "2020-01-02"


@pytest.mark.parametrize("options", [{"splits": 1}, {"splits": 7}, {"spill_limit": 1}])
@pytest.mark.parametrize("wrap", [lambda key: key, lambda key: ("x", key)])
def test_one_moment_is_one_key_whatever_its_type(options, wrap):
    moments = [np.datetime64(DAY, unit) for unit in ("ns", "us", "s", "D")]
    moments += [pandas.Timestamp(DAY).to_pydatetime(), pandas.Timestamp(DAY)]
    pairs = [(wrap(moment), 1) for moment in [*moments, np.datetime64("2020-01-03", "ns")]]
    job = Job(identity, collect, partitions=5)
    for output in (mrlab.run(job, pairs, **options).output, reference.run(job, pairs)):
        assert sorted(len(values) for _, values in output) == [1, 6]


def test_a_missing_time_is_no_key():
    with pytest.raises(mrlab.JobError, match="missing value"):
        mrlab.run(Job(identity, collect), [(np.datetime64("NaT", "ns"), 1)])

"""Output that is collected early is the same output, and is not held for long."""

import copy
import gc
import os
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrlab
from mrlab import Job, reference
from mrlab.engine import collecting
from mrlab.engine.execution import Execution
from mrlab.machine import memories
from tests.jobs import COUNTS, LINES, WORD_COUNT, identity, until, words

pytestmark = pytest.mark.usefixtures("large")


@pytest.fixture
def reads(monkeypatch):
    """The parts that this process has read."""
    noted, read = [], Execution.read

    def noting(execution, index):
        noted.append(index)
        return read(execution, index)

    monkeypatch.setattr(Execution, "read", noting)
    return noted


def collect_early(run, parts=4):
    """As if the first parts had been committed long before the last."""
    collecting.drop_early_copies()
    collector = collecting.EarlyCollector(run._execution)
    for _ in range(parts):
        collector.catch_up()
    return run


def test_parts_are_collected_while_the_last_reducer_runs(tmp_path, monkeypatch):
    gate, read, reads = str(tmp_path / "gate"), Execution.read, []

    def reducer(key, values):
        if key == 3:
            until(lambda: os.path.exists(gate))
        yield key, sum(values)

    def opening_the_gate(execution, index):
        reads.append(index)
        if index == 2:
            open(gate, "w").close()
        return read(execution, index)

    monkeypatch.setattr(Execution, "read", opening_the_gate)
    job = Job(identity, reducer, partitioner=lambda key, n: key)
    run = mrlab.run(job, [(n % 4, n) for n in range(8)], backups=mrlab.policies.NoBackups())
    assert reads[:3] == [0, 1, 2]
    assert list(run.to_dict().items()) == [(0, 4), (1, 6), (2, 8), (3, 10)]
    assert reads == [0, 1, 2, 3]


KEYS = st.integers(0, 30) | st.sampled_from([1.0, True, None, "1", (1, 2), [1]])


@settings(max_examples=40)
@given(st.lists(KEYS, max_size=9), st.integers(1, 4), st.integers(0, 5), st.booleans())
def test_any_head_start_gives_the_same_output(keys, splits, parts, as_dict):
    job, data = Job(lambda n, key: [(key, [n])]), dict(enumerate(keys))
    expected = reference.run(job, data.items())
    run = collect_early(mrlab.run(job, data, splits=splits), parts)
    if as_dict and [1] in keys:
        with pytest.raises(mrlab.MrlabError, match="cannot be a dict's key"):
            run.to_dict()
    elif as_dict and len(set(keys)) < len(keys):
        with pytest.raises(mrlab.MrlabError, match="a dict would keep only one"):
            run.to_dict()
    elif as_dict:
        result = run.to_dict()
        assert repr(result) == repr(dict(expected))
        for value in result.values():
            value.clear()
        result.clear()
    assert repr(list(run.output)) == repr(list(run)) == repr(list(expected))


def test_a_part_that_is_committed_again_is_read_again(reads):
    run = collect_early(mrlab.run(WORD_COUNT, LINES))
    run._execution.reducers[1] = copy.copy(run._execution.reducers[1])
    reads.clear()
    assert run.to_dict() == COUNTS
    assert reads == [0, 1, 2, 3]


def test_the_copy_goes_with_its_run_or_when_another_job_starts():
    run = collect_early(mrlab.run(WORD_COUNT, LINES))
    assert collecting._heads[run._execution].pairs == COUNTS
    later = mrlab.run(WORD_COUNT, LINES)
    assert run._execution not in collecting._heads
    assert run.to_dict() == COUNTS
    collect_early(later)
    del later
    until(lambda: gc.collect() >= 0 and not collecting._heads)


@dataclass
class Own:
    n: int


@pytest.mark.parametrize("case", ["little memory", "too many", "own class", "files", "chain"])
def test_what_is_not_collected_early(case, reads, monkeypatch, tmp_path):
    job = Job(words, lambda word, ones: [(word, Own(sum(ones)))]) if case == "own class" else None
    data = mrlab.run(Job(identity), LINES) if case == "chain" else LINES
    run = mrlab.run(job or WORD_COUNT, data, output=tmp_path / "out" if case == "files" else None)
    if case == "little memory":
        monkeypatch.setattr(memories, "memory_left", lambda: 1_000)
    if case == "too many":
        monkeypatch.setattr(collecting, "MOST_PAIRS_COLLECTED", 1)
    reads.clear()
    assert collect_early(run)._execution not in collecting._heads
    assert not reads

"""Output that is collected early is the same output, and is not held for long."""

import copy
import gc
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrlab
from mrlab import Job, reference
from mrlab.engine import collecting
from mrlab.machine import memories
from mrlab.outputs.folder import unmetered
from mrlab.tasks import scratch
from tests.jobs import COUNTS, LINES, WORD_COUNT, identity, until, words

pytestmark = pytest.mark.usefixtures("large")


def collect_early(run, parts=4):
    """As if the first parts had been committed long before the last."""
    collecting.begin(run._execution)
    for _ in range(parts):
        collecting.catch_up(run._execution)
    return run


def test_parts_are_collected_while_the_last_reducer_runs(tmp_path, monkeypatch):
    gate, blocks_in, reads = tmp_path / "gate", scratch.blocks_in, []

    def reducer(key, values):
        if key == 3:
            until(gate.exists)
        yield key, sum(values)

    def opening_the_gate(path):
        reads.append(int(path.stem[-1]))
        if reads[-1] == 2:
            gate.touch()
        return blocks_in(path)

    for module in (collecting, scratch):
        monkeypatch.setattr(module, "blocks_in", opening_the_gate)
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


def test_a_part_that_is_committed_again_is_read_again():
    run = collect_early(mrlab.run(Job(identity), {"a": 1, "b": 2}, splits=2))
    execution = run._execution
    execution.destination.write("again", [("b", 3)], unmetered)
    execution.destination.commit("again", 1)
    execution.maps[1] = copy.copy(execution.maps[1])
    assert run.to_dict() == {"a": 1, "b": 3}


@pytest.mark.parametrize(
    "sign", [list, mrlab.Run.as_source, mrlab.Run.cancel, lambda _: mrlab.run(WORD_COUNT, LINES)]
)
def test_the_copy_goes_when_it_is_not_wanted(sign):
    run = collect_early(mrlab.run(WORD_COUNT, LINES))
    assert collecting._heads[run._execution.id].pairs == COUNTS
    sign(run)
    assert run._execution.id not in collecting._heads
    assert run.to_dict() == COUNTS


def test_the_copy_goes_with_its_run_or_with_a_failure():
    collect_early(mrlab.run(WORD_COUNT, LINES))
    gc.collect()
    assert not collecting._heads
    with pytest.raises(mrlab.JobError) as caught:
        mrlab.run(Job(words, lambda key, values: 1 / 0), LINES)
    assert caught.value.run._execution.id not in collecting._heads


def test_the_copy_is_bounded_by_its_size_in_memory_and_not_on_disk(monkeypatch):
    job = Job(lambda key, n: ((i, [set() for _ in range(1_000)]) for i in range(n)))
    run = mrlab.run(job, {"about 200 MB of sets": 1_000})
    assert run._execution.destination.part(0).stat().st_size < 3 * 10**6
    collecting.give_up(run._execution)
    gc.collect()
    monkeypatch.setattr(memories, "memory_left", lambda: 200 * 10**6)
    assert collect_early(run)._execution.id not in collecting._heads


@dataclass
class Own:
    n: int


@pytest.mark.parametrize("case", ["too many", "own class", "files", "chain"])
def test_what_is_not_collected_early(case, monkeypatch, tmp_path):
    job = Job(words, lambda word, ones: [(word, Own(sum(ones)))]) if case == "own class" else None
    data = mrlab.run(Job(identity), LINES) if case == "chain" else LINES
    run = mrlab.run(job or WORD_COUNT, data, output=tmp_path / "out" if case == "files" else None)
    if case == "too many":
        monkeypatch.setattr(collecting, "MOST_PAIRS_COLLECTED", 1)
    assert collect_early(run)._execution.id not in collecting._heads

"""The engine gives what the one-page reference gives, whatever the job."""

import gzip
import shutil
from collections import Counter, namedtuple
from dataclasses import dataclass, replace

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrlab
from mrlab import Job, reference
from tests.jobs import COUNTS, LINES, WORD_COUNT, collect, identity, total, words
from tests.test_keys import KEYS


def spread(key, value):
    yield key, value
    yield (value % 3, key), -value


class Tally:
    def __init__(self):
        self.seen = {}

    def __call__(self, key, value):
        self.seen[key] = self.seen.get(key, 0) + value

    def close(self):
        yield from self.seen.items()


class Numbered:
    calls = 0

    def __call__(self, key, values):
        self.calls += 1
        return [[key, (self.calls, next(values))]]

    def close(self):
        yield "calls", self.calls


def kind(key):
    return isinstance(key, tuple)


JOBS = st.builds(
    Job,
    st.sampled_from([identity, spread, Tally]),
    st.sampled_from([collect, total, Numbered]),
    combiner=st.sampled_from([None, total]),
    partitioner=st.sampled_from([None, lambda key, n: kind(key) % n]),
    partitions=st.integers(1, 5),
    sort_key=st.sampled_from([None, lambda key: not kind(key)]),
    group_key=st.sampled_from([None, None, kind]),
) | st.builds(Job, st.sampled_from([identity, spread, Tally]))
PAIRS = st.lists(KEYS, min_size=1, max_size=6).flatmap(
    lambda keys: st.lists(st.tuples(st.sampled_from(keys), st.integers(0, 9)), max_size=25)
)


@settings(max_examples=120)
@given(JOBS, PAIRS, st.integers(1, 5))
def test_random_jobs_equal_the_reference(job, pairs, splits):
    run = mrlab.run(job, pairs, splits=splits)
    assert repr(list(run.output)) == repr(reference.run(job, pairs, splits=splits))
    c = run.counters
    if job.reducer:
        combined = c["combine_input_records"] - c["combine_output_records"]
        assert c["reduce_input_records"] == c["map_output_records"] - combined


@settings(max_examples=40)
@given(JOBS, PAIRS, st.integers(1, 3), st.sampled_from([1, 700]))
def test_spilling_and_merging_from_disk_change_nothing(job, pairs, splits, limit):
    job = replace(job, combiner=None)  # which rightly sees each spill by itself
    run = mrlab.run(job, pairs, splits=splits, spill_limit=limit)
    assert run.output == reference.run(job, pairs, splits=splits)


def test_a_combiner_runs_once_for_each_spill():
    run = mrlab.run(WORD_COUNT, ["a b"] * 5_000, splits=1, spill_limit="10kB")
    assert run.to_dict() == {"a": 5_000, "b": 5_000}
    assert 2 < run.combine.records_out < 100


def test_a_key_with_more_values_than_fit_streams_in_order():
    def many(key, n):
        for i in range(n):
            yield "hot", i

    def in_order(key, values):
        yield key, sum(value == i % 300_000 for i, value in enumerate(values))

    run = mrlab.run(Job(many, in_order), [(0, 300_000), (1, 300_000)], spill_limit="1MB")
    assert run.output == [("hot", 600_000)]


def test_the_speeches():
    speeches = mrlab.datasets.speeches()
    run = mrlab.run(WORD_COUNT, speeches)
    counts = run.to_dict()
    assert counts == Counter(word for _, line in speeches for word in line.lower().split())
    assert (counts["the"], counts["of"], counts["to"]) == (167_669, 107_609, 68_870)
    assert (run.map.records_out, len(counts)) == (2_019_452, 60_292)


def test_keys_that_must_simply_work():
    point = namedtuple("point", "x y")
    keys = [None, "a", 1, 1.0, True, np.int64(1), 10, 2, (1, 2), point(1, 2), "café"]
    run = mrlab.run(Job(identity, total, partitions=1), [(key, 1) for key in keys])
    assert run.output == [(None, 1), (1, 4), (2, 1), (10, 1), ("a", 1), ("café", 1), ((1, 2), 2)]
    assert (
        len(mrlab.run(Job(identity, total, partitions=7), [(key, 1) for key in keys]).output) == 7
    )


def test_instances_of_a_local_class_make_the_round_trip():
    @dataclass
    class Word:
        text: str

    run = mrlab.run(Job(lambda n, line: [(0, Word(line))], collect), ["a", "b"])
    assert run.to_dict() == {0: [Word("a"), Word("b")]}


def test_secondary_sort():
    readings = [(("b", 2), "b2"), (("a", 9), "a9"), (("b", 1), "b1"), (("a", 3), "a3")]
    job = Job(
        identity,
        collect,
        partitioner=lambda key, n: mrlab.partitioners.hash_partition(key[0], n),
        sort_key=lambda key: (key[0], -key[1]),
        group_key=lambda key: key[0],
    )
    assert mrlab.run(job, readings).to_dict() == {("a", 9): ["a9", "a3"], ("b", 2): ["b2", "b1"]}


def test_every_kind_of_data_gives_the_same_counts(tmp_path):
    (tmp_path / "a b [1].TXT").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(LINES).encode())
    (tmp_path / "a.gz").write_bytes(gzip.compress("\n".join(LINES).encode()))
    earlier = mrlab.run(Job(identity), LINES)
    for data in [tmp_path / "a b [1].TXT", str(tmp_path / "*.gz"), dict(enumerate(LINES)), earlier]:
        assert mrlab.run(WORD_COUNT, data).to_dict() == COUNTS
    by_column = replace(WORD_COUNT, mapper=lambda n, row: words(n, row["line"]))
    assert mrlab.run(by_column, pandas.DataFrame({"line": LINES})).to_dict() == COUNTS


def test_a_mapper_cannot_change_the_users_data_or_the_next_task():
    rows, seen = [{"n": 1} for _ in range(4)], []

    def meddle(key, row):
        row["n"] += 1
        seen.append(key)
        yield len(seen), row["n"]

    assert mrlab.run(Job(meddle), rows).output == [(1, 2)] * 4
    assert (rows, seen) == ([{"n": 1}] * 4, [])


def test_user_counters_are_summed_in_task_order():
    def weigh(key, x):
        mrlab.count("mass", x)
        mrlab.count("records")

    counters = mrlab.run(Job(weigh), [1e16, 1.0, -1e16, 1.0]).counters
    assert (counters["mass"], counters["records"], counters["untouched"]) == (1.0, 4, 0)
    with pytest.raises(mrlab.MrlabError, match="Did you mean 'map_input_records'"):
        counters["map_input_record"]


def test_output_folder(tmp_path):
    out = tmp_path / "counts"
    run = mrlab.run(
        replace(WORD_COUNT, partitioner=mrlab.partitioners.ranges("hov")), LINES, output=out
    )
    assert sorted(p.name for p in out.iterdir()) == [
        "_SUCCESS",
        *(f"part-0000{r}" for r in range(4)),
    ]
    assert (out / "part-00001").read_text() == "is\t2\nnot\t2\n"
    assert list(mrlab.read_parts(out)) == run.output == mrlab.run(Job(identity), run).output
    with pytest.raises(mrlab.InputError, match="already exists"):
        mrlab.run(WORD_COUNT, LINES, output=out)
    assert (out / "_SUCCESS").exists()


@pytest.mark.parametrize("other", [["x"] * 8, LINES[:1], []])
def test_a_run_refuses_an_output_folder_that_another_job_has_taken(tmp_path, other):
    first = mrlab.run(WORD_COUNT, LINES, output=tmp_path / "out")
    chained = mrlab.start(Job(identity), first, pause_after="input").wait()
    shutil.rmtree(tmp_path / "out")
    mrlab.run(WORD_COUNT, other, output=tmp_path / "out")
    for look in (
        first.to_dict,
        first.reduce.records,
        chained.resume().wait,
        lambda: first.why("is"),
    ):
        with pytest.raises(mrlab.InputError, match="changed after the job wrote it"):
            look()


def test_a_job_whose_success_mark_cannot_be_written_says_that_it_failed(tmp_path):
    run = mrlab.start(WORD_COUNT, LINES, output=tmp_path / "out", pause_after="reduce").wait()
    (tmp_path / "out" / "_SUCCESS" / "in the way").mkdir(parents=True)
    with pytest.raises(mrlab.InputError, match="cannot be written"):
        run.resume().wait()
    assert [e.kind for e in run.trace.events if e.kind in ("done", "failed")] == ["failed"]
    assert run.trace.about["status"] == "failed"


def test_a_failed_job_leaves_no_output_folder(tmp_path):
    with pytest.raises(mrlab.InputError, match="cannot be written"):
        mrlab.run(Job(lambda key, line: [(key, object())]), LINES, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_to_dict_refuses_to_lose_a_pair():
    run = mrlab.run(Job(words), LINES)
    with pytest.raises(mrlab.MrlabError, match="'the' is in the output 3 times"):
        run.to_dict()
    assert run.to_frame().shape == (18, 2)


def test_an_output_too_large_to_collect_can_still_be_streamed(monkeypatch):
    monkeypatch.setattr("mrlab.engine.collecting.MOST_PAIRS_COLLECTED", 5)
    run = mrlab.run(WORD_COUNT, LINES)
    with pytest.raises(mrlab.MrlabError, match="Pass output="):
        run.to_dict()
    assert dict(iter(run)) == COUNTS


def test_prints_are_shown_once_in_task_order_and_bounded(capsys):
    def chatty(key, line):
        print("line", key)

    run = mrlab.run(Job(chatty), LINES, faults=[mrlab.faults.Kill(after="map-1")])
    run.wait()
    assert capsys.readouterr() == ("".join(f"line {n}\n" for n in range(1, 9)), "")
    mrlab.run(Job(chatty), ["x"] * 50_000)
    printed = capsys.readouterr().out
    assert len(printed) < 7_000
    assert "more lines" in printed

import sys
from collections import Counter
from types import SimpleNamespace

import pytest

import mrlab
from mrlab import InputError, Job, MrlabError, algorithms, datasets
from mrlab.checking.rehearsal import rehearse
from mrlab.faults import Fail, Kill
from mrlab.grading import expect
from mrlab.inputs.convert import as_source
from tests.grading.helpers import refused

LINES = ["a b a a", "a a c", "b a", "a"]
COUNTS = {"a": 7, "b": 2, "c": 1}


def words(key, line):
    for word in line.split():
        yield word, 1


def add(word, counts):
    yield word, sum(counts)


def tally(records):
    return Counter(word for _, line in records for word in line.lower().split())


@pytest.mark.parametrize("answer", [COUNTS, [("c", 1), ("a", 7), ("b", 2)], tally])
def test_the_answer_may_be_a_dict_pairs_or_a_function(answer):
    assert expect(Job(words, add), LINES, equals=answer, check=False) is None


@pytest.mark.parametrize(
    "job",
    [
        algorithms.word_count(),
        algorithms.word_count(method="in-mapper"),
        algorithms.relative_frequency(),
        algorithms.grep("Union"),
    ],
    ids=lambda job: job.name,
)
def test_the_output_and_the_counts_are_those_of_real_workers(job):
    source = as_source(datasets.speeches().head(25))
    ours, real = rehearse(job, source.split()), mrlab.run(job, source)
    assert ours.output == real.output
    assert (ours.maps, ours.emitted) == (len(real.map.tasks), real.map.records_out)
    if job.reducer:
        loads = [sum(column) for column in zip(*real.shuffle.matrix, strict=True)]
        assert [len(pairs) for pairs in ours.received] == loads


def test_a_wrong_answer_is_shrunk_to_the_word_that_shows_it():
    lines = ["a b"] * 20 + ["one line is long enough to be cut down to just the Word that matters"]
    message, _ = refused(Job(words, add), lines, equals=tally)
    assert "Smallest input that shows it:\n  (21, 'Word')" in message
    assert "'word': expected 1, got no pair" in message


def test_a_foreseen_mistake_is_named():
    wrong = {"counted lines": {"a": 4}, "case kept": {"A": 1, "a": 1}}
    message, names = refused(Job(words, add), ["A a"], equals={"a": 2}, mistakes=wrong)
    assert names == ["case kept"]
    assert "(1, 'A a')" in message


def test_a_right_answer_by_luck_fails_the_check():
    def count(word, ones):
        yield word, len(list(ones))

    def as_one(word, ones):
        yield word, 1

    job = Job(words, count, combiner=as_one)
    expect(job, ["a a", "a"], equals={"a": 2}, check=False)
    message, names = refused(job, ["a a", "a"], equals={"a": 2})
    assert names == ["combiner-changes-answer"]
    assert "(1, 'a a')" in message


@pytest.mark.parametrize(
    ("budget", "exactly", "name"),
    [
        ("max_shuffled", 7, "too many pairs shuffled"),
        ("max_load", 4, "one reducer overloaded"),
        ("max_items", 10, "values too large"),
    ],
)
def test_budgets_are_exact(budget, exactly, name):
    def boxed(key, line):
        return [(word, [1]) for word in line.split()]

    def join(word, lists):
        yield word, [one for ones in lists for one in ones]

    job = Job(boxed, join, combiner=join, partitioner=lambda word, n: "abc".index(word))
    expect(job, LINES, check=False, **{budget: exactly})
    assert refused(job, LINES, check=False, **{budget: exactly - 1})[1] == [name]


def test_faults_strike_real_workers(tmp_path):
    def leaves_a_mark(key, line):
        with open(tmp_path / str(key), "a") as file:
            yield key, file.tell()
            file.write("x")

    expect(Job(words, add), LINES, equals=COUNTS, check=False, faults=[Kill(after="map-1")])
    job = Job(leaves_a_mark, add)
    assert refused(job, LINES, check=False, faults=[Fail("map-0")])[1] == [
        "another answer under faults"
    ]
    message, names = refused(Job(words, add), LINES, check=False, faults=[Fail("map-0", 4)])
    assert names == ["fails under faults"]
    assert "map-0" in message


def test_a_mapper_that_raises_or_exits_is_shown_with_its_record():
    def exits(key, line):
        yield line, sys.exit() if "c" in line else 1

    message, names = refused(Job(exits, add), LINES)
    assert names == ["the job raised SystemExit"]
    assert "(2, 'a a c')" in message
    assert message.count("The job fail") == 1


def test_a_bad_record_that_check_does_not_sample_is_still_found(monkeypatch):
    monkeypatch.setattr("mrlab.checking.check", lambda job, data: SimpleNamespace(findings=[]))
    message, names = refused(Job(lambda number, line: [(0, 1 // (number - 3))], add), LINES)
    assert names == ["the job raised ZeroDivisionError"]
    assert "line 3 of the input" in message
    assert "skip_bad_records" not in message


def test_a_blank_is_not_a_wrong_answer():
    def blank(key, line):
        raise NotImplementedError()

    with pytest.raises(NotImplementedError, match="Not answered yet"):
        expect(Job(blank, add), LINES)
    assert refused(None, LINES)[1] == ["not a job"]


def test_what_a_job_prints_is_shown_but_bounded(capsys):
    expect(Job(lambda key, line: print("seen", key) or []), ["x"] * 5_000, check=False)
    printed = capsys.readouterr().out
    assert printed.startswith("seen 1\n")
    assert len(printed) < 3_000


@pytest.mark.parametrize("slip", [{"equals": 7}, {"max_load": -1}, {"mistakes": ["a"]}])
def test_an_instructors_slip_is_not_blamed_on_the_student(slip):
    with pytest.raises(MrlabError):
        expect(Job(words, add), LINES, **slip)


def test_missing_data_is_not_blamed_on_the_student(tmp_path):
    with pytest.raises(InputError):
        expect(Job(words, add), tmp_path / "missing.txt")

"""Each error names the cause, the record and the cure."""

import os
import sys
import threading

import pytest

import mrlab
from mrlab import Job, JobError
from tests.jobs import LINES, total, words


def emits(item):
    def mapper(key, line):
        yield from words(key, line) if line != "bad" else [item]

    return mapper


def failure(job, data=LINES, **options):
    with pytest.raises(JobError) as caught:
        mrlab.run(job, data, **options)
    return str(caught.value)


# Early in the input a record takes the careful path, for the sample; late, the hot loop.
@pytest.mark.parametrize("good_lines", [0, 30_000])
@pytest.mark.parametrize(
    ("mapper", "words_in_message"),
    [
        (lambda key, line: (line, 1) if line == "bad" else [], ["not `return key, value`"]),
        (emits("word"), ["'word'", "yield key, value"]),
        (emits("an"), ["'an'", "not a (key, value) pair"]),
        (emits(("a", 1, 2)), ["3 parts", "(a, b)"]),
        (emits((["a", "b"], 1)), ["A list cannot be a key", "tuple"]),
        (emits(({}, 1)), ["A dict cannot be a key"]),
        (emits((float("nan"), 1)), ["NaN cannot be a key"]),
        (lambda key, line: [(1, threading.Lock() if line == "bad" else 1)], ["cannot be pickled"]),
        (lambda key, line: sys.exit() if line == "bad" else None, ["sys.exit()", "`return`"]),
    ],
)
def test_mapper_mistakes(mapper, words_in_message, good_lines):
    message = failure(Job(mapper, total), ["fine"] * good_lines + ["bad"], splits=1)
    for expected in [*words_in_message, f"line {good_lines + 1}", "'bad'"]:
        assert expected in message


@pytest.mark.parametrize(
    ("reducer", "expected"),
    [
        (lambda key, values: [(key, sum(values) / len(list(values)))], "read a second time"),
        (lambda key, values: [(key, len(values))], "values = list(values)"),
        (lambda key, values: [(key, values[0])], "not a list"),
        (lambda key, values: [(key, values.count(1))], "values = list(values)"),
        (lambda key, values: [(key, values)], "yield key, list(values)"),
        (lambda key, values: (key, sum(values)), "The reducer returned"),
        (lambda key, values: sum(values), "not a list of pairs"),
    ],
)
def test_reducer_mistakes(reducer, expected):
    assert expected in failure(Job(words, reducer))


@pytest.mark.parametrize(
    ("answer", "cure"), [(-1, "% partitions"), (4, "from 0 to 3"), (1.5, "//"), (None, "return")]
)
def test_partitioner_mistakes(answer, cure):
    message = failure(Job(words, total, partitioner=lambda key, n: answer))
    assert f"returned {answer} for the key 'the'" in message
    assert cure in message
    assert "line 1" in message


def test_a_combiner_that_changes_the_key():
    message = failure(Job(words, total, combiner=lambda key, values: [(key.upper(), sum(values))]))
    assert "must keep its key" in message


def test_a_function_that_cannot_be_pickled_names_the_variable():
    lock = threading.Lock()

    def mapper(key, line):
        with lock:
            yield key, line

    assert "It uses `lock`" in failure(Job(mapper))


def test_an_exception_shows_the_record_and_only_the_users_frames(tmp_path, capsys):
    (tmp_path / "ages.txt").write_text("1\n2\nthree\n4\nfive\n")

    def parse(text):
        return int(text)

    def mapper(key, line):
        print("trying", line)
        yield "age", parse(line)

    message = failure(Job(mapper, total), tmp_path / "ages.txt", splits=1)
    assert message.startswith("The mapper raised ValueError: invalid literal")
    for expected in [
        "ages.txt, line 3",
        "in mapper",
        "return int(text)",
        "4 times",
        "skip_bad_records",
    ]:
        assert expected in message
    assert message.count(", in ") == 2
    assert capsys.readouterr().out == "trying 1\ntrying 2\ntrying three\n"


def test_of_several_errors_the_first_in_the_input_is_told():
    assert "line 1 " in failure(Job(lambda key, line: 1 / 0)).replace(".", " ")


def test_a_reducers_exception_shows_its_key():
    message = failure(Job(words, lambda key, values: [(key, 1 / (key != "orange"))]))
    assert "ZeroDivisionError" in message
    assert "'orange'" in message


def test_input_does_not_hang_a_worker():
    assert "EOFError" in failure(Job(lambda key, line: input()))


def test_a_full_disk_is_explained_and_leaves_no_success(tmp_path):
    def mapper(key, line):
        raise OSError(28, os.strerror(28))

    with pytest.raises(mrlab.InputError, match="disk is full"):
        mrlab.run(Job(mapper, total), LINES, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda job: mrlab.run(words, LINES), "must be a Job"),
        (lambda job: mrlab.run(LINES, job), "must be a Job"),
        (lambda job: mrlab.run(job, LINES, splits=0), "splits must be"),
        (lambda job: mrlab.run(job, LINES, cluster="tcp://127.0.0.1:1"), "Cluster.connect"),
        (lambda job: mrlab.run(job, LINES, skip_bad_records=True), "whole number"),
        (lambda job: mrlab.run(job, LINES, spill_limit="lots"), "a size like"),
        (lambda job: mrlab.run(job, LINES, faults=[mrlab.faults.Fail("map-9")]), "map-0 to map-3"),
    ],
)
def test_bad_options(call, expected):
    with pytest.raises(mrlab.MrlabError, match=expected):
        call(Job(words, total))

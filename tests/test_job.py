import dataclasses
from functools import partial

import pytest

import mrlab
from mrlab import Job, JobError, reference
from tests.jobs import COUNTS, LINES, WORD_COUNT, total, words


class NeedsWord:
    def __init__(self, word):
        self.word = word

    def __call__(self, key, line):
        yield self.word, line.split().count(self.word)


class NotCallable:
    def map(self, key, line): ...


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Job(words(1, "a"), total), r"Job\(words, ...\)"),
        (lambda: Job(lambda line: [], total), r"takes \(line\).*def mapper\(key, value\)"),
        (lambda: Job(words, lambda a, b, c: []), r"def reducer\(key, values\)"),
        (lambda: Job(words, total, partitioner=lambda key: 0), r"partitioner\(key, partitions\)"),
        (lambda: Job(None), "must be a function"),
        (lambda: Job(NeedsWord), r"functools.partial\(NeedsWord"),
        (lambda: Job(NotCallable), "__call__"),
        (lambda: Job(words, total, partitions=0), "1 or more"),
        (lambda: Job(words, total, partitions=10**6), "the most is 10,000"),
        (lambda: Job(words, combiner=total), "no reducer"),
    ],
)
def test_a_malformed_job_is_refused_at_once(make, message):
    with pytest.raises(JobError, match=message):
        make()


def test_a_job_is_frozen_data():
    with pytest.raises(dataclasses.FrozenInstanceError):
        WORD_COUNT.partitions = 2
    assert repr(WORD_COUNT) == "<Job 'word count': mapper, reducer, combiner; 4 partitions>"


@pytest.mark.parametrize("splits", [1, 3, 100])
def test_the_reference_counts_words(splits):
    assert dict(reference.run(WORD_COUNT, enumerate(LINES), splits=splits)) == COUNTS


def test_the_reference_can_be_called_stage_by_stage():
    job = Job(
        words, total, combiner=total, partitioner=mrlab.partitioners.ranges("h"), partitions=2
    )
    splits = reference.split(enumerate(LINES[:4], 1), 2)
    assert splits[1] == [(3, "not an orange"), (4, "because the")]
    regions = [reference.partition(job, reference.map_task(job, split)) for split in splits]
    assert regions[0][0] == [("apple", 1), ("an", 1), ("apple", 1)]
    assert reference.combine(job, regions[0][0]) == [("apple", 2), ("an", 1)]
    groups = reference.sort(job, reference.shuffle(regions)[0])
    assert groups == [("an", [1, 1]), ("apple", [1, 1]), ("because", [1])]
    assert reference.reduce_task(job, groups) == [("an", 2), ("apple", 2), ("because", 1)]


def test_a_partial_of_a_class_is_made_for_each_task():
    job = Job(partial(NeedsWord, "the"), total)
    assert reference.run(job, enumerate(LINES), splits=2) == [("the", 3)]


def test_values_may_be_read_in_pieces_but_only_once():
    def head_and_rest(key, values):
        yield next(iter(values)), list(values)

    assert reference.run(Job(words, head_and_rest), [(1, "a b b")], splits=1) == [(1, [1]), (1, [])]


def test_count_does_nothing_outside_a_job_but_still_checks_its_arguments():
    assert mrlab.count("lines") is None
    with pytest.raises(JobError, match="a name and a number"):
        mrlab.count(1, "lines")
    with pytest.raises(JobError, match="another name"):
        mrlab.count("map_input_records")

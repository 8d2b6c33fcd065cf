import pytest

from mrlab import Job, reference
from mrlab.checking import check
from tests.checking import jobs
from tests.checking.correct_jobs import CORRECT
from tests.checking.faulty_jobs import (
    FAULTY,
    combiner_changes_a_shared_stripe,
    mean_of_means,
    one_list_yielded_twice,
    one_reducer_by_design,
)


@pytest.mark.parametrize("name", FAULTY)
def test_a_mistake_is_named_once_and_shrunk(name):
    make, kind, records = FAULTY[name]
    report = check(*make())
    assert [(f.kind, len(f.example)) for f in report.findings] == [(kind, records)], report
    assert not report.ok


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_job_gets_no_finding_and_no_note(name):
    report = check(*CORRECT[name]())
    assert report.ok and not report.notes, report


def test_the_reference_shows_the_fault_on_the_example():
    job, data = mean_of_means()
    [finding] = check(job, data).findings
    assert all(pair in data for pair in finding.example)
    assert reference.run(job, finding.example) != reference.run(job, finding.example, splits=2)


@pytest.mark.parametrize("collect", [list, " ".join, lambda values: {"all": list(values)}])
def test_the_same_items_in_another_order_are_a_note(collect):
    job = Job(jobs.same, lambda key, values: [(key, collect(values))])
    report = check(job, [(1, "a"), (1, "b"), (2, "c"), (1, "d")])
    assert report.ok
    assert [(note.kind, len(note.example)) for note in report.notes] == [("reordered", 2)]


@pytest.mark.parametrize("make", [one_list_yielded_twice, combiner_changes_a_shared_stripe])
def test_a_reused_object_is_right_here_and_gets_a_note(make):
    report = check(*make())
    assert report.ok
    assert [(note.kind, len(note.example)) for note in report.notes] == [("reused-object", 1)]


def test_a_job_that_asks_for_its_one_reducer_gets_a_note():
    report = check(*one_reducer_by_design())
    assert report.ok
    assert [note.kind for note in report.notes] == ["one-reducer"]


def test_two_separate_faults_are_both_reported():
    job = Job(jobs.words, jobs.length, combiner=jobs.length, partitioner=lambda k, n: hash(k) % n)
    kinds = [finding.kind for finding in check(job, jobs.LINES).findings]
    assert kinds == ["hash-partitioner", "combiner-changes-answer"]

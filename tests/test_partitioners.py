import random

import pytest

import mrlab
from mrlab import Job, JobError, partitioners
from tests.jobs import collect, identity

NUMBERS = [(random.Random(n).gauss(0, 1) ** 3, n) for n in range(20_000)]


def test_sampled_ranges_give_a_total_order_in_even_parts():
    run = mrlab.run(partitioners.sampled(Job(identity, collect), NUMBERS), NUMBERS)
    assert [key for key, _ in run.output] == sorted(key for key, _ in NUMBERS)
    assert all(4_000 < received < 6_000 for received, _ in run.reduce.by_task.values())


def test_sampled_ranges_follow_the_sort_key():
    job = partitioners.sampled(Job(identity, collect, sort_key=lambda key: -key), NUMBERS[:500])
    keys = [key for key, _ in mrlab.reference.run(job, NUMBERS[:500])]
    assert keys == sorted((key for key, _ in NUMBERS[:500]), reverse=True)


def test_sampled_ranges_keep_a_group_whole():
    readings = [((n % 7, n), n) for n in range(100)]
    job = partitioners.sampled(Job(identity, collect, group_key=lambda key: key[0]), readings)
    assert [key for key, _ in mrlab.reference.run(job, readings)] == [(n, n) for n in range(7)]


def test_sampling_nothing_is_fine():
    assert mrlab.run(partitioners.sampled(Job(identity, collect), []), []).output == []


def test_bad_cuts_are_explained():
    with pytest.raises(JobError, match="ascend"):
        partitioners.ranges(["o", "h"])
    with pytest.raises(JobError, match="Set partitions=4"):
        partitioners.ranges("hov")("a", 2)


def test_a_sampled_job_given_as_the_partitioner_is_explained():
    with pytest.raises(JobError, match=r"job = partitioners.sampled\(job, data\)"):
        Job(identity, collect, partitioner=partitioners.sampled(Job(identity, collect), []))

from dataclasses import replace

import pytest

import mrlab
from mrlab.simulation import Workload, paper, simulate


@pytest.fixture(scope="module")
def run():
    def mapper(key, line):
        return [(word, 1) for word in line.split()]

    job = mrlab.Job(mapper, lambda word, counts: [(word, sum(counts))], partitions=4)
    with mrlab.Cluster(workers=2) as cluster:
        yield mrlab.run(job, [f"the the the w{n}" for n in range(200)], splits=4, cluster=cluster)


def test_a_real_run_scales_up_with_its_skew(run):
    small, big = Workload.from_run(run.trace), Workload.from_run(run, scale=50)
    assert (big.maps, big.reduces) == (200, 4)
    assert big.map_seconds == pytest.approx(small.map_seconds) and small.map_seconds > 0
    assert big.reduce_seconds == pytest.approx(50 * small.reduce_seconds)
    assert big.shuffle_bytes == 50 * run.counters["reduce_shuffle_bytes"]
    assert simulate(big, machines=20).about["jobs"][0]["status"] == "done"


def test_more_partitions_do_not_split_a_hot_key(run):
    sizes = Workload.from_run(run, scale=50, reduces=40).reduce_sizes
    assert max(sizes) / sum(sizes) == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Workload(0), "maps must be"),
        (lambda: Workload(2, map_seconds=-1), "map_seconds must be"),
        (lambda: Workload(2, map_sizes=[1]), "list of 2 numbers"),
        (lambda: Workload.from_run(simulate(Workload(1))), "what mrlab.run returned"),
        (lambda: Workload.from_run(mrlab.Trace("job")), "has not completed"),
    ],
)
def test_mistakes_are_named(make, said):
    with pytest.raises(mrlab.JobError, match=said):
        make()


def test_the_papers_sort_takes_the_time_that_it_was_fitted_to():
    assert simulate(paper.SORT, machines=paper.CLUSTER).duration == pytest.approx(891, rel=0.05)


def test_grep_is_near_the_papers_at_a_tenth_of_the_size():
    grep = replace(paper.GREP, maps=1500, input_bytes=1e11)
    trace = simulate(grep, machines=replace(paper.CLUSTER, count=180))
    assert trace.duration == pytest.approx(150, rel=0.2)

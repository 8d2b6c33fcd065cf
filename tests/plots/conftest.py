import pytest

import mrlab
from mrlab.faults import Kill
from mrlab.simulation import Machines, Outage, Workload, simulate
from tests.jobs import LINES, total, words


@pytest.fixture(scope="session")
def runs():
    """Real runs of word count. Each has a tag for a key, and the first one for a name too."""

    def by_length(word, partitions):
        return len(word) % partitions

    lines = [*LINES, "<script> </script>"]
    plain = mrlab.Job(
        words, total, partitioner=by_length, partitions=8, name="<script>$x$</script>"
    )
    with mrlab.Cluster(workers=2) as cluster:

        def run(job, data=lines, **options):
            return mrlab.run(job, data, cluster=cluster, **options)

        return {
            "plain": run(plain, splits=3),
            "wide": run(mrlab.Job(words, total, partitions=14), lines * 3, splits=14),
            "map-only": run(mrlab.Job(words), splits=2),
            "empty": run(plain, []),
            "killed": run(mrlab.Job(words, total), splits=4, faults=[Kill(during="reduce-1")]),
        }


@pytest.fixture(scope="session")
def workload():
    return Workload(maps=90, reduces=9, input_bytes=9e9, shuffle_bytes=4e9, output_bytes=2e9)


@pytest.fixture(scope="session")
def simulation(workload):
    machines = Machines(30, racks=3, stragglers=0.05)
    return simulate(workload, machines=machines, faults=[Outage(at=12, machines=2)])

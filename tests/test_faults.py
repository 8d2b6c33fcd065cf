import pytest

from mrlab.errors import JobError
from mrlab.faults import Fail, Freeze, Kill, KillCoordinator, Slow, chaos, fit, task_of


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (Kill, "needs one moment"),
        (lambda: Kill(after="map-1", during="map-1"), "needs one moment"),
        (lambda: Kill(after="worker-1"), "'worker-1' is not a task"),
        (lambda: Freeze(during=1), "1 is not a task"),
        (lambda: KillCoordinator(after="map"), "'map' is not a task"),
        (lambda: Slow("map-0", -1), "number of seconds"),
        (lambda: Slow("map-0", float("nan")), "number of seconds"),
        (lambda: Slow("map-0", "20"), "number of seconds"),
        (lambda: Fail("map-0", 0), "times must be"),
        (lambda: fit("map-1", 2, 2), "'map-1' is not a fault"),
        (lambda: fit([Kill(after="map-2")], 2, 2), "has map-0 to map-1. Change it, or splits="),
        (lambda: fit(Fail("reduce-0"), 2, 0), "no reduce tasks"),
    ],
)
def test_a_bad_fault_is_refused(make, said):
    with pytest.raises(JobError, match=said):
        make()


def test_faults_may_be_none_one_or_many():
    kill = Kill(during="map-1")
    assert [fit(given, 2, 1) for given in (None, kill, iter([kill]))] == [[], [kill], [kill]]
    assert repr(kill) == "Kill(during='map-1')"


def test_chaos_is_seeded_and_varied():
    drawn = [chaos(seed) for seed in range(50)]
    assert drawn == [chaos(seed) for seed in range(50)]
    assert {type(fault) for faults in drawn for fault in faults} == {Kill, Freeze, Slow, Fail}


def test_chaos_moves_to_the_tasks_that_a_job_has():
    for seed in range(50):
        fitted = fit(chaos(seed), 2, 0)
        assert list(map(type, fitted)) == list(map(type, chaos(seed)))
        assert set(map(task_of, fitted)) <= {"map-0", "map-1"}
        assert fit(chaos(seed), 0, 0) == []

import pytest

from mrlab.errors import JobError
from mrlab.policies import Hadoop2008, Late, NoBackups, Paper, Phase, Running, as_policy


def phase(*running, finished=(), waiting=0, slots=100, workers=None):
    """`running` holds (seconds, progress) for map-0, map-1, ..."""
    tasks = tuple(Running(f"map-{n}", f"w{n}", *task) for n, task in enumerate(running))
    return Phase("map", tasks, tuple(finished), waiting, slots, workers or {})


def chosen(policy, phase):
    return [task.task for task in policy.choose(phase)]


@pytest.mark.parametrize("policy", [NoBackups(), Paper(), Hadoop2008(), Late()])
def test_no_policy_backs_up_a_young_task_or_minds_an_empty_phase(policy):
    assert chosen(policy, phase((1, 0.0), finished=[0.1] * 9)) == []
    assert chosen(policy, phase()) == list(policy.avoid(phase())) == []


def test_the_papers_policy_takes_the_oldest_of_the_unusually_long_tasks_first():
    tasks = phase((14, 0.5), (16, 0.5), (30, 0.99), finished=[9, 10, 11])
    assert chosen(Paper(), tasks) == ["map-2", "map-1"]
    assert chosen(NoBackups(), tasks) == []


def test_the_2008_rule_never_backs_up_a_task_past_four_fifths():
    assert chosen(Hadoop2008(), phase((9999, 0.81), (9999, 0.7), finished=[1] * 999)) == ["map-1"]


def test_the_2008_rule_backs_up_every_copying_reducer_once_a_third_have_finished():
    assert len(chosen(Hadoop2008(), phase(*[(70, 0.32)] * 70, finished=[60] * 30))) == 70


def test_late_prefers_240_seconds_left_to_10():
    tasks = phase((90, 0.9), (60, 0.2), finished=[20] * 6)
    assert chosen(Late(after=60, slow_task=0.5), tasks)[0] == "map-1"


def test_late_prefers_time_left_to_slowness_and_sees_past_four_fifths():
    tasks = phase((900, 0.95), (60, 0.2), finished=[20] * 8)  # 47 s left, and 240 s
    assert chosen(Late(), tasks) == ["map-1", "map-0"]


def test_late_spares_tasks_that_are_quick_enough():
    assert chosen(Late(), phase((10, 0.1), (10, 0.5), (10, 0.6), (10, 0.7))) == ["map-0"]


def test_late_counts_running_backups_against_its_cap():
    tasks = [(90, 0.1, True), (90, 0.2), (90, 0.3)]
    assert chosen(Late(), phase(*tasks, finished=[1] * 20, slots=20)) == ["map-1"]
    assert chosen(Late(), phase(*tasks, finished=[1] * 20, slots=10)) == []


def test_late_keeps_backups_off_the_slowest_workers():
    assert Late().avoid(phase(workers={"a": 5, "b": 0.5, "c": 4, "d": 6, "e": 5})) == ["b"]


def test_what_backups_may_be():
    class Mine:
        def choose(self, phase):
            return phase.running

        def avoid(self, phase):
            return ["w1"]

    assert [as_policy(x) for x in (None, True, False, Late)] == [
        Paper(),
        Paper(),
        NoBackups(),
        Late(),
    ]
    for mine in (Mine, Mine(), lambda phase: phase.running):
        assert chosen(as_policy(mine), phase((1, 0))) == ["map-0"]
    assert as_policy(Mine).avoid(phase()) == ["w1"]
    with pytest.raises(JobError, match="'late', which is not a policy"):
        as_policy("late")


@pytest.mark.parametrize("options", [{"cap": 10}, {"after": -1}, {"slow_task": "0.25"}])
def test_a_threshold_out_of_range_is_refused(options):
    with pytest.raises(JobError, match=f"{next(iter(options))} must be"):
        Late(**options)

"""The coordinator lab keeps its own side of the contract, and its stories are true."""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product

import pytest

from mrlab import labs
from mrlab.labs.coordinator import records
from mrlab.labs.coordinator.lab import CoordinatorLab
from tests.labs import classes
from tests.lessons.course import NOTEBOOKS, exercises_of

LAB = CoordinatorLab()


def test_every_map_has_a_word_for_every_reducer():
    for index, reduces in product(range(8), LAB.sizes["reduces"]):
        assert all(records.map_output(index, reduces))


def spied(name):
    """A right coordinator that logs each call, with its answer."""
    cls, log = classes.define(classes.source_of("coordinator", name)), []

    class Spy:
        def __init__(self, maps, reduces):
            self.real = cls(maps, reduces)

        def on_ready(self, *arguments):
            return self.__getattr__("on_ready")(*arguments)

        def __getattr__(self, method):
            def call(*arguments):
                log.append((method, arguments, getattr(self.real, method)(*arguments)))
                return log[-1][-1]

            return call

    return Spy, log


@pytest.mark.parametrize("name", ["right_model", "right_time_outs", "right_paper"])
def test_the_calls_follow_the_contract_and_the_trace_follows_the_calls(name):
    draws = random.Random(name)
    for stage in [stage.name for stage in LAB.stages] * 3 + ["silence"] * 15:
        (spy, log), schedule = spied(name), str(LAB.draw(stage, draws))
        report = labs.replay(spy, schedule)
        assert report.ok and log[-1] == ("done", (), True), schedule
        calls = [call for call in log if call[0] != "done"]
        assert [now for _, (*_, now), _ in calls] == sorted(now for _, (*_, now), _ in calls)
        given, ends = defaultdict(list), {}
        for method, (worker, *rest), answer in calls:
            doing = given[worker] and given[worker][-1]
            if method == "on_ready":
                assert not doing or doing in ends, "it asked while it was busy"
                given[worker] += [(worker, answer.task, rest[-1])] if answer else []
            elif method != "on_heartbeat":
                assert doing not in ends and doing[1] == rest[0], "it reported another task"
                ends[doing] = method, rest[-1]
        rows = {(a.worker, a.task, a.start): a for a in report.trace.attempts}
        assert rows.keys() == {attempt for attempts in given.values() for attempt in attempts}
        for key, (method, time) in ends.items():
            told = {"failed": "on_failed", "fetch_failed": "on_fetch_failed"}
            assert (told.get(rows[key].outcome, "on_finished"), rows[key].end) == (method, time)
            if stage in ("calm", "errors", "crashes") and method == "on_finished":
                assert 0.99 < time - key[2] < 4.01
        check_silence(report.trace, calls)


def check_silence(trace, calls):
    """A worker is unheard for over a second only while the story has it cut off or dead."""
    events = defaultdict(list)
    for event in trace.events:
        events[event.kind, event.details.get("worker")].append(event.time)
    for worker in {arguments[0] for _, arguments, _ in calls}:
        heard = [arguments[-1] for _, arguments, _ in calls if arguments[0] == worker]
        assert all(heard[-1] <= death for death in events["worker_down", worker])
        starts, ends = events["worker_stalled", worker], events["worker_recovered", worker]
        ends += [*events["worker_down", worker], trace.duration]
        for start, end in zip(starts, ends, strict=False):
            assert end - start <= 20.01 and not any(start < time < end for time in heard)
        for before, after in pairwise(heard):
            assert after - before < 1.01 or any(before <= start <= after for start in starts)


@pytest.mark.parametrize(
    ("bug", "sizes", "faults"),
    [
        ("no_barrier", "maps=1 reduces=1 workers=2", 0),
        ("no_time_out", "maps=1 reduces=1 workers=1", 1),
        ("one_digit_in_a_name", "maps=11 reduces=1 workers=1", 0),
    ],
)
def test_a_failure_is_shrunk_to_the_least(bug, sizes, faults):
    report = labs.check(classes.define(classes.wrong("coordinator")[bug]))
    assert sizes in report.schedule and len(report.faults) == faults


@pytest.mark.parametrize(("errors", "is_right"), [(3, False), (4, True)])
def test_a_coordinator_may_give_up_only_at_an_error_that_cannot_come(errors, is_right):
    source = classes.wrong("coordinator")["gives_up_at_the_third_error"]
    cls = classes.define(classes.swapped(source, "< 3]", f"< {errors}]"))
    schedules = LAB.schedules(replace(LAB.stages[1], draws=0), seed=0)
    assert [labs.replay(cls, str(schedule)).ok for schedule in schedules] == [is_right] * 2


def test_the_steps_add_up_to_the_objects_attributes():
    cls = classes.define(classes.source_of("coordinator", "right_model"))
    trace = labs.replay(cls, "crashes maps=2 reduces=1 workers=2 crash@map-report#1").trace
    known = {}
    for event in trace.events:
        known |= event.details.get("attributes", {})
    holders = {a.task: a.worker for a in trace.attempts if a.outcome == "committed"}
    assert eval(known["published"]) == {"reduce-0"}
    assert eval(known["location"]) == {task: holders[task] for task in ("map-0", "map-1")}


def test_the_lesson_does_not_give_the_homework_away():
    last = exercises_of(next(path for path in NOTEBOOKS if path.name[:2] == "13"))["attack"]
    version = last.judge.__globals__["Version4"]
    passed = [stage.name for stage in LAB.stages if labs.check(version, stages=[stage.name])]
    assert passed == ["calm", "errors"]  # which are worth 10 points of 100


def test_a_replay_says_if_a_fault_never_happened():
    cls = classes.define(classes.source_of("coordinator", "right_model"))
    report = labs.replay(cls, "crashes maps=1 reduces=1 workers=1 crash@map-start#2")
    assert "crash@map-start#2 never happened" in repr(report)


def test_a_stuck_job_prints_no_more_than_its_story(capsys):
    source = classes.wrong("coordinator")["no_time_out"].replace("pass", "print(now)")
    report = labs.replay(
        classes.define(source), "crashes maps=1 reduces=1 workers=1 crash@map-end#1"
    )
    assert 10 < float(capsys.readouterr().out.split()[-1]) <= report.trace.duration + 1 < 30

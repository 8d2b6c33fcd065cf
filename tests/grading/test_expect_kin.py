from statistics import fmean

import pytest

from mrlab import MrlabError, gfs
from mrlab.gfs import Fault, RecordReader
from mrlab.grading import expect_anomaly, expect_backups, expect_exactly_once, expect_violation
from mrlab.policies import Late
from mrlab.simulation import Machines, Workload, simulate
from tests.grading.helpers import refused

WORK, MACHINES = Workload(30, 0), Machines(20, stragglers=0.1)


def blank(*arguments):
    raise NotImplementedError()


def append_all(client, path, records):
    for record in records:
        client.append(path, record)


def test_the_budgets_of_a_policy_are_means_over_the_seeds():
    traces = [simulate(WORK, machines=MACHINES, backups=Late(), seed=seed) for seed in range(5)]
    seconds = fmean(trace.duration for trace in traces)
    backups = fmean(len(trace.attempts) - 30 for trace in traces)
    expect_backups(Late(), WORK, machines=MACHINES, max_seconds=seconds, max_backups=backups)
    for budget, name in [
        ({"max_seconds": seconds - 0.01}, "stragglers hold the job up"),
        ({"max_backups": backups - 0.01}, "too many backups"),
    ]:
        assert refused(Late(), WORK, by=expect_backups, machines=MACHINES, **budget)[1] == [name]


@pytest.mark.parametrize(
    ("policy", "name"), [(None, "not a policy"), (lambda phase: 1 / 0, "the policy failed")]
)
def test_a_broken_policy_is_named(policy, name):
    assert refused(policy, WORK, by=expect_backups, machines=MACHINES)[1] == [name]


def test_blanks_are_not_wrong_answers():
    with pytest.raises(NotImplementedError):
        expect_backups(blank, WORK, machines=MACHINES)
    for role in ("reader", "writer"):
        with pytest.raises(NotImplementedError):
            expect_exactly_once(**{role: blank})


def test_a_sound_reader_passes():
    assert expect_exactly_once(reader=lambda *file: RecordReader(*file).read(), schedules=8) is None


@pytest.mark.parametrize(
    ("reader", "name"),
    [
        (lambda *file: RecordReader(*file).read(unique=False), "duplicates kept"),
        (lambda *file: set(RecordReader(*file).read()), "equal records taken for duplicates"),
        (lambda *file: [], "records lost"),
        (lambda client, path: [client.read(path)], "returned what was never written"),
        (lambda *file: ["text"], "records returned as something other than bytes"),
        (lambda *file: [][0], "the reader raised IndexError"),
    ],
)
def test_a_readers_mistake_is_named(reader, name):
    assert refused(by=expect_exactly_once, reader=reader)[1] == [name]


def test_the_history_in_the_message_can_be_played_again():
    def lines(client, path, records):
        append_all(client, path, [record + b"\n" for record in records])

    def split(client, path):
        return client.read(path).replace(b"\0", b"").splitlines()

    message, _ = refused(by=expect_exactly_once, writer=lines, reader=split)
    call = message.partition("fs = ")[2].partition(". The file")[0]
    fs = eval(call, {"gfs": gfs, "lines": lines})
    assert len(split(fs.client(), "/log")) > 15


def test_writer_and_reader_cannot_share_a_variable():
    kept = []
    _, names = refused(
        by=expect_exactly_once,
        writer=lambda client, path, records: kept.extend(records),
        reader=lambda client, path: kept[-15:],
    )
    assert names == ["records lost"]


@pytest.mark.parametrize(
    ("faults", "name"),
    [
        ([], "no duplicate"),
        ([Fault("drop", step=5)], "hole as well"),
        ([Fault("drop", step=7)] * 2, "too many faults"),
        ("drop", "not a list of faults"),
        ([Fault("crash", "nobody")], "the schedule could not be played"),
    ],
)
def test_a_schedule_must_show_just_the_anomaly(faults, name):
    rules = {"but_not": ["hole"], "writer": append_all, "max_faults": 1, "seeds": [0]}
    expect_anomaly([Fault("drop", step=7)], "duplicate", **rules)
    assert refused(faults, "duplicate", by=expect_anomaly, **rules)[1] == [name]


def test_a_schedule_must_break_the_invariant():
    crash, rules = [Fault("crash", "primary", after=30)], {"writer": append_all, "seeds": [0]}
    expect_violation(crash, without="lease_wait", invariant="one lease at a time", **rules)
    for aim, name in [
        ({"without": "checksums"}, "nothing broken without checksums"),
        ({"without": "versions", "invariant": "one lease at a time"}, "another invariant broken"),
    ]:
        assert refused(crash, by=expect_violation, **aim, **rules)[1] == [name]


@pytest.mark.parametrize(
    "slip",
    [
        lambda: expect_exactly_once(),
        lambda: expect_exactly_once(reader="mine"),
        lambda: expect_anomaly([], "holes"),
        lambda: expect_anomaly([], "hole", seeds=[]),
        lambda: expect_violation([], without="leases"),
        lambda: expect_violation([], without="versions", invariant="none"),
    ],
)
def test_an_instructors_slip_is_not_blamed_on_the_student(slip):
    with pytest.raises(MrlabError):
        slip()

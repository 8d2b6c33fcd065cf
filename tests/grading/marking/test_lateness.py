"""Charging by the day."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from mrlab.errors import InputError
from mrlab.grading.gradebook.lateness import Lateness
from tests.grading.helpers import answered
from tests.grading.marking.classroom import HEADER

DUE = "2026-10-30 17:00 America/New_York"  # 21:00 UTC. The clocks go back on 1 November


@pytest.mark.parametrize(
    ("timestamp", "score"),
    [
        ("2026-10-30 21:00:00.000000 UTC", 60),
        ("2026-10-30 21:00:00.400000 UTC", 60),
        ("2026-10-30 21:00:59.900000 UTC", 60),
        ("2026-10-30 21:01:00.000000 UTC\r\n", 54),
        ("2026-10-31 05:59:00 Asia/Tokyo", 60),
        ("2026-10-30 14:30:00.948203 America/Los_Angeles", 54),
        ("2026-10-31T17:01:01-04:00", 48),
        ("2026-10-31 16:00:00 -0400", 54),
        ("2026-11-01 16:59:00 EST", 48),
        ("2026-11-01 17:01:00 EST", 42),
        ("2027-01-01T00:00:00Z", 0),
    ],
)
def test_a_day_begun_costs_its_share(room, homework, timestamp, score):
    room.hand_in("ada", answered(homework.blank), timestamp=timestamp)
    grade = room.grade(due=DUE, per_day="10%")["ada"]
    assert (grade.score, grade.status) == (score, "ok" if score == 60 else "late")
    assert "could not be charged" not in room.warned


def test_feedback_gives_the_times_and_the_charge(room, homework):
    room.hand_in("ada", answered(homework.blank), timestamp="2026-11-01 01:00:00 UTC")
    assert room.grade(due=DUE, per_day="2.5")["ada"].score == 55
    page = room.page("feedback/ada.html")
    assert "handed in 2026-10-31 21:00:00 EDT, and due 2026-10-30 17:00 EDT" in page
    assert "2 days late, at 2.5 points a day" in page


def test_the_last_minute_of_the_day_is_on_time(room, homework):
    room.hand_in("ada", answered(homework.blank), timestamp="2026-10-30 23:59:58 UTC")
    assert room.grade(due="2026-10-30 23:59 UTC", per_day="10%")["ada"].score == 60


@pytest.mark.parametrize(
    "timestamp",
    ["", "2026-11-05 10:00:00", "2026-11-05 10:00:00 IST", "05/11/2026 10:00 UTC", "\ufffd"],
)
def test_whoever_has_no_sure_time_is_named_and_not_charged(room, homework, timestamp):
    room.hand_in("ada", answered(homework.blank), timestamp=timestamp)
    assert room.grade(due=DUE, per_day="10%")["ada"].score == 60
    assert "1 student could not be charged" in room.warned and "They are ada." in room.warned


def test_times_extensions_and_a_row_for_late_charge_nobody_twice(room, homework):
    for name in ("ada", "alan", "grace"):
        room.hand_in(name, answered(homework.blank), late=True)
    times = room.file(
        "times.csv",
        "Student,Handed in,Due",
        "ada,2026-10-31 09:00 -04:00,",
        "alan,2026-11-02 09:00 UTC,2026-11-03 17:00 America/New_York",
    )
    flat = room.file("flat.csv", HEADER, "late,,-20,,Late")
    grades = room.grade(flat, due=DUE, per_day="10%", times=times)
    assert [(g.score, g.status) for g in grades.values()] == [
        (54, "late"),
        (60, "ok"),
        (40, "late"),
    ]
    assert "Canvas says late, but not how late" in room.warned and "are grace." in room.warned
    assert [g.score for g in room.grade(flat, due=DUE, times=times).values()] == [40, 60, 40]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"due": "2026-10-30 17:00"}, "has no time zone"),
        ({"due": "2026-10-30 17:00 CST"}, "unclear time zone 'CST'"),
        ({"due": "2026-10-30 17:00 Mars/Olympus"}, "unclear time zone"),
        ({"due": "2026-10-30"}, "not a date, time and zone"),
        ({"due": "2026-02-30 17:00 UTC"}, "not a date, time and zone"),
        ({"due": "2026-11-01 01:30 America/New_York"}, "the clocks change"),
        ({"per_day": "10%"}, "need a due date"),
        ({"due": DUE, "per_day": "0.1"}, 'write 10% or "0.1 points"'),
        ({"due": DUE, "per_day": "ten"}, "--per-day: 'ten' is no amount"),
    ],
)
def test_unclear_options_are_refused(three, options, complaint):
    with pytest.raises(InputError, match=complaint):
        three.grade(**options)


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (["student,handed in", "ada,10/11/2026 9:00"], "line 2: '10/11/2026 9:00' is not a date"),
        (["student,due", f"ada,{DUE}", "ada,2026-11-09 9:00 UTC"], "line 3: ada already has"),
        (["student,when", f"ada,{DUE}"], "should begin with"),
        (["student,handed in,until", f"ada,{DUE},{DUE}"], "should begin with"),
        (["student,due", "ada,"], "has no times"),
    ],
)
def test_unclear_times_are_refused(three, lines, complaint):
    with pytest.raises(InputError, match=complaint):
        three.grade(due=DUE, times=three.file("times.csv", *lines))


def test_days_are_those_of_a_calendar_on_the_wall():
    chance = random.Random(0)
    for _ in range(2000):
        zone = ZoneInfo(chance.choice(["Europe/London", "America/Denver", "Australia/Sydney"]))
        due = datetime(2026, 1, 1, 17, tzinfo=zone) + timedelta(days=chance.randrange(365))
        local = due + timedelta(minutes=30 * chance.randrange(-100, 2000))
        days = (local.date() - due.date()).days + (local.time() > due.time())
        assert Lateness(due, local.astimezone(ZoneInfo("Asia/Tokyo"))).days == max(days, 0)


def test_a_due_time_with_seconds_ends_with_that_second(room, homework):
    for name, second in [("ada", "00.4"), ("alan", "01")]:
        room.hand_in(name, answered(homework.blank), timestamp=f"2026-10-30 17:00:{second} UTC")
    grades = room.grade(due="2026-10-30 17:00:00 UTC", per_day="0.5 points")
    assert [grade.score for grade in grades.values()] == [60, 59.5]
    assert "17:00:01 UTC, and due 2026-10-30 17:00:00 UTC" in room.page("feedback/alan.html")


@pytest.mark.parametrize("per_day", [None, "10%"])
def test_an_extension_with_no_time_is_not_charged(room, homework, per_day):
    for name in ("ada", "alan"):
        room.hand_in(name, answered(homework.blank), late=True)
    times = room.file("times.csv", "student,due", "ada,2026-11-09 17:00 UTC")
    flat = room.file("flat.csv", HEADER, "late,,,-10,Late")
    grades = room.grade(flat, due=DUE, per_day=per_day, times=times)
    assert [(g.score, g.status) for g in grades.values()] == [(60, "ok"), (54, "late")]
    assert "they have an extension" in room.warned

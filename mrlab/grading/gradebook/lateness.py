"""How many days late each student was, where the time of handing in is really known.

A file's own time is never used: copying, zipping and downloading all change it.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from mrlab.errors import InputError
from mrlab.grading.gradebook.adjustments import student_called
from mrlab.grading.sheets import read_sheet
from mrlab.grading.submissions.choosing import Submission
from mrlab.grading.submissions.roster import Enrolled

_TIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)[ T]+(?P<hour>\d\d?)(?P<minute>:\d\d)(?P<second>:\d\d(?:\.\d+)?)?"
    r" *(?P<zone>\S*)"
)
_EXAMPLE = '"2026-10-05 17:00 Europe/London"'
_EXTENDED = "they have an extension and no known time, so they count as on time"
_COLUMNS = [
    ("student", "name", "email"),
    ("handed in", "submission time", "timestamp"),
    ("due", "due date", "deadline", "extension"),
]


@dataclass(frozen=True)
class Lateness:
    due: datetime
    handed_in: datetime

    @property
    def days(self) -> int:
        """A day begun counts whole. It ends at the due time on the clock, summer time or not."""
        days = max(0, self._past(self.due).days - 1)
        while self._past(self.due + timedelta(days=days)) > timedelta():
            days += 1
        return days

    def _past(self, moment: datetime) -> timedelta:
        return self.handed_in.astimezone(UTC) - moment.astimezone(UTC)

    def __str__(self) -> str:
        handed_in = self.handed_in.astimezone(self.due.tzinfo)
        due = f"{self.due:%Y-%m-%d %H:%M:%S %Z}".replace(":59 ", " ")
        return f"handed in {handed_in:%Y-%m-%d %H:%M:%S %Z}, and due {due}"


def is_late(submission: Submission | None, lateness: Lateness | None) -> bool:
    """A known time decides, since it allows for extensions. Or else Canvas's file name does."""
    return lateness.days > 0 if lateness else bool(submission and submission.late)


@dataclass
class HandIns:
    known: dict[str, Lateness] = field(default_factory=dict)
    unknown: dict[str, list[str]] = field(default_factory=dict)  # the students, under the reason
    extended: set[str] = field(default_factory=set)


def hand_ins(students: list[Enrolled], due: str, times: Path | None) -> HandIns:
    """Each student's time, from the file `times` or else from nbgrader's timestamp.txt."""
    for_all = _due(due, "--due", None)
    handed_in, extensions = _read_times(times, students, for_all) if times else ({}, {})
    found = HandIns(extended={name for name, until in extensions.items() if until > for_all})
    for student in students:
        if not (submission := student.submission):
            continue
        time = handed_in.get(student.name)
        if time is None:
            with suppress(InputError):  # one student's bad file must not stop the class
                time = _time(submission.timestamp, "timestamp.txt", for_all.tzinfo)
        if time:
            found.known[student.name] = Lateness(extensions.get(student.name, for_all), time)
        else:
            why = _EXTENDED if student.name in found.extended else _why_unknown(submission)
            found.unknown.setdefault(why, []).append(student.name)
    return found


def _why_unknown(submission: Submission) -> str:
    if submission.timestamp:
        return "timestamp.txt has no clear time and zone"
    return "Canvas says late, but not how late" if submission.late else "no time is known"


def _read_times(
    path: Path, students: list[Enrolled], due: datetime
) -> tuple[dict[str, datetime], dict[str, datetime]]:
    """The times of handing in, and the due dates of students who have an extension."""
    handed_in: dict[str, datetime] = {}
    extensions: dict[str, datetime] = {}
    for where, row in read_sheet(path):
        who, when, until = (next((c for c in names if c in row), "") for names in _COLUMNS)
        others = [cell for column, cell in row.items() if column not in (who, when, until)]
        # Dates under another heading may be extensions, which must not be passed over.
        if not who or not (when or until) or (not until and any(map(_TIME.match, others))):
            raise InputError(
                f"{path} should begin with the line student,handed in,due. "
                f"Its columns are {', '.join(row)}."
            )
        for column, read, times in [(when, _time, handed_in), (until, _due, extensions)]:
            if row.get(column):
                name = student_called(row[who], students, where)
                time = read(row[column], where, due.tzinfo)
                if times.setdefault(name, time) != time:
                    raise InputError(f"{where}: {name} already has another time. Keep one.")
    if not handed_in and not extensions:
        raise InputError(f"{path} has no times. Save it again, or leave it out.")
    return handed_in, extensions


def _due(text: str, where: str, local: tzinfo | None) -> datetime:
    """The last moment that a clock would show as `text`: 17:00 lasts until 17:01."""
    time = _time(text, where, local)
    has_seconds = re.search(r"\d:\d\d:\d\d", text)
    return time.replace(second=time.second if has_seconds else 59, microsecond=999_999)


def _time(text: str, where: str, local: tzinfo | None) -> datetime:
    """`local` is the course's zone. It tells what a short name such as CST or IST stands for."""
    try:
        if not (found := _TIME.fullmatch(text.strip())):
            raise ValueError
        clock = datetime.fromisoformat(
            f"{found['day']} {found['hour']:0>2}{found['minute']}{found['second'] or ''}"
        )
        if not 1970 < clock.year < 9000:
            raise ValueError
    except ValueError:
        raise InputError(
            f"{where}: {text!r} is not a date, time and zone. Write it as {_EXAMPLE}."
        ) from None
    readings = _readings(clock, found["zone"], local)
    if not readings:
        problem = f"the unclear time zone {found['zone']!r}" if found["zone"] else "no time zone"
        raise InputError(
            f"{where}: {text!r} has {problem}. End it with UTC, an offset such as -05:00, "
            "or a name such as America/New_York."
        )
    if len({reading.utcoffset() for reading in readings}) > 1:
        raise InputError(
            f"{where}: {text!r} is unclear, because the clocks change in that hour. "
            "Give an offset such as -05:00 in place of the zone."
        )
    return readings[0]


def _readings(clock: datetime, zone: str, local: tzinfo | None) -> list[datetime]:
    """The moments that a clock's time in `zone` may be: there are two when the clocks change."""

    def within(place: tzinfo) -> list[datetime]:
        return [clock.replace(tzinfo=place, fold=fold) for fold in (0, 1)]

    if zone.upper() in ("UTC", "GMT", "Z"):
        return within(UTC)
    with suppress(ValueError, LookupError, OSError):
        if zone.startswith(("+", "-")):
            return [datetime.fromisoformat(f"{clock}{zone}")]
        if "/" in zone:
            return within(ZoneInfo(zone))
    return [time for time in within(local) if time.tzname() == zone] if local else []

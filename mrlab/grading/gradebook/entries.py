"""The marks and remarks that markers download from written.html, and how their files merge.

Each download holds all that its page knew, so two files often have an old and a new form of one
mark. An entry therefore lists the stamps of the entries that its marker saw and replaced. What
nobody replaced still stands, and two standing entries that disagree are a clash.

reports/templates/entries.js follows the same rules, to merge a browser's work with the page's.
"""

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mrlab.grading.notebooks.results import OwnCell
from mrlab.grading.sheets import number

FORMAT, VERSION = "mrlab-marks", 1
COLUMNS = ("student", "question", "points", "reason", "remarks", "answer", "replaces", "format")
START = "start"  # the remark that gives the points to count from, if not full marks


@dataclass(frozen=True)
class Entry:
    """A student's mark for a question or, with no student, one of that question's remarks."""

    question: str
    student: str
    points: float | None  # of a mark, before its remarks; None for a remark that was removed
    reason: str
    remarks: tuple[str, ...] = ()  # the ids of a mark's remarks, or a remark's own id
    answer: str = ""  # the fingerprint of the answer that was marked, if it is known
    replaces: tuple[str, ...] = ()
    where: str = field(default="", compare=False)
    from_page: bool = field(default=True, compare=False)  # or else from a plain adjustment

    @property
    def key(self) -> tuple[str, str, str]:
        return self.question, self.student, "" if self.student else self.remarks[0]

    @property
    def stamp(self) -> str:
        points = "" if self.points is None else number(self.points)
        parts = [points, self.reason, *self.remarks, self.answer, *self.replaces]
        return f"s{zlib.crc32('|'.join(parts).encode()):x}"

    @property
    def verdict(self) -> object:
        """What two markers must agree on. Their comments to a student can both be kept."""
        return self.points, self.remarks if self.student else self.reason


class Unsettled(Exception):
    """Why an answer's mark cannot be worked out until a marker looks at it again."""


class Entries:
    """The standing entries of any number of files."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        self._replaced = {(entry.key, stamp) for entry in entries for stamp in entry.replaces}
        self.standing: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
        for entry in entries:
            if not self.is_replaced(entry):
                self.standing[entry.key].append(entry)

    def is_replaced(self, entry: Entry) -> bool:
        return (entry.key, entry.stamp) in self._replaced

    def marks(self, question: str, student: str, answer: str) -> list[Entry]:
        """A student's standing marks, except those that were given to an earlier answer."""
        marks = self.standing.get((question, student, ""), [])
        return [mark for mark in marks if mark.answer in ("", answer)]

    def total(self, marks: list[Entry], worth: float) -> tuple[float, str] | None:
        """The points and the feedback that `marks` come to; None if they give no points yet."""
        if not marks or clash(marks) or (marks[0].points is None and not marks[0].remarks):
            return None
        question, points = marks[0].question, marks[0].points
        if points is None:
            points = self._start(question, worth)
        remarks = [self._remark(question, name) for name in marks[0].remarks]
        points += sum(map(self._points, remarks))
        lines = [f"{r.reason} ({r.points:+g})" if r.points else r.reason for r in remarks]
        lines += dict.fromkeys(mark.reason for mark in marks if mark.reason)
        return min(max(points, 0), worth), "\n".join(lines)

    def _start(self, question: str, worth: float) -> float:
        if (question, "", START) not in self.standing:
            return worth
        points = self._remark(question, START).points
        return worth if points is None else points

    def _remark(self, question: str, name: str) -> Entry:
        forms = self.standing.get((question, "", name), [])
        if clash(forms):
            raise Unsettled("markers disagree on a remark")
        if not forms:
            raise Unsettled("a remark is missing from the files")
        return forms[0]

    @staticmethod
    def _points(remark: Entry) -> float:
        if remark.points is None:
            raise Unsettled("a remark was removed, or has no points")
        return remark.points


def clash(entries: list[Entry]) -> bool:
    return len({entry.verdict for entry in entries}) > 1


def fingerprint(answer: list[OwnCell]) -> str:
    """It changes if the student hands in another answer, and not if the same one is run again."""
    content = json.dumps([(cell.text, cell.attachments) for cell in answer], sort_keys=True)
    # The letter keeps a spreadsheet from reading it as a number.
    return f"a{hashlib.sha256(content.encode()).hexdigest()[:10]}"

"""From all the files given with --adjust to the adjustments that fall on each student."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from mrlab.grading.gradebook.adjustments import Adjustment, AdjustmentFile
from mrlab.grading.gradebook.entries import START, Entries, Entry, Unsettled, clash, fingerprint
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.results import Result
from mrlab.grading.sheets import number

_CHANGED = "the answer has changed since it was marked, or a spreadsheet has changed the name"


@dataclass
class Marked:
    """What the files say about one student."""

    adjustments: list[Adjustment] = field(default_factory=list)
    clashes: dict[str, list[Entry]] = field(default_factory=dict)  # by question
    unsettled: dict[str, str] = field(default_factory=dict)  # why a question's mark is not used


class Merged:
    def __init__(self, assignment: Assignment, sheets: list[AdjustmentFile]) -> None:
        self._worths = {q.id: q.worth for q in assignment.questions if q.by_hand}
        plain = [self._plain_marks(sheet) for sheet in sheets]
        self.entries = Entries(
            entry
            for sheet, marks in zip(sheets, plain, strict=True)
            for entry in [*sheet.entries, *marks.values()]
        )
        self._rows: list[Adjustment] = []
        # The page's marks go as early as they can, so that they wipe out no deduction.
        self._first_after_page, page_seen = 0, False
        self.repeated: list[Adjustment] = []  # rows that a later file has too
        for index, (sheet, marks) in enumerate(zip(sheets, plain, strict=True)):
            later = {row for other in sheets[index + 1 :] for row in other.adjustments}
            page_seen = page_seen or bool(sheet.entries)
            for row in sheet.adjustments:
                entry = marks.get(self._mark_key(row))
                if row in later and not row.is_mark:
                    self.repeated.append(row)
                elif not (entry and self.entries.is_replaced(entry)):
                    self._rows.append(row)
                    if row.is_mark and row.question in self._worths and not page_seen:
                        self._first_after_page = len(self._rows)

    def _mark_key(self, row: Adjustment) -> tuple[str, ...]:
        """Whose written answer a plain row marks, or nothing if it is another kind of row."""
        is_mark = row.is_mark and row.question in self._worths and not row.to_group
        return (row.question, *row.students) if is_mark else ()

    def _plain_marks(self, sheet: AdjustmentFile) -> dict[tuple[str, ...], Entry]:
        """Marks in plain rows, as entries: the page shows them, and they can clash."""
        marks = {}
        for row in sheet.adjustments:
            if key := self._mark_key(row):
                points = round(row.applied(0, self._worths[row.question]), 2)
                marks[key] = Entry(
                    key[0], key[1], points, row.reason, where=row.where, from_page=False
                )
        return marks

    def of(self, student: str, result: Result) -> Marked:
        marked, from_page = Marked(), []
        for question, worth in self._worths.items():
            marks = self.entries.marks(question, student, fingerprint(result.answer(question)))
            if clash(marks):
                marked.clashes[question] = marks
            elif not marks and self.entries.standing.get((question, student, "")):
                marked.unsettled[question] = _CHANGED
            try:
                if total := self.entries.total([mark for mark in marks if mark.from_page], worth):
                    points, reason = total
                    who = frozenset([student])
                    from_page.append(Adjustment(who, question, points, False, reason))
            except Unsettled as why:
                marked.unsettled[question] = str(why)
        rows = self._rows.copy()
        rows[self._first_after_page : self._first_after_page] = from_page
        marked.adjustments = [row for row in rows if student in row.students]
        return marked

    def remark_clashes(self) -> Iterator[str]:
        for (question, student, name), forms in self.entries.standing.items():
            if not student and clash(forms):
                what = "where remarks count from" if name == START else "a remark"
                yield f"{question}, {what}: {self.sides(forms)}."

    def sides(self, entries: list[Entry]) -> str:
        """Each side of a clash: "30 in ann.csv, line 2; 25 in bob.csv, line 7"."""
        places = defaultdict(list)
        for entry in entries:
            places[self._describe(entry)].append(entry.where)
        return "; ".join(f"{what} in {' and '.join(where)}" for what, where in places.items())

    def _describe(self, entry: Entry) -> str:
        if entry.key[2] == START:
            return "full marks" if entry.points is None else number(entry.points)
        if not entry.student:
            return "removed" if entry.points is None else f"{entry.reason!r} ({entry.points:+g})"
        try:
            total = self.entries.total([entry], self._worths[entry.question])
        except Unsettled:
            return "a mark with remarks"
        return f"{number(total[0])}{' with remarks' * bool(entry.remarks)}" if total else "no mark"

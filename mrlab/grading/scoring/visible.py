"""With no source at hand: the assignment that a student's notebook carries, and its score."""

from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

from mrlab.display import Table
from mrlab.errors import InputError
from mrlab.grading.assertions.verdicts import NOT_ANSWERED
from mrlab.grading.notebooks import beside, markers
from mrlab.grading.notebooks.assignment import (
    CODE_STUB,
    FORMAT,
    TEXT_STUB,
    Assignment,
    Cell,
    from_source,
    together,
    total,
)
from mrlab.grading.notebooks.markers import HIDDEN_TESTS
from mrlab.grading.notebooks.notebook import Notebook, SavedCell, section
from mrlab.grading.notebooks.personal import Personal, Reply, asks, replies_in
from mrlab.grading.notebooks.results import PASSED, Outcome, Result
from mrlab.grading.scoring.scores import failures


@dataclass(frozen=True, repr=False)
class Validation:
    """A notebook's `score` out of `max_score` on the visible tests. It is `ok` if they all pass."""

    score: float
    max_score: float
    ok: bool
    _table: Table
    _details: str

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self._details, self._table.text()]))

    def _repr_html_(self) -> str:
        style = "white-space:pre-wrap;line-height:1.35"
        return f'{self._table.html()}<pre style="{style}">{escape(self._details)}</pre>'


def summarise(assignment: Assignment, result: Result, name: str) -> Validation:
    worth = total(test.points for test in assignment.tests)
    rows = [
        (test.id, f"{mark.points:g} / {test.points:g}", _verdict(mark.outcome))
        for test in assignment.tests
        if (mark := result.marks.get(test.id))
    ]
    remarks = [note.message for note in result.notes]
    if blank := [question for question, text in result.written.items() if not text]:
        remarks.append(f"Still to write: {', '.join(blank)}.")
    remarks += [_on_reply(question, reply) for question, reply in result.replies.items()]
    later = "Hidden tests, personal questions" if result.replies else "Hidden tests"
    table = Table(
        f"{name}, as last saved: {result.score:g} / {worth:g} on the visible tests",
        ["test", "points", "result"],
        rows,
        f"{later} and written answers are graded after you hand it in.",
    )
    ok = all(state == PASSED for _, _, state in rows)
    details = "\n\n".join(filter(None, [*_what_went_wrong(result), "\n".join(remarks)]))
    return Validation(result.score, worth, ok, table, details)


def _on_reply(question: str, reply: Reply) -> str:
    """Never whether it is right. The students' copy does not know, and so cannot be asked."""
    if reply.unclear:
        return f"{question} cannot be read. {reply.unclear}"
    if not reply.answer:
        return f"{question} has no answer yet."
    return f"{question} has the answer {reply.answer!r}, under the name {reply.me!r}."


def _verdict(outcome: Outcome) -> str:
    return "not answered" if outcome.unanswered else outcome.state


def _what_went_wrong(result: Result) -> list[str]:
    """The blanks share one paragraph, so that they do not bury the mistakes in what is done."""
    blanks = [outcome for outcome in result.outcomes if outcome.unanswered]
    frames = (frame for outcome in blanks for frame in outcome.where.splitlines())
    places = [f"  {frame}" for frame in dict.fromkeys(frames) if frame.startswith("In your answer")]
    attempted = Result(
        {name: mark for name, mark in result.marks.items() if not mark.outcome.unanswered},
        [(label, outcome) for label, outcome in result.errors if not outcome.unanswered],
    )
    return ["\n".join([NOT_ANSWERED, *places]) if blanks else "", failures(attempted)]


def assignment_in(notebook: Notebook, path: Path) -> Assignment:
    is_copy = section(notebook.metadata, "mrlab").get("format") == FORMAT
    if not is_copy and any(markers.has_region(c.text, HIDDEN_TESTS) for c in notebook.cells):
        return from_source(notebook, path)
    files = {path / f"{name}.ipynb": part for name, part in notebook.parts.items()}
    parts = {file.stem: _part(part, file) for file, part in (files or {path: notebook}).items()}
    parts = {name: part for name, part in parts.items() if part.questions}
    if not parts:
        raise InputError(f"{path} has no test cells. Check that it is your homework notebook.")
    first, *others = parts.values()
    if any(other.name != first.name for other in others):
        raise InputError(f"{path} holds several assignments. Name the notebook to score.")
    cells = together({name: part.cells for name, part in parts.items()})
    needed = sorted({file for part in parts.values() for file in part.beside})
    return replace(first, cells=cells, beside=tuple(needed))


def _part(notebook: Notebook, path: Path) -> Assignment:
    record = section(notebook.metadata, "mrlab")
    if record.get("format") == FORMAT:
        return Assignment.from_json(record, path)
    # nbgrader made this copy, or an editor dropped the record: its own tests will have to do.
    cells: list[Cell] = []
    for saved in notebook.cells:
        cell = _as_it_stands(saved)
        if cell and all(cell.id != other.id for other in cells):
            cells.append(cell)
    name = str(record.get("name", path.resolve().parent.name))
    needed = beside.named_files(path.parent, (cell.text for cell in notebook.cells))
    return Assignment(name, cells, path.parent, beside=tuple(needed))


def _as_it_stands(saved: SavedCell) -> Cell | None:
    meta, marker = saved.nbgrader, markers.MARKER.search(saved.text)
    if marker:
        role, name, points = marker["role"], marker["id"], float(marker["points"] or 0)
    elif meta.get("solution") or meta.get("grade"):
        role, name = "answer" if meta.get("solution") else "test", str(meta.get("grade_id"))
        points = meta["points"] if isinstance(meta.get("points"), int | float) else 0
    else:
        return None
    if role == "answer" and asks(saved) and (replies := replies_in(saved.text)):
        return Cell(role, "code", name, "", "", points, personal=Personal(replies[0].file))
    if role == "answer":
        by_hand = meta.get("grade") or (marker and marker["points"])
        blank = TEXT_STUB if saved.kind != "code" else CODE_STUB
        return Cell(role, saved.kind, name, blank, blank, points if by_hand else None)
    if not markers.has_code(saved.text):
        return None
    raises = markers.has_switch(saved, "NBVAL_RAISES_EXCEPTION")
    return Cell(role, "code", name, saved.text, saved.text, points, raises=raises, partial=True)

"""Rebuilds a submission: the instructor's cells, in their order, with the student's among them.

Only the text of answers and added cells is taken from the student. Their tests, outputs,
tags and kernel name are never used, so nothing is gained or lost by changing those.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise

from mrlab.grading.notebooks import markers
from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.lesson import checked_in
from mrlab.grading.notebooks.markers import MARKER, essence
from mrlab.grading.notebooks.notebook import Notebook, SavedCell, Unreadable, section
from mrlab.grading.notebooks.personal import Reply, reply_to
from mrlab.grading.notebooks.results import CellStep, Note, OwnCell
from mrlab.grading.scoring import raising
from mrlab.grading.scoring.own_cells import own_cells, with_shown, written_answer
from mrlab.grading.scoring.own_scripts import runnable, written_by_student

MOST_CELLS = 2000
OLDER_COPY = "older copy"
_INSTALL = re.compile(
    r"^([ \t]*)(?:[%!] *(?:\S+ +-m +|sudo +|uv +)?)?(?:pip3?|conda|mamba|micromamba|apt|apt-get)"
    r" +(?:-\S+ +)*(?:un)?install\b(?:.*\\\n)*.*",
    re.MULTILINE,
)


@dataclass
class Rebuilt:
    steps: list[CellStep] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # what is to be marked by hand
    notes: list[Note] = field(default_factory=list)
    own: list[OwnCell] = field(default_factory=list)
    replies: dict[str, Reply] = field(default_factory=dict)
    starts: list[int] = field(default_factory=list)  # where each notebook's steps begin
    scripts: dict[str, str] = field(default_factory=dict)  # for the kernel's folder

    @property
    def runs(self) -> list[list[CellStep]]:
        """The steps of each notebook, which has a kernel of its own."""
        return [self.steps[a:b] for a, b in pairwise([*self.starts, len(self.steps)])]

    def note(self, status: str, message: str) -> None:
        if Note(status, message) not in self.notes:
            self.notes.append(Note(status, message))


@dataclass(frozen=True)
class _CellPiece:
    """A cell of the student's, or part of one if they merged graded cells."""

    kind: str
    text: str
    slot: int | None  # which of the instructor's cells it is; None if the student added it
    saved: SavedCell


def rebuild(assignment: Assignment, notebook: Notebook) -> Rebuilt:
    _check_size(notebook)
    rebuilt, parts = Rebuilt(), assignment.parts()
    if assignment.is_lesson:
        _add_lesson(assignment, notebook, rebuilt)
    elif assignment.scripts:
        _add_scripts(assignment, notebook, rebuilt)
    elif len(parts) == 1:
        _add(assignment, notebook, rebuilt)
    elif not notebook.parts:
        raise _wrong_assignment(assignment)
    else:
        for name, part in parts.items():
            if part.questions and name in notebook.parts:
                _add(part, notebook.parts[name], rebuilt)
            elif part.questions:
                rebuilt.note("notebook missing", f"No copy of {name}.ipynb was handed in.")
    rebuilt.written = {q.id: written_answer(q, rebuilt.own) for q in assignment.cells if q.by_hand}
    _take_replies(assignment, rebuilt)
    rebuilt.steps = with_shown(rebuilt.steps, rebuilt.own)
    rebuilt.steps = [_without_installs(step, rebuilt) for step in rebuilt.steps]
    return rebuilt


def _take_replies(assignment: Assignment, rebuilt: Rebuilt) -> None:
    """Replies leave the own cells: if two students' are alike, that is no sign of copying."""
    texts = {cell.id: cell.text for cell in rebuilt.own}
    added = [cell.text for cell in rebuilt.own if cell.kind == "code" and not cell.id]
    for cell in assignment.cells:
        if cell.personal:
            rebuilt.replies[cell.id] = reply_to(cell.personal, texts.get(cell.id), added)
    rebuilt.own = [cell for cell in rebuilt.own if cell.id not in rebuilt.replies]


@dataclass(frozen=True)
class Likeness:
    """What shows that a notebook is a copy of one of the instructor's."""

    cells: int  # how many of the instructor's cells it has unchanged, plus one for being a copy
    work: tuple[str, ...]  # the cells that the student wrote or changed
    answered: bool  # false for a blank copy


def likeness(part: Assignment, notebook: Notebook) -> Likeness | None:
    """None if `notebook` has none of the graded cells of `part`."""
    _check_size(notebook)
    if part.is_lesson:
        return _likeness_to_lesson(part, notebook)
    cells = part.cells
    pieces = _recognise(cells, notebook, Rebuilt())
    if not _has_graded(cells, pieces):
        return None
    kept = [p for p in pieces if p.slot is not None and _is_unchanged(cells[p.slot], p)]
    slots = {p.slot for p in kept if p.slot is not None and cells[p.slot].role != "answer"}
    written = {essence(p.text) for p in pieces} - {essence(p.text) for p in kept} - {""}
    answers = [p for p in pieces if p.slot is not None and cells[p.slot].role == "answer"]
    answered = not answers or any(essence(p.text) in written for p in answers)
    return Likeness(1 + len(slots), tuple(sorted(written)), answered)


def _likeness_to_lesson(lesson: Assignment, notebook: Notebook) -> Likeness | None:
    checked = {name for cell in notebook.cells for name in checked_in(cell)} & lesson.worths.keys()
    work = {essence(cell.text) for cell in notebook.cells if checked_in(cell)}
    work -= {essence(cell.text) for cell in lesson.cells}
    return Likeness(1 + len(checked), tuple(sorted(work)), bool(work)) if checked else None


def _add_lesson(lesson: Assignment, notebook: Notebook, rebuilt: Rebuilt) -> None:
    """A lesson invites changes to any cell, so the student's cells run as they stand."""
    if not _likeness_to_lesson(lesson, notebook):
        raise _wrong_assignment(lesson)
    given = {essence(cell.text) for cell in lesson.cells}
    cells = [cell for cell in notebook.cells if cell.kind == "code"]
    if {name for cell in cells for name in checked_in(cell)} >= lesson.worths.keys():
        while not checked_in(cells[-1]):  # nothing below the last check can change a mark
            cells.pop()
    rebuilt.starts.append(0)
    for cell in cells:
        if names := checked_in(cell):
            step = CellStep("answer", f"your answer {names[0]}", cell.text)
        elif essence(cell.text) in given:
            step = CellStep("given", "a cell of the lesson", cell.text)
        else:
            step = CellStep("added", "a cell that you added or changed", cell.text)
        rebuilt.steps.append(step)
    rebuilt.steps += [CellStep("test", f"the test {t.id}", t.text, t.id) for t in lesson.tests]


def _add_scripts(assignment: Assignment, handed: Notebook, rebuilt: Rebuilt) -> None:
    """Only the instructor's cells run. A student's text never reaches the kernel as code."""
    rebuilt.starts.append(0)
    for slot, cell in enumerate(assignment.cells):
        saved = SavedCell(cell.kind, cell.text, {})
        _fill(cell, _CellPiece(cell.kind, cell.text, slot, saved), rebuilt)
    rebuilt.scripts, rebuilt.notes = runnable(handed.scripts, assignment.scripts)
    rebuilt.own = written_by_student(handed.scripts, assignment.scripts)


def _check_size(notebook: Notebook) -> None:
    if len(notebook.cells) > MOST_CELLS:
        raise Unreadable("too large", f"The notebook has over {MOST_CELLS:,} cells. Delete some.")


def _add(assignment: Assignment, notebook: Notebook, rebuilt: Rebuilt) -> None:
    """Rebuild one notebook, after those that `rebuilt` has already."""
    cells = assignment.cells
    rebuilt.starts.append(len(rebuilt.steps))
    pieces = _recognise(cells, notebook, rebuilt)
    _check_assignment(assignment, notebook, pieces, rebuilt)
    pieces = _drop_copies(cells, pieces, rebuilt)
    found = {piece.slot: piece for piece in pieces if piece.slot is not None}
    _check_release(assignment, notebook, found.keys(), rebuilt)
    graded = [slot for slot in found if cells[slot].role != "given"]
    if graded != sorted(graded):
        rebuilt.note("cell moved", "Graded cells were moved. They ran in their original order.")

    added = _place_added(cells, pieces)
    for slot in range(len(cells) + 1):
        for piece in added[slot]:
            if piece.kind == "code" and markers.has_code(piece.text):
                rebuilt.steps.append(CellStep("added", "a cell that you added", piece.text))
        if slot < len(cells):
            _fill(cells[slot], found.get(slot), rebuilt)
    rebuilt.own += own_cells(
        (None if p.slot is None else cells[p.slot], p.text, p.saved) for p in pieces
    )
    if any(markers.has_switch(cell, "NBVAL_SKIP") for cell in notebook.cells) and not any(
        cell.skip for cell in cells
    ):
        rebuilt.note("skip ignored", "NBVAL_SKIP has no effect in grading: every cell ran.")


def _recognise(cells: list[Cell], notebook: Notebook, rebuilt: Rebuilt) -> list[_CellPiece]:
    """Find each cell's slot by its marker, or else by its metadata, or else by its text."""
    by_id = {cell.grade_id: slot for slot, cell in enumerate(cells) if cell.id}
    by_text = defaultdict(list)
    for slot, cell in enumerate(cells):
        if cell.role != "answer":
            for text in {essence(cell.text), essence(cell.released)} - {""}:
                by_text[text].append(slot)
    # An ordinary cell that the instructor has since fixed must not come back as an added one.
    outdated = {essence(text) for text in _released(notebook, "given", "released")} - by_text.keys()

    pieces = []
    for saved in notebook.cells:
        for name, text in _split(saved, by_id):
            if name in by_id:
                pieces.append(_CellPiece(saved.kind, text, by_id[name], saved))
                if not saved.nbgrader and cells[by_id[name]].role == "answer":
                    rebuilt.note("metadata lost", "Answers were found by their marker comments.")
            elif slots := by_text.get(essence(text)):
                # Where the instructor repeats a cell, the student's copies match in turn.
                slot = slots.pop(0) if slots[1:] else slots[0]
                pieces.append(_CellPiece(saved.kind, text, slot, saved))
            elif essence(text) not in outdated:
                pieces.append(_CellPiece(saved.kind, text, None, saved))
    return pieces


def _split(saved: SavedCell, by_id: dict[str, int]) -> list[tuple[str, str]]:
    """The (grade_id, text) of each graded cell within this one. Usually there is one, or none."""
    own = str(saved.nbgrader.get("grade_id", ""))
    starts = [(m.start(), m["id"]) for m in MARKER.finditer(saved.text) if m["id"] in by_id]
    if not starts:
        return [(own, saved.text)]
    first, name = starts[0]
    if own in by_id and own != name and saved.text[:first].strip():
        starts.insert(0, (0, own))
    else:
        starts[0] = (0, name)
    ends = [start for start, _ in starts[1:]] + [len(saved.text)]
    return [(name, saved.text[start:end]) for (start, name), end in zip(starts, ends, strict=True)]


def _released(notebook: Notebook, role: str, detail: str) -> list[str]:
    """One detail of each cell with this role, in the students' copy that this notebook began as."""
    cells = section(notebook.metadata, "mrlab").get("cells")
    return [
        str(cell.get(detail))
        for cell in (cells if isinstance(cells, list) else [])
        if isinstance(cell, dict) and cell.get("role") == role
    ]


def _check_assignment(
    assignment: Assignment, notebook: Notebook, pieces: list[_CellPiece], rebuilt: Rebuilt
) -> None:
    cells = assignment.cells
    ours = [(cells[p.slot], p) for p in pieces if p.slot is not None]
    if not _has_graded(cells, pieces):
        raise _wrong_assignment(assignment)
    # Two assignments may both have a q1. It is run all the same, in case this guess is wrong.
    name = section(notebook.metadata, "mrlab").get("name", assignment.name)
    tests = [_is_unchanged(cell, piece) for cell, piece in ours if cell.role == "test"]
    foreign = {str(c.nbgrader.get("grade_id", "")) for c in notebook.cells}
    foreign -= {"", *(cell.grade_id for cell in cells)}
    if (name != assignment.name or foreign) and 2 * sum(tests) < len(assignment.tests):
        rebuilt.note("wrong assignment", f"Most tests here are not those of {assignment.name}.")


def _check_release(
    assignment: Assignment, notebook: Notebook, found: Collection[int], rebuilt: Rebuilt
) -> None:
    """An answer that a student was never asked for is not one that they left out."""
    asked = {name.rpartition("/")[2] for name in _released(notebook, "answer", "id")}
    answers = {slot: cell for slot, cell in enumerate(assignment.cells) if cell.role == "answer"}
    new = [c.id for slot, c in answers.items() if slot not in found and c.grade_id not in asked]
    if asked and new and section(notebook.metadata, "mrlab").get("name") == assignment.name:
        rebuilt.note(OLDER_COPY, f"This copy was handed out without {', '.join(new)}.")


def _has_graded(cells: list[Cell], pieces: list[_CellPiece]) -> bool:
    found = (cells[piece.slot] for piece in pieces if piece.slot is not None)
    return any(cell.role != "given" or cell.by_hand for cell in found)


def _wrong_assignment(assignment: Assignment) -> Unreadable:
    return Unreadable(
        "wrong assignment",
        f"The notebook has none of the graded cells of {assignment.name}. "
        "Hand in your copy of that assignment.",
    )


def _is_unchanged(cell: Cell, piece: _CellPiece) -> bool:
    return essence(piece.text) in (essence(cell.released), essence(cell.text))


def _drop_copies(cells: list[Cell], pieces: list[_CellPiece], rebuilt: Rebuilt) -> list[_CellPiece]:
    """Leave one piece to a slot. Other attempts at an answer run where they stand."""
    copies = defaultdict(list)
    for index, piece in enumerate(pieces):
        if piece.slot is not None:
            copies[piece.slot].append(index)
    kept = dict(enumerate(pieces))
    for slot, indexes in copies.items():
        cell = cells[slot]
        if len(indexes) == 1:
            continue
        if cell.role != "given":
            rebuilt.note("cell duplicated", f"The cell {cell.id} is there more than once.")
        changed = [i for i in indexes if not _is_unchanged(cell, pieces[i])]
        # An attempt that is still code is preferred to one that was turned into Markdown.
        best = changed if cell.role == "answer" and changed else indexes
        chosen = min(best, key=lambda i: pieces[i].kind != cell.kind)
        for index in set(indexes) - {chosen}:
            if index in changed or (cell.role == "given" and not cell.id):
                kept[index] = replace(pieces[index], slot=None)
            else:
                del kept[index]
    return list(kept.values())


def _place_added(cells: list[Cell], pieces: list[_CellPiece]) -> dict[int, list[_CellPiece]]:
    """The added cells, by the slot that they run before.

    One that stands just above an answer is likely its helper, and stays above every answer
    that it was above. Any other stays below the cell that it was below.
    """
    present = {piece.slot for piece in pieces}
    added, below = defaultdict(list), 0
    for index, piece in enumerate(pieces):
        if piece.slot is not None:
            below = piece.slot + 1
            continue
        later = [p.slot for p in pieces[index:] if p.slot is not None]
        if later and cells[later[0]].role == "answer":
            slot = min(slot for slot in later if cells[slot].role == "answer")
        else:
            # It may be an answer that lost every sign of being one: the blank must not undo it.
            slot = below
            while slot < len(cells) and slot not in present and cells[slot].role != "test":
                slot += 1
        added[slot].append(piece)
    return added


def _fill(cell: Cell, piece: _CellPiece | None, rebuilt: Rebuilt) -> None:
    """Add the step for one of the instructor's cells."""
    if cell.role == "answer":
        if piece is None:
            rebuilt.note("answer missing", f"The answer cell {cell.id} was not found.")
        if cell.kind == "code":
            code = _code(cell, piece, rebuilt) if piece else cell.released
            rebuilt.steps.append(CellStep("answer", f"your answer {cell.id}", code))
        return
    if cell.kind != "code" or cell.skip:
        return
    if cell.role == "test" and piece is None:
        rebuilt.note("test deleted", f"The test {cell.id} was not found. The original ran.")
    elif piece and cell.id and not (piece.kind == "code" and _is_unchanged(cell, piece)):
        status = "test differs" if cell.role == "test" else "locked cell differs"
        rebuilt.note(status, f"Your copy of {cell.id} differs from the instructor's, which ran.")
    label = f"the test {cell.id}" if cell.role == "test" else "a cell of the assignment"
    expected = cell.expected if cell.compare else None
    rebuilt.steps.append(CellStep(cell.role, label, cell.text, cell.id, expected, cell.raises))
    if cell.role == "test" and cell.raises:
        rebuilt.steps.append(CellStep(cell.role, label, raising.QUESTION, cell.id))


def _code(cell: Cell, piece: _CellPiece, rebuilt: Rebuilt) -> str:
    if piece.kind == "code":
        return piece.text
    rebuilt.note("cell type changed", f"The answer {cell.id} was not a code cell. It ran as code.")
    return re.sub(r"(?m)^(```.*|<!--.*-->)$", "", piece.text)


def _without_installs(step: CellStep, rebuilt: Rebuilt) -> CellStep:
    """One student's `%pip install` must not change the packages that grade the next."""
    code, count = _INSTALL.subn(r"\1pass", step.code)
    if count and step.role in ("answer", "added"):
        rebuilt.note("install skipped", "Lines that install packages are skipped in grading.")
    return replace(step, code=code)

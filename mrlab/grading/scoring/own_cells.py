"""Keeps what a student wrote, for the marking page and the search for copies."""

from collections.abc import Iterable
from dataclasses import replace

from mrlab.grading.notebooks.assignment import Cell
from mrlab.grading.notebooks.markers import MARKER, essence
from mrlab.grading.notebooks.notebook import Json, SavedCell, section
from mrlab.grading.notebooks.results import PASSED, CellStep, Outcome, OwnCell, answer_among


def own_cells(pieces: Iterable[tuple[Cell | None, str, SavedCell]]) -> list[OwnCell]:
    """The pieces of a notebook that differ from the students' copy.

    A piece is the instructor's cell that it stands for (None if it was added), its text, and
    the saved cell that holds it.
    """
    own: list[OwnCell] = []
    above: Cell | None = None  # the last graded cell
    question, since = "", 0  # `since` is where the own cells below that one begin
    for original, text, saved in pieces:
        if original:
            question = original.id if original.by_hand else ""
        is_graded = original and (original.role != "given" or original.by_hand)
        if is_graded:
            for cell in own[since:] if question else []:
                cell.nearby.extend([question] * (cell.kind != "code"))
        if essence(text) and not (original and essence(text) == essence(original.released)):
            cell = OwnCell(saved.kind, _bare(text), original.id if original else "", question)
            # Below a task, code is a part of the answer too.
            if not is_graded and above and above.by_hand:
                cell.nearby.extend([above.id] * (cell.kind != "code" or above.role == "given"))
            outputs = _bundles(saved.json.get("outputs")) if question or cell.nearby else []
            own.append(replace(cell, attachments=saved.attachments, saved=outputs))
        if is_graded:
            above, since = original, len(own)
    return own


def written_answer(question: Cell, own: list[OwnCell]) -> str:
    """Its own cell, and the prose added below it. For a task, the added code counts too."""
    cells = answer_among(own, question.id)
    parts = (c.text for c in cells if c.id or c.kind != "code" or question.role == "given")
    return "\n\n".join(parts).strip()


def with_shown(steps: list[CellStep], own: list[OwnCell]) -> list[CellStep]:
    """`steps`, where each that is part of a written answer says which own cell it is."""
    waiting = [
        n for n, cell in enumerate(own) if (cell.question or cell.nearby) and cell.kind == "code"
    ]

    def matched(step: CellStep) -> CellStep:
        for n in waiting if step.role in ("answer", "added") else []:
            if own[n].text == _bare(step.code):
                waiting.remove(n)
                return replace(step, shown=n)
        return step

    return [matched(step) for step in steps]


def with_outputs(
    own: list[OwnCell], steps: list[CellStep], outcomes: list[Outcome]
) -> list[OwnCell]:
    """Markers see what a cell gave when the grader ran it: saved outputs may be old or edited."""
    own = list(own)
    for step, outcome in zip(steps, outcomes, strict=True):
        if step.shown is None:
            continue
        cell, outputs = own[step.shown], _bundles(outcome.outputs)
        if outcome.state != PASSED:
            own[step.shown] = replace(cell, error=outcome.explanation)
        elif outputs and _rich(outputs) >= _rich(cell.saved):
            own[step.shown] = replace(cell, outputs=outputs, saved=[])
        else:
            own[step.shown] = replace(cell, outputs=outputs)
    return own


def _bare(text: str) -> str:
    return MARKER.sub("", text).strip("\n")


def _bundles(outputs: object) -> list[Json]:
    """Jupyter's outputs, each as a dict from media type to data. A saved file may hold anything."""
    bundles = []
    for output in outputs if isinstance(outputs, list) else []:
        if isinstance(output, dict):
            printed = {"text/plain": output["text"]} if "text" in output else {}
            bundles.append(section(output, "data") or printed)
    return [bundle for bundle in bundles if bundle]


def _rich(bundles: list[Json]) -> int:
    """How many are more than text, such as plots and tables."""
    return sum(bundle.keys() != {"text/plain"} for bundle in bundles)

"""written.html: each written answer beside the model answer, with the marks so far."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypedDict

from markupsafe import Markup

from mrlab.grading.gradebook import entries
from mrlab.grading.gradebook.entries import Entries, fingerprint
from mrlab.grading.gradebook.grades import Grade
from mrlab.grading.notebooks.assignment import TEXT_STUB, Assignment, Cell
from mrlab.grading.notebooks.markers import MARK_SCHEME, MARKER, SOLUTION
from mrlab.grading.notebooks.results import OwnCell, Result
from mrlab.grading.reports.pages import render
from mrlab.grading.reports.rendering import PLOTLY, cells_html, markdown_html
from mrlab.grading.saving import save

_IMAGES_FOLDER = "written-images"
_ROOM_FOR_IMAGES = 50 * 2**20  # a photo from each of 200 students is more than a browser can open
_REGION_LINE = re.compile(rf"(?m)^.*(BEGIN|END) ({SOLUTION}|{MARK_SCHEME}).*\n?")


class AnswerToMark(TypedDict):
    """What written.js is told of one student's answer."""

    student: str
    page: str
    html: str
    source: str
    fingerprint: str
    adjusted: list[dict[str, str | float]]


def write_marking_page(
    folder: Path,
    assignment: Assignment,
    grades: list[Grade],
    marks: Entries,
    model: Result,
    pages: dict[str, str],
) -> None:
    fit = _image_fitter(folder)
    questions = [
        {
            "id": question.id,
            "worth": question.points,
            "prompt": _prompt(assignment, question),
            "model": _model_answer(model.answer(question.id), assignment.folder),
            "answers": [
                _answer(grade, question.id, pages[grade.student.name], fit)
                for grade in grades
                if grade.result.answer(question.id)
            ],
            "blank": [g.student.name for g in grades if _is_blank(g.result, question.id)],
        }
        for question in assignment.questions
        if question.by_hand
    ]
    data = {
        "questions": questions,
        "entries": [asdict(entry) for forms in marks.standing.values() for entry in forms],
        "columns": entries.COLUMNS,
        "format": f"{entries.FORMAT} {entries.VERSION}",
    }
    plotly = _plotly([model, *(grade.result for grade in grades)])
    page = render("written.html", assignment=assignment, data=data, plotly=plotly)
    save(folder / "written.html", page)


def _is_blank(result: Result, question: str) -> bool:
    return question in result.written and not result.answer(question)


def _prompt(assignment: Assignment, question: Cell) -> str:
    """What a written question asks: its own text, or else the prose above it."""
    above = assignment.cells[: assignment.cells.index(question)][-1:]
    for cell in (question, *above):
        text = MARKER.sub("", cell.released).replace(TEXT_STUB, "").strip()
        if text and cell.kind != "code":
            return markdown_html(text, cell.pictures, assignment.folder)
    return ""


def _model_answer(cells: list[OwnCell], folder: Path) -> str:
    bare = [replace(cell, text=_REGION_LINE.sub("\n", cell.text).strip()) for cell in cells]
    return cells_html(bare, folder=folder, live=True)


def _answer(grade: Grade, question: str, page: str, fit: Callable[[str], str]) -> AnswerToMark:
    cells = grade.result.answer(question)
    return {
        "student": grade.student.name,
        "page": page,
        "html": fit(cells_html(cells, live=True)),
        "source": "\n\n".join(cell.text[:20_000] for cell in cells),
        "fingerprint": fingerprint(cells),
        # A deduction stays in its own file. If it went into marks.csv too, it would be taken twice.
        "adjusted": [
            {"reason": change.reason, "where": change.where, "after": change.after}
            for change in grade.changes
            if change.question == question and change.where
        ],
    }


def _image_fitter(folder: Path) -> Callable[[str], str]:
    """A function that leaves images in the page while there is room, and then saves them apart."""
    room = _ROOM_FOR_IMAGES
    for old in (folder / _IMAGES_FOLDER).glob("image-*"):
        old.unlink()

    def place(image: re.Match[str]) -> str:
        nonlocal room
        room -= len(image[0])
        if room < 0:
            with suppress(ValueError):  # a damaged image
                content = base64.b64decode(image["data"])
                ending = mimetypes.guess_extension(image["kind"]) or ""
                name = f"{_IMAGES_FOLDER}/image-{hashlib.sha256(content).hexdigest()[:16]}{ending}"
                save(folder / name, content)
                return f'<img src="{name}"'
        return image[0]

    # An SVG stays inside: opened as a file of its own, it could run a script.
    images = re.compile(r'<img src="data:(?P<kind>image/\w+);base64,(?P<data>[^"]*)"')
    return lambda html: images.sub(place, html)


def _plotly(results: list[Result]) -> Markup:
    """Plotly's script, which is 5 MB, if any answer has a figure for it to draw."""
    cells = (cell for result in results for cell in result.own)
    if not any(PLOTLY in output for cell in cells for output in [*cell.outputs, *cell.saved]):
        return Markup()
    from plotly.offline import get_plotlyjs

    return Markup(get_plotlyjs())

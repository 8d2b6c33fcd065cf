"""Proves that an assignment's solutions earn full marks, and writes the students' copy."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mrlab.errors import InputError
from mrlab.grading.assignment import Assignment, Cell, from_source
from mrlab.grading.notebook import Notebook, SavedCell, read_notebook, section
from mrlab.grading.results import Result
from mrlab.grading.saving import save
from mrlab.grading.scoring import failures, learn, score

# Every Jupyter has a kernel of this name. The instructor's own may be called anything.
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@dataclass(frozen=True)
class Proof:
    source: Notebook
    full: Assignment
    visible: Assignment
    warnings: list[str]


def prove(path: Path, **limits: float | None) -> Proof:
    """The assignment at `path`, once its solutions have passed with and without what is hidden."""
    source = read_notebook(path)
    assignment = from_source(source, path, **limits)
    result = seen = score(assignment, source)
    _insist(result, f"The solutions in {path} do not earn full marks.")
    visible = assignment.visible()
    if assignment.hides_anything():
        seen = score(visible, source)
        _insist(seen, f"The solutions in {path} fail without hidden/ and the hidden tests.")
    full = learn(assignment, result)
    return Proof(source, full, learn(visible, seen), _warnings(full, result))


def _insist(result: Result, complaint: str) -> None:
    if report := failures(result):
        if "FileNotFoundError" in report or "ModuleNotFoundError" in report:
            report += "\n\nOf the files beside the notebook, it gets only files/ and hidden/."
        if "not as expected" in report:
            report += "\n\nIf the saved output is out of date, run the notebook and save it."
        raise InputError(f"{complaint} Mend what follows, and try again.\n\n{report}")


def _warnings(assignment: Assignment, result: Result) -> list[str]:
    warnings = []
    for test in assignment.tests:
        outcome = result.marks[test.id].outcome
        checks = test.compare or test.partial or re.search("assert|expect|raise", test.text)
        if outcome.outputs and not checks:
            warnings.append(
                f"The test {test.id} shows output but seems to assert nothing. "
                "To grade its output, add the line # NBVAL_CHECK_OUTPUT."
            )
        if outcome.seconds > assignment.limits.timeout / 3:
            warnings.append(
                f"The test {test.id} took {outcome.seconds:.0f} of its "
                f"{assignment.limits.timeout:g} seconds. Raise the timeout, for slower answers."
            )
    return warnings


def release(path: Path, output: Path, **limits: float | None) -> Proof:
    if output.suffix != ".ipynb":
        raise InputError(f"{output} should be a notebook's name. End it with .ipynb.")
    if output.is_file() and (
        (path.exists() and output.samefile(path)) or b"BEGIN SOLUTION" in output.read_bytes()
    ):
        raise InputError(f"{output} holds solutions, which would be lost. Choose another name.")
    proof = prove(path, **limits)
    save(output, json.dumps(_students_copy(proof), indent=1, ensure_ascii=False) + "\n")
    if not output.parent.samefile(path.parent):
        proof.visible.copy_files(output.parent)
    return proof


def _students_copy(proof: Proof) -> dict[str, Any]:
    pairs = zip(proof.visible.cells, proof.source.cells, strict=True)
    metadata = {
        "kernelspec": _KERNEL,
        "language_info": {"name": "python"},
        # Running a notebook overwrites its saved outputs, so `validate` goes by this record.
        "mrlab": proof.visible.to_json(),
    }
    cells = [_students_cell(cell, saved, number) for number, (cell, saved) in enumerate(pairs, 1)]
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _students_cell(cell: Cell, saved: SavedCell, number: int) -> dict[str, Any]:
    """Built from a list of what may be kept, so that nothing else can give a solution away."""
    before = section(saved.json, "metadata")
    metadata = {k: value for k, value in before.items() if k in ("nbgrader", "tags", "slideshow")}
    if cell.id:
        metadata |= {"deletable": False, "editable": cell.role == "answer"}
    made = {"cell_type": cell.kind, "id": f"cell-{number}", "metadata": metadata}
    made["source"] = cell.released.splitlines(keepends=True)
    if cell.kind == "code":
        expected = (cell.expected or []) if cell.compare else []
        compared = cell.compare and cell.role == "test"
        return made | {"execution_count": number if compared else None, "outputs": expected}
    pictures = section(saved.json, "attachments").items()
    if shown := {name: data for name, data in pictures if f"attachment:{name}" in cell.released}:
        made["attachments"] = shown
    return made

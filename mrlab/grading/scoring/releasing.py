"""Proves that an assignment's solutions earn full marks, and writes the students' copy."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks import beside
from mrlab.grading.notebooks.assignment import Assignment, Cell, from_source
from mrlab.grading.notebooks.notebook import (
    KERNEL,
    Json,
    Notebook,
    SavedCell,
    joined,
    read_notebook,
    section,
)
from mrlab.grading.notebooks.results import PASSED, Result
from mrlab.grading.running.runners import Runners
from mrlab.grading.saving import save
from mrlab.grading.scoring import credit, raising
from mrlab.grading.scoring.scores import failures, learn, score, score_file


@dataclass(frozen=True)
class Proof:
    source: Notebook
    full: Assignment
    visible: Assignment
    solved: Result
    warnings: list[str]


def prove(path: Path, **limits: float | None) -> Proof:
    """The assignment at `path`, once its solutions have passed with and without what is hidden."""
    source = read_notebook(path)
    assignment = from_source(source, path, **limits)
    visible = assignment.visible()
    with Runners() as runners:  # unconfined: the code is the instructor's own
        result = seen = score(assignment, source, runners)
        _insist(result, f"The solutions in {path} do not earn full marks.")
        if assignment.hides_anything():
            seen = score(visible, source, runners)
            complaint = f"The solutions in {path} fail without hidden/ and the hidden tests."
            _insist(_without_unraised(seen), complaint)
        full = learn(assignment, result)
        if any(test.compare and test.expected is None for test in assignment.tests):
            again = score(full, source, runners)
            _insist(again, f"The solutions in {path} give other output on each run.")
        blank = score_file(full, blank_copy(full, source), runners)
    warnings = free_points(blank) + _warnings(full, result)
    return Proof(source, full, learn(visible, seen), result, warnings)


def _without_unraised(seen: Result) -> Result:
    """The line of a test that raises may be a hidden one."""
    marks = {k: m for k, m in seen.marks.items() if raising.NOTHING not in m.outcome.mistakes}
    return replace(seen, marks=marks)


def _insist(result: Result, complaint: str) -> None:
    if report := failures(result):
        raise InputError(f"{complaint} Fix what follows, and try again.\n\n{with_advice(report)}")


def with_advice(report: str) -> str:
    """A report of the solutions' failures, with the fix for each usual cause."""
    advice = {
        "FileNotFoundError|ModuleNotFoundError": "A lone notebook gets only files/ and hidden/. "
        "To send all the files beside it along, give its folder as the source.",
        "not as expected": "If the saved output is out of date, run the notebook and save it.",
        raising.NOTHING: "If the test need not raise, remove its tag raises-exception.",
    }
    return "\n\n".join([report, *(fix for sign, fix in advice.items() if re.search(sign, report))])


def blank_copy(assignment: Assignment, source: Notebook) -> bytes:
    """What a student would hand in who had answered nothing."""
    return joined(_students_copies(assignment.visible(), source))


def free_points(blank: Result) -> list[str]:
    """A warning for each test that the blank copy passes, in whole or in part."""
    return [
        f"The blank copy passes the test {name}, and earns {mark.points:g} with no answer."
        if mark.outcome.state == PASSED
        else f"The blank copy earns {mark.points:g} from the test {name}, with no answer."
        for name, mark in blank.marks.items()
        if mark.points or mark.outcome.state == PASSED
    ]


def odd_values(assignment: Assignment, solved: Result) -> list[str]:
    """A warning for each test that the solutions end in a number other than its points."""
    warnings = []
    for test in assignment.tests:
        value, worth = credit.last_value(solved.marks[test.id].outcome), test.worth
        if test.compare or not value or value is True or credit.is_close(value, worth):
            continue
        rule = "The number is ignored."
        if test.partial:
            rule = f"{min(value, worth):g} earns full points, and less earns a share."
        warnings.append(
            f"The test {test.id} is worth {worth:g}, but your solution ends it in {value:g}. "
            f"{rule} Make it end in its points or, if it is no score, put ; after it."
        )
    return warnings


def _warnings(assignment: Assignment, result: Result) -> list[str]:
    warnings = odd_values(assignment, result)
    for test in assignment.tests:
        outcome = result.marks[test.id].outcome
        judged = test.compare or test.partial or test.raises
        if outcome.outputs and not (judged or re.search("assert|expect|raise", test.text)):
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
    """Write the students' copy: a notebook if `path` is one, and a folder if it is a folder."""
    source = read_notebook(path)
    folder = output if source.parts else output.parent
    targets = {name: output / f"{name}.ipynb" for name in source.parts} or {path.stem: output}
    _check_targets(path, output, list(targets.values()))
    dead = _missing_pictures(from_source(source, path, **limits).visible(), folder)
    proof = prove(path, **limits)
    for name, content in _students_copies(proof.visible, proof.source).items():
        save(targets[name], content)
    if not folder.samefile(proof.visible.folder):
        proof.visible.copy_files(folder)
    return replace(proof, warnings=proof.warnings + dead)


def _check_targets(path: Path, output: Path, targets: list[Path]) -> None:
    if path.is_file() and output.suffix != ".ipynb":
        raise InputError(f"{output} should be a notebook's name. End it with .ipynb.")
    if path.is_dir() and (output.suffix == ".ipynb" or output.is_file()):
        raise InputError(f"{path} is a folder, so give a folder for the students' copy too.")
    if path.is_dir() and output.resolve().is_relative_to(path.resolve()):
        raise InputError(f"{output} would be a part of the source. Choose a folder outside {path}.")
    for target in filter(Path.is_file, targets):
        if target.samefile(path) or b"BEGIN SOLUTION" in target.read_bytes():
            raise InputError(f"{target} holds solutions, which would be lost. Choose another name.")


def _missing_pictures(visible: Assignment, handout: Path) -> list[str]:
    """Refuse a picture that only the instructor would see, and warn of one that nobody does."""
    prose = (cell.released for cell in visible.cells if cell.kind == "markdown")
    shown = beside.links(re.sub(r"(?s)(`+).*?\1", "", text) for text in prose)
    warnings = []
    for name in sorted(shown - {file.as_posix() for file in visible.files()}):
        if not beside.is_picture(name) or os.path.isfile(os.path.normpath(handout / name)):
            continue
        if os.path.isfile(visible.folder / name):
            raise InputError(
                f"The notebook shows {name}, which would not go along to the students. "
                f"Move it into {visible.folder / 'files'}, and change the link."
            )
        warnings.append(f"The notebook shows {name}, and there is no such file.")
    return warnings


def _students_copies(visible: Assignment, source: Notebook) -> dict[str, bytes]:
    copies = {}
    for name, part in visible.parts().items():
        # Each notebook stands alone, so that `validate` can score it alone.
        alone = replace(part, cells=[replace(cell, id=cell.grade_id) for cell in part.cells])
        copy = _students_copy(alone, source.parts.get(name, source))
        text = json.dumps(copy, indent=1, ensure_ascii=False) + "\n"
        copies[name] = text.encode(errors="replace")
    return copies


def _students_copy(visible: Assignment, source: Notebook) -> Json:
    pairs = zip(visible.cells, source.cells, strict=True)
    metadata = {
        "kernelspec": KERNEL,
        "language_info": {"name": "python"},
        # Running a notebook overwrites its saved outputs, so `validate` goes by this record.
        "mrlab": visible.to_json(),
    }
    cells = [_students_cell(cell, saved, number) for number, (cell, saved) in enumerate(pairs, 1)]
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _students_cell(cell: Cell, saved: SavedCell, number: int) -> Json:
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
    return made | {"attachments": cell.pictures} if cell.pictures else made

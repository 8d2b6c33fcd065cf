"""Proves that an assignment's solutions earn full marks, and writes the students' copy."""

import filecmp
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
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
    of_scripts,
    read_notebook,
    section,
)
from mrlab.grading.notebooks.personal import has_public_secret, new_secret
from mrlab.grading.notebooks.results import PASSED, Result
from mrlab.grading.notebooks.scripts import read_source
from mrlab.grading.notebooks.variants import variants_file
from mrlab.grading.running.runners import Runners
from mrlab.grading.saving import save
from mrlab.grading.scoring import credit, raising
from mrlab.grading.scoring.own_scripts import check_handout, unconfined_runs
from mrlab.grading.scoring.scores import failures, learn, score, score_file

_SHOWS_A_VARIABLE = re.compile(r"\s*(\w+|(print|display)\(\w+\))\s*")


@dataclass(frozen=True)
class Proof:
    source: Notebook
    full: Assignment
    visible: Assignment
    solved: Result
    warnings: list[str]

    @property
    def variants(self) -> dict[Path, bytes]:
        """The files that hold the texts of the personal questions."""
        questions = filter(None, (cell.personal for cell in self.full.cells))
        return {Path(q.path): variants_file(q.kind, q.seed) for q in questions}

    @property
    def students_files(self) -> list[Path]:
        return sorted({*self.visible.handed_out(), *self.variants})


def prove(path: Path, **limits: float | None) -> Proof:
    """The assignment at `path`, once its solutions have passed with and without what is hidden."""
    source = read_source(path)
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
    warnings = [*free_points(blank), *weak_tests(full, result), *_slow_tests(full, result)]
    if full.personal and has_public_secret(source):
        warnings.append(
            "This source's secret is public, so students can draw the answers to its personal "
            f"questions. Before you hand it out, change it in the metadata, say to {new_secret()}."
        )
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
        "To send other files beside it along, give its folder as the source. "
        "Put what only the tests may read in hidden/.",
        "not as expected": "If the saved output is out of date, run the notebook and save it.",
        raising.NOTHING: "If the test need not raise, remove its tag raises-exception.",
    }
    return "\n\n".join([report, *(fix for sign, fix in advice.items() if re.search(sign, report))])


def blank_copy(assignment: Assignment, source: Notebook) -> bytes:
    """What a student would hand in who had answered nothing."""
    if assignment.scripts:
        return of_scripts(assignment.scripts)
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


def weak_tests(assignment: Assignment, solved: Result) -> Iterator[str]:
    """A warning for each test that may not judge as its author thinks."""
    yield from unconfined_runs(assignment)
    for test in assignment.tests:
        outcome = solved.marks[test.id].outcome
        value = credit.last_value(outcome)
        is_judged = test.compare or test.partial or test.raises
        if test.compare and _SHOWS_A_VARIABLE.fullmatch(re.sub("#.*", "", test.released)):
            yield (
                f"The test {test.id} only shows a variable, and students get its right output. "
                "If that is the answer, assert it in a hidden part."
            )
        elif outcome.outputs and not (is_judged or re.search("assert|expect|raise", test.text)):
            yield (
                f"The test {test.id} shows output but seems to assert nothing. Use assert or, "
                "if the output is the answer, add the line # NBVAL_CHECK_OUTPUT."
            )
        if test.compare or value is None or value is True or credit.is_close(value, test.worth):
            continue
        rule = "The number is ignored."
        if test.partial:
            share = "less earns a share" if value else "any other value earns none"
            rule = f"{min(value, test.worth):g} earns full points, and {share}."
        yield (
            f"The test {test.id} is worth {test.worth:g}, but your solution ends it in {value:g}. "
            f"{rule} Make it end in its points or, if it is no score, put ; after it."
        )


def _slow_tests(assignment: Assignment, solved: Result) -> list[str]:
    return [
        f"The test {name} took {mark.outcome.seconds:.0f} of its "
        f"{assignment.limits.timeout:g} seconds. Raise the timeout, for slower answers."
        for name, mark in solved.marks.items()
        if mark.outcome.seconds > assignment.limits.timeout / 3
    ]


def release(path: Path, output: Path, **limits: float | None) -> Proof:
    """Write the students' copy: a notebook if `path` is one, and a folder if it is a folder."""
    source = read_notebook(path)
    folder = output if source.parts else output.parent
    targets = {name: output / f"{name}.ipynb" for name in source.parts} or {path.stem: output}
    _check_targets(path, output, list(targets.values()))
    visible = from_source(source, path, **limits).visible()
    check_handout(visible, folder, is_new=not any(map(Path.exists, targets.values())))
    missing = _missing_pictures(visible, folder)
    proof = prove(path, **limits)
    warnings = [*proof.warnings, *missing]
    if source.parts and (kept := beside.kept_back(path, (c.released for c in proof.full.cells))):
        warnings.append(
            f"These may hold solutions, and were not handed out: {', '.join(kept)}. "
            "If one is for the students, link to it from a notebook, or move it into files/."
        )
    if folder.is_dir() and not folder.samefile(proof.full.folder):
        warnings += _withdraw(proof, folder, list(targets.values()))
    for name, content in _students_copies(proof.visible, proof.source).items():
        save(targets[name], content)
    if not folder.samefile(proof.visible.folder):
        proof.visible.copy_files(folder)
    for file, content in proof.variants.items():
        save(folder / file, content)
    return replace(proof, warnings=warnings)


def _withdraw(proof: Proof, handout: Path, targets: list[Path]) -> Iterator[str]:
    """Remove or report the files of an earlier release that students should no longer get.

    A copy of a file that the source keeps is removed. Any other may be the only copy.
    """
    source, current = proof.full.folder, set(proof.students_files)
    found = beside.files_in(handout, "." if proof.source.parts else "files")
    with suppress(InputError, LookupError, TypeError):  # what the earlier copy linked to
        earlier = read_notebook(targets[0]).metadata["mrlab"]["beside"]
        found += [Path(name) for name in earlier if (handout / name).is_file()]
    others = [] if proof.source.parts else [n for n in handout.glob("*.ipynb") if n not in targets]
    their_text = b"".join(notebook.read_bytes() for notebook in others if notebook.is_file())
    private = [source / path for path in beside.files_in(source, "hidden")]
    for path in sorted(set(found) - current):
        file = handout / path
        if file in targets or os.fsencode(path.name) in their_text or "/." in f"/{path.as_posix()}":
            continue
        if path.anchor or file.resolve().is_relative_to(source.resolve()):
            continue  # the handout may be a folder around the source
        originals = (twin for twin in [source / path, *private] if twin.is_file())
        if any(filecmp.cmp(twin, file, shallow=False) for twin in originals):
            file.unlink()
            yield f"Removed {file}, which an earlier release handed out."
        else:
            yield f"{file} is not a part of this release. Delete it, unless students should get it."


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

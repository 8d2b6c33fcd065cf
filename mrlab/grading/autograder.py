"""A Gradescope autograder: how its zip is built, and what it does when Gradescope runs it.

The zip holds this very mrlab and the assignment without its solutions.
"""

import io
import json
import sys
import zipfile
from importlib.metadata import requires
from pathlib import Path
from typing import Any

from mrlab.bundled import bundled
from mrlab.errors import InputError
from mrlab.grading.assignment import Assignment, Cell
from mrlab.grading.notebook import Unreadable
from mrlab.grading.releasing import Proof, prove
from mrlab.grading.results import PASSED, Result
from mrlab.grading.saving import save
from mrlab.grading.scoring import details, score_file
from mrlab.grading.submissions import one_submission
from mrlab.grading.visible import summarise

_PACKAGE = Path(__file__).parents[1]
_SCRIPTS = Path(__file__).parent / "templates"


def build(path: Path, output: Path, **limits: float | None) -> Proof:
    if output.suffix != ".zip":
        raise InputError(f"{output} should be a zip's name. End it with .zip.")
    proof = prove(path, **limits)
    needs = [line for line in requires("mrlab") or [] if "extra ==" not in line]
    if (own := proof.full.folder / "requirements.txt").is_file():
        needs.append(own.read_text(encoding="utf-8-sig"))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # runnable on Unix
            archive.writestr(script, (_SCRIPTS / name).read_text())
        archive.writestr("requirements.txt", "\n".join(needs) + "\n")
        archive.writestr("assignment/full.json", json.dumps(proof.full.to_json()))
        archive.writestr("assignment/visible.json", json.dumps(proof.visible.to_json()))
        for file in proof.full.files():
            archive.write(proof.full.folder / file, f"assignment/{file.as_posix()}")
        _add_folder(archive, _PACKAGE, "python/mrlab")
        _add_folder(archive, bundled("datasets"), "python/mrlab/_bundled/datasets")
    save(output, content.getvalue())
    return proof


def _add_folder(archive: zipfile.ZipFile, folder: Path, name: str) -> None:
    for file in sorted(folder.rglob("*")):
        inner = file.relative_to(folder)
        if file.is_file() and {"__pycache__", "_bundled"}.isdisjoint(inner.parts):
            archive.write(file, f"{name}/{inner.as_posix()}")


def autograde(packed: Path, submission: Path) -> dict[str, Any]:
    """Gradescope's results.json for the notebook in the folder `submission`."""
    full, visible = (
        Assignment.from_json(json.loads(path.read_bytes()), path)
        for path in (packed / "full.json", packed / "visible.json")
    )
    visible = visible.visible()  # the JSON does not record that it must go without hidden/
    try:
        file = one_submission(submission, full).file
        data = file.read()
    except Unreadable as error:
        return _results(full, Result(), Result(), str(error))
    result = score_file(full, data)
    if not result.marks:
        return _results(full, result, result, "\n".join(note.message for note in result.notes))
    # What students see at once comes from a run with nothing hidden in it to leak.
    seen = score_file(visible, data) if full.hides_anything() else result
    return _results(full, result, seen, repr(summarise(visible, seen, file.path.name)))


def _results(full: Assignment, result: Result, seen: Result, output: str) -> dict[str, Any]:
    tests = [_test(test, result if test.has_hidden else seen, result) for test in full.tests]
    return {"output": output, "output_format": "text", "tests": tests}


def _test(test: Cell, shown: Result, counted: Result) -> dict[str, Any]:
    mark, told = counted.marks.get(test.id), shown.marks.get(test.id)
    return {
        "name": test.id,
        "score": mark.points if mark else 0,
        "max_score": test.points,
        "status": "passed" if mark and mark.outcome.state == PASSED else "failed",
        "output": details(told.outcome) if told else "The notebook could not be run.",
        "output_format": "text",
        "visibility": "after_published" if test.has_hidden else "visible",
    }


if __name__ == "__main__":
    source, root = map(Path, sys.argv[1:])
    report = autograde(source / "assignment", root / "submission")
    save(root / "results" / "results.json", json.dumps(report, indent=1))

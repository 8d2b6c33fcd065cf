"""A student's own score before handing in. Scripts are found just as the grader will find them."""

from dataclasses import replace
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks.notebook import parse_notebook, read_notebook
from mrlab.grading.notebooks.scripts import FOLDER
from mrlab.grading.scoring.scores import score
from mrlab.grading.scoring.visible import Validation, assignment_in, summarise
from mrlab.grading.submissions.choosing import one_submission


def own_score(path: Path, scripts: Path | None = None, **limits: float | None) -> Validation:
    """`scripts` is a folder or a zip. By default it is scripts/, beside the notebook."""
    if path.suffix.lower() == ".zip" or (path.name == FOLDER and not any(path.glob("*.ipynb"))):
        raise InputError(
            f"{path} is not a notebook. To check scripts, name the homework's notebook first: "
            f"mrlab validate NOTEBOOK.ipynb {path}"
        )
    notebook = read_notebook(path)
    assignment = assignment_in(notebook, path).visible()
    if scripts and not assignment.scripts:
        raise InputError(f"{assignment.name} takes no scripts. Leave out {scripts}.")
    assignment = replace(assignment, limits=assignment.limits.changed(limits))
    if not assignment.scripts:
        if len(parts := assignment.parts()) == 1:  # a folder may have other notebooks beside it
            notebook = notebook.parts.get(next(iter(parts)), notebook)
        return summarise(assignment, score(assignment, notebook), path.resolve().name)
    place = scripts or assignment.folder / FOLDER
    submission = one_submission(place, assignment)
    result = score(assignment, parse_notebook(submission.file.read(), place.name))
    return summarise(assignment, replace(result, notes=submission.notes + result.notes), place.name)

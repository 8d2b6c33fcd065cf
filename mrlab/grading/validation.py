"""`validate`: a student's score on the visible tests, found in the same way as their grade."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from mrlab.grading.running.inside import is_being_tested

if TYPE_CHECKING:
    from mrlab.grading.scoring.visible import Validation


def validate(notebook: str | os.PathLike[str] | None = None) -> "Validation | None":
    """Score a homework notebook, as last saved, on its visible tests, in a fresh kernel.

    The result shows as a table, and has `score`, `max_score` and `ok`. In a cell, `validate()`
    scores the notebook that it is in. While that notebook is itself being graded or tested, it
    does nothing and returns None. A folder's notebooks are scored together. If the homework takes
    scripts, those in scripts/ beside the notebook are scored.
    """
    if is_being_tested():
        return None
    from mrlab.grading.scoring.finding import this_notebook
    from mrlab.grading.submissions.own_score import own_score  # only now: it is slow to load

    return own_score(Path(notebook) if notebook is not None else this_notebook())

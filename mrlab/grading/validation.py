"""`validate`: a student's score on the visible tests, found in the same way as their grade."""

import os
from dataclasses import dataclass
from html import escape
from pathlib import Path

from mrlab.display import Table

# Set in a kernel that is being graded, where a cell that calls validate must not start another.
GRADING_VARIABLE = "MRLAB_GRADING"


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


def validate(notebook: str | os.PathLike[str] | None = None) -> Validation | None:
    """Score a homework notebook, as last saved, on its visible tests, in a fresh kernel.

    The result shows as a table, and has `score`, `max_score` and `ok`. In a cell, `validate()`
    scores the notebook that it is in. While that notebook is itself being graded or tested, it
    does nothing and returns None. A folder's notebooks are scored together.
    """
    if is_being_tested():
        return None
    from mrlab.grading.visible import visible_score  # only now: it is slow to load
    from mrlab.grading.whereabouts import this_notebook

    return visible_score(Path(notebook) if notebook is not None else this_notebook())


def is_being_tested() -> bool:
    by_nbval = ".ipynb::" in os.environ.get("PYTEST_CURRENT_TEST", "")
    return by_nbval or GRADING_VARIABLE in os.environ or "NBGRADER_EXECUTION" in os.environ

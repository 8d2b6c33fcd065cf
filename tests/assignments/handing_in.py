"""The students' copies of the five assignments, answered rightly and wrongly.

answers/NAME.toml lists typical mistakes. Each is an `edit` (old text, new text, and so on) to the
solution in one `cell`; the tests that it `loses`; and what the feedback has it `named`.
"""

import json
import re
import tomllib
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import read_notebook
from tests.grading.personal import with_replies

ROOT = Path(__file__).parents[2]
NAMES = sorted(path.stem for path in ROOT.glob("assignments/*/*.ipynb"))
RELEASED = ROOT / "lessons" / "homework"


def source_of(name):
    return ROOT / "assignments" / name / f"{name}.ipynb"


def answers_to(name):
    return tomllib.loads((Path(__file__).parent / "answers" / f"{name}.toml").read_text("utf-8"))


def mistakes_by_cell(name):
    by_cell = defaultdict(list)
    for mistake in answers_to(name)["mistakes"]:
        by_cell[mistake["cell"]].append(mistake)
    return by_cell


def careless_students(name):
    """All the mistakes, shared among as few students as can be: each makes one in each answer."""
    return [list(filter(None, row)) for row in zip_longest(*mistakes_by_cell(name).values())]


def solutions(name, mistakes=()):
    """The code of each answer cell, by its id."""
    cells = _answer_cells(json.loads(source_of(name).read_bytes()))
    code = {
        grade_id: re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", "".join(cell["source"]))
        for grade_id, cell in cells.items()
    }
    for mistake in mistakes:
        cell, edit = mistake["cell"], mistake["edit"]
        for old, new in zip(edit[::2], edit[1::2], strict=True):
            assert code[cell].count(old) == 1, f"{old!r} should be once in the answer {cell}"
            code[cell] = code[cell].replace(old, new)
    return code


def assignment_of(name, **limits):
    return from_source(read_notebook(source_of(name)), source_of(name), **limits)


def filled_in(name, code, me=None):
    """The students' copy, with `code` typed under the markers of its answer cells.

    With `me`, the personal questions are answered rightly under that name.
    """
    notebook = json.loads((RELEASED / f"{name}.ipynb").read_bytes())
    cells = _answer_cells(notebook)
    for grade_id, text in code.items():
        cells[grade_id]["source"][1:] = [text]
    return with_replies(notebook, assignment_of(name), RELEASED, me) if me else notebook


def _answer_cells(notebook):
    graded = ((cell["metadata"].get("nbgrader", {}), cell) for cell in notebook["cells"])
    return {m["grade_id"]: cell for m, cell in graded if m.get("solution") and not m["grade"]}

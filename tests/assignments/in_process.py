"""An answer cell, tried on its question's tests with no kernel: for trying hundreds of answers."""

import io
import json
import shutil
from contextlib import chdir, redirect_stdout
from tempfile import TemporaryDirectory

from mrlab.grading import time_limit
from tests.assignments.handing_in import source_of
from tests.mutants import mutants_of


def _cells(name):
    cells = json.loads(source_of(name).read_bytes())["cells"]
    graded = ((cell["metadata"].get("nbgrader"), "".join(cell["source"])) for cell in cells)
    return [(meta, text) for meta, text in graded if meta and "grading.ask(" not in text]


def mutants_by_cell(name):
    """The mutants of what lies between BEGIN SOLUTION and END SOLUTION, in each answer cell."""
    found = {}
    for meta, text in _cells(name):
        if meta["solution"]:
            inside, lines = False, set()
            for number, line in enumerate(text.splitlines(), 1):
                inside ^= line.endswith(" SOLUTION")
                lines |= {number} if inside else set()
            found[meta["grade_id"]] = mutants_of(text, lines)
    return found


def first_failure(name, cell, code):
    """The first test of the cell's question that `code` fails, and why; or None."""
    variables, question, is_below = {"__name__": "__main__"}, None, False
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        shutil.copytree(source_of(name).parent, folder, dirs_exist_ok=True)  # a mutant may write
        for meta, text in _cells(name):
            is_below |= meta["grade_id"] == cell
            if meta["grade"]:
                question = question or (is_below and meta["grade_id"][:2])
                if meta["grade_id"][:2] != question:
                    continue
            try:
                with time_limit(30):  # as the grader would
                    exec(code if meta["grade_id"] == cell else text, variables)
            except Exception as error:
                return meta["grade_id"], f"{type(error).__name__}: {error}"
    return None

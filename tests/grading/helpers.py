"""A small assignment in plain Python, and ways to answer it."""

import copy
import csv
import json
import subprocess
import sys

import pytest
from nbformat import v4

from mrlab.grading import expect
from mrlab.grading.notebooks.results import FAILED, Outcome

WORDS = "def words(line):\n    return line.lower().split()"
COUNT = "def count(items):\n    return {item: items.count(item) for item in items}"
MEAN = "def mean(values):\n    return sum(values) / len(values)"
ESSAY = "Sums can be merged, and means cannot."
RIGHT = {"words": WORDS, "count": COUNT, "mean": MEAN, "why": ESSAY}

MEAN_TEST = """### BEGIN HIDDEN TESTS
secret = [int(n) for n in open("hidden/numbers.txt").read().split()]
if mean(secret) != 1:
    raise AssertionError(
        f"mean({secret}) gave {mean(secret)}, not 1.\\n"
        "Smallest example: splits [0, 0] and [3]\\n"
        "Mistake: a mean of means"
    )
### END HIDDEN TESTS"""


def graded(kind, name, text, *, solution=False, points=None, **more):
    cell = v4.new_code_cell(text) if kind == "code" else v4.new_markdown_cell(text)
    cell.metadata.nbgrader = {
        "schema_version": 3,
        "grade_id": name,
        "grade": points is not None,
        "solution": solution,
        "locked": not solution,
        **({} if points is None else {"points": points}),
        **more,
    }
    return cell


def answer(name, code):
    header, body = code.split("\n", 1)
    text = f"{header}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    return graded("code", name, text, solution=True)


def source_cells():
    """Worth 10 + 20 + 30 in tests, and 40 for a written answer."""
    return [
        v4.new_markdown_cell("# Counting words"),
        v4.new_code_cell('text = open("files/poem.txt").read()'),
        answer("words", WORDS),
        graded(
            "code",
            "q1",
            'assert words("A b") == ["a", "b"]\n### BEGIN HIDDEN TESTS\n'
            'assert words("Unseen  Line") == ["unseen", "line"]\n### END HIDDEN TESTS',
            points=10,
        ),
        answer("count", COUNT),
        graded("code", "q2", "# NBVAL_CHECK_OUTPUT\nprint(count(text.split()))", points=20),
        answer("mean", MEAN),
        graded("code", "q3", MEAN_TEST, points=30),
        v4.new_markdown_cell("Why does the combiner send a sum and a count?"),
        graded("markdown", "why", ESSAY, solution=True, points=40),
    ]


def write_source(folder, cells=None):
    for name, text in [("files/poem.txt", "a rose a"), ("hidden/numbers.txt", "0 0 3")]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return write(folder / "hw1.ipynb", v4.new_notebook(cells=cells or source_cells()))


def write(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path


def index_of(notebook, name):
    ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
    return ids.index(name)


def cell_of(notebook, name):
    return notebook["cells"][index_of(notebook, name)]


def answered(blank, **changes):
    """The students' copy with the right answers typed under their markers, except `changes`."""
    notebook = copy.deepcopy(blank)
    for name, text in (RIGHT | changes).items():
        cell = cell_of(notebook, name)
        cell["source"] = "".join(cell["source"]).split("\n")[0] + "\n" + text
    return notebook


def add_cell(notebook, code, *, before):
    notebook["cells"].insert(index_of(notebook, before), v4.new_code_cell(code))
    return notebook


def command(*words):
    return [sys.executable, "-m", "mrlab.cli", *map(str, words)]


def mrlab(*words, **options):
    return subprocess.run(command(*words), capture_output=True, encoding="utf-8", **options)


def read_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def refused(*arguments, by=expect, **options):
    """The message, and the names under which the class summary will count it."""
    with pytest.raises(AssertionError) as caught:
        by(*arguments, **options)
    return str(caught.value), Outcome(FAILED, "AssertionError", str(caught.value)).mistakes

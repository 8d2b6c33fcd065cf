"""A small assignment with a cell of each kind, for an instructor to start from."""

import json

from mrlab.grading.notebooks.notebook import KERNEL, Json
from mrlab.grading.notebooks.personal import new_secret

_GIVEN = """from collections import Counter

from mrlab import Job, grading, read_text

poem = read_text("files/poem.txt")  # students get files/; only the grader gets hidden/"""

_WORDS = '''def words(line):
    """The words of `line`, in lower case."""
    ### BEGIN SOLUTION
    return line.lower().split()
    ### END SOLUTION'''

_WORDS_TEST = """assert words("To be") == ["to", "be"]
### BEGIN HIDDEN TESTS
assert words("OR  not") == ["or", "not"], "Mistake: split on single spaces"
### END HIDDEN TESTS"""

_OUTPUT_TEST = """# NBVAL_CHECK_OUTPUT
print(words("What is Printed must match"))"""

_PARTIAL_TEST = """# A test that ends in a number earns that number: here, a point for each case.
cases = {"": [], " a ": ["a"], "A\\tB": ["a", "b"]}
sum(words(line) == right for line, right in cases.items())"""

_JOB = """def mapper(key, line):
    ### BEGIN SOLUTION
    for word in words(line):
        yield word, 1
    ### END SOLUTION


def reducer(word, counts):
    ### BEGIN SOLUTION
    yield word, sum(counts)
    ### END SOLUTION


word_count = Job(mapper, reducer, combiner=reducer)"""

_JOB_TEST = """grading.expect(word_count, ["a rose", "A"], equals={"a": 2, "rose": 1})
### BEGIN HIDDEN TESTS
def _counts(records):
    return Counter(word for _, line in records for word in line.lower().split())


grading.expect(word_count, poem, equals=_counts, check=False)
grading.expect(word_count, read_text("hidden/more.txt"), equals=_counts, check=False)
### END HIDDEN TESTS"""

_TASK = """## 4. Look at the result

In new cells below this one, run `word_count` on `poem`, and say what you notice.

=== BEGIN MARK SCHEME ===

One point for the run. One for a remark, such as that short words are the most common.

=== END MARK SCHEME ==="""

_PERSONAL = """## 5. A question of your own

Type your name or login as `me`, and run the cell. Work out your question by hand."""


def starter_files(name: str) -> dict[str, str]:
    """The text of each file, by its path within the assignment's folder."""
    cells = [
        _cell("markdown", f"# {name}\n\nFill in each blank. Then save, and hand in this notebook."),
        _cell("code", _GIVEN, "setup", locked=True),
        _cell("markdown", "## 1. Words\n\nSplit a line into words, at any white space."),
        _cell("code", _WORDS, "words", solution=True),
        _cell("code", _WORDS_TEST, "q1", grade=True, locked=True, points=3),
        _cell("code", _OUTPUT_TEST, "q1-output", grade=True, locked=True, points=1),
        _cell("code", _PARTIAL_TEST, "q1-cases", grade=True, locked=True, points=3),
        _cell("markdown", "## 2. A job\n\nCount how often each word appears."),
        _cell("code", _JOB, "word-count", solution=True),
        _cell("code", _JOB_TEST, "q2", grade=True, locked=True, points=8),
        _cell("markdown", "## 3. In your own words\n\nWhy can this reducer be the combiner too?"),
        _cell(
            "markdown", "A sum of sums is the whole sum.", "q3", solution=True, grade=True, points=3
        ),
        _cell("markdown", _TASK, "q4", task=True, locked=True, points=2),
        _cell("markdown", _PERSONAL),
        _cell("code", 'grading.ask("pairs_shuffled")', "q5", solution=True, grade=True, points=5),
        _cell(
            "markdown",
            "## Before you hand it in\n\nSave, and run this to see your score.",
            "end",
            locked=True,
        ),
        _cell("code", "grading.validate()"),
    ]
    return {
        f"{name}.ipynb": starter_notebook(cells, secret=new_secret()),
        "files/poem.txt": "The map is cut\nThe keys are sent\nThe sums are done\n",
        "hidden/more.txt": "Students never see this\nso pasted answers never pass\n",
    }


def starter_notebook(cells: list[Json], **settings: str) -> str:
    notebook = {
        "cells": [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells, 1)],
        "metadata": {"kernelspec": KERNEL, "mrlab": {"limits": {"timeout": 30}, **settings}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _cell(kind: str, text: str, grade_id: str = "", **flags: float) -> Json:
    unset = dict.fromkeys(["grade", "solution", "locked", "task"], False)
    nbgrader = {"schema_version": 3, "grade_id": grade_id, **unset, **flags}
    cell = {
        "cell_type": kind,
        "metadata": {"nbgrader": nbgrader} if grade_id else {},
        "source": text.splitlines(keepends=True),
    }
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell

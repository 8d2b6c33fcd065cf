"""Refuses a source's cell that would reach the students, or earn points, by accident."""

import ast
import difflib
import re

from mrlab.errors import InputError
from mrlab.grading.notebooks import markers
from mrlab.grading.notebooks.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION
from mrlab.grading.notebooks.notebook import SavedCell

# What people write on a region's first and last lines, and the region that they mean by it.
_MEANT = {
    **dict.fromkeys(["solution", "model answer", "model solution", "answer key"], SOLUTION),
    **dict.fromkeys(["hidden tests", "hidden", "secret tests", "private tests"], HIDDEN_TESTS),
    **dict.fromkeys(["mark scheme", "marking scheme", "grading scheme"], MARK_SCHEME),
    **dict.fromkeys(["rubric", "grading rubric", "marking guide"], MARK_SCHEME),
}
_EDGES = {"begin": "BEGIN", "start": "BEGIN", "end": "END", "stop": "END"}


def check_cell(saved: SavedCell, role: str, where: str) -> None:
    for region, home, flag in [(SOLUTION, "answer", "solution"), (HIDDEN_TESTS, "test", "grade")]:
        if role != home and markers.has_region(saved.text, region):
            raise InputError(
                f"{where} has a {region} region, but it is no {home} cell. "
                f'Move the region, or set "{flag}": true in the cell\'s nbgrader metadata.'
            )
    _check_near_misses(saved, where)
    # nbgrader expands the word in any comment line. Left as a comment, it would test nothing.
    autotest = r"#.*AUTOTEST|(?i:#\s*(hashed\s+)?autotest\s)" if role == "test" else "#.*AUTOTEST"
    if saved.kind == "code" and re.search(autotest, saved.text):
        raise InputError(f"{where} uses nbgrader's AUTOTEST. Write those tests as assertions.")
    if role == "test":
        _check_test(saved, where)


def _check_test(saved: SavedCell, where: str) -> None:
    if saved.kind != "code":
        raise InputError(f'{where} is a test but not code. For a written answer, set "solution".')
    if markers.has_switch(saved, "NBVAL_SKIP"):
        raise InputError(f"{where} is a test, and has to run to earn points. Remove NBVAL_SKIP.")
    try:
        tree = ast.parse(re.sub(r"(?m)^([ \t]*)[%!][%\w].*", r"\1pass", saved.text))
    except (SyntaxError, ValueError):
        return  # running the solutions will say what is wrong
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple):
            raise InputError(
                f"{where}, line {node.lineno}, asserts a tuple, and so cannot fail. "
                'Remove the outer brackets: assert a == b, "message".'
            )


def _check_near_misses(saved: SavedCell, where: str) -> None:
    edges = [(line, *e) for line in saved.text.splitlines() if (e := _edge(line, saved.kind))]
    closed = {region for _, edge, region in edges if edge == "END"}
    for line, edge, region in edges:
        if edge != "BEGIN" or f"BEGIN {region}" in line:
            continue
        # "Start solution" alone may be a heading. With an end below it, it was meant to hide.
        if region in closed or "begin" in line.lower():
            raise InputError(
                f"{where} says {line.strip()!r}, which hides nothing. "
                f"Write BEGIN {region}, and END {region} below it."
            )


def _edge(line: str, kind: str) -> tuple[str, str] | None:
    """If `line` looks like the edge of a region: BEGIN or END, and which region."""
    if len(line) > 200 or (kind == "code" and not line.lstrip().startswith("#")):
        return None
    words = [word for word in re.findall("[a-z]+", line.lower()) if word not in ("of", "the")]
    readings = [(words[:1], words[1:]), (words[-1:], words[:-1])]
    if re.match(r"[\W_]*(BEGIN|END)", line):  # in capitals it is no prose, whatever follows
        readings += [(words[:1], words[1:3]), (words[:1], words[1:2])]
    for word, rest in readings:
        edge = difflib.get_close_matches("".join(word), _EDGES, n=1, cutoff=0.8)
        name = difflib.get_close_matches(" ".join(rest), _MEANT, n=1, cutoff=0.85)
        if edge and name:
            return _EDGES[edge[0]], _MEANT[name[0]]
    return None

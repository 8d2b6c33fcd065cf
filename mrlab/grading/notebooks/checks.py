"""Refuses a source's cell that would reach the students, or earn points, by accident."""

import ast
import difflib
import re

from mrlab.errors import InputError
from mrlab.grading.notebooks import markers
from mrlab.grading.notebooks.idle_checks import idle_checks
from mrlab.grading.notebooks.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION
from mrlab.grading.notebooks.notebook import SavedCell

# What people write on a region's first and last lines, and the region that they mean by it.
_MEANT = {
    **dict.fromkeys(["solution", "model answer", "model solution", "answer key"], SOLUTION),
    **dict.fromkeys(["answer", "secret", "private", "instructor only"], SOLUTION),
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
    is_captured = saved.text.lstrip().startswith("%%capture")
    compares = markers.has_switch(saved, "NBVAL_CHECK_OUTPUT")
    if compares and is_captured:
        raise InputError(f"{where} compares its output, which %%capture hides. Remove that line.")
    code = [line for line in saved.text.splitlines() if markers.has_code(line)]
    is_quiet = is_captured or any(re.search(r";\s*(#.*)?$", line) for line in code[-1:])
    # In these tests, a line with no assertion can still print or raise.
    is_judged = compares or markers.has_switch(saved, "NBVAL_RAISES_EXCEPTION")
    for number, problem in idle_checks(tree, shows_value=not is_quiet):
        if not is_judged or problem.startswith("asserts"):
            raise InputError(f"{where}, line {number}, {problem}")
    heading = re.search(r"(?im)^[ \t]*#\W*(hidden|secret|private) +tests?( \w+)?\W*$", saved.text)
    rest = saved.text[heading.start() :] if heading else ""
    if heading and markers.has_code(rest) and not markers.has_region(saved.text, HIDDEN_TESTS):
        raise _hides_nothing(where, heading[0], HIDDEN_TESTS)


def _hides_nothing(where: str, line: str, region: str) -> InputError:
    return InputError(
        f"{where} says {line.strip()!r}, which hides nothing. "
        f"Write BEGIN {region}, and END {region} below it."
    )


def _check_near_misses(saved: SavedCell, where: str) -> None:
    edges = [(line, *e) for line in saved.text.splitlines() if (e := _edge(line, saved.kind))]
    closed = {region for _, edge, region in edges if edge == "END"}
    for line, edge, region in edges:
        if edge != "BEGIN" or f"BEGIN {region}" in line:
            continue
        # "Start solution" alone may be a heading. With an end below it, it was meant to hide.
        if region in closed or "begin" in line.lower():
            raise _hides_nothing(where, line, region)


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

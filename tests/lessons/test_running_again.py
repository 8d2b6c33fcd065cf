"""A student goes back and runs a cell again, and must get what it gave the first time."""

import ast
import symtable
from collections import defaultdict

import pytest

from tests.lessons.again import faults_in
from tests.lessons.course import NOTEBOOKS, cells_of


def names_in(statement):
    """The global names that a statement binds, and those that it or its functions read."""
    top = symtable.symtable(ast.unparse(statement), "cell", "exec")
    inner = (n for n in ast.walk(statement) if isinstance(n, ast.comprehension))
    own = {n.id for loop in inner for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
    symbols = [s for s in top.get_symbols() if s.get_name() not in own]
    bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    read, tables = {s.get_name() for s in symbols if s.is_referenced()}, top.get_children()
    for table in tables:
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    # A loop or a `with` reads what it has just bound.
    return bound, read - bound if hasattr(statement, "body") else read


def rebound(sources):
    """The names that a cell takes from another, although more than one cell binds them."""
    binders, taken = defaultdict(set), set()
    for number, source in enumerate(sources):
        for statement in ast.parse(source).body:
            bound, read = names_in(statement)
            later = isinstance(statement, ast.FunctionDef | ast.ClassDef)  # it is called later
            taken |= {name for name in read if later or number not in binders[name]}
            for name in bound:
                binders[name].add(number)
    return sorted(name for name in taken if len(binders[name]) > 1)


def test_rebinding_is_seen():
    assert rebound(["a = 1", "print(a)", "a = 2"]) == ["a"]
    assert rebound(["a = 1\ndef f(): return [a]", "for a in f(): pass"]) == ["a"]
    assert rebound(["for a in [1]: print(a)", "a = 2\nprint(a)", "[a for a in [3]]"]) == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_name_that_cells_share_is_bound_once(path):
    assert rebound([cell.source for cell in cells_of(path, "code")]) == []


def test_a_lesson_whose_objects_change_gives_the_same_when_a_cell_is_run_again():
    assert faults_in(NOTEBOOKS[10], suggestions=False) == []

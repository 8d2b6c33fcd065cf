"""Cuts what a student wrote into passages, and each passage into parts that can be compared.

A function's parts are its statements, as a set, with the student's own names taken out. So
renaming, layout, comments and order make no difference. The parts of prose are runs of words.
"""

import ast
import builtins
import keyword
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mrlab.grading.copying.dead_code import BLOCKS, PRINTED, live_statements
from mrlab.grading.notebooks.results import OwnCell

WORDS_IN_A_RUN = 5
_BREAK = "_break_"
_LONGEST_CELL = 30_000  # more than that is pasted data
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_PYTHONS_OWN = {*keyword.kwlist, *dir(builtins)}


@dataclass(frozen=True, eq=False)
class Passage:
    cell: OwnCell
    lines: dict[str, set[int]]  # each part, and the lines of the cell that it is on, from 1
    is_code: bool

    @cached_property
    def parts(self) -> frozenset[str]:
        return frozenset(self.lines)


def passages(cells: list[OwnCell], *, are_scripts: bool = False) -> list[Passage]:
    needed = {PRINTED} if are_scripts else set()
    trees = [_parsed(cell) for cell in cells]
    statements = [node for tree in trees if tree for node in tree.body]
    own_names = _bound(s for s in statements if not isinstance(s, (*_FUNCTIONS, ast.ClassDef)))
    own_names |= {s.name for s in statements if isinstance(s, (*_FUNCTIONS, ast.ClassDef))}
    found = []
    for cell, tree in zip(cells, trees, strict=True):
        lines = cell.text[:_LONGEST_CELL].split("\n")
        if cell.kind == "code":
            code = _functions(tree, own_names, needed) if tree else _broken_code(lines)
            found += [Passage(cell, parts, is_code=True) for parts in code]
            lines = _comments(lines)
        found.append(Passage(cell, runs_of_words(lines, WORDS_IN_A_RUN), is_code=False))
    return [passage for passage in found if passage.lines]


def _comments(lines: list[str]) -> list[str]:
    """Each line's comment. No run of words may join two comments that have code between them."""
    return [line.partition("#")[2] if "#" in line else _BREAK for line in lines]


def runs_of_words(lines: list[str], length: int) -> dict[str, set[int]]:
    """Each run of `length` words, and its lines. Case, punctuation and line breaks are ignored."""
    words = [
        (word, number)
        for number, line in enumerate(lines, 1)
        for word in re.findall(r"\w+", re.sub(r"\((attachment|data):\S*", "", line).casefold())
    ]
    runs = defaultdict(set)
    for start in range(len(words) - length + 1):
        run, numbers = zip(*words[start : start + length], strict=True)
        if _BREAK not in run:
            runs[" ".join(run)].update(numbers)
    return dict(runs)


def _parsed(cell: OwnCell) -> ast.Module | None:
    if cell.kind != "code":
        return None
    python = re.sub(r"(?m)^([ \t]*)[%!]+[A-Za-z].*", r"\1pass", cell.text[:_LONGEST_CELL])
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for "\w" with no r before it
            tree = ast.parse(python)
        ast.dump(tree)  # code that is nested too deeply to walk fails here
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def _functions(
    tree: ast.Module, own_names: set[str], needed: set[str]
) -> Iterator[dict[str, set[int]]]:
    """The parts of each function and method, and then of the statements outside them."""
    top = [s for node in tree.body for s in (node.body if type(node) is ast.ClassDef else [node])]
    for function in (node for node in top if isinstance(node, _FUNCTIONS)):
        yield _parts(live_statements(function.body, needed), own_names | _bound([function]))
    outside = [node for node in top if not isinstance(node, _FUNCTIONS)]
    yield _parts(live_statements(outside, own_names | needed), own_names)


def _bound(trees: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, _FUNCTIONS):
            names.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(f".{node.attr}")
        elif isinstance(node, ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def _parts(statements: list[ast.AST], own_names: set[str]) -> dict[str, set[int]]:
    parts: dict[str, set[int]] = defaultdict(set)
    for statement in statements:
        pieces = (ast.expr, ast.pattern)
        ends = [n.end_lineno or 0 for n in ast.iter_child_nodes(statement) if isinstance(n, pieces)]
        first = getattr(statement, "lineno", None) or min(ends)
        parts[_shape(statement, own_names, {})].update(range(first, max([first, *ends]) + 1))
    return dict(parts)


def _shape(node: object, own_names: set[str], numbers: dict[str, int]) -> str:
    """A statement without the blocks under it. Own names are numbered as they first appear."""
    match node:
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) if name in own_names:
            return f"#{numbers.setdefault(name, len(numbers))}"
        case ast.Attribute(value, name) if f".{name}" in own_names:
            return f"{_shape(value, own_names, numbers)}.#"
        case ast.Constant(value):
            return hex(value) if type(value) is int else repr(value)  # repr refuses a huge int
        case ast.AnnAssign(target, _, value) if value:
            return _shape(ast.Assign([target], value), own_names, numbers)
        case ast.AST():
            has_blocks = not isinstance(node, ast.expr)
            fields = [
                _shape(value, own_names, numbers)
                for field, value in ast.iter_fields(node)
                if field not in ("ctx", "type_comment", "name", *(BLOCKS if has_blocks else ()))
            ]
            return f"{type(node).__name__}({','.join(fields)})"
        case list():
            return f"[{','.join([_shape(item, own_names, numbers) for item in node])}]"
    return str(node)


def _broken_code(lines: list[str]) -> Iterator[dict[str, set[int]]]:
    """Code that Python cannot read is compared line by line. A shared error says much."""
    parts: dict[str, set[int]] = {}
    for number, line in enumerate(lines, 1):
        if re.match(r"def\b", line):
            yield parts
            parts = {}
            continue
        tokens = re.findall(r'"[^"]*"|\.\w+|\w+|\S', line.partition("#")[0].replace("'", '"'))
        shape = " ".join("#" if t.isidentifier() and t not in _PYTHONS_OWN else t for t in tokens)
        if shape:
            parts.setdefault(shape, set()).add(number)
    yield parts

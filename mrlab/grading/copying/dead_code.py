"""Leaves out statements that add nothing to what a function gives: they are a cheap disguise."""

import ast
from collections.abc import Iterator, Sequence

BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
PRINTED = "standard output"  # among what is needed, if printing is how the code gives its answer
_GIVING = (ast.Yield, ast.YieldFrom, ast.Return, ast.Raise, ast.Break, ast.Continue, ast.Global)
_IDLE_CALLS = {"print", "display", "len", "str", "repr", "type", "int", "bool", "id"}


def live_statements(body: Sequence[ast.AST], needed: set[str]) -> list[ast.AST]:
    """The statements, at any depth, that have an effect or help one that has.

    `needed` names the variables that code elsewhere may read.
    """
    statements = list(_reachable(body, ()))
    live: set[ast.AST] = set()
    needed, before = needed.copy(), -1
    while len(live) > before:
        before = len(live)
        for statement, parents in reversed(statements):
            if statement not in live and _matters(statement, needed):
                for node in {statement, *parents} - live:
                    live.add(node)
                    needed |= {n.id for n in _own_nodes(node) if isinstance(n, ast.Name)}
    return [statement for statement, _ in statements if statement in live]


def _reachable(
    body: Sequence[ast.AST], parents: tuple[ast.AST, ...]
) -> Iterator[tuple[ast.AST, tuple[ast.AST, ...]]]:
    for statement in body:
        match statement:
            case ast.If(ast.Constant(truth)):
                yield from _reachable(statement.body if truth else statement.orelse, parents)
            case ast.While(ast.Constant(truth)) if not truth:
                pass
            case _:
                yield statement, parents
                for block in BLOCKS:
                    yield from _reachable(getattr(statement, block, []), (*parents, statement))
        if isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue):
            return


def _matters(statement: ast.AST, needed: set[str]) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"), _, options)) if PRINTED in needed:
            return all(option.arg != "file" for option in options)
        case ast.Expr(ast.Call(ast.Name(name))) if name in _IDLE_CALLS:
            return False
        case ast.Expr(ast.Call() | ast.Await()) | ast.Delete():
            return True
        case ast.For():  # a loop matters only for what is inside it
            return False
    return any(isinstance(node, _GIVING) or _sets(node, needed) for node in _own_nodes(statement))


def _sets(node: ast.AST, needed: set[str]) -> bool:
    """Whether it stores into an object, or into a variable that is needed."""
    if not isinstance(getattr(node, "ctx", None), ast.Store):
        return False
    return node.id in needed if isinstance(node, ast.Name) else not isinstance(node, ast.Tuple)


def _own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """The statement and its expressions, without the blocks under it."""
    yield statement
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr | ast.withitem):
            yield from ast.walk(child)

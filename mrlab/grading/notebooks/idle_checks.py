"""Finds the lines of a test that look like a check, and that no wrong answer could fail."""

import ast
from collections.abc import Iterator

_QUESTIONS = {"all", "any", "allclose", "array_equal", "equals", "isclose", "isinstance"}
_LOST = "is ignored, because only the value that a test ends in counts."
_LOST_TRUTH = f"{_LOST} Put assert before it."
_LOST_SCORE = f"{_LOST} Make the test end in its score, after any hidden part."


def idle_checks(tree: ast.Module, *, shows_value: bool) -> Iterator[tuple[int, str]]:
    """Each such line's number, and what is wrong. `shows_value` is false after ; or %%capture."""
    last = tree.body[-1] if tree.body else None
    for node in _outside_guards(tree):
        match node:
            case ast.Assert(ast.Tuple()):
                fix = 'Remove the outer brackets: assert a == b, "message".'
                yield node.lineno, f"asserts a tuple, and so cannot fail. {fix}"
            case ast.Assert(test) if _is_list_of_truths(test):
                yield node.lineno, "asserts a list, and so cannot fail. Write assert all(...)."
            case ast.Assert(ast.Call() | ast.Name() | ast.Subscript(), message) if _is_data(
                message
            ):
                yield node.lineno, "has a value as its message. Write == in place of the comma."
            case ast.Try() if _only_prints_failure(node):
                yield node.lineno, "catches its own assertion, and so cannot fail. Remove the try."
            case ast.Expr() if node is last and shows_value:
                pass
            case ast.Expr(value) if _is_truth(value):
                yield node.lineno, _LOST_TRUTH
            case ast.Expr(value) if node is not last and _is_lost_score(value, tree):
                yield node.lineno, _LOST_SCORE


def _outside_guards(node: ast.AST) -> Iterator[ast.AST]:
    """Within `try` or `with`, a bare comparison may be there to see what it raises."""
    is_guard = isinstance(node, ast.Try | ast.With)
    for child in ast.iter_child_nodes(node):
        if not (is_guard and isinstance(child, ast.Expr)):
            yield child
            yield from _outside_guards(child)


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _is_truth(node: ast.expr) -> bool:
    match node:
        case ast.BoolOp(values=[*_, last]) | ast.UnaryOp(ast.Not(), last) | ast.Tuple([last, *_]):
            return _is_truth(last)
    return isinstance(node, ast.Compare) or _called(node) in _QUESTIONS


def _is_list_of_truths(node: ast.expr) -> bool:
    match node:
        case ast.ListComp(item, [ast.comprehension(ifs=[]), *_]) | ast.List([item, *_]):
            return _is_truth(item)
    return isinstance(node, ast.GeneratorExp)


def _is_data(node: ast.expr | None) -> bool:
    try:
        return node is not None and not isinstance(ast.literal_eval(node), str)
    except (ValueError, TypeError):
        return False


def _only_prints_failure(node: ast.Try) -> bool:
    def is_idle(line: ast.stmt) -> bool:
        is_print = isinstance(line, ast.Expr) and _called(line.value) == "print"
        return is_print or isinstance(line, ast.Pass)

    work = [line for line in [*node.body, *node.orelse] if not is_idle(line)]
    ends_in_assert = bool(work) and work[-1] in node.body and isinstance(work[-1], ast.Assert)
    return ends_in_assert and any(
        all(map(is_idle, handler.body))
        and (not handler.type or ast.unparse(handler.type) in ("AssertionError", "Exception"))
        for handler in node.handlers
    )


def _is_lost_score(value: ast.expr, tree: ast.Module) -> bool:
    nodes = list(ast.walk(tree))
    match value:
        case ast.Constant(int() | float()):
            return True
        case ast.Name(name):
            added_to = (ast.unparse(n.target) for n in nodes if isinstance(n, ast.AugAssign))
            uses = (n.lineno for n in nodes if isinstance(n, ast.Name) and n.id == name)
            return name in added_to and max(uses) == value.lineno
    return _called(value) == "sum" and not isinstance(tree.body[-1], ast.Expr)

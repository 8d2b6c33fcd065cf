"""Small changes to a solution: its operators, constants, bounds, calls and parts of tuples."""

import ast
import copy
import difflib

_OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.BitXor: [ast.BitOr, ast.BitAnd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
_NAMES = {
    "min": ["max"],
    "max": ["min"],
    "sum": ["max"],
    "sorted": ["list", "set"],
    "set": ["list"],
    "strip": ["lstrip", "rstrip"],
    "lower": ["upper"],
    "intersection": ["union"],
    "most_common": ["items"],
}
_DELETABLE = ast.Expr | ast.Assign | ast.AugAssign | ast.Break | ast.Delete | ast.Raise | ast.Return


def mutants_of(source, lines=None):
    """Each mutant's source, by the line that it changes. Only nodes on `lines` are changed."""
    tree = ast.parse(source)
    original, found = ast.unparse(tree), {}
    for number, node in enumerate(ast.walk(tree)):
        if not hasattr(node, "lineno") or (lines is not None and node.lineno not in lines):
            continue
        for other in _changes(node):
            mutant = ast.unparse(_replaced(tree, number, other))
            if mutant != original and mutant not in found.values() and _compiles(mutant):
                name = _difference(original, mutant)
                while name in found:
                    name += " (again)"
                found[name] = mutant
    return found


def _changes(node):
    yield from _of_operators(node)
    yield from _of_values(node)
    yield from _of_calls(node)
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        yield from (_but(node, test=ast.Constant(value)) for value in (True, False))
    if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        yield _but(node, generators=[_but(loop, ifs=[]) for loop in node.generators])
    if isinstance(node, _DELETABLE):
        yield ast.Pass()


def _of_operators(node):
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_but(node, op=other()) for other in _OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if not isinstance(op, ast.Add | ast.Mult):
                yield _but(node, left=right, right=left)
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value, lineno=0)
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Compare(left, ops, others):
            for n, op in enumerate(ops):
                for other in _OPERATORS.get(type(op), []):
                    yield _but(node, ops=[*ops[:n], other(), *ops[n + 1 :]])
            if isinstance(ops[-1], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                yield from (_but(node, comparators=[*others[:-1], b]) for b in _off(others[-1]))
            if isinstance(ops[0], ast.IsNot):
                yield left


def _of_values(node):
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from map(ast.Constant, [value + 1, value - 1, 0])
        case ast.Constant(float(value)):
            yield from map(ast.Constant, [value * 2, value / 2, value + 0.01])
        case ast.Constant(str(value) | bytes(value)) if value:
            yield ast.Constant(value[:-1])
        case ast.Tuple(items) | ast.List(items):
            for n in range(len(items)):
                rest = [*items[:n], *items[n + 1 :]]
                yield rest[0] if len(rest) == 1 else _but(node, elts=rest)
                if n:
                    yield _but(node, elts=[*rest[: n - 1], items[n], *rest[n - 1 :]])
        case ast.JoinedStr(parts):
            yield from (_but(node, values=parts[:n] + parts[n + 1 :]) for n in range(len(parts)))
        case ast.Slice():
            for end in ("lower", "upper"):
                if bound := getattr(node, end):
                    yield from (_but(node, **{end: other}) for other in [None, *_off(bound)])


def _of_calls(node):
    match node:
        case ast.Name(name, ast.Load()):
            yield from (_but(node, id=other) for other in _NAMES.get(name, []))
        case ast.Attribute(_, name):
            yield from (_but(node, attr=other) for other in _NAMES.get(name, []))
        case ast.Call(function, arguments, options):
            yield from arguments[:1]
            if isinstance(function, ast.Attribute):
                yield function.value
            for n in range(len(options)):
                yield _but(node, keywords=options[:n] + options[n + 1 :])
            for n in range(len(arguments) if len(arguments) > 1 else 0):
                yield _but(node, args=arguments[:n] + arguments[n + 1 :])
            if len(arguments) > 1:
                yield _but(node, args=[arguments[1], arguments[0], *arguments[2:]])


def _off(bound):
    return [ast.BinOp(bound, op(), ast.Constant(1)) for op in (ast.Add, ast.Sub)]


def _but(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _replaced(tree, number, other):
    tree = copy.deepcopy(tree)
    target = list(ast.walk(tree))[number]

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return other if node is target else self.generic_visit(node)

    return Replace().visit(tree)


def _compiles(source):
    try:
        return compile(source, "mutant", "exec")
    except SyntaxError:
        return False


def _difference(original, mutant):
    lines = list(difflib.unified_diff(original.splitlines(), mutant.splitlines(), n=0))[3:]
    old, new = ([line[1:].strip() for line in lines if line[0] == sign] for sign in "-+")
    return f"no {old[0]}" if new in ([], ["pass"]) else new[0]

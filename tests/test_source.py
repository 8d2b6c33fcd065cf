"""Rules for the source that no linter holds."""

import ast
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "mrlab"
TREES = {
    path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")
}


def repeated_classes(trees):
    """`_Bar` and `Bar` are one name to a reader."""
    homes = defaultdict(list)
    for path, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.as_posix())
    return {name: paths for name, paths in homes.items() if len(paths) > 1}


def defined_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.Name(name, ast.Store()) | ast.Attribute(ast.Name("self"), name, ast.Store()):
                yield name


def used_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) | ast.alias(name):
                yield name
            case ast.Call(ast.Name("getattr" | "hasattr" | "setattr"), [_, ast.Constant(name), *_]):
                yield name


def borrowed_private_names(trees):
    """The private names that a package uses, and that only other packages define."""
    homes = defaultdict(set)
    for path, tree in trees.items():
        for name in defined_in(tree):
            homes[name].add(path.parts[0])
    return {
        (path.as_posix(), name)
        for path, tree in trees.items()
        for name in used_in(tree)
        # A hook, such as Jupyter's _repr_html_, ends with _ too. `_fields` is a named tuple's.
        if name.startswith("_") and not name.endswith("_") and name != "_fields"
        if homes[name] and path.parts[0] not in homes[name]
    }


def test_each_class_name_has_one_meaning():
    assert repeated_classes(TREES) == {}


def test_no_package_uses_the_private_names_of_another():
    assert borrowed_private_names(TREES) == set()


def test_the_rules_catch_what_breaks_them():
    texts = {
        "a/one.py": "class Bar:\n def _x(self): self._y = 1\n_z = 2",
        "a/two.py": "bar._x()",
        "b/one.py": "from a.one import _z\nclass _Bar: pass\nbar._x(), hasattr(bar, '_y')",
    }
    trees = {Path(name): ast.parse(text) for name, text in texts.items()}
    assert repeated_classes(trees) == {"Bar": ["a/one.py", "b/one.py"]}
    assert borrowed_private_names(trees) == {("b/one.py", name) for name in ("_x", "_y", "_z")}

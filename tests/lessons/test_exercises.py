"""Every exercise of every lesson: its solution, its stub and its typical mistakes."""

import ast

import pytest

from tests.lessons.course import NOTEBOOKS, cells_of, checked_in, exercises_of

each_exercise = pytest.mark.parametrize(
    ("path", "name", "exercise"),
    [
        pytest.param(path, name, exercise, id=f"{path.name[:2]}-{name}")
        for path in NOTEBOOKS
        for name, exercise in exercises_of(path).items()
    ],
)


@each_exercise
def test_the_solution_passes(path, name, exercise):
    feedback = exercise.check(*exercise.answer_in(exercise.solution))
    assert feedback.verdict == "right", feedback


@each_exercise
def test_each_typical_mistake_gets_its_own_hint(path, name, exercise):
    assert exercise.hints
    assert exercise.mistakes
    for mistake in exercise.mistakes:
        source = mistake.source(exercise.solution)
        assert source != exercise.solution, f"{mistake.swap} changes nothing"
        feedback = exercise.check(*exercise.answer_in(source))
        assert (feedback.verdict, feedback.hint) == ("wrong", mistake.hint), feedback


@each_exercise
def test_the_notebooks_stub_does_not_pass(path, name, exercise):
    # nbval holds the stored output to what the cell really gives.
    (cell,) = [cell for cell in cells_of(path, "code") if name in checked_in(cell)]
    shown = cell.outputs[-1].data
    has_blank = any(
        getattr(node, "value", None) is ... for node in ast.walk(ast.parse(cell.source))
    )
    assert shown["text/plain"].startswith("Your turn." if has_blank else "Not yet.")
    assert "Show the solution" in shown["text/html"]
    assert "<details open" not in shown["text/html"]


@each_exercise
def test_the_solution_can_be_pasted_into_the_notebook(path, name, exercise):
    cells = cells_of(path, "code")
    last = next(i for i, cell in enumerate(cells) if name in checked_in(cell))
    sources = [exercise.solution, *(cell.source for cell in cells[: last + 1])]
    defined = {name for source in sources for name in names_bound_in(source)}
    used = {node.id for node in ast.walk(ast.parse(exercise.solution)) if hasattr(node, "id")}
    assert used & set(exercise.judge.__globals__) <= defined


def names_bound_in(source):
    python = "\n".join(line for line in source.splitlines() if not line.startswith(("%", "!")))
    for node in ast.walk(ast.parse(python)):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                yield name
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.alias(name=name, asname=other):
                yield other or name.partition(".")[0]

"""Finds the course's notebooks and exercises."""

import importlib
import re
import tarfile
import tomllib
from pathlib import Path

import nbformat

from lessons.exercises.checker import Exercise
from mrlab.bundled import bundled

NOTEBOOKS = sorted(bundled("lessons").glob("[0-9][0-9]-*.ipynb"))
ANSWERS = Path(__file__).with_name("answers")


def cells_of(path, kind=None):
    return [c for c in nbformat.read(path, 4).cells if kind in (None, c.cell_type)]


def exercises_of(path):
    module = importlib.import_module(f"lessons.exercises.lesson{path.name[:2]}")
    return {name: value for name, value in vars(module).items() if isinstance(value, Exercise)}


def checked_in(cell):
    """The names of the exercises that a cell checks."""
    return re.findall(r"^ex\.(\w+)\.check\(", cell.source, flags=re.MULTILINE)


def all_exercises():
    """Each exercise, under a name such as "02-anagrams". The labs have trials of their own."""
    return {
        f"{path.name[:2]}-{name}": exercise
        for path in NOTEBOOKS
        for name, exercise in exercises_of(path).items()
        if "labs" not in exercise.judge.__globals__
    }


def answers_in(name):
    return tomllib.loads((ANSWERS / f"{name}.toml").read_text("utf-8"))


def feedback_on(exercise, code):
    return exercise.check(*exercise.answer_in(code))


def feedback_on_blind(answer):
    """Such an answer may use the modules that its lesson imports."""
    [path] = [path for path in NOTEBOOKS if path.name.startswith(answer["lesson"])]
    imports = re.findall(
        r"(?m)^(?:import|from) (?!exercises|dask|\S*widgets).*", cells_of(path, "code")[0].source
    )
    exercise = exercises_of(path)[answer["exercise"]]
    return feedback_on(exercise, "\n".join([*imports, answer["code"]]))


def passes(exercise, code):
    try:
        answer = exercise.answer_in(code)
    except Exception:  # a mutant that cannot even be defined
        return False
    return exercise.check(*answer).verdict == "right"


def first_release(folder):
    """What `mrlab lab` made in version 0.1.0."""
    with tarfile.open(Path(__file__).parents[1] / "stored" / "v1" / "lessons.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder

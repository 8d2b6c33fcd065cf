"""Finds the course's notebooks and exercises."""

import importlib
import re

import nbformat

from lessons.exercises.checker import Exercise
from mrlab.bundled import bundled

NOTEBOOKS = sorted(bundled("lessons").glob("[0-9][0-9]-*.ipynb"))


def cells_of(path, kind=None):
    return [c for c in nbformat.read(path, 4).cells if kind in (None, c.cell_type)]


def exercises_of(path):
    module = importlib.import_module(f"lessons.exercises.lesson{path.name[:2]}")
    return {name: value for name, value in vars(module).items() if isinstance(value, Exercise)}


def checked_in(cell):
    """The names of the exercises that a cell checks."""
    return re.findall(r"^ex\.(\w+)\.check\(", cell.source, flags=re.MULTILINE)

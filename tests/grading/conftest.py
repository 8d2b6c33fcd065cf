import json
from types import SimpleNamespace

import pytest

from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import read_notebook
from tests.grading.helpers import mrlab, write_source


@pytest.fixture(scope="session")
def homework(tmp_path_factory):
    """The small assignment, released once."""
    folder = tmp_path_factory.mktemp("homework")
    source, copy = write_source(folder / "source"), folder / "students" / "hw1.ipynb"
    released = mrlab("release", source, "-o", copy)
    assert released.returncode == 0, released.stderr
    return SimpleNamespace(
        source=source,
        copy=copy,
        printed=released.stdout,
        blank=json.loads(copy.read_bytes()),
        assignment=from_source(read_notebook(source), source),
    )

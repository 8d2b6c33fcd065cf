"""What binder/postBuild leaves behind, and the pages that list the course."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from traitlets.config.loader import PyFileConfigLoader

from tests.lessons.course import NOTEBOOKS, cells_of

ROOT = Path(__file__).parents[2]


def post_build(home, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    environment = {"HOME": str(home), "PATH": path, **variables}
    command = [ROOT / "binder" / "postBuild"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_binder_opens_on_lesson_0_in_a_folder_with_no_solutions(tmp_path, monkeypatch):
    built = post_build(tmp_path, NB_PYTHON_PREFIX=str(tmp_path / "python"))
    assert built.returncode == 0, built.stderr

    monkeypatch.setenv("HOME", str(tmp_path))
    installed = tmp_path / "python" / "etc" / "jupyter" / "jupyter_server_config.py"
    config = PyFileConfigLoader(str(installed)).load_config()
    folder = Path(config.ServerApp.root_dir)
    assert config.LabApp.default_url == f"/lab/tree/{NOTEBOOKS[0].name}"
    assert sorted(path.name for path in folder.glob("*.ipynb")) == [n.name for n in NOTEBOOKS]
    assert [
        path for path in folder.rglob("*.ipynb") if b"BEGIN SOLUTION" in path.read_bytes()
    ] == []
    assert list(folder.rglob("hidden")) == []


def test_post_build_changes_nothing_outside_binder(tmp_path):
    refused = post_build(tmp_path)
    assert refused.returncode != 0
    assert "mrlab lab" in refused.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", NOTEBOOKS[1:], ids=lambda path: path.stem)
def test_lesson_0_and_the_lesson_before_lead_to_each_lesson(path):
    for earlier in (NOTEBOOKS[0], NOTEBOOKS[NOTEBOOKS.index(path) - 1]):
        assert any(f"]({path.name})" in cell.source for cell in cells_of(earlier, "markdown"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_syllabus_gives_each_lesson_the_time_that_it_asks_for(path):
    minutes = re.search(r"about\s(\d+)\sminutes", cells_of(path)[0].source)[1]
    syllabus = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    assert f"(../lessons/{path.name}) | {minutes} |" in syllabus

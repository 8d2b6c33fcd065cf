"""Which exercises are passed, and where to go on."""

import json
import os
import random

import nbformat
import pytest

from mrlab import course
from mrlab.bundled import bundled
from mrlab.cli import main
from mrlab.course.copies import update
from mrlab.course.passes import record_pass
from tests.lessons.course import NOTEBOOKS, checked_in, exercises_of

EXERCISES = [(path, name) for path in NOTEBOOKS for name in exercises_of(path)]


@pytest.fixture
def folder(tmp_path):
    update(tmp_path, bundled("lessons"))
    return tmp_path


def passing(folder, path, name):
    return record_pass(folder, f"lesson{path.name[:2]}", name)


def test_a_new_student_starts_at_the_first_exercise(folder, capsys):
    assert main(["progress", str(folder)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == f"You have passed 0 of {len(EXERCISES)} exercises."
    assert lines[-1] == "Go on with Lesson 0: Start here, at Exercise 1: first letters."
    assert len(lines) == len(NOTEBOOKS) + 3


def test_it_follows_passes_in_any_order_to_the_end(folder):
    passed = {path.name: set() for path in NOTEBOOKS}
    order = random.Random(0).sample(EXERCISES, len(EXERCISES))
    for time, (path, name) in enumerate(order, 1):
        html = passing(folder, path, name)
        os.utime(folder / f".mrlab/passed/lesson{path.name[:2]}.json", (time, time))
        passed[path.name].add(name)
        assert f"{len(passed[path.name])} of {len(exercises_of(path))} passed in this" in html
        now = course.progress(folder)
        assert {file: set(names) for file, names in now.passed.items()} == passed
        at = NOTEBOOKS.index(path)
        onward = (p for p in NOTEBOOKS[at:] + NOTEBOOKS[:at] if passed[p.name] < {*exercises_of(p)})
        assert now.next == next((p.name for p in onward), None)
        assert ("<a href" in html) == (now.next not in (path.name, None))
    assert repr(now).endswith("You have passed every exercise.")


def test_a_pass_that_a_saved_copy_shows_counts(folder):
    notebook = nbformat.read(NOTEBOOKS[2], 4)
    [cell] = [cell for cell in notebook.cells if checked_in(cell) == ["anagrams"]]
    cell.outputs[-1].data["text/plain"] = "Right! Well done."
    nbformat.write(notebook, folder / "uploaded.ipynb")
    now = course.progress(folder)
    assert (now.passed[NOTEBOOKS[2].name], now.next) == (["anagrams"], NOTEBOOKS[2].name)
    assert "1, 3, 4" in repr(now)


def test_damage_hides_nothing_else_and_titles_stay_text(folder):
    passing(folder, NOTEBOOKS[0], "tidy")
    (folder / ".mrlab/passed/lesson01.json").write_text("{")
    (folder / NOTEBOOKS[3].name).write_text("{")
    first = folder / NOTEBOOKS[0].name
    first.write_text(first.read_text("utf-8").replace("Start here", "<img src=x>"), "utf-8")
    now = course.progress(folder)
    assert now.passed[first.name] == ["tidy"]
    assert "&lt;img" in now._repr_html_() and "<img" not in now._repr_html_()


def test_a_record_from_a_later_mrlab_is_not_written_over(folder, capsys):
    passing(folder, NOTEBOOKS[0], "tidy")
    path = folder / ".mrlab/passed/lesson00.json"
    later = json.dumps(json.loads(path.read_text()) | {"version": 2})
    path.write_text(later)
    assert passing(folder, NOTEBOOKS[0], "peace") == ""
    assert path.read_text() == later
    assert main(["progress", str(folder)]) == 1
    assert "Upgrade mrlab" in capsys.readouterr().err


def test_a_folder_with_no_lessons_says_what_to_name(tmp_path, capsys):
    assert main(["progress", str(tmp_path)]) == 1
    assert "Name the folder that `mrlab lab` made" in capsys.readouterr().err

"""`mrlab lab` on a folder that it has made before, or that the first release made."""

import json
import random
import re

import nbformat
import pytest
from nbclient import NotebookClient

from mrlab import InputError
from mrlab.bundled import bundled
from mrlab.cli import main
from mrlab.course.copies import update
from tests.lessons.course import NOTEBOOKS, cells_of, checked_in, exercises_of, first_release

LESSONS = bundled("lessons")


def files_in(folder):
    found = (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def visible_in(folder):
    return {name: data for name, data in files_in(folder).items() if not name.startswith(".")}


def lab(folder, capsys):
    assert main(["lab", str(folder), "--copy-only"]) == 0
    return capsys.readouterr().out


def edit(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook)
    nbformat.write(notebook, path)


def only_run(notebook):
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [nbformat.v4.new_output("stream", text="what I saw")]
            cell.metadata.trusted = True
    notebook.cells.append(nbformat.v4.new_code_cell())
    notebook.metadata.language_info["version"] = "3.12.1"


def note(text):
    return lambda notebook: notebook.cells.append(nbformat.v4.new_markdown_cell(text))


def test_a_new_folder_has_all_that_students_need_and_nothing_else(tmp_path, capsys):
    lab(tmp_path, capsys)
    wanted = files_in(LESSONS)
    del wanted["conftest.py"], wanted["nbval.cfg"]
    assert visible_in(tmp_path) == {n: data for n, data in wanted.items() if "/." not in f"/{n}"}
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert lab(tmp_path, capsys) == f"Your lessons are in {tmp_path}.\n"
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_first_releases_untouched_folder_becomes_todays(tmp_path, capsys, line_end):
    old = first_release(tmp_path / "old")
    for name, data in files_in(old).items():
        (old / name).write_bytes(data.replace(b"\r\n", b"\n").replace(b"\n", line_end))
    assert "that you had not changed" in lab(old, capsys)
    lab(tmp_path / "new", capsys)
    found, wanted = (
        {name: data.replace(b"\r\n", b"\n") for name, data in files_in(folder).items()}
        for folder in (old, tmp_path / "new")
    )
    assert found.keys() == wanted.keys()
    assert [name for name in wanted if found[name] != wanted[name]] in ([], [".mrlab/copies.json"])


def test_a_changed_file_stays_and_the_new_one_is_named(tmp_path, capsys):
    first_release(tmp_path)
    edit(tmp_path / "00-start-here.ipynb", note("My notes"))
    for name in ("exercises/lesson02.py", "conftest.py"):
        with (tmp_path / name).open("a") as file:
            file.write("# mine\n")
    mine = {
        name: data for name, data in files_in(tmp_path).items() if re.search(b"# mine|My n", data)
    }
    for _ in range(2):
        said = lab(tmp_path, capsys)
        assert "The new version of 00-start-here.ipynb is 00-start-here.new.ipynb." in said
        assert "The new version of exercises/lesson02.py is exercises/lesson02.new.py." in said
        assert len(mine) == 3 and mine.items() <= files_in(tmp_path).items()
        assert len(list(tmp_path.rglob("*.new*"))) == 2
    assert (tmp_path / "00-start-here.new.ipynb").read_bytes() == NOTEBOOKS[0].read_bytes()


def test_a_notebook_that_was_only_run_is_updated_and_its_outputs_are_saved(tmp_path, capsys):
    path = first_release(tmp_path) / "00-start-here.ipynb"
    edit(path, only_run)
    as_run = path.read_bytes()
    assert str(tmp_path / ".mrlab" / "earlier") in lab(tmp_path, capsys)
    assert path.read_bytes() == NOTEBOOKS[0].read_bytes()
    assert (tmp_path / ".mrlab/earlier/00-start-here.old.ipynb").read_bytes() == as_run
    edit(path, only_run)  # with nothing new to give, today's outputs stay
    lab(tmp_path, capsys)
    assert b"what I saw" in path.read_bytes()


@pytest.mark.parametrize("seed", range(10))
def test_no_history_of_releases_and_edits_loses_work(tmp_path, seed):
    chance, lessons, folder = random.Random(seed), tmp_path / "lessons", tmp_path / "mine"
    lessons.mkdir()
    nbformat.write(
        nbformat.v4.new_notebook(metadata={"language_info": {"name": "python"}}),
        lessons / "a.ipynb",
    )
    update(folder, lessons)
    for step in range(25):
        action = chance.choice(["release", "release", "write", "run", "delete", "forget", "swap"])
        path = chance.choice(sorted(folder.glob("*.ipynb")))
        if action == "release":
            edit(lessons / "a.ipynb", note(f"release {step}"))
        elif action in ("write", "run"):
            edit(path, note(f"work {step}") if action == "write" else only_run)
        elif action == "delete":
            path.unlink()
        elif action == "swap":
            path.replace(folder / "a.ipynb")
        else:
            (folder / ".mrlab/copies.json").write_text(chance.choice(["", "[]", '{"form']))
        before = visible_in(folder)
        changes = update(folder, lessons)
        after = visible_in(folder)
        assert all(after[name] == data for name, data in before.items() if b"work" in data)
        if action == "release":
            newest = after[changes.new_copies.get("a.ipynb", "a.ipynb")]
            assert newest == (lessons / "a.ipynb").read_bytes()
        assert update(folder, lessons).updated == [] and visible_in(folder) == after


def test_links_and_folders_in_a_files_place_are_left_alone(tmp_path):
    old, outside = first_release(tmp_path / "old"), tmp_path / "outside.ipynb"
    (old / "00-start-here.ipynb").replace(outside)
    (old / "00-start-here.ipynb").symlink_to(outside)
    (old / "exercises/lesson01.py").unlink()
    (old / "exercises/lesson01.py").mkdir()
    before = outside.read_bytes()
    assert update(old, LESSONS).kept == ["00-start-here.ipynb", "exercises/lesson01.py"]
    assert outside.read_bytes() == before and (old / "00-start-here.ipynb").is_symlink()


def test_the_lessons_own_folder_is_never_changed(tmp_path):
    lessons = first_release(tmp_path)
    before = files_in(lessons)
    update(lessons, lessons)
    with pytest.raises(InputError, match="Name another folder"):
        update(lessons / "mine", lessons)
    assert files_in(lessons) == before


def test_a_record_from_a_later_mrlab_stops_the_update(tmp_path, capsys):
    lab(tmp_path, capsys)
    record = tmp_path / ".mrlab/copies.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"version": 99}))
    assert main(["lab", str(tmp_path), "--copy-only"]) == 1
    assert "Upgrade mrlab" in capsys.readouterr().err


def test_every_name_that_the_first_releases_notebooks_use_is_still_there(tmp_path):
    notebooks = sorted(first_release(tmp_path).glob("*.ipynb"))
    assert len(notebooks) == 13
    for path in notebooks:
        exercises = exercises_of(path)
        module = next(iter(exercises.values())).judge.__globals__
        for cell in cells_of(path, "code"):
            assert all(key in module["WHY"] for key in re.findall(r'WHY\["(\w+)"', cell.source))
            for name in checked_in(cell):
                assert f"ex.{name}.check({', '.join(exercises[name].names)})" in cell.source


@pytest.mark.parametrize("also_changed", [[], ["checker.py", "feedback.py"]])
def test_a_changed_notebook_of_the_first_release_runs_with_the_new_checks(tmp_path, also_changed):
    def answer(notebook):
        cells = {name: cell for cell in notebook.cells for name in checked_in(cell)}
        cells["sabotage"].source = cells["sabotage"].source.replace("..., times=...", "7, times=2")
        cells["read_once"].source = (
            cells["read_once"]
            .source.replace("= None", "= -1")
            .replace("!= previous", "> previous")
            .replace("previous = record_id", "previous = max(previous, record_id)")
        )

    path = first_release(tmp_path) / "10-record-append.ipynb"
    edit(path, answer)
    for name in also_changed:
        with (tmp_path / "exercises" / name).open("a") as file:
            file.write("# mine\n")
    update(tmp_path, LESSONS)
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, kernel_name="python3").execute(cwd=tmp_path)
    said = [cell.outputs[-1].data["text/plain"] for cell in notebook.cells if checked_in(cell)]
    assert [text[:6] for text in said] == ["Your t", "Right!", "Not ye"]
    assert "Ids need not rise" in said[2]
    if not also_changed:
        assert (tmp_path / ".mrlab/passed/lesson10.json").is_file()

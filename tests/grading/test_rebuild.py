"""What is run for a notebook that has been rearranged. These start no kernel."""

import json

import pytest
from nbformat import v4

from mrlab.grading.notebooks.notebook import Unreadable, parse_notebook
from mrlab.grading.scoring.rebuild import rebuild
from tests.grading.helpers import COUNT, ESSAY, WORDS, add_cell, answered, cell_of, index_of


@pytest.fixture
def notebook(homework):
    return answered(homework.blank)


@pytest.fixture
def rebuilt(homework):
    def rebuilt(notebook):
        return rebuild(homework.assignment, parse_notebook(json.dumps(notebook).encode(), "it"))

    return rebuilt


def order(rebuilt):
    return [s.code if s.role == "added" else s.id or s.label.split()[-1] for s in rebuilt.steps[1:]]


def statuses(rebuilt):
    return [note.status for note in rebuilt.notes]


PLAIN = ["words", "q1", "count", "q2", "mean", "q3"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(homework, notebook, rebuilt, encoding):
    data = json.dumps(notebook, indent=1).replace("\\n", "\\r\\n").encode(encoding)
    assert rebuild(homework.assignment, parse_notebook(data, "it")) == rebuilt(notebook)


def test_a_helper_moves_with_its_answer(notebook, rebuilt):
    add_cell(notebook, "helper", before="words")
    add_cell(notebook, "trial", before="q2")
    cells = notebook["cells"]
    cells.insert(index_of(notebook, "words"), cells.pop(index_of(notebook, "mean")))
    assert order(rebuilt(notebook)) == ["helper", *PLAIN[:3], "trial", *PLAIN[3:]]


def test_a_deleted_answer_costs_only_itself(notebook, rebuilt):
    del notebook["cells"][index_of(notebook, "count")]
    assert (order(rebuilt(notebook)), statuses(rebuilt(notebook))) == (PLAIN, ["answer missing"])


def test_an_answer_with_no_marker_or_metadata_still_comes_before_its_test(notebook, rebuilt):
    notebook["cells"][index_of(notebook, "count")] = v4.new_code_cell(COUNT)
    assert order(rebuilt(notebook)) == [*PLAIN[:3], COUNT, *PLAIN[3:]]


def test_merged_cells_are_taken_apart(notebook, rebuilt):
    test = notebook["cells"].pop(index_of(notebook, "q1"))
    cell_of(notebook, "words")["source"] += "\n\n" + "".join(test["source"])
    result = rebuilt(notebook)
    assert order(result) == PLAIN and not result.notes
    assert WORDS in result.steps[1].code and "assert" not in result.steps[1].code


def test_of_two_attempts_the_lower_runs_last(notebook, rebuilt):
    second = {**cell_of(notebook, "words"), "source": "words = str.split"}
    notebook["cells"].insert(index_of(notebook, "q1"), second)
    assert order(rebuilt(notebook)) == ["words", "words = str.split", *PLAIN[1:]]


def test_an_edited_ordinary_cell_runs_after_the_original(notebook, rebuilt):
    notebook["cells"][1]["source"] = "import re"
    assert order(rebuilt(notebook)) == ["import re", *PLAIN]


def test_a_mended_ordinary_cell_is_not_undone(notebook, rebuilt):
    notebook["cells"][1]["source"] = notebook["metadata"]["mrlab"]["cells"][1]["released"] = "old"
    assert order(rebuilt(notebook)) == PLAIN


def test_last_weeks_homework_with_the_same_ids_is_flagged(notebook, rebuilt):
    notebook["metadata"]["mrlab"]["name"] = "hw0"
    assert not rebuilt(notebook).notes  # the source may only have been renamed
    for name in ("q1", "q2", "q3"):
        cell_of(notebook, name)["source"] = f"assert other_{name}()"
    assert "wrong assignment" in statuses(rebuilt(notebook))


def test_a_written_answer_may_go_on_in_the_next_cell(homework, notebook, rebuilt):
    notebook["cells"].append(v4.new_markdown_cell("And more."))
    assert rebuilt(notebook).written == {"why": f"{ESSAY}\n\nAnd more."}
    assert rebuilt(homework.blank).written == {"why": ""}


@pytest.mark.parametrize(
    "line",
    [
        "!pip install -q x",
        "%conda install x",
        "pip install x",
        "!{sys.executable} -m pip install x \\\n  y",
        "!pip3 -q uninstall -y nbval",
    ],
)
def test_installs_are_skipped(notebook, rebuilt, line):
    add_cell(notebook, f"if 1:\n    {line}\nimport x", before="words")
    assert order(rebuilt(notebook))[0] == "if 1:\n    pass\nimport x"


def test_too_many_cells_are_refused(notebook, rebuilt):
    notebook["cells"] *= 300
    with pytest.raises(Unreadable, match="over 2,000 cells"):
        rebuilt(notebook)

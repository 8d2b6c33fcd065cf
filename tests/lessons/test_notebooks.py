"""The form of each stored lesson. `pytest --nbval lessons` is what runs them."""

import re

import nbformat
import pytest

from tests.lessons.course import NOTEBOOKS, cells_of, checked_in, exercises_of

pytestmark = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def prose_of(path):
    return "\n".join(cell.source for cell in cells_of(path, "markdown"))


def test_it_has_aims_a_prediction_a_recap_and_further_reading(path):
    opening = cells_of(path)[0].source
    assert opening.startswith(f"# Lesson {int(path.name[:2])}: ")
    assert "**Aims" in opening
    assert "minutes" in opening
    assert any("Predict(" in cell.source for cell in cells_of(path, "code"))
    assert "\n## Recap" in prose_of(path)
    assert "\n## Further reading" in prose_of(path)


def test_it_sets_each_of_its_exercises_once(path):
    checked = [name for cell in cells_of(path, "code") for name in checked_in(cell)]
    assert len(checked) >= 3
    assert sorted(checked) == sorted(exercises_of(path))
    headings = re.findall(r"^### Exercise (\d+)", prose_of(path), flags=re.MULTILINE)
    assert headings == [str(n + 1) for n in range(len(checked))]


def test_it_was_run_from_top_to_bottom_without_complaint(path):
    cells = cells_of(path, "code")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        for output in cell.outputs:
            assert output.output_type != "error", cell.source
            assert output.get("name") != "stderr", cell.source


def test_nbval_compares_every_cell(path):
    for cell in cells_of(path, "code"):
        assert "NBVAL_" not in cell.source
        assert not [tag for tag in cell.metadata.get("tags", []) if tag.startswith("nbval")]


def test_it_is_small_and_reads_well_without_a_kernel(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert path.stat().st_size < 300_000
    assert set(notebook.metadata) == {"kernelspec", "language_info"}  # so no widget state
    for cell in cells_of(path, "code"):
        for data in (output.get("data", {}) for output in cell.outputs):
            assert "application/vnd.jupyter.widget-view+json" not in data, cell.source
            assert not data or "text/plain" in data, cell.source


def test_it_names_nothing_on_the_machine_that_ran_it(path):
    local = r"(?<![\w.+/])/(?:work|home|root|Users|tmp|var)/\S*|site-packages| at 0x\w+"
    assert not re.findall(local, path.read_text(encoding="utf-8"))


def test_its_links_to_other_files_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose_of(path))
    assert [target for target in targets if not (path.parent / target).exists()] == []

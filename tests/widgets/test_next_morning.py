"""A notebook's widgets after a reload, a restart of its kernel, and a restart of JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from tests.widgets.browser import Lab, jupyter_server, seek

pytestmark = pytest.mark.xdist_group("browser")

CELLS = {
    "shuffle": "mrlab.widgets.Shuffle(mrlab.run(job, ['a b', 'b c']))",
    "census": "mrlab.widgets.Census(forms=2_000, stack=200)",
    "gfs": "mrlab.widgets.Gfs(mrlab.gfs.scenario('write'))",
    "predict": "mrlab.widgets.Predict('How many?', 8)",
    "practice": "mrlab.widgets.Practice(8)",
    "room": "mrlab.widgets.ControlRoom(mrlab.start(job, ['a', 'b'], pause_after='map').wait())",
}
NEEDS_PYTHON = ".census-settings, .gfs-controls, .room-buttons, .predict :is(button, input):enabled"


def widgets_in(page):
    expect(page.locator(".mrlab")).to_have_count(len(CELLS))
    return dict(zip(CELLS, page.locator(".mrlab").all(), strict=True))


def assert_alive(page):
    shown = widgets_in(page)
    expect(page.get_by_text("Run this cell again")).to_have_count(0)
    shown["predict"].get_by_label("Your prediction").fill("8 people")
    shown["predict"].get_by_role("button", name="Check").click()
    expect(shown["predict"]).to_contain_text("Right")
    shown["predict"].get_by_role("button", name="Ask again").click()
    shown["practice"].get_by_role("button", name="Show me").click()
    expect(shown["practice"].locator(".mr-player")).to_be_visible()
    shown["practice"].get_by_role("button", name="Next question").click()
    expect(shown["practice"].get_by_role("button", name="Show me")).to_be_enabled()
    expect(shown["room"].get_by_label("Kill worker-0")).to_be_enabled()
    expect(shown["census"].get_by_label("Backup clerks")).to_be_enabled()


def assert_replaying(page):
    for name, widget in widgets_in(page).items():
        if name != "shuffle":
            expect(widget).to_contain_text("Run this cell again")
        if name not in ("predict", "practice"):
            seek(widget, 0)
            first = widget.locator(".mr-caption").inner_text()
            widget.get_by_label("Step forward").click()
            expect(widget.locator(".mr-caption")).not_to_have_text(first)
    expect(page.locator(".predict")).to_contain_text(["How many?", "Practice · lesson 8"])
    assert page.locator(NEEDS_PYTHON).count() == 0
    assert page.get_by_role("button", name="Resume job").count() == 0
    assert "Error" not in page.locator(".jp-Notebook:visible").inner_text()


def test_widgets_outlive_a_reload_their_kernel_and_their_server(chromium, tmp_path):
    with jupyter_server(tmp_path) as server:
        lab = Lab(chromium, tmp_path, *server)
        lab.run("job = mrlab.algorithms.word_count()")
        for code in CELLS.values():
            lab.show(code)
        assert_alive(lab.page)
        lab.command("docmanager:save")
        lab.open(*server)
        assert_alive(lab.page)

        lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        assert_replaying(lab.page)
        lab.command("docmanager:save")
        assert lab.problems == []

    # A copy with one cell changed elsewhere is not trusted, as a lesson that is half done is not.
    notebook = nbformat.read(tmp_path / "test.ipynb", 4)
    notebook.cells[0].source = "# changed"
    nbformat.write(notebook, tmp_path / "untrusted.ipynb")
    with jupyter_server(tmp_path) as server:
        lab.open(*server)
        assert_replaying(lab.page)

        lab.open(*server, name="untrusted.ipynb")
        page = lab.page.locator(".jp-Notebook:visible")
        expect(page.locator("img[src^='data:image/svg']")).to_have_count(len(CELLS) - 2)
        expect(page.get_by_text("Run this cell")).to_have_count(len(CELLS))
        assert page.locator(".mrlab, .jp-OutputArea button").count() == 0
        assert "Error" not in page.inner_text()
        lab.page.close()


def test_a_button_that_the_kernel_cannot_hear_says_so(lab):
    widget = lab.show("""
        import pathlib, time
        gate, shown = pathlib.Path("heard"), mrlab.widgets.Predict("How many?", 8)

        def deaf(*message):  # as a kernel is while a cell runs, unless it has subshells
            while not gate.exists():
                time.sleep(0.02)
            shown._hear(*message)

        shown.on_msg(shown._hear, remove=True)
        shown.on_msg(deaf)
        shown
    """)
    widget.get_by_role("button", name="Show me").click()
    expect(widget.locator(".mr-notice")).to_contain_text("The kernel is busy")
    (lab.folder / "heard").touch()
    expect(widget).to_contain_text("The answer: 8")
    expect(widget.locator(".mr-notice")).to_be_empty()


def test_a_widget_in_a_box_is_drawn_as_any_other_front_end_would(lab):
    widget = lab.show("import ipywidgets; ipywidgets.VBox([mrlab.widgets.Predict('How many?', 8)])")
    widget.get_by_role("button", name="Show me").click()
    expect(widget).to_contain_text("The answer: 8")

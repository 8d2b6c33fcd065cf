"""One chromium and one JupyterLab for all browser tests.

A test module that uses them says `pytestmark = pytest.mark.xdist_group("browser")`.

    def test_in_jupyterlab(lab):
        widget = lab.show("run = ...; mrlab.widgets.Shuffle(run)")   # a Playwright locator
        assert lab.value("run.shuffle.matrix") == ...

    def test_as_a_saved_page(saved):                                 # much quicker
        widget = saved(Shuffle(run), width=900, dark=True)

Both fail a test whose page logs an error or asks for anything from outside.
browser.py has `seek` and `text_faults`.
"""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.widgets.browser import PATIENCE, Lab, jupyter_server, launch_chromium, watch

expect.set_options(timeout=PATIENCE * 1000 / 2)


@pytest.fixture(scope="package")
def chromium():
    # Playwright runs an event loop in this thread, so it must end before other tests begin.
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="package")
def _open_lab(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with jupyter_server(folder) as (address, token):
        lab = Lab(chromium, folder, address, token)
        yield lab
        lab.page.close()


@pytest.fixture
def lab(_open_lab):
    yield _open_lab
    _open_lab.clear()
    problems = _open_lab.problems.copy()
    _open_lab.problems.clear()
    assert problems == []


@pytest.fixture
def saved(chromium, tmp_path):
    """Opens a widget's saved page, or the page at a path, and gives a locator for the widget."""
    page = chromium.new_page()
    problems = watch(page, tmp_path.as_uri())

    def open_page(source, *, width=900, height=900, dark=False, reduced_motion=False):
        path = source
        if hasattr(source, "save_html"):
            source.save_html(path := tmp_path / "saved.html")
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce" if reduced_motion else "no-preference",
        )
        page.goto(path.as_uri())
        assert problems == []
        return page.locator(".mrlab")

    yield open_page
    page.close()
    assert problems == []

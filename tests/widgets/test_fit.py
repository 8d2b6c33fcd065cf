"""Small windows, projectors, the keyboard and screen readers. benchmarks/screens.py does more."""

import pytest
from playwright.sync_api import expect

from mrlab import gfs
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.widgets import Census, ControlRoom, Gfs, Shuffle
from tests.widgets import lab_traces
from tests.widgets.browser import axe_faults, fit_faults, seek, settle
from tests.widgets.shuffle_runs import trace_of

pytestmark = pytest.mark.xdist_group("browser")

# What JupyterLab leaves a widget at 1280 x 720 and at 900 x 720, with its file browser open.
ROOMS = [(930, 595), (550, 595)]
VIEWS = {
    "Shuffle": lambda: Shuffle(trace_of("no combiner")),
    "Census": lambda: Census(forms=3_000, stack=100, sick=0.2, backups=True),
    "ControlRoom": lambda: ControlRoom(
        simulate(Workload(maps=12, reduces=3), machines=Machines(4), faults=Outage(at=12))
    ),
    "ControlRoom of a lab": lambda: ControlRoom(lab_traces.unfinished_job()),
    "Gfs": lambda: Gfs(gfs.scenario("replicas_differ")),
    "Gfs of a lab": lambda: Gfs(lab_traces.broken_file_system()),
}


@pytest.mark.parametrize("view", VIEWS)
def test_it_is_readable_and_in_view_in_a_small_window_in_both_themes(saved, view):
    widget = saved(VIEWS[view](), reduced_motion=True)
    for (width, height), theme in zip(ROOMS, ["light", "dark"], strict=True):
        widget.page.set_viewport_size({"width": width, "height": height})
        widget.page.emulate_media(color_scheme=theme)
        for position in (0, 7, "end"):
            seek(widget, position)
            assert fit_faults(widget) == [], (width, position)
        assert axe_faults(widget) == []


def test_in_jupyterlab_the_buttons_are_in_view_too(lab):
    try:
        lab.page.evaluate("jupyterapp.shell.expandLeft()")
        for code, controls in [
            ("mrlab.widgets.Gfs(mrlab.gfs.scenario('write'))", ", .gfs-controls"),
            ("mrlab.widgets.Census(forms=3_000, stack=100)", ", .census-settings"),
            ("mrlab.widgets.Predict('Which?', 1, choices=[1, 2])", ""),
        ]:
            widget = lab.show(code)
            lab.page.set_viewport_size({"width": 1280, "height": 720})
            assert fit_faults(widget, controls) + axe_faults(widget) == []
            lab.page.set_viewport_size({"width": 900, "height": 720})
            assert fit_faults(widget) == []
        # Widgets share a page, so one's styles must leave the others' shapes alone.
        assert lab.page.locator(".gfs .room").first.bounding_box()["width"] > 100
    finally:
        lab.page.evaluate("jupyterapp.shell.collapseLeft()")
        lab.page.set_viewport_size({"width": 1280, "height": 1100})


def test_a_button_gives_the_whole_screen_and_the_keys_still_work(lab):
    widget = lab.show("mrlab.widgets.Gfs(mrlab.gfs.scenario('write'))")
    picture = widget.locator("svg.gfs")
    before = picture.bounding_box()["width"]
    widget.get_by_label("Full screen").click()
    expect(lab.page.locator(".mrlab:fullscreen")).to_have_count(1)
    settle(widget)
    assert picture.bounding_box()["width"] > before
    assert fit_faults(widget, ", .gfs-controls") == []
    lab.page.keyboard.press("Home")
    expect(widget.locator(".mr-player")).to_have_attribute("data-position", "0")
    lab.page.keyboard.press("f")
    expect(lab.page.locator(".mrlab:fullscreen")).to_have_count(0)


def test_tab_reaches_every_control_in_jupyterlab_and_enter_presses_it(lab):
    widget = lab.show("mrlab.widgets.Gfs(mrlab.gfs.FileSystem(chunk_size=16))")
    widget.locator(".mr-player").focus()
    for control in widget.locator(":is(button, select, input):enabled:visible").all():
        lab.page.keyboard.press("Tab")
        expect(control).to_be_focused(timeout=5_000)
    widget.get_by_role("button", name="Append").press("Enter")
    expect(widget.get_by_role("button", name="Undo")).to_be_enabled()
    widget.locator(".mr-player").press("End")
    assert "XXXX" in widget.get_by_role("status").aria_snapshot()


def test_in_a_narrow_window_the_shuffle_is_followed_across(saved):
    widget = saved(Shuffle(trace_of("word count")), width=550, reduced_motion=True)
    for position, kind in [(0, "record"), (2, "emitted pair"), ("end", "output")]:
        seek(widget, position)
        for card in widget.locator(f'[data-kind="{kind}"]:not([display])').all():
            expect(card).to_be_in_viewport(ratio=0.99, timeout=5_000)

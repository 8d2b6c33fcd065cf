"""The player under every view, shown on a Shuffle. The browser's clock is ours to wind."""

import re

import pytest
from playwright.sync_api import expect

from mrlab import gfs
from mrlab.widgets import Census, ControlRoom, Gfs, Shuffle
from tests.widgets.browser import seek
from tests.widgets.shuffle_runs import trace_of

pytestmark = pytest.mark.xdist_group("browser")


class Player:
    def __init__(self, saved, **options):
        shuffle = Shuffle(trace_of("word count"))
        self.steps = shuffle._scene["films"]["mapreduce"]["steps"]
        self.end = len(self.steps) - 1
        self.widget = saved(shuffle, **options)
        self.element = self.widget.locator(".mr-player")
        self.page = self.widget.page
        self.page.clock.install(time=0)
        self.page.clock.pause_at(3600)

    def click(self, name):
        self.widget.get_by_role("button", name=name, exact=True).dispatch_event("click")

    def wait(self, seconds):
        self.page.clock.run_for(round(seconds * 1000))

    @property
    def position(self):
        return float(self.element.get_attribute("data-position"))

    @property
    def picture(self):
        return self.widget.locator(".mr-stage svg").evaluate(
            """picture => [...picture.querySelectorAll("[data-kind]:not([display])")]
                .map((node) => [node.getAttribute("transform"), node.getAttribute("opacity")])"""
        )


def test_it_plays_at_the_speed_chosen_and_pauses(saved):
    player = Player(saved)
    length = player.steps[1]["seconds"]
    player.wait(1)
    assert player.position == 0
    player.click("Play")
    player.wait(length / 4)
    player.click("Pause")
    player.wait(1)
    assert player.position == pytest.approx(0.25, abs=0.02)
    player.widget.get_by_label("Speed").select_option("2")
    player.click("Play")
    player.wait(length / 4)
    assert player.position == pytest.approx(0.75, abs=0.04)


def test_it_stops_at_the_end_and_then_plays_from_the_start(saved):
    player = Player(saved)
    seek(player.widget, player.end - 0.5)
    player.click("Play")
    player.wait(1)
    assert (player.position, player.element.get_attribute("data-playing")) == (player.end, "false")
    player.click("Play")
    player.wait(0.2)
    assert 0 < player.position < 1


def test_steps_and_chapters_end_on_a_whole_step_with_its_caption(saved):
    player = Player(saved)
    player.widget.get_by_label("Speed").select_option("4")
    player.click("Step forward")
    player.wait(2)
    assert player.position == 1
    player.click("Sort")
    player.wait(2)
    assert player.steps[int(player.position)]["chapter"] == "Sort"
    expect(player.widget.locator("[aria-current]")).to_have_text("Sort")
    player.click("Step back")
    before = player.steps[int(player.position)]
    assert before["chapter"] == "Shuffle"
    expect(player.widget.get_by_role("status")).to_have_text(before["caption"])
    player.click("Restart")
    assert player.position == 0


def test_the_keyboard_and_a_clicker_work_as_soon_as_the_page_opens(saved):
    player = Player(saved)
    positions = []
    for key in ["End", "ArrowLeft", "PageUp", "Home", "ArrowRight", "PageDown", "ArrowRight"]:
        player.page.keyboard.press(key)
        positions.append(player.position)
    # No time passes, so each press forward finishes the step that the one before it began.
    assert positions == [player.end, player.end - 1, player.end - 2, 0, 0, 1, 2]
    player.page.keyboard.press(" ")
    expect(player.element).to_have_attribute("data-playing", "false")
    player.page.keyboard.press("+")
    expect(player.widget.get_by_label("Speed")).to_have_value("2")


def test_a_moment_looks_the_same_from_either_side(saved):
    player = Player(saved)
    seek(player.widget, 7.5)
    from_before = player.picture
    seek(player.widget, "end")
    assert player.picture != from_before
    seek(player.widget, 7.5)
    assert player.picture == from_before


def test_with_reduced_motion_nothing_travels(saved):
    player = Player(saved, reduced_motion=True)
    player.click("Step forward")
    assert player.position == 1
    at_rest = player.picture
    seek(player.widget, 0.5)
    assert player.picture == at_rest


VIEWS = {
    "Shuffle": lambda: Shuffle(trace_of("no combiner")),
    "Census": lambda: Census(forms=3_000, stack=100),
    "ControlRoom": lambda: ControlRoom(trace_of("no combiner")),
    "Gfs": lambda: Gfs(gfs.scenario("duplicate")),
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_saved_page_fits_a_slide_and_every_control_has_a_name(saved, view):
    widget = saved(VIEWS[view]())
    widget.page.set_viewport_size({"width": 1280, "height": 720})
    seek(widget, "end")
    assert widget.page.evaluate("document.documentElement.scrollHeight") <= 720
    controls = widget.locator("button, select, input").count()
    roles = ["button", "combobox", "slider"]
    # Hidden ones count too: the control room keeps some buttons for a job that is still running.
    named = [widget.get_by_role(r, name=re.compile(r"\w"), include_hidden=True) for r in roles]
    assert sum(found.count() for found in named) == controls > 0

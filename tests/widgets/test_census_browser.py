import pytest
from playwright.sync_api import expect

from mrlab.widgets import Census
from mrlab.widgets.census.office import clock
from tests.widgets.browser import seek, text_faults
from tests.widgets.test_control_room_browser import drawn_places, places_at

pytestmark = pytest.mark.xdist_group("browser")

SMALL = {"forms": 3_000, "stack": 100}
TROUBLED = {"sick": 0.3, "slow": 0.1, "spoiled": 0.05, "backups": True}


def drawn_totals(widget):
    rows = widget.locator("[data-city]").evaluate_all(
        "rows => rows.map((row) => [row.dataset.city, row.querySelector('.figure').textContent])"
    )
    return {city: int(figure.replace(",", "")) for city, figure in rows if figure}


def test_a_student_changes_the_settings_and_the_words_in_jupyterlab(lab):
    widget = lab.show("census = mrlab.widgets.Census(forms=3_000, stack=100); census")
    before = lab.value("census.hours")
    widget.get_by_label("Clerks", exact=True).press("End")
    widget.get_by_label("Backup clerks").check()
    expect(widget.locator(".census-try").last).to_contain_text("Backup clerks: on")
    expect(widget.locator(".mr-player")).to_have_attribute("data-playing", "true")

    settings, hours, totals = lab.value("[census.settings, census.hours, census.totals]")
    assert (settings["clerks"], settings["backups"]) == (10_000, True)
    assert hours < before
    expect(widget.locator(".census-result")).to_have_text(f"Finishing time: {clock(hours * 3600)}")
    expect(widget.locator(".census-try").first).to_contain_text(clock(before * 3600))
    seek(widget, "end")
    assert drawn_totals(widget) == dict(list(totals.items())[:8])
    assert widget.locator("[data-count=idle]").text_content() == "10,000 idle"

    widget.get_by_role("button", name="MapReduce terms").click()
    assert drawn_totals(widget) == dict(list(totals.items())[:8])
    expect(widget.get_by_label("Workers", exact=True)).to_have_attribute("aria-valuetext", "10,000")


def test_stacks_are_drawn_where_the_trace_has_them(saved):
    census = Census(**SMALL, **TROUBLED)
    widget = saved(census, reduced_motion=False)
    assert widget.locator(".census-settings").count() == 0
    for n, step in enumerate(census._scene["steps"]):
        start, end = step["span"]
        times = [event.time for event in census.trace.events]
        # Times reach the page in whole seconds, so keep clear of the events.
        if all(abs((start + end) / 2 - time) > 1 for time in times):
            seek(widget, n - 0.5)
            assert drawn_places(widget) == places_at(census.trace, (start + end) / 2)


def test_a_total_appears_only_when_its_desk_is_done(saved):
    census = Census(**SMALL, clerks=4, slow=0.3)  # so that a slow clerk has a desk
    widget = saved(census)
    shown = set()
    for n in range(len(census._scene["steps"])):
        seek(widget, n)
        desks = widget.locator(".reduce[data-state=complete]")
        done = desks.evaluate_all("desks => desks.map((desk) => Number(desk.dataset.reduce))")
        cities = [city for city in list(census.totals)[:8] if census._office.desk_for(city) in done]
        assert drawn_totals(widget) == {city: census.totals[city] for city in cities}
        shown.add(len(cities))
    assert {0, 8} < shown


def test_the_switch_changes_every_word_and_moves_nothing(saved):
    census = Census(**SMALL, **TROUBLED)
    widget = saved(census)
    seek(widget, 8.5)
    before = drawn_places(widget)
    widget.get_by_role("button", name="MapReduce terms").click()
    assert drawn_places(widget) == before
    words = widget.inner_text() + " ".join(s["captions"][1] for s in census._scene["steps"])
    for word in ("clerk", "stack", "desk", "drawer", "supervisor", "slip", "form"):
        assert word not in words.lower()


@pytest.mark.parametrize(
    ("settings", "relabelled"),
    [
        ({"clerks": 3, "desks": 8, "stack": 30}, False),
        ({"clerks": 20, "desks": 6}, True),
        ({"clerks": 8, "stack": 10, "desks": 20}, False),
        ({"clerks": 1_000, "desks": 300}, True),
    ],
)
def test_no_text_overlaps_or_is_clipped(saved, settings, relabelled):
    census = Census(**SMALL | TROUBLED | settings)
    widget = saved(census, dark=True, reduced_motion=True)
    if relabelled:
        widget.get_by_role("button", name="MapReduce terms").click()
    for n in range(len(census._scene["steps"]) - 1, -1, -3):
        seek(widget, n)
        assert text_faults(widget) == []

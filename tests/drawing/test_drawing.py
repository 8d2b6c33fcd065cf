"""What widgets and plots share: the SVG writer, the palette, and the bars of a timeline."""

import re
from xml.etree import ElementTree

import pytest

from mrlab.drawing import palette, svg
from mrlab.simulation import Machines, Outage, Workload, simulate
from mrlab.widgets import Census, ControlRoom, bundle

VIEWS = ["census", "control_room", "gfs", "predict", "shuffle"]


def texts(widget):
    return list(ElementTree.fromstring(widget._still()).itertext())


@pytest.mark.parametrize("words", ["</text><script>", "\"a\" & 'b' &amp;", "]]> 日本"])
def test_any_words_stay_text_in_content_and_in_attributes(words):
    _style, _paper, text = ElementTree.fromstring(
        svg.document(9, 9, svg.tag("text", "", words, data_key=words))
    )
    assert (text.text, text.get("data-key"), len(text)) == (words, words, 0)


def test_a_control_character_becomes_a_space():
    assert ElementTree.fromstring(svg.tag("text", "", "a\0b")).text == "a b"


@pytest.mark.parametrize("view", VIEWS)
def test_every_colour_that_a_view_names_is_in_the_palette(view):
    named = re.findall(r"var\(--mr-(\w+)\)", bundle.stylesheet(view) + bundle.script(view))
    assert named and set(named) <= {*palette.EITHER, "mono"}


@pytest.mark.parametrize("view", VIEWS)
def test_no_two_modules_of_a_view_declare_one_name(view):
    names = re.findall(r"^(?:function|class|const) (\w+)", bundle.script(view), re.MULTILINE)
    assert "render" in names and len(names) == len(set(names))


def test_the_census_still_has_every_clerk_and_the_largest_totals():
    census = Census(forms=3_000, stack=1_000, clerks=7, desks=1)  # so some clerks have no work
    shown = texts(census)
    assert [text for text in shown if "clerk " in text] == [f"clerk {n}" for n in range(7)]
    for city, people in list(census.totals.items())[:8]:
        assert {f"{city} · desk 0", f"{people:,}"} <= set(shown)
    assert shown[-3].endswith(f"cities: {sum(census.totals.values()):,}")


@pytest.mark.parametrize(("clerks", "stack"), [(12, 7), (12, 13), (3, 1), (10_000, 1)])
def test_a_crowded_census_has_a_small_still(clerks, stack):
    census = Census(forms=3_000, stack=stack, clerks=clerks, sick=0.3, slow=0.1, backups=True)
    assert len(census._still_html()) < 25_000


def test_a_long_row_of_the_control_rooms_still_keeps_what_went_wrong_and_counts_the_rest():
    machines = Machines(2, reduce_slots=0)
    trace = simulate(Workload(maps=40), machines=machines, faults=Outage(at=25, back_after=30))
    shown = texts(ControlRoom(trace))
    lost = sorted(f"✗ {a.task}" for a in trace.attempts if a.outcome != "committed")
    assert sorted(text for text in shown if text.startswith("✗")) == lost != []
    counted = sum(int(text) for text in shown if text.startswith("+"))
    assert sum(text[0] in "✓✗" for text in shown) + counted == len(trace.attempts)

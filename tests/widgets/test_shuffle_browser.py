"""Shuffle in a real browser: in JupyterLab, and as a saved page."""

from io import BytesIO

import pytest
from PIL import Image, ImageChops, ImageFilter
from playwright.sync_api import expect

from mrlab.widgets import Shuffle
from tests.jobs import COUNTS, LINES
from tests.widgets.browser import seek, text_faults
from tests.widgets.shuffle_runs import EVIL, trace_of

pytestmark = pytest.mark.xdist_group("browser")


def shown(widget, kind, more=""):
    return widget.locator(f'[data-kind="{kind}"]{more}:not([display])')


def tips(sprites):
    return sprites.locator("title").all_text_contents()


def test_in_jupyterlab_it_plays_the_students_own_run(lab):
    widget = lab.show(f"""
        def mapper(key, line):
            for word in line.split():
                yield word, 1

        def reducer(word, counts):
            yield word, sum(counts)

        run = mrlab.run(mrlab.Job(mapper, reducer, combiner=reducer), {LINES}, splits=2)
        mrlab.widgets.Shuffle(run)
    """)
    player = widget.locator(".mr-player")
    expect(shown(widget, "record")).to_have_count(len(LINES))
    expect(shown(widget, "output")).to_have_count(0)
    widget.get_by_label("Speed").select_option("4")
    widget.get_by_role("button", name="Shuffle").click()
    expect(player).to_have_attribute("data-playing", "false")
    matrix = lab.value("run.shuffle.matrix")
    expect(shown(widget, "fetched pair")).to_have_count(sum(map(sum, matrix)))
    flows = [tip.rpartition(" ")[0] for tip in tips(shown(widget, "flow"))]
    assert flows == [
        f"map-{m} → reduce-{r}: {n}" for m, row in enumerate(matrix) for r, n in enumerate(row) if n
    ]

    cells = lab.page.locator(".jp-Notebook:visible .jp-Cell").count()
    player.press("End")
    player.press("b")  # which would add a cell, if the notebook heard it
    assert sorted(tips(shown(widget, "output"))) == sorted(map(repr, COUNTS.items()))
    assert lab.page.locator(".jp-Notebook:visible .jp-Cell").count() == cells

    shown(widget, "output").filter(has_text="apple").click()
    assert tips(shown(widget, "record", ".lit")) == lab.value(
        "[repr(pair) for pair in run.why('apple').inputs]"
    )
    paper = "node => getComputedStyle(node).backgroundColor"
    light = widget.evaluate(paper)
    lab.theme("Dark")
    dark = widget.evaluate(paper)
    lab.theme("Light")
    assert (light, dark) == ("rgb(255, 255, 255)", "rgb(20, 23, 29)")
    assert text_faults(widget) == []


def test_a_key_is_followed_by_a_click_or_from_the_list(saved):
    widget = saved(Shuffle(trace_of("no combiner")))
    story = widget.locator(".shuffle-story")
    seek(widget, "end")
    shown(widget, "key").filter(has_text="orange").click()
    expect(story).to_contain_text("which gets [1, 1, 1] and emits ('orange', 3)")
    lines = [repr(pair) for pair in enumerate(LINES, 1) if "orange" in pair[1]]
    assert tips(shown(widget, "record", ".lit")) == lines
    assert tips(shown(widget, "output", ".lit")) == ["('orange', 3)"]
    # Three lines to three pairs, those to one group, and that to one output.
    assert widget.locator(".thread").get_attribute("d").count("M") == 3 + 3 + 1
    widget.get_by_label("Follow").select_option(label="'green'")
    assert tips(shown(widget, "record", ".lit")) == ["(8, 'not green')"]
    widget.locator(".mr-player").press("Escape")
    expect(widget.locator(".lit")).to_have_count(0)
    expect(story).to_be_empty()


def test_the_labels_change_and_the_moment_stays(saved):
    widget = saved(Shuffle(trace_of("word count"), labels="census"))
    seek(widget, 1)
    expect(widget.get_by_role("status")).to_contain_text("clerk 0 reads 'the apple'")
    widget.get_by_label("Labels").select_option(label="MapReduce")
    expect(widget.get_by_role("status")).to_contain_text("map-0 reads 'the apple'")
    expect(widget.get_by_role("button", name="Barrier")).to_be_visible()


def test_the_pairs_without_a_card_cross_as_dots(saved):
    shuffle = Shuffle(trace_of("big"))
    step = [step["chapter"] for step in shuffle._scene["films"]["mapreduce"]["steps"]].index(
        "Shuffle"
    )
    widget = saved(shuffle)
    dots = widget.locator(".dot:not([display])")
    seek(widget, step - 0.5)
    assert dots.count() > 100
    seek(widget, step)
    assert dots.count() == 0


def in_mid_shuffle(widget):
    """Play to the middle of the shuffle, and stop the browser's clock there."""
    widget.page.clock.install(time=0)
    widget.page.clock.pause_at(3600)
    widget.get_by_role("button", name="Shuffle").dispatch_event("click")
    widget.page.clock.run_for(3000)


def pixels_apart(*screenshots):
    """How many pixels differ plainly. Blurring forgives a shift of under one."""
    blur = ImageFilter.GaussianBlur(2)
    images = [Image.open(BytesIO(shot)).convert("L").filter(blur) for shot in screenshots]
    return sum(ImageChops.difference(*images).histogram()[30:])


@pytest.mark.parametrize(
    ("width", "dark", "key"), [(900, False, "no key"), (1900, True, "'orange'")]
)
def test_cards_in_flight_look_as_they_do_when_paused(saved, width, dark, key):
    widget = saved(Shuffle(trace_of("no combiner")), width=width, dark=dark)
    stage, sky = widget.locator(".mr-stage"), widget.locator(".sky")
    widget.get_by_label("Follow").select_option(label=key)
    in_mid_shuffle(widget)
    playing = stage.screenshot()
    without_them = stage.screenshot(style=".sky { visibility: hidden; }")
    widget.get_by_role("button", name="Pause").dispatch_event("click")
    expect(sky).to_be_hidden()
    paused = stage.screenshot()
    assert pixels_apart(without_them, paused) > 200
    assert pixels_apart(playing, paused) == 0


def test_a_card_in_flight_can_be_clicked(saved):
    widget = saved(Shuffle(trace_of("no combiner")))
    in_mid_shuffle(widget)
    at_rest = shown(widget, "fetched pair").count()
    widget.get_by_role("button", name="Pause").dispatch_event("click")
    assert shown(widget, "fetched pair").count() > at_rest
    card = shown(widget, "fetched pair").last
    box, key = card.bounding_box(), card.get_attribute("data-key")
    widget.get_by_role("button", name="Play").dispatch_event("click")
    widget.page.clock.run_for(40)
    widget.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(widget.get_by_label("Follow")).to_have_value(key)


def test_markup_in_keys_stays_text_in_jupyterlab_and_in_the_stages_tables(lab):
    widget = lab.show(f"""
        job = mrlab.Job(lambda key, line: [(line, line)], lambda key, lines: [(key, list(lines))])
        run = mrlab.run(job, {EVIL})
        display(run.map.records(), run.reduce.records(), mrlab.widgets.Shuffle(run))
    """)
    seek(widget, "end")
    assert sorted(tips(shown(widget, "key"))) == sorted(map(repr, EVIL))
    tables = lab.page.locator(".jp-OutputArea .jp-RenderedHTML:has(table)")
    expect(tables).to_have_count(2)
    for table in tables.all():
        for text in EVIL:
            expect(table).to_contain_text(text)
    assert tables.locator("script, img").count() == widget.locator("script, img").count() == 0


def test_markup_in_keys_stays_text(saved):
    widget = saved(Shuffle(trace_of("markup")))
    seek(widget, "end")
    assert sorted(tips(shown(widget, "key"))) == sorted(map(repr, EVIL))
    for text in EVIL:
        widget.get_by_label("Follow").select_option(label=repr(text))
        expect(widget.locator(".shuffle-story")).to_contain_text(text)
    expect(widget.locator(".mr-title")).to_contain_text(EVIL[0])
    assert EVIL[0] in widget.page.title()
    assert widget.locator("script, img").count() == 0


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("word count", "mapreduce"),
        ("odd keys", "mapreduce"),
        ("long values", "mapreduce"),
        ("streaming", "mapreduce"),
        ("big grep", "mapreduce"),
        ("crowd", "census"),
        ("big, combined", "census"),
    ],
)
def test_no_text_overlaps_or_is_clipped_at_any_step(saved, name, labels):
    shuffle = Shuffle(trace_of(name), labels=labels)
    widget = saved(shuffle, width=900)
    for step in range(len(shuffle._scene["films"][labels]["steps"])):
        seek(widget, step)
        assert text_faults(widget) == [], step

"""Shuffle's films, without a browser: are they true to the run, and does everything fit?"""

import base64
import json
import re
from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import pytest

import mrlab
from mrlab import Job, MrlabError, faults, gfs
from mrlab.widgets import Shuffle
from tests.jobs import COUNTS, LINES, WORD_COUNT, total, words
from tests.widgets.shuffle_runs import MANY, RUNS, SECONDARY_SORT, trace_of

pytestmark = pytest.mark.xdist_group("browser")  # to share the runs with the browser tests


def film_of(name, labels="mapreduce"):
    return Shuffle(trace_of(name))._scene["films"][labels]


def on_show(film, kind=None, *, after=None):
    """The sprites that can be seen when a chapter's first step, or the film, has ended."""
    chapters = [step["chapter"] for step in film["steps"]]
    time = chapters.index(after) if isinstance(after, str) else after
    seen = []
    for sprite in film["sprites"]:
        _, x, y, opacity, _ = [p for p in sprite["track"] if time is None or p[0] <= time][-1]
        if opacity and kind in (None, sprite["kind"]):
            seen.append(sprite | {"x": x, "y": y})
    return seen


def says(sprites):
    return [" ".join(text for _, _, text in sprite["shapes"] if text) for sprite in sprites]


def tips(sprites):
    return [sprite["tip"] for sprite in sprites]


def corners(sprite):
    rect = sprite["shapes"][0][1]
    height = rect.get("height", 20)
    return (
        sprite["x"],
        sprite["y"],
        sprite["x"] + (sprite["width"] or rect["width"]),
        sprite["y"] + height,
    )


def within(card, panel):
    (left, top, right, bottom), frame = corners(card), corners(panel)
    return frame[0] <= left and frame[1] + 20 <= top and right <= frame[2] and bottom <= frame[3]


def in_panel(film, name, kind, **when):
    [panel] = [p for p in on_show(film, "panel") if says([p]) == [name]]
    cards = [card for card in on_show(film, kind, **when) if within(card, panel)]
    return sorted(cards, key=lambda card: (card["x"], card["y"]))


def test_each_stage_shows_the_records_that_the_run_has():
    run = mrlab.run(WORD_COUNT, LINES, splits=2)
    film = Shuffle(run)._scene["films"]["mapreduce"]
    assert tips(on_show(film, "record")) == [repr(pair) for pair in enumerate(LINES, 1)]
    emitted = [repr((word, 1)) for line in LINES for word in line.split()]
    assert Counter(tips(on_show(film, "pair", after="Partition"))) == Counter(emitted)
    for m, half in enumerate([LINES[:4], LINES[4:]]):
        combined = Counter(" ".join(half).split()).items()
        assert set(tips(in_panel(film, f"map-{m}", "combined pair"))) == set(map(repr, combined))
    for r in range(4):
        mine = sorted(word for word in COUNTS if mrlab.partitioners.hash_partition(word, 4) == r)
        cards = in_panel(film, f"reduce-{r}", "fetched pair", after="Sort")
        assert len(cards) == sum(row[r] for row in run.shuffle.matrix)
        assert tips(cards) == sorted(tips(cards), key=lambda tip: tip.split(",")[0])
        assert says(in_panel(film, f"reduce-{r}", "key")) == [f"{r} {word}" for word in mine]
        assert says(in_panel(film, f"part {r}", "output")) == [f"{w} {COUNTS[w]}" for w in mine]
    assert not on_show(film, "note") and not film["dots"]


def test_nothing_crosses_while_the_barrier_stands():
    film = film_of("no combiner")
    assert len(on_show(film, "done", after="Barrier")) == 4
    assert on_show(film, "barrier", after="Barrier")
    assert not on_show(film, "fetched pair", after="Barrier")
    assert not on_show(film, "barrier", after="Shuffle")
    assert len(on_show(film, "fetched pair", after="Shuffle")) == 18


@pytest.mark.parametrize("name", RUNS)
def test_whatever_the_job_cards_rest_in_a_panel_and_apart(name):
    film = film_of(name)
    panels = on_show(film, "panel")
    for step in range(len(film["steps"])):
        cards = [sprite for sprite in on_show(film, after=step) if sprite["width"]]
        for card in cards:
            assert any(within(card, panel) for panel in panels), (step, card["tip"])
        for a, b in combinations(map(corners, cards), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (step, a, b)
    for sprite in film["sprites"]:
        times = [pose[0] for pose in sprite["track"]]
        assert times == sorted(times)
    assert film["size"][1] <= 680


@pytest.mark.parametrize("name", RUNS)
def test_whatever_the_job_the_counts_add_up_to_its_counters(name):
    film, counters = film_of(name), Counter(trace_of(name).about["counters"])
    combined = trace_of(name).about["combiner"]
    for kind, counter in {
        "read": "map_input_records",
        **({"sent": "spilled_records"} if combined else {"emitted": "map_output_records"}),
        "fetched": "reduce_input_records",
        "written": "reduce_output_records",
    }.items():
        drawn = sum(int(text.split()[0].replace(",", "")) for text in says(on_show(film, kind)))
        assert drawn == counters[counter]
    flows = [re.search(r": ([\d,]+) pair", tip)[1] for tip in tips(on_show(film, "flow"))]
    assert sum(int(n.replace(",", "")) for n in flows) == counters["reduce_input_records"]


@pytest.mark.parametrize("name", RUNS)
def test_whatever_the_job_the_still_is_small_and_well_formed(name):
    widget = Shuffle(trace_of(name))
    html = widget._repr_mimebundle_()[0]["text/html"]
    picture = ElementTree.fromstring(base64.b64decode(re.search(r"base64,([^\"]+)", html)[1]))
    assert len(html) < 25_000
    assert "map-0" in picture.itertext()
    assert not [node for node in picture.iter() if node.tag.endswith(("script", "img"))]
    assert len(json.dumps(widget.get_state())) < 1_000_000


def test_a_big_run_owns_up_to_its_sample_and_sizes_its_flows_exactly():
    film, matrix = film_of("big"), trace_of("big").about["matrix"]
    [note] = says(on_show(film, "note"))
    assert f"of 6,000 records and {len(on_show(film, 'pair'))} of 24,000 pairs" in note
    counts = [n for row in matrix for n in row]
    thick = [
        float(re.search(r"v([\d.]+)", f["shapes"][0][1]["d"])[1]) for f in on_show(film, "flow")
    ]
    assert [t / sum(thick) for t in thick] == pytest.approx([n / 24_000 for n in counts], abs=1e-4)
    assert sum(flow["count"] for flow in film["dots"]) == pytest.approx(300, abs=6)
    the = [key["text"] for key in film["keys"]].index("'the'")
    mine = [sprite for sprite in on_show(film) if sprite["groups"] == [the]]
    values = [sprite for sprite in mine if sprite["kind"] == "value"]
    assert f"+{2 * len(MANY) - len(values):,}" in says(mine)
    assert "('the', 12000)" in tips(mine)


def test_the_speeches_fit_and_feature_their_commonest_word():
    widget = Shuffle(mrlab.run(WORD_COUNT, mrlab.datasets.speeches()))
    assert len(json.dumps(widget.get_state())) < 1_000_000
    assert "('the', 167669)" in tips(on_show(widget._scene["films"]["mapreduce"], "output"))


def test_with_a_group_key_values_line_up_under_the_first_key():
    film = film_of("group_key")
    outputs = mrlab.reference.run(SECONDARY_SORT, list(enumerate(LINES, 1)), splits=2)
    assert sorted(tips(on_show(film, "key"))) == sorted(repr(key) for key, _ in outputs)
    for key, values in outputs:
        number = [k["text"] for k in film["keys"]].index(repr(key))
        drawn = [card for card in on_show(film, "value") if card["groups"] == [number]]
        assert says(drawn) == values[: len(drawn)] and len(drawn) > 0


def test_pairs_from_close_come_after_the_last_record():
    film = film_of("close")
    captions = [step["caption"] for step in film["steps"]]
    closing = next(n for n, caption in enumerate(captions) if "held back" in caption)
    assert "emits nothing yet" in captions[1]
    assert not on_show(film, "emitted pair", after=closing - 1)
    assert len(on_show(film, "emitted pair", after=closing)) == 14
    assert len(on_show(film, "output")) == 4


def test_idle_reducers_dropped_keys_and_bad_records_are_explained():
    idle = [sum(column) for column in zip(*trace_of("odd keys").about["matrix"], strict=True)]
    assert says(on_show(film_of("odd keys"), "remark")) == ["nothing came"] * idle.count(0) != []
    stories = {key["text"]: key["story"] for key in film_of("dropping combiner")["keys"]}
    assert "no reducer sees it" in stories["'green'"]
    assert any("Skipped as bad: 6 records" in step["caption"] for step in film_of("crowd")["steps"])


def test_a_map_only_job_has_no_shuffle():
    film = film_of("map-only")
    assert [step["chapter"] for step in film["steps"] if step["chapter"]] == ["Input", "Map"]
    assert len(on_show(film, "emitted pair")) == 18
    assert repr(Shuffle(trace_of("map-only"))).endswith("8 records in, nothing shuffled, 18 out>")


def test_a_string_keeps_its_quotes_if_it_could_pass_for_something_else():
    cards = {text.partition(" ")[2] for text in says(on_show(film_of("odd keys"), "pair"))}
    assert {"'1' 1", "1 '1'", "None 1.5", "'' ''"} <= cards


@pytest.mark.parametrize("name", ["word count", "close", "crowd", "map-only", "group_key"])
def test_the_census_is_told_without_jargon(name):
    film = film_of(name, "census")
    told = [step["caption"] for step in film["steps"]] + [key["story"] for key in film["keys"]]
    text = " ".join(told + says(film["sprites"]))
    assert not re.findall(r"\b(?:map|reduc|partition|combiner|record|split|pair|key|emit)\w*", text)
    assert "clerk 0" in text and "forms" in text


def test_a_saved_trace_and_a_run_with_faults_give_the_same_picture(tmp_path):
    troubled = mrlab.start(WORD_COUNT, LINES, splits=2, faults=[faults.Fail("map-1", 1)])
    first = Shuffle(troubled)  # which waits for it
    trace_of("word count").save(tmp_path / "trace.json")
    second = Shuffle(mrlab.Trace.load(tmp_path / "trace.json"))
    assert (first._scene, first._still()) == (second._scene, second._still())
    assert repr(first) == "<Shuffle of 'word count': 8 records in, 14 pairs shuffled, 9 out>"


def test_what_cannot_be_shown_is_refused_with_advice():
    paused = mrlab.start(Job(words, total), LINES, pause_after="map").wait()
    for thing, advice in [
        (WORD_COUNT, r"Try Shuffle\(mrlab.run"),
        (gfs.FileSystem(), r"Try Gfs\("),
        (mrlab.Trace("simulation"), "plots.timeline"),
        (paused, r"run.resume\(\)"),
    ]:
        with pytest.raises(MrlabError, match=advice):
            Shuffle(thing)
    paused.cancel()
    with pytest.raises(MrlabError, match="'cancelled'"):
        Shuffle(paused)
    with pytest.raises(MrlabError, match="Did you mean 'census'"):
        Shuffle(trace_of("word count"), labels="censu")
    with pytest.raises(MrlabError, match="Choose another path"):
        Shuffle(trace_of("word count")).save_html("no/such/folder/page.html")

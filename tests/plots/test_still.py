import base64
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from mrlab import gfs, plots
from mrlab.simulation import Workload, simulate
from mrlab.trace import Event

TAG = "<script>$x$</script>"
SVG = "{http://www.w3.org/2000/svg}"


def still(figure):
    [picture] = re.findall(r'base64,([^"]+)', figure._repr_mimebundle_()["text/html"])
    return ElementTree.fromstring(base64.b64decode(picture))


def texts(figure):
    return [text.text for text in still(figure).iter(f"{SVG}text")]


@pytest.mark.parametrize(
    "draw",
    [
        plots.timeline,
        plots.shuffle_matrix,
        plots.dataflow,
        lambda run: plots.rates({TAG: run}),
        lambda run: plots.compare({TAG: run}),
        lambda run: plots.lines({TAG: {1: 1}, "other": {1: 2}}, x=TAG, y=TAG),
        lambda run: plots.gfs_throughput({TAG: gfs.throughput("append", clients=1, megabytes=4)}),
    ],
)
def test_users_words_stay_text(runs, draw):
    figure = draw(runs["plain"])
    shown = figure._repr_mimebundle_()
    assert not re.search(r"</?script|\$", json.dumps(shown["application/vnd.plotly.v1+json"]))
    assert "<script" not in shown["text/html"]
    assert any(TAG in text for text in texts(figure))


@pytest.mark.parametrize("name", ["plain", "wide", "killed", "map-only", "empty"])
def test_any_run_has_a_small_still(runs, name):
    shuffles = [plots.shuffle_matrix, plots.reducer_load] * (name != "map-only")
    for plot in [plots.timeline, plots.dataflow, plots.rates, *shuffles]:
        figure = plot(runs[name])
        assert texts(figure)[0] in repr(figure)
        assert len(json.dumps(figure._repr_mimebundle_())) < 40_000


def test_the_still_has_the_matrixs_numbers(runs):
    cells = [str(n) for row in runs["plain"].shuffle.matrix for n in row]
    assert texts(plots.shuffle_matrix(runs["plain"]))[-len(cells) :] == cells


def test_the_stills_bars_are_in_proportion_and_follow_a_change_to_the_figure():
    figure = plots.compare({"a": 100, "b": 25}).update_layout(title="Mine")
    [bars] = [path for path in still(figure).iter(f"{SVG}path") if "z" in path.get("d")]
    a, b = (float(x1) - float(x0) for x0, x1 in re.findall(r"M(\S+) \S+?H(\S+?)V", bars.get("d")))
    assert a == pytest.approx(4 * b, abs=0.5)
    assert texts(figure)[0] == "Mine"


def test_a_logarithmic_axis_between_two_powers_of_ten_has_numbers():
    assert {"20", "40", "80"} <= set(texts(plots.lines({"a": {1: 20, 2: 80}}, log="y")))


def test_an_axis_of_negative_numbers_reaches_zero_as_plotlys_does():
    assert texts(plots.lines({"a": {1: -50, 2: -40}})).count("0") == 2


def test_a_figure_with_marks_that_only_plotly_draws_has_no_still():
    shown = plots.compare({"a": 1}).add_pie(values=[1, 2])._repr_mimebundle_()
    assert shown.keys() == {"application/vnd.plotly.v1+json", "text/plain"}


@pytest.mark.parametrize(
    ("renderer", "html"),
    [
        ("colab", "Plotly.newPlot"),
        ("notebook_connected", "Plotly.newPlot"),
        ("plotly_mimetype", "<img"),
        ("plotly_mimetype+notebook", "<img"),
        ("vscode", "<img"),
    ],
)
def test_a_notebook_that_needs_its_own_renderer_gets_it(renderer, html, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr("IPython.display.display_html", lambda *args, **options: None)
    monkeypatch.setattr("plotly.io.renderers.default", renderer)
    plots.compare({"a": 1})._ipython_display_()
    [bundle] = shown
    assert html in bundle["text/html"]


def test_a_line_that_is_added_is_drawn_in_the_still_at_its_value():
    figure = plots.lines({"a": {1: 1, 10: 2, 100: 3}}, log="x")
    figure.add_vline(x=10, line_color="red", annotation_text="ten", annotation_x=1)
    picture = still(figure)
    [line] = [path.get("d") for path in picture.iter(f"{SVG}path") if path.get("stroke") == "red"]
    places = {text.text: float(text.get("x")) for text in picture.iter(f"{SVG}text")}
    assert float(line[1:].split()[0]) == pytest.approx(places["10"], abs=1)
    assert places["ten"] == places["10"]


def test_a_timeline_leaves_out_a_pause():
    trace = simulate(Workload(maps=4, reduces=0), machines=2)
    middle = trace.attempts[-1].end
    paused = [Event(middle, "job_paused", ""), Event(middle + 600, "resumed", "")]
    late = replace(trace.attempts[0], start=middle + 600, end=middle + 610)
    events = [*trace.events, *paused, Event(middle + 610, "done", "")]
    figure = plots.timeline(replace(trace, events=events, attempts=[*trace.attempts, late]))
    assert figure.layout.xaxis.range[1] == pytest.approx((middle + 10) * 1.02, rel=0.001)
    assert max(figure.data[0].base) == pytest.approx(middle, rel=0.001)
    assert "seconds, without pauses" in texts(figure)

"""Plots in JupyterLab. They are tested here so as to share the widgets' browser."""

from io import BytesIO
from itertools import combinations

import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")

TAG = "<script>$x$</script>"


def show(lab, code):
    lab.clear()
    lab.run(code)
    figure = lab.page.locator(".js-plotly-plot")
    expect(figure.locator(".gtitle")).to_be_visible()
    return figure


def test_a_real_runs_figures_are_drawn_and_its_name_stays_text(lab):
    lab.run(f"""
        from mrlab import plots
        job = mrlab.Job(lambda key, line: [(word, 1) for word in line.split()],
                        lambda word, ones: [(word, sum(ones))], name={TAG!r})
        run = mrlab.run(job, ["<script> a b", "a </script>", "c a"], splits=3)
    """)
    matrix = lab.value("[list(row) for row in run.shuffle.matrix]")
    figure = show(lab, "plots.shuffle_matrix(run)")
    expect(figure.locator(".heatmap-label")).to_have_text([str(n) for row in matrix for n in row])
    expect(figure.locator(".gtitle")).to_contain_text(TAG)
    assert figure.locator("script").count() == 0

    loads = [str(sum(column)) for column in zip(*matrix, strict=True)]
    expect(show(lab, "plots.reducer_load(run)").locator(".bartext")).to_have_text(loads)
    nodes = show(lab, "plots.dataflow(run)").locator(".annotation-text").all_text_contents()
    assert sorted(nodes) == lab.value("sorted(run.graph())")


def test_a_timeline_has_a_bar_for_each_attempt_and_none_covers_another(lab):
    figure = show(
        lab,
        """
        from mrlab.simulation import Outage, Workload, simulate
        faults = [Outage(at=15, machines=2)]
        trace = simulate(Workload(maps=24, reduces=4), machines=8, faults=faults)
        mrlab.plots.timeline(trace)
        """,
    )
    bars = figure.locator(".barlayer .point path").evaluate_all(
        "bars => bars.map((bar) => bar.getBoundingClientRect().toJSON())"
    )
    assert len(bars) == lab.value("len(trace.attempts)")
    for a, b in combinations(bars, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 1


def test_a_log_axis_has_whole_numbers_and_the_figure_follows_the_theme(lab):
    def brightness(element):
        return ImageStat.Stat(Image.open(BytesIO(element.screenshot())).convert("L")).median[0]

    figure = show(lab, "shown = mrlab.plots.lines({'a': {4: 121, 512: 170}}, log='x'); shown")
    ticks = ["5", "10", "20", "50", "100", "200", "500"]
    assert figure.locator(".xtick text").all_text_contents() == ticks
    lab.run("display({'text/html': shown._repr_mimebundle_()['text/html']}, raw=True)")
    pictures = [figure, lab.page.locator("img.mrlab-still")]
    assert min(map(brightness, pictures)) > 240
    lab.theme("Dark")
    try:
        assert [brightness(picture) < 40 for picture in pictures] == [True, True]
    finally:
        lab.theme("Light")

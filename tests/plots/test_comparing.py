import pandas
import pytest

from mrlab import MrlabError, gfs, plots
from mrlab.gfs.extras.microbenchmarks import Rate


def test_bars_are_the_runs_own_measures(runs):
    pair = {name: runs[name] for name in ("plain", "killed")}
    figure = plots.compare(pair, measure=["seconds", "attempts", "map_output_records"])
    assert list(figure.layout.yaxis.ticktext) == list(pair)
    assert [list(mark.x) for mark in figure.data] == [
        [run.trace.duration for run in pair.values()],
        [len(run.trace.attempts) for run in pair.values()],
        [run.counters["map_output_records"] for run in pair.values()],
    ]


def test_the_summary_leaves_out_what_the_clock_decides(runs, simulation):
    assert repr(plots.compare({"real": runs["plain"]})) == "<Figure: Seconds>"
    assert f"a: {len(simulation.attempts)}" in repr(
        plots.compare({"a": simulation}, measure="attempts")
    )


@pytest.mark.parametrize("form", [dict, list, lambda pairs: pandas.Series(dict(pairs))])
def test_a_curve_is_its_points(form):
    figure = plots.lines({"speed-up": form([(1, 1.0), (2, 1.9)])}, log="x")
    assert (figure.data[0].x, figure.data[0].y) == ((1, 2), (1.0, 1.9))
    assert figure.layout.xaxis.type == "log"


def test_throughput_is_what_was_measured_under_its_limit():
    rates = gfs.throughput("append", clients=[2, 1], megabytes=4)
    measured, limit = plots.gfs_throughput(rates).data
    assert measured.x == limit.x == (1, 2)
    assert measured.y == pytest.approx([rate.mb_a_second for rate in rates[::-1]], rel=1e-4)
    assert limit.y == (12.5, 12.5)


def test_the_limit_bends_where_ten_clients_fill_the_link_between_the_switches():
    _, limit = plots.gfs_throughput([Rate(1, 10, 12.5), Rate(16, 94, 125)]).data
    assert list(zip(limit.x, limit.y, strict=True)) == [(1, 12.5), (10, 125), (16, 125)]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("plots.compare([run, run])", "a dict with a label"),
        ("plots.compare({'a': run}, measure='map_output_record')", "Did you mean"),
        ("plots.compare({'a': 'fast'})", "needs a run or its trace"),
        ("plots.compare({'a': 1}, measure=[])", "one to three"),
        ("plots.lines({'a': [1, 2, 3]})", "It must be numbers"),
        ("plots.lines({'a': {1: float('nan')}})", "It must be numbers"),
        ("plots.lines({'a': {1: 1}}, log='z')", "log must be"),
        ("plots.lines({n: {1: 1} for n in range(9)})", "room for 8"),
        ("plots.gfs_throughput(run)", r"what gfs\.throughput returns"),
        ("plots.timeline(gfs.FileSystem())", "needs a run or its trace"),
        ("plots.timeline(run, workers=0)", "whole number"),
        ("plots.dataflow(run.trace)", r"run\.graph\(\)"),
    ],
)
def test_a_bad_call_is_explained(runs, call, words):
    with pytest.raises(MrlabError, match=words):
        eval(call, {"plots": plots, "gfs": gfs, "run": runs["plain"]})

from itertools import accumulate, pairwise

import pytest

from mrlab import MrlabError, plots
from mrlab.policies import NoBackups
from mrlab.simulation import Workload, simulate


def bars(figure):
    """Each bar's row, start, end, worker, hover text and legend entry."""
    rows = list(accumulate(figure.layout.yaxis.ticktext, lambda above, name: name or above))
    return [
        (row, start, start + length, rows[row], text, mark.name)
        for mark in figure.select_traces({"type": "bar"})
        for row, start, length, text in zip(mark.y, mark.base, mark.x, mark.hovertext, strict=True)
    ]


def areas(figure):
    # The first point is half a slice from the start.
    return [sum(mark.y) * 2 * mark.x[0] for mark in figure.data if mark.fill]


def test_every_attempt_has_a_bar_on_its_workers_row(runs):
    trace = runs["killed"].trace
    figure = plots.timeline(runs["killed"])
    drawn = {(worker, text): (start, end) for _, start, end, worker, text, _ in bars(figure)}
    assert len(bars(figure)) == len(trace.attempts)
    for a in trace.attempts:
        text = f"{a.task}: {a.outcome.replace('_', ' ')}"
        assert drawn[a.worker, text] == pytest.approx((a.start, a.end), rel=1e-3)
    lost = [text for *_, text, name in bars(figure) if name == "output lost"]
    assert lost == ["map-1: output lost", "map-3: output lost"]
    [cross] = figure.select_traces({"name": "worker lost"})
    [death] = [event for event in trace.events if event.kind == "worker_down"]
    assert figure.layout.yaxis.ticktext[cross.y[0]] == death.details["worker"]


def test_no_reduce_of_a_real_run_starts_before_the_drawn_barrier(runs):
    figure = plots.timeline(runs["plain"])
    [barrier] = figure.select_traces({"name": "all maps done"})
    for _, start, end, *_, name in bars(figure):
        assert end <= barrier.x[0] * 1.001 if name == "map" else start >= barrier.x[0] * 0.999


def test_a_big_cluster_shows_the_machine_that_finished_last_and_no_bars_overlap(simulation):
    figure = plots.timeline(simulation, workers=6)
    shown = set(figure.layout.yaxis.ticktext) - {""}
    assert len(shown) == 6
    assert "6 of 30 workers" in repr(figure)
    assert max(end for _, _, end, *_ in bars(figure)) == pytest.approx(simulation.duration, 1e-3)
    assert len(bars(figure)) == sum(attempt.worker in shown for attempt in simulation.attempts)
    for (row, _, end, *_), (next_row, start, *_) in pairwise(sorted(bars(figure))):
        assert row != next_row or end <= start * 1.001


def test_several_jobs_are_told_apart_by_colour_and_pattern():
    jobs = [
        Workload(maps=6, reduces=1, name="big"),
        Workload(maps=2, reduces=1, name="small", arrival=1),
    ]
    big, small = plots.timeline(simulate(jobs, machines=3, backups=NoBackups())).data
    assert [(mark.name, len(mark.x)) for mark in (big, small)] == [("big", 6 + 1), ("small", 2 + 1)]
    assert big.marker.color != small.marker.color
    assert big.marker.pattern.shape != small.marker.pattern.shape


def test_the_area_under_a_rate_is_what_was_moved(runs, workload):
    figure = plots.rates(simulate(workload, machines=10, backups=NoBackups()))
    sizes = workload.input_bytes, workload.shuffle_bytes, workload.output_bytes
    megabytes = [size / 1e6 for size in sizes]
    assert areas(figure) == pytest.approx(megabytes, rel=1e-3)
    run = runs["plain"]
    records = [run.map.records_in, run.shuffle.records_out, len(run.output)]
    assert areas(plots.rates(run)) == pytest.approx(records, rel=1e-3)


def test_runs_side_by_side_share_their_scales(simulation, workload):
    layout = plots.rates({"a": simulation, "b": simulate(workload, machines=5)}).layout
    assert layout.yaxis.range == layout.yaxis4.range
    assert layout.xaxis3.range == layout.xaxis6.range


def test_rates_that_cannot_be_drawn_are_explained(runs, simulation):
    with pytest.raises(MrlabError, match="each kind by itself"):
        plots.rates({"real": runs["plain"], "simulated": simulation})
    with pytest.raises(MrlabError, match="input_bytes"):
        plots.rates(simulate(Workload(maps=2), machines=2))

from collections import Counter

import pytest

from mrlab import MrlabError, plots
from mrlab.trace import Trace
from tests.jobs import LINES

WORDS = " ".join([*LINES, "<script> </script>"]).split()


def test_the_matrix_is_the_runs_own(runs, tmp_path):
    run = runs["plain"]
    run.trace.save(tmp_path / "trace.json")
    for source in (run, Trace.load(tmp_path / "trace.json")):
        [cells] = plots.shuffle_matrix(source).data
        assert [list(row) for row in cells.z] == [list(row) for row in run.shuffle.matrix]
    [cells] = plots.shuffle_matrix(run, measure="bytes").data
    assert sum(map(sum, cells.z)) == run.counters["reduce_shuffle_bytes"]


def test_each_reducers_load_is_the_words_that_belong_to_it(runs):
    loads = Counter(len(word) % 8 for word in WORDS)
    figure = plots.reducer_load(runs["plain"])
    even, bars = figure.data
    assert list(bars.y) == [loads[r] for r in range(8)]
    assert 0 in bars.y
    assert even.y[0] == len(WORDS) / 8
    assert f"{max(loads.values()) * 8 / len(WORDS):.2f} times the mean" in repr(figure)


def test_a_job_with_no_input_has_no_skew(runs):
    assert "nothing was sent" in repr(plots.reducer_load(runs["empty"]))


def test_the_dataflow_has_every_node_and_edge_of_the_graph(runs):
    graph = runs["plain"].graph()
    figure = plots.dataflow(runs["plain"])
    at = {(note.x, note.y): note.text for note in figure.layout.annotations}
    assert sorted(at.values()) == sorted(graph)
    widths = {}
    for mark in figure.data[:-1]:
        ends = [at[place] for place in zip(mark.x, mark.y, strict=True) if place in at]
        widths |= dict.fromkeys(zip(ends[::2], ends[1::2], strict=True), mark.line.width)
    records = {(a, b): n for a, b, n in graph.edges(data="records") if n}
    assert widths.keys() == records.keys()
    assert [widths[edge] for edge in sorted(records, key=records.get)] == sorted(widths.values())
    assert figure.to_json() == plots.dataflow(graph).to_json()


def test_a_reducer_that_gets_nothing_keeps_its_place_in_the_dataflow(runs):
    notes = sorted(plots.dataflow(runs["plain"]).layout.annotations, key=lambda note: note.y)
    reducers = [note.text for note in notes if note.text.startswith("reduce")]
    assert reducers == [f"reduce-{r}" for r in range(8)]


def test_a_wide_dataflow_folds_nodes_and_keeps_its_totals(runs):
    figure = plots.dataflow(runs["wide"])
    assert "+3 reduces" in [note.text for note in figure.layout.annotations]
    totals = 3 * (len(LINES) + 1), 3 * len(WORDS), len(set(WORDS))
    assert list(figure.layout.xaxis.ticktext) == [f"{total} records" for total in totals]


def test_a_map_only_job_flows_from_its_maps_to_its_output(runs):
    assert f"(9 to {len(WORDS)} records)" in repr(plots.dataflow(runs["map-only"]))


@pytest.mark.parametrize("plot", [plots.shuffle_matrix, plots.reducer_load])
def test_what_has_no_shuffle_is_explained(plot, runs, simulation):
    with pytest.raises(MrlabError, match="map-only"):
        plot(runs["map-only"])
    with pytest.raises(MrlabError, match="a simulation has none"):
        plot(simulation)
    with pytest.raises(MrlabError, match='"records" or "bytes"'):
        plot(runs["plain"], measure="keys")

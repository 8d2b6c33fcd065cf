"""The model answers must pass `check`, with not so much as a note."""

import pytest

from mrlab import algorithms, datasets, named, reference
from mrlab.algorithms import common, graphs, indexing, ranking, sorting
from mrlab.checking import check
from tests.algorithms.helpers import speeches
from tests.checking.conftest import compiled_once  # noqa: F401


def cases():
    """Each job with real data. Later jobs of a driver get what the earlier ones gave."""
    a, text = algorithms, [(key, line[:60]) for key, line in speeches()[::5]]
    weather, routes = datasets.weather().head(200), datasets.routes().head(150)
    airports = [pair for pair in datasets.airports() if "AB" < pair[1]["iata"] < "AM"]
    count, on = a.word_count(method="plain"), {"left_on": "iata", "right_on": "origin"}
    salted = a.salted(count, ["the"])
    frequencies = indexing.term_frequencies(indexing.file_or_key, common.split_words, 4)
    edges = a.adjacency_lists(source="origin", target="destination", weight="count")
    graph = reference.run(edges, routes)
    start, hop = graphs.start_from("ABE", 4), graphs.one_hop(True, 4)
    reached = reference.run(hop, reference.run(start, graph))
    follow, unranked = ranking.follow_links(len(graph), 4), ranking.unranked(4)
    linked = reference.run(unranked, graph)
    files = sorted({name for (name, _), _ in text})
    return [
        *((a.word_count(method=m), text) for m in ("plain", "combiner", "in-mapper")),
        *((a.cooccurrence(method=m), text) for m in ("pairs", "stripes")),
        *((a.inverted_index(method=m, documents=files), text) for m in ("baseline", "scalable")),
        (a.grep("the"), text),
        (a.relative_frequency(), text),
        (salted, text),
        (a.unsalt(count), reference.run(salted, text)),
        (frequencies, text),
        (indexing.weights(len(files), 4), reference.run(frequencies, text)),
        (a.mean(of="temp", by="hour"), weather),
        (a.top_k(5, by="wind_speed"), weather),
        (a.secondary_sort(group="day", by="temp", value="hour"), weather),
        (sorting.in_total_order(weather, "temp", 4), weather),
        (a.reduce_side_join(a="iata", r="origin"), named(a=airports, r=routes)),
        (a.memory_join(airports, **on), routes),
        (a.map_side_join(airports, **on), routes),
        (edges, routes),
        (start, graph),
        (hop, reached),
        (unranked, graph),
        (follow, linked),
        (ranking.jump(len(graph), 0.1, 0.85), reference.run(follow, linked)),
    ]


@pytest.fixture(scope="module")
def all_cases():
    return cases()


@pytest.mark.parametrize("number", range(26))
def test_no_false_alarm(all_cases, number):
    assert len(all_cases) == 26
    report = check(*all_cases[number])
    assert report.ok and not report.notes, report
    assert "gave no output" not in repr(report)

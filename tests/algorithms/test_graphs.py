from math import inf

import networkx
import pytest

import mrlab
from mrlab import algorithms, datasets
from tests.algorithms.helpers import CHAIN, LINKS, WEIGHTED, in_order


@pytest.fixture(scope="module")
def flights():
    job = algorithms.adjacency_lists(source="origin", target="destination", weight="count")
    return mrlab.run(job, datasets.routes())


@pytest.fixture(scope="module")
def oracle():
    frame = datasets.routes().to_frame()
    return networkx.from_pandas_edgelist(frame, "origin", "destination", "count", networkx.DiGraph)


def each_round(chain, field):
    return [[state[field] for state in in_order(run.to_dict())] for run in chain.rounds]


def test_hops_on_the_real_routes(flights, oracle):
    hops = dict.fromkeys(oracle, inf) | networkx.single_source_shortest_path_length(oracle, "ABE")
    assert algorithms.breadth_first(flights, "ABE").to_dict() == hops


def test_shortest_paths_on_the_real_routes(flights, oracle):
    lengths = networkx.single_source_dijkstra_path_length(oracle, "ATL", weight="count")
    chain = algorithms.shortest_paths(flights, "ATL", partitions=2, splits=2)
    assert chain.to_dict() == dict.fromkeys(oracle, inf) | lengths


def test_pagerank_on_the_real_routes_loses_no_rank(flights, oracle):
    chain = algorithms.pagerank(flights, tolerance=1e-5, partitions=1, splits=1)
    assert chain.converged
    expected = networkx.pagerank(oracle, weight=None, tol=1e-12, max_iter=500)
    assert chain.to_dict() == pytest.approx(expected, abs=1e-5)
    assert chain.runs[1].counters["dangling"] == pytest.approx(2 / 305)
    assert all(sum(ranks) == pytest.approx(1) for ranks in each_round(chain, "rank"))


def test_the_books_shortest_paths_round_by_round():
    chain = algorithms.shortest_paths(WEIGHTED, 1, faults=[mrlab.faults.Fail("reduce-1", 1)])
    final = [0, 8, 5, 9, 7]
    assert each_round(chain, "distance") == [[0, 10, 5, inf, inf], [0, 8, 5, 11, 7], final, final]
    assert [run.counters["changed"] for run in chain.rounds] == [2, 3, 1, 0]
    assert [run.counters["num_failed_reduces"] for run in chain.rounds] == [1] * 4
    assert repr(chain).startswith("6 runs, 4 rounds\n")


def test_the_books_worst_case():
    rounds = each_round(algorithms.shortest_paths(CHAIN, 1, partitions=1, splits=1), "distance")
    assert [distances[5] for distances in rounds[3:5]] == [10, 5]
    assert rounds[7:] == [list(range(9))] * 2


def test_the_books_pagerank_round_by_round():
    chain = algorithms.pagerank(LINKS, damping=1, max_rounds=2)
    first, second = each_round(chain, "rank")
    assert first == pytest.approx([1 / 15, 1 / 6, 1 / 6, 3 / 10, 3 / 10])
    assert second == pytest.approx([1 / 10, 2 / 15, 11 / 60, 1 / 5, 23 / 60])
    assert not chain.converged and "max_rounds" in chain._repr_html_()


def test_only_the_answer_goes_to_the_output_folder(tmp_path):
    graph = networkx.path_graph(3)
    graph.add_node("alone")
    algorithms.breadth_first(graph, 2, output=tmp_path / "hops")
    assert dict(mrlab.read_parts(tmp_path / "hops")) == {0: 2, 1: 1, 2: 0, "alone": inf}
    with pytest.raises(mrlab.InputError, match="already exists"):
        algorithms.breadth_first(graph, 2, output=tmp_path / "hops")


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: algorithms.breadth_first(LINKS, "1"), "no node '1'"),
        (lambda: algorithms.shortest_paths({1: {2: 1}, 2: {1: -2}}, 1), "cycle"),
        (lambda: algorithms.pagerank(datasets.routes().head(1)), "adjacency_lists"),
        (lambda: algorithms.pagerank({}), "no nodes"),
        (lambda: algorithms.pagerank(LINKS, damping=85), "such as 0.85"),
        (lambda: algorithms.pagerank(LINKS, checkpoint="saved"), "one run"),
    ],
)
def test_slips_are_explained(slip, message):
    with pytest.raises(mrlab.MrlabError, match=message):
        slip()

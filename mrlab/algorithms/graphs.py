"""Parallel breadth-first search (chapter 5.2): one job for each hop, until nothing changes.

A graph is pairs of `(node, [neighbour, ...])` or `(node, {neighbour: weight})`.
"""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypedDict

from mrlab import keys
from mrlab.algorithms.chain import Chain, ChainDriver
from mrlab.algorithms.common import Field, Pairs, getter
from mrlab.counters import count
from mrlab.display import short
from mrlab.errors import InputError, JobError, whole_number
from mrlab.job import Job

Edges = dict[Any, float]


class Reached(TypedDict):
    """A node between two hops."""

    distance: float
    edges: Edges


def adjacency_lists(
    *, source: Field, target: Field, weight: Field | None = None, partitions: int = 4
) -> Job:
    """One record for each edge in; a graph, `(node, {neighbour: weight})`, out.

    Weights are 1 unless you name a field. Of two edges between the same nodes, the lighter stays.

    >>> from mrlab import reference
    >>> reference.run(adjacency_lists(source=0, target=1, partitions=1), [(1, ("JFK", "ORD"))])
    [('JFK', {'ORD': 1}), ('ORD', {})]
    """
    source_of, target_of = getter(source), getter(target)
    weight_of = getter(weight) if weight is not None else lambda key, row: 1

    def mapper(key: Any, row: Any) -> Pairs:
        if not isinstance(length := weight_of(key, row), Real):
            raise JobError(
                f"The weight {short(length)} is not a number. Convert it as you read it, as in "
                "read_csv(path, types={'miles': float})."
            )
        yield from node_and_neighbours(source_of(key, row), {target_of(key, row): length})

    return Job(
        mapper, merge_edges, combiner=merge_edges, partitions=partitions, name="adjacency lists"
    )


def node_and_neighbours(node: Any, neighbours: Any) -> Pairs:
    edges = _as_edges(node, neighbours)
    yield node, edges
    for neighbour in edges:
        yield neighbour, {}  # a node with no way out needs a record too


def merge_edges(node: Any, parts: Iterable[Edges]) -> Pairs:
    edges: Edges = {}
    for part in parts:
        for neighbour, weight in part.items():
            edges[neighbour] = min(weight, edges.get(neighbour, math.inf))
    yield node, {neighbour: edges[neighbour] for neighbour in sorted(edges, key=keys.order)}


def breadth_first(
    graph: Any, source: Any, *, max_rounds: int | None = None, partitions: int = 4, **options: Any
) -> Chain:
    """`(node, hops from source)`, or infinity where there is no path. Weights are ignored.

    A round's output is `(node, {"distance": ..., "edges": ...})`, and its counter "changed" is
    how many distances fell. `options` are passed to `mrlab.run`.
    """
    return _search(graph, source, False, max_rounds, partitions, options)


def shortest_paths(
    graph: Any, source: Any, *, max_rounds: int | None = None, partitions: int = 4, **options: Any
) -> Chain:
    """`(node, least total weight from source)`. In all else it is like `breadth_first`."""
    return _search(graph, source, True, max_rounds, partitions, options)


def _search(
    graph: Any, source: Any, weighted: bool, max_rounds: int | None, partitions: int, options: Any
) -> Chain:
    if max_rounds is not None:
        whole_number("max_rounds", max_rounds, least=1)
    driver = ChainDriver(options)
    run = driver.run(start_from(source, partitions), as_graph(graph))
    nodes = int(run.counters["nodes"])
    if not run.counters["sources"]:
        raise InputError(f"The graph has no node {short(source)}. Start from one that it has.")

    # Tasks cannot talk to each other, so a counter tells the driver when to stop.
    for _ in range(min(nodes, max_rounds or nodes)):
        run = driver.run(one_hop(weighted, partitions), run)
        driver.rounds.append(run)
        if run.counters["changed"] == 0:
            break
    if run.counters["changed"] and len(driver.rounds) == nodes:  # no path has that many hops
        raise InputError(
            "The graph has a cycle whose weights add up to less than 0, so paths through it get "
            "shorter without end. Use weights of 0 or more."
        )
    driver.run(answer("distance"), run, last=True)
    return driver.chain(converged=run.counters["changed"] == 0)


def start_from(source: Any, partitions: int) -> Job:
    def reducer(node: Any, parts: Iterable[Edges]) -> Pairs:
        count("nodes")
        count("sources", int(node == source))
        for _, edges in merge_edges(node, parts):
            yield node, {"distance": 0 if node == source else math.inf, "edges": edges}

    name = "set up the graph"
    return Job(node_and_neighbours, reducer, combiner=merge_edges, partitions=partitions, name=name)


def one_hop(weighted: bool, partitions: int) -> Job:
    def mapper(node: Any, state: Reached) -> Pairs:
        yield node, ("node", state)  # nothing lasts between jobs, so the graph is passed along
        if state["distance"] < math.inf:
            for neighbour, weight in state["edges"].items():
                yield neighbour, ("offer", state["distance"] + (weight if weighted else 1))

    def reducer(node: Any, messages: Iterable[tuple[str, Any]]) -> Pairs:
        state: Reached = {"distance": math.inf, "edges": {}}
        best = math.inf
        for kind, content in messages:  # in any order: the node may come last
            if kind == "node":
                state = content
            else:
                best = min(best, content)
        # The node's own distance competes too. The book leaves it out, and loses the source's 0.
        count("changed", int(best < state["distance"]))
        yield node, state | {"distance": min(best, state["distance"])}

    return Job(mapper, reducer, partitions=partitions, name="one hop")


def answer(field: str) -> Job:
    def mapper(node: Any, state: Mapping[str, object]) -> Pairs:
        yield node, state[field]

    return Job(mapper, name=f"keep the {field}s")


def as_graph(graph: Any) -> Any:
    """A networkx graph as pairs. Anything else is a job's data already."""
    if not hasattr(type(graph), "is_multigraph"):
        return graph
    pairs: list[tuple[Any, Edges]] = [(node, {}) for node in graph]
    edges = graph.to_directed(as_view=True).edges(data="weight", default=1)
    return pairs + [(node, {neighbour: weight}) for node, neighbour, weight in edges]


def _as_edges(node: Any, neighbours: Any) -> Edges:
    if isinstance(neighbours, list | tuple | set | frozenset):
        return dict.fromkeys(neighbours, 1)
    if isinstance(neighbours, Mapping) and all(isinstance(w, Real) for w in neighbours.values()):
        return dict(neighbours)
    raise JobError(
        f"The node {short(node)} has the neighbours {short(neighbours)}. They must be a list, or a "
        "dict from neighbour to a number. For a table of edges, such as routes(), first run "
        "algorithms.adjacency_lists(source=..., target=...)."
    )

"""PageRank (chapter 5.3): two jobs for each round, with no rank lost at dangling nodes."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, TypedDict

from mrlab.algorithms.chain import Chain, ChainDriver
from mrlab.algorithms.common import Pairs
from mrlab.algorithms.graphs import Edges, answer, as_graph, merge_edges, node_and_neighbours
from mrlab.counters import count
from mrlab.errors import InputError, MrlabError, whole_number
from mrlab.job import Job


class Ranked(TypedDict, total=False):
    """A node between two jobs."""

    edges: list[Any]
    rank: float  # from the first round on
    received: float  # between a round's two jobs


def pagerank(
    graph: Any,
    *,
    damping: float = 0.85,
    tolerance: float = 1e-6,
    max_rounds: int = 100,
    partitions: int = 4,
    **options: Any,
) -> Chain:
    """`(node, rank)`. The ranks add up to 1. Weights are ignored.

    `damping` is the chance of following a link; the book's jump factor is 1 - `damping`. The loop
    ends when a round's counter "change", the sum of all changes of rank, is at most `tolerance`.
    A round's output is `(node, {"rank": ..., "edges": ...})`. `options` are passed to `mrlab.run`.
    """
    if not isinstance(damping, Real) or not 0 <= damping <= 1:
        raise MrlabError(f"damping is a chance from 0 to 1, such as 0.85, but it is {damping!r}.")
    if not isinstance(tolerance, Real) or not tolerance >= 0:
        raise MrlabError(f"tolerance is a small number, such as 1e-6, but it is {tolerance!r}.")
    whole_number("max_rounds", max_rounds, least=1)
    driver = ChainDriver(options)
    run = driver.run(unranked(partitions), as_graph(graph))
    if not (nodes := int(run.counters["nodes"])):
        raise InputError("The graph has no nodes, so there is nothing to rank.")

    for _ in range(max_rounds):
        followed = driver.run(follow_links(nodes, partitions), run)
        run = driver.run(jump(nodes, followed.counters["dangling"], damping), followed)
        driver.rounds.append(run)
        if run.counters["change"] <= tolerance:
            break
    driver.run(answer("rank"), run, last=True)
    return driver.chain(converged=run.counters["change"] <= tolerance)


def unranked(partitions: int) -> Job:
    def reducer(node: Any, parts: Iterable[Edges]) -> Pairs:
        count("nodes")
        for _, edges in merge_edges(node, parts):
            yield node, {"edges": list(edges)}

    name = "set up the graph"
    return Job(node_and_neighbours, reducer, combiner=merge_edges, partitions=partitions, name=name)


def follow_links(nodes: int, partitions: int) -> Job:
    def mapper(node: Any, state: Ranked) -> Pairs:
        rank, edges = state.get("rank", 1 / nodes), state["edges"]  # all start equal
        yield node, ("node", {"rank": rank, "edges": edges})
        for neighbour in edges:
            yield neighbour, ("share", rank / len(edges))
        if not edges:
            count("dangling", rank)  # it has nowhere to go, and must not be lost

    def combiner(node: Any, messages: Iterable[tuple[str, Any]]) -> Pairs:
        received = 0.0
        for kind, content in messages:
            if kind == "node":
                yield node, (kind, content)
            else:
                received += content
        if received:
            yield node, ("share", received)

    def reducer(node: Any, messages: Iterable[tuple[str, Any]]) -> Pairs:
        merged = dict(message for _, message in combiner(node, messages))
        yield node, merged["node"] | {"received": merged.get("share", 0.0)}

    return Job(mapper, reducer, combiner=combiner, partitions=partitions, name="follow links")


def jump(nodes: int, dangling: float, damping: float) -> Job:
    """A second job, because the dangling rank is known only when the whole of the first is done."""

    def mapper(node: Any, state: Ranked) -> Pairs:
        rank = (1 - damping) / nodes + damping * (state["received"] + dangling / nodes)
        count("change", abs(rank - state["rank"]))
        yield node, {"rank": rank, "edges": state["edges"]}

    return Job(mapper, name="jump")

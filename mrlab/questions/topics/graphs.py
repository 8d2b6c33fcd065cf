"""Lesson 6: graphs."""

from math import inf

from mrlab import reference
from mrlab.questions import jobs
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, believing
from mrlab.questions.prose import added, table

ONE_HOP = """
def mapper(node, record):
    distance, edges = record
    yield node, ("node", record)
    if distance < float("inf"):
        for neighbour, cost in edges.items():
            yield neighbour, ("offer", distance + cost)

def reducer(node, letters):
    letters = list(letters)
    [(distance, edges)] = [what for kind, what in letters if kind == "node"]
    offers = [what for kind, what in letters if kind == "offer"]
    yield node, (min([distance, *offers]), edges)
"""
SHARE_OUT = """
def mapper(node, record):
    rank, neighbours = record
    yield node, 0
    for neighbour in neighbours or "ABCD":
        yield neighbour, rank // len(neighbours or "ABCD")

def reducer(node, shares):
    yield node, sum(shares)
"""


def shortest_paths(dice: Dice) -> Draft | None:
    nodes, rounds = "ABCDEF", dice.between(2, 3)
    edges = {
        node: {to: dice.between(1, 9) for to in sorted(dice.sample(nodes[1:].replace(node, ""), 2))}
        for node in nodes
    }
    job, history = jobs.job_from(ONE_HOP, 1), []
    records = [(node, (0 if node == "A" else inf, edges[node])) for node in nodes]
    for _ in range(rounds):
        steps = jobs.run(job, reference.split(records, 2))
        records = steps.output
        history.append([distance for _, (distance, _) in records[1:]])

    def distances(
        late: bool = False, early: bool = False, first: bool = False, last_edge: bool = False
    ) -> list[float]:
        known = {"A": 0}
        for _ in range(rounds + late - early):
            offers = [
                (cost if last_edge else distance + cost, to)
                for node, distance in known.items()
                for to, cost in edges[node].items()
                if not (first and to in known)
            ]
            for offer, to in offers:
                known[to] = min(offer, known.get(to, offer))
        return [known.get(node, inf) for node in nodes[1:]]

    if history[-1] in (distances(late=True), history[-2]):
        return None  # the number of rounds would not matter
    return Draft(
        text=[
            "A search for the cheapest paths from A runs one job for each round. At the start, "
            "A's distance is 0, and every other is `inf`. Edges go one way.",
            table(
                ["Node", "Edges, with their costs"],
                [(node, [f"{to} {cost}" for to, cost in edges[node].items()]) for node in nodes],
            ),
            "In a round, each node offers each neighbour its own distance plus the edge's cost. "
            "Then each node keeps the least of its old distance and its offers.",
            f"What are the distances of B, C, D, E and F after {rounds} rounds? Write inf for a "
            "node that is not reached yet.",
        ],
        form="list",
        answer=history[-1],
        explanation=[
            "All the mappers work from the distances of the round before. So news moves one edge "
            "in each round.",
            table(["After round", *nodes[1:]], [(n, *row) for n, row in enumerate(history, 1)]),
            "The search is not over. Another round would still change a distance.",
        ],
        mistakes=believing(
            distances,
            {
                "late": "That is a round too far. A new distance is passed on only in the next.",
                "early": "That is a round too few. Round 1 already reaches A's neighbours.",
                "first": "A node that has been reached can still take a cheaper offer later.",
                "last_edge": "An offer is the sender's distance plus the cost, not the cost alone.",
            },
        ),
        source=steps.source,
        caption=f"This is round {rounds}.",
    )


def pagerank_round(dice: Dice) -> Draft:
    nodes = "ABCD"
    degrees = dice.shuffled([0, 1, 2, dice.between(2, 3)])
    edges = {
        node: sorted(dice.sample(nodes.replace(node, ""), degree))
        for node, degree in zip(nodes, degrees, strict=True)
    }
    ranks = {node: 12 * dice.between(1, 5) for node in nodes}  # so that every share is whole
    records = [(node, (ranks[node], edges[node])) for node in nodes]
    steps = jobs.run(jobs.job_from(SHARE_OUT, 1), reference.split(records, 2))
    dangling = nodes[degrees.index(0)]

    def new_ranks(
        undivided: bool = False, leak: bool = False, at_once: bool = False, keep: bool = False
    ) -> list[int]:
        new = {node: ranks[node] * (keep and node == dangling) for node in nodes}
        for node in nodes:
            targets = edges[node] or ("" if leak else nodes)
            rank = ranks[node] + new[node] * (at_once and node != dangling)
            for to in targets:
                new[to] += rank // (1 if undivided and edges[node] else len(targets))
        return list(new.values())

    return Draft(
        text=[
            "This is PageRank with no damping, and with rank counted in whole points. In a round, "
            "each node shares its rank equally among the nodes that it leads to. A dangling "
            "node shares its rank equally among all four nodes, itself included.",
            table(["Node", "Rank", "Leads to"], [(n, ranks[n], edges[n]) for n in nodes]),
            "What are the ranks of A, B, C and D after one round?",
        ],
        form="numbers",
        answer=jobs.values_of(steps.output),
        explanation=[
            f"{dangling} is dangling, so it sends {ranks[dangling] // 4} to every node. A node's "
            "new rank is the sum of what it is sent.",
            table(
                ["Node", "It is sent"],
                [(node, added(filter(None, shares))) for node, shares in steps.groups[0]],
            ),
            f"The ranks still add up to {sum(ranks.values())}.",
        ],
        mistakes=believing(
            new_ranks,
            {
                "undivided": "A node divides its rank. It does not send all of it down each edge.",
                "leak": f"The rank of the dangling node {dangling} must not leak away.",
                "at_once": "A node shares out only its old rank, not what it was just sent.",
                "keep": f"The dangling node {dangling} does not keep its old rank.",
            },
        ),
        source=steps.source,
    )

"""Lesson 6's exercises: graphs."""

from math import inf, isclose

from mrlab import Job, reference

from .checker import Mistake, exercise, expect, require


@exercise(
    hints=[
        "Start from `send`. It posts two kinds of letter: `('node', record)` to the node itself, "
        "and `('offer', number)` to each neighbour.",
        "Loop over `prices.items()`. A neighbour can be reached for the fare to here, plus the "
        "price of that flight.",
    ],
    solution="""
        def send_fares(node, record):
            fare, prices = record
            yield node, ("node", record)
            if fare < inf:
                for neighbour, price in prices.items():
                    yield neighbour, ("offer", fare + price)
    """,
    mistakes=[
        Mistake(
            "The offers are right, but the graph would be lost. Post the node's own record too.",
            swap=('    yield node, ("node", record)\n', ""),
        ),
        Mistake(
            "That is the price of the last flight alone. Add the fare for getting here.",
            swap=("fare + price", "price"),
        ),
        Mistake(
            "That counts hops. Each flight now has its own price.",
            swap=("fare + price", "fare + 1"),
        ),
        Mistake(
            "`receive` tells letters apart by their labels. Send `('offer', number)`.",
            swap=('("offer", fare + price)', "fare + price"),
        ),
        Mistake(
            "A node that has not been reached yet must still pass its record along.",
            swap=("    yield node,", "    if fare < inf: yield node,"),
        ),
    ],
    praise="With prices, the first offer need not be the best: a trip with more hops may be "
    "cheaper. The loop copes, since it runs until nothing changes.",
)
def cheapest(send_fares):
    prices = {"B": 10, "C": 50}
    for fare, offers in [(30, [("B", ("offer", 40)), ("C", ("offer", 80))]), (inf, [])]:
        record = (fare, prices)
        sent = reference.map_task(Job(send_fares), [("A", record)])
        useful = [letter for letter in sent if letter[1] != ("offer", inf)]  # those do no harm
        wanted = [("A", ("node", record)), *offers]
        expect(f"For node A with `{record}`, the output", sorted(useful, key=str), wanted)


@exercise(
    hints=[
        "Take the rules in turn. The dangling rank is shared equally, so this node now has "
        "`received + dangling / n`.",
        "Every node keeps only the share `damping` of that. The rest, which is `1 - damping` in "
        "all, is shared equally too.",
    ],
    solution="""
        def new_rank(received, dangling, n, damping):
            return damping * (received + dangling / n) + (1 - damping) / n
    """,
    mistakes=[
        Mistake(
            "The dangling rank is still leaking away. Give each node an equal share of it.",
            swap=(" + dangling / n", ""),
        ),
        Mistake(
            "Every node is getting all of the dangling rank. Share it among the `n` nodes.",
            swap=("dangling / n", "dangling"),
        ),
        Mistake(
            "A jump lands on this node only one time in `n`.",
            swap=("(1 - damping) / n", "(1 - damping)"),
        ),
        Mistake(
            "The jumps take their share of all the rank, so `damping` must multiply the dangling "
            "part too.",
            swap=("(received + dangling / n)", "received + dangling / n"),
        ),
        Mistake(
            "That is rule 1, and it stops the leak. Now add rule 2, the jumps.",
            code="def new_rank(received, dangling, n, damping): return received + dangling / n",
        ),
    ],
    praise="Add that up over all the nodes, and you get `damping + (1 - damping)`, which is 1.",
)
def no_leak(new_rank):
    for received, dangling, damping, wanted in [
        ([0, 0.1, 0.3, 0.2], 0.4, 0.8, [0.13, 0.21, 0.37, 0.29]),
        ([0.75, 0.25], 0, 0.5, [0.625, 0.375]),
    ]:
        got = [round(new_rank(share, dangling, len(received), damping), 6) for share in received]
        expect(
            f"If the nodes received {received}, with {dangling} dangling and a damping of "
            f"{damping}, the list of new ranks",
            got,
            wanted,
        )


@exercise(
    hints=[
        "A combiner's output must look like a mapper's: labelled letters, addressed to `node`.",
        "Yield a `'node'` letter just as it came. Add up the others, and yield `node, ('share', "
        "total)` at the end.",
    ],
    solution="""
        def combine_shares(node, letters):
            total = 0
            for kind, content in letters:
                if kind == "node":
                    yield node, (kind, content)
                else:
                    total += content
            yield node, ("share", total)
    """,
    mistakes=[
        Mistake(
            "The node's own letter was dropped, and the graph with it. Pass it on unchanged.",
            swap=("yield node, (kind, content)", "pass"),
        ),
        Mistake(
            "`gather` expects every letter to have a label, and so does the combiner if it runs "
            "twice.",
            swap=('("share", total)', "total"),
            sign="a label and its content",
        ),
        Mistake(
            "A `'node'` letter holds a list of neighbours, which cannot be added. Look at `kind` "
            "first.",
            swap=('kind == "node"', "False"),
            sign="'int' and 'list'",
        ),
    ],
    praise="Now a map task sends a hub one share, however many of its airports fly there.",
)
def combiner(combine_shares):
    job = Job(lambda key, value: [], combine_shares, combiner=combine_shares)
    own, shares = ("node", ["B", "C"]), [("share", 0.25), ("share", 0.125)]
    # A node's own letter is in one map task only, so the combiner often does not see it.
    for letters in ([shares[0], own, shares[1]], shares, [own]):
        out = [letter for _, letter in reference.combine(job, [("A", x) for x in letters])]
        given = f"Given `{letters}`, your combiner gave `{out}`."
        labelled = all(isinstance(letter, tuple) and len(letter) == 2 for letter in out)
        require(labelled, f"{given} Each letter should be a label and its content.")
        sent = [content for kind, content in out if kind == "share"]
        others = [letter for letter in out if letter[0] != "share"]
        require(
            others == [own] * (own in letters),
            f"{given} A `'node'` letter should come out if, and only if, it went in.",
        )
        total = 0.375 * (shares[0] in letters)
        require(
            len(sent) <= 1 and isclose(sum(sent), total),
            f"{given} The shares should come out as one letter, worth {total}.",
        )

"""Lesson 6's exercises: graphs."""

from math import fsum, inf, isclose

from mrlab import Job, reference

from .cases import for_all, generated, near, some
from .checker import Mistake, exercise, expect, require


def _plain(letter):
    """A list will do wherever the lesson has a tuple."""
    return tuple(map(_plain, letter)) if isinstance(letter, list | tuple) else letter


def _records(chance, size):
    neighbours = chance.sample("BCDE", chance.randint(0, min(size, 4)))
    prices = {neighbour: chance.choice([10, 50, 0, 19.5, 1_200]) for neighbour in neighbours}
    return chance.choice(["A", "JFK"]), (chance.choice([30, 0, inf, 7.25, 5_000_000]), prices)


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
    @for_all(generated(_records))
    def _(node, record):
        fare, prices = record
        wanted = [(to, ("offer", prices[to] + fare)) for to in prices if fare != inf]
        wanted.append((node, ("node", (fare, dict(prices)))))
        sent = map(_plain, reference.map_task(Job(send_fares), [(node, record)]))
        useful = [letter for letter in sent if letter[1] != ("offer", inf)]  # those do no harm
        expect("The output", sorted(useful, key=str), sorted(wanted, key=str))


def _rounds(chance, size):
    dangling = chance.choice([0, 0.2, 0.4, 0.5, 1])
    received = round((1 - dangling) * chance.choice([0, 0.25, 0.5, 1]), 4)
    n = chance.choice([2, 4, 5, 10, 3, 7, 3_000][: 3 + size])
    return received, dangling, n, chance.choice([0.8, 0.5, 0.85, 1, 0][: 2 + size // 3])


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
    @for_all(generated(_rounds))
    def _(received, dangling, n, damping):
        # The three ways in which the traveller can have come here.
        by_a_route = received * damping
        by_a_jump = (1 - dangling) * (1 - damping) / n
        from_a_dead_end = dangling / n
        wanted = round(by_a_route + by_a_jump + from_a_dead_end, 14)
        expect("The new rank", near(new_rank(received, dangling, n, damping), wanted), wanted)


_ONLY_WITH_ITS_OWN = "It is right whenever the node's own letter is among them."


def _letters(chance, size):
    shares = some(chance, [0.25, 0.125, 0.25, 0.5, 0.0, 1e-9], size, least=0)
    letters = [("share", share) for share in shares]
    own = ("node", chance.choice([["B", "C"], ["C"], ["C", "B", "A"], []]))
    letters.insert(chance.randint(0, len(letters)), own)
    return letters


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
            "A combiner sees one map task's letters, and the node's own is often in another task. "
            "Pass it on when you meet it.",
            code="""
                def combine_shares(node, letters):
                    letters = list(letters)
                    yield node, ("node", dict(letters)["node"])
                    yield node, ("share", sum(n for kind, n in letters if kind == "share"))
            """,
            sign=_ONLY_WITH_ITS_OWN,
        ),
        Mistake(
            "A `'node'` letter holds a list of neighbours, which cannot be added. Look at `kind` "
            "first.",
            swap=('kind == "node"', "False"),
            sign="' and 'list'",
        ),
    ],
    praise="Now a map task sends a hub one share, however many of its airports fly there.",
)
def combiner(combine_shares):
    job = Job(lambda key, value: [], combine_shares, combiner=combine_shares)

    def test(letters):
        own = [_plain(letter) for letter in letters if letter[0] == "node"]
        total = fsum(content for kind, content in letters if kind == "share")
        shown = [value for _, value in reference.combine(job, [("A", x) for x in letters])]
        out = _plain(shown)
        gave = f"Your combiner gave `{shown}`."
        labelled = all(isinstance(letter, tuple) and len(letter) == 2 for letter in out)
        require(labelled, f"{gave} Each letter should be a label and its content.")
        sent = [content for kind, content in out if kind == "share"]
        require(
            [letter for letter in out if letter[0] != "share"] == own,
            f"{gave} A `'node'` letter should come out as it went in, and only if it went in.",
        )
        require(
            len(sent) <= 1 and isclose(sum(sent), total),
            f"{gave} The shares should come out as one letter, worth {total}.",
        )

    cases = list(generated(_letters))
    for_all(cases)(lambda letters: "node" in dict(letters) and test(letters))
    shares_alone = ([letter for letter in letters if letter[0] == "share"] for letters in cases)
    for_all(filter(None, shares_alone), note=_ONLY_WITH_ITS_OWN)(test)

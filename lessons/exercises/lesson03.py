"""Lesson 3's exercises: the shuffle."""

import zlib  # noqa: F401 (the solutions use it)
from collections import Counter

from mrlab import datasets, partitioners

from .checker import Mistake, exercise, expect, require, uses

_SITES = [f"{name}.{end}" for name in ["mit", "nyu", "usc", "cmu", "lsu"] for end in ["edu", "org"]]
_PAGES = ["", "/news", "/news/today", "/about", "/maps/campus/north"]


@exercise(
    hints=[
        "Pages of one site must get the same number. Which part of the address do they share?",
        '`address.split("/")[0]` is the site. Hash only that.',
    ],
    solution="""
        def by_site(address, partitions):
            site = address.split("/")[0]
            return zlib.crc32(site.encode()) % partitions
    """,
    mistakes=[
        Mistake(
            "The page's name is changing the answer. Use only what comes before the first `/`.",
            swap=("site.encode()", "address.encode()"),
            sign="The pages of",
        ),
        Mistake(
            "Take the remainder after dividing by `partitions`.",
            swap=("% partitions", "% 1000"),
            sign="a whole number from",
        ),
        Mistake(
            "That keeps each site together, but leaves reducers idle. Hash the site's name.",
            swap=("zlib.crc32(site.encode())", "len(site)"),
        ),
        Mistake(
            "Keep `zlib.crc32`, which gives the same number in every process.",
            swap=("zlib.crc32(site.encode())", "hash(site)"),
        ),
    ],
    praise="Pages share a reducer, but each is still a key of its own. Lesson 5 builds on that.",
)
def sites(by_site):
    # Within one process `hash` looks sound, so its name is the only quick sign of it.
    require(
        not uses(by_site, "hash"),
        "That works in one process, but two workers may disagree about Python's `hash`.",
    )
    for partitions in [4, 3, 7]:
        used = set()
        for site in _SITES:
            picks = [by_site(site + page, partitions) for page in _PAGES]
            require(
                all(isinstance(pick, int) and 0 <= pick < partitions for pick in picks),
                f"With {partitions} partitions, the answer must be a whole number from 0 to "
                f"{partitions - 1}. For pages of `{site}` it is `{picks}`.",
            )
            require(len(set(picks)) == 1, f"The pages of `{site}` go to the reducers `{picks}`.")
            used.add(picks[0])
        require(len(used) > 1, f"All {len(_SITES)} sites go to the same reducer.")


@exercise(
    hints=[
        "A total is emitted when the next word arrives. Which word has no next word?",
        "Emit once more after the loop, unless there were no pairs at all.",
    ],
    solution="""
        def totals(sorted_pairs):
            current, total = None, 0
            for word, n in sorted_pairs:
                if word != current:
                    if current is not None:
                        yield current, total
                    current, total = word, 0
                total += n
            if current is not None:  # the last word
                yield current, total
    """,
    mistakes=[
        Mistake(
            "One word is missing. What is still in `current` and `total` when the loop ends?",
            swap=("current is not None:  # the last word", "False:"),
        ),
        Mistake(
            "Nearly. A reduce task may get no pairs at all, as one did above.",
            swap=("current is not None:  # the last word", "True:"),
        ),
        Mistake(
            "Your new `yield` is inside the loop. It should run once, after it.",
            swap=("if current is not None:  # the last word\n        yield", "    yield"),
        ),
    ],
    praise="It would add up a terabyte in the same few bytes of memory.",
)
def stream(totals):
    pairs = [("ask", 1), ("ask", 2), ("for", 1), ("your", 4), ("your", 1)]
    wanted = [("ask", 3), ("for", 1), ("your", 5)]
    expect(f"For `{pairs}`, the output", list(totals(iter(pairs))), wanted)
    expect("For no pairs, the output", list(totals(iter([]))), [])


@exercise(
    hints=[
        "A quarter of the places is about 1,890. Add up the letters from A until you are near it.",
        'A to E come to 2,067, so `"F"` is a good first cut. Start counting again from there.',
    ],
    solution="""
        cuts = ["F", "M", "R"]
    """,
    mistakes=[
        Mistake(
            "Early letters begin more names than late ones, so the first ranges must be shorter.",
            code='cuts = ["G", "N", "T"]',
        ),
        Mistake(
            "Use capitals. All of them sort before any small letter.",
            code='cuts = ["f", "m", "r"]',
        ),
        Mistake(
            "A cut is where a new range begins. The first range needs none.",
            code='cuts = ["A", "F", "M", "R"]',
            sign="three cuts",
        ),
    ],
    praise="A real sort finds its cuts from a small sample of the keys. `partitioners.sampled` "
    "does that for any job.",
)
def balance(cuts):
    require(
        isinstance(cuts, list | tuple) and len(cuts) == 3,
        "Four reducers need a list of three cuts.",
    )
    by_range = partitioners.ranges(cuts)
    loads = Counter(by_range(city["name"], 4) for _, city in datasets.cities())
    shares = [loads[r] / loads.total() for r in range(4)]
    listed = ", ".join(f"{share:.1%}" for share in shares)
    require(max(shares) <= 0.28, f"The four reducers get {listed} of the places.")

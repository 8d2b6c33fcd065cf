"""Lesson 3's exercises: the shuffle."""

import zlib  # noqa: F401 (the solutions use it)
from collections import Counter
from functools import cache
from itertools import product
from numbers import Integral

from mrlab import datasets, partitioners

from .cases import (
    GROWS,
    OTHER_HASH,
    for_all,
    generated,
    require_repeatable,
    require_streaming,
    some,
)
from .checker import Mistake, exercise, expect, require

_SITES = ["x.io", "mit.edu", "w3.org", "cs.mit.edu", "www.example.co.uk", "a-very-long-name.museum"]
_PAGES = ["/news", "/about", "/", "/news/today", "/maps/v1.2/north.html", "/a"]
_NO_PAGE = "It keeps a site together if each address has a `/`."


def _many_sites(chance, size):
    """They are as alike as real ones can be: in how they begin and end, and in length."""
    names = {"".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(240)}
    return [f"www.{name}.edu/news" for name in sorted(names)]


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
        ),
        Mistake(
            "A site's front page has no `/` in its address. What does your rule make of one?",
            swap=('address.split("/")[0]', 'address[: address.find("/")]'),
            sign=_NO_PAGE,
        ),
        Mistake(
            "Take the remainder after dividing by `partitions`.",
            swap=("% partitions", "% 1000"),
        ),
        Mistake(
            "The number of reducers varies from job to job. Divide by `partitions`.",
            swap=("% partitions", "% 4"),
        ),
        Mistake(
            "That keeps each site together, but leaves reducers idle. Hash the site's whole name.",
            swap=("zlib.crc32(site.encode())", "len(site)"),
        ),
        Mistake(
            "Keep `zlib.crc32`, which gives the same number in every process.",
            swap=("zlib.crc32(site.encode())", "hash(site)"),
            sign=OTHER_HASH,
        ),
    ],
    praise="Pages share a reducer, but each is still a key of its own. Lesson 5 builds on that.",
)
def sites(by_site):
    def reducer_of(address, partitions):
        pick = by_site(address, partitions)
        require(isinstance(pick, Integral), f"`{address}` goes to `{pick!r}`: not a whole number.")
        require(0 <= pick < partitions, f"`{address}` goes to a reducer that does not exist.")
        return pick

    def together(site, pages, partitions):
        first, *others = [site + page for page in pages]
        for other in others:
            is_with_it = reducer_of(other, partitions) == reducer_of(first, partitions)
            require(is_with_it, f"`{first}` and `{other}` go to different reducers.")

    settings = list(product(_SITES, [4, 1, 2, 3, 7, 100]))

    [addresses] = generated(_many_sites, 1)
    require_repeatable(by_site, [(address, 4) for address in addresses])

    @for_all(settings)
    def _(site, partitions):
        together(site, _PAGES, partitions)

    @for_all(settings, note=_NO_PAGE)
    def _(site, partitions):
        together(site, [_PAGES[0], ""], partitions)

    @for_all([4, 2, 3, 7, 10])
    def _(partitions):
        loads = Counter(reducer_of(address, partitions) for address in addresses)
        shares = [loads[reducer] for reducer in range(partitions)]
        given = f"Of {len(addresses)} sites such as `{addresses[0]}` and `{addresses[-1]}`"
        require(len(loads) > 1, f"{given}, all go to one reducer.")
        is_fair = min(shares) * partitions * 3 > len(addresses)
        require(is_fair, f"{given}, the reducers get `{shares}`. Each needs a fair share.")


def _sorted_pairs(chance, size):
    words = sorted(some(chance, ["Ask", "ask", "asks", "for", "your"], size))
    # Equal words are not the same object when they have been read from a file.
    return [(word.encode().decode(), chance.choice([1, 1, 2, 4, 15, 0])) for word in words]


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
            "A key can be empty text, and `if current:` takes that for no word at all.",
            swap=("current is not None:  # the last word", "current:"),
        ),
        Mistake(
            "Your new `yield` is inside the loop. It should run once, after it.",
            swap=("if current is not None:  # the last word\n        yield", "    yield"),
        ),
        Mistake(
            "The pairs may not fit in memory. Keep one word and one running total, and no more.",
            code="""
                def totals(sorted_pairs):
                    counts = {}
                    for word, n in sorted_pairs:
                        counts[word] = counts.get(word, 0) + n
                    return counts.items()
            """,
            sign=GROWS,
        ),
    ],
    praise="It would add up a terabyte in the same few bytes of memory.",
)
def stream(totals):
    @for_all([*generated(_sorted_pairs), [("", 2)], [("", 2), ("ask", 1)]])
    def _(sorted_pairs):
        words = sorted({word for word, _ in sorted_pairs})
        wanted = [(word, sum(n for w, n in sorted_pairs if w == word)) for word in words]
        expect("The output", [tuple(pair) for pair in totals(iter(sorted_pairs))], wanted)

    @for_all([[]])
    def _(sorted_pairs):
        expect("The output", list(totals(iter(sorted_pairs)) or []), [])

    require_streaming(totals, lambda word, n: (word, n))


@cache
def _places():
    return [city["name"] for _, city in datasets.cities()]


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
            sign="sorts after every name",
        ),
        Mistake(
            "A cut is where a new range begins. The first range needs none.",
            code='cuts = ["A", "F", "M", "R"]',
            sign="is in the first range",
        ),
    ],
    praise="A real sort finds its cuts from a small sample of the keys. `partitioners.sampled` "
    "does that for any job.",
)
def balance(cuts):
    is_text = isinstance(cuts, list | tuple) and all(isinstance(cut, str) for cut in cuts)
    require(is_text, "The cuts must be a list of letters, or of longer text.")
    names = _places()
    for cut in cuts:
        require(cut > "A", f"With a cut at `{cut!r}`, no name from A to Z is in the first range.")
        require(not cut[0].islower(), f"The cut `{cut!r}` sorts after every name with a capital.")
    require(len(cuts) == 3, f"Four reducers need three cuts, and there are {len(cuts)}.")
    by_range = partitioners.ranges(cuts)
    loads = Counter(by_range(name, 4) for name in names)
    listed, most = ", ".join(f"{loads[r]:,}" for r in range(4)), len(names) * 28 // 100
    require(
        max(loads.values()) <= most,
        f"The four reducers get {listed} of the places. None may get over 28%, which is {most:,}.",
    )

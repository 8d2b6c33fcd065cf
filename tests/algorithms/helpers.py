from functools import cache

from mrlab import datasets

FISH = {1: "one fish two fish", 2: "red fish blue fish", 3: "one red bird"}

# Lin and Dyer's figures 5.3 and 5.7, and the worst case of figure 5.6.
WEIGHTED = {1: {2: 10, 3: 5}, 2: {3: 2, 4: 1}, 3: {2: 3, 4: 9, 5: 2}, 4: {5: 4}, 5: {1: 7, 4: 6}}
LINKS = {1: [2, 4], 2: [3, 5], 3: [4], 4: [5], 5: [1, 2, 3]}
CHAIN = {n: {n + 1: 1} for n in range(1, 9)} | {1: {2: 1, 6: 10}}


@cache
def speeches():
    """The lines of Washington's addresses: real text, small enough to run many jobs on."""
    return [(key, line) for key, line in datasets.speeches().head(300) if "Washington" in key[0]]


def in_order(mapping):
    return [mapping[key] for key in sorted(mapping)]

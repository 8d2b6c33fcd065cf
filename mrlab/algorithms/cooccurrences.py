"""Which words occur near which: pairs and stripes (chapter 3.2), and order inversion (3.3)."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from mrlab.algorithms.common import Pairs, Tokenizer, add_up, choose, on_first_part, split_words
from mrlab.errors import JobError, whole_number
from mrlab.job import Job

# The book writes this as *. None is no word, and sorts before every word.
EVERY_WORD = None


def neighbourhoods(words: Iterable[str], window: int) -> Iterator[tuple[str, list[str]]]:
    """Each word of a line, with the others that are at most `window` places from it."""
    line = list(words)
    for i, word in enumerate(line):
        if near := line[max(0, i - window) : i] + line[i + 1 : i + 1 + window]:
            yield word, near


def cooccurrence(
    *, method: str = "pairs", window: int = 2, words: Tokenizer = split_words, partitions: int = 4
) -> Job:
    """How often each word is within `window` words of each other word, in one line.

    The method "pairs" gives `((word, neighbour), count)`, and "stripes" gives
    `(word, {neighbour: count})`.
    """
    whole_number("window", window, least=1, error=JobError)

    # Many small records: they need no memory, but the shuffle has much to sort.
    def pairs(key: Any, line: str) -> Pairs:
        for word, near in neighbourhoods(words(line), window):
            for neighbour in near:
                yield (word, neighbour), 1

    # Fewer and larger records, which combine well. But a word's whole row must fit in memory.
    def stripes(key: Any, line: str) -> Pairs:
        for word, near in neighbourhoods(words(line), window):
            yield word, dict(Counter(near))

    def add_stripes(word: str, stripes: Iterable[dict[str, int]]) -> Pairs:
        row = Counter[str]()
        for stripe in stripes:
            row.update(stripe)
        yield word, dict(row)

    mapper, add = choose(method, {"pairs": (pairs, add_up), "stripes": (stripes, add_stripes)})
    return Job(mapper, add, combiner=add, partitions=partitions, name=f"co-occurrence ({method})")


def relative_frequency(
    *, window: int = 2, words: Tokenizer = split_words, partitions: int = 4
) -> Job:
    """`((word, neighbour), share)`: the share of a word's neighbours that are that one.

    >>> from mrlab import reference
    >>> reference.run(relative_frequency(window=1, partitions=1), [(1, "a dog barks")])[-2:]
    [(('dog', 'a'), 0.5), (('dog', 'barks'), 0.5)]
    """
    whole_number("window", window, least=1, error=JobError)

    def mapper(key: Any, line: str) -> Pairs:
        for word, near in neighbourhoods(words(line), window):
            yield (word, EVERY_WORD), len(near)
            for neighbour in near:
                yield (word, neighbour), 1

    class DividingReducer:
        """Order inversion: the sort delivers a word's total before the counts that make it up."""

        total: int

        def __call__(self, key: tuple[str, str | None], counts: Iterable[int]) -> Pairs:
            if key[1] is EVERY_WORD:
                self.total = sum(counts)
            else:
                yield key, sum(counts) / self.total

    return Job(
        mapper,
        DividingReducer,
        combiner=add_up,
        partitioner=on_first_part,  # or the total would go to another reducer
        partitions=partitions,
        name="relative frequency",
    )

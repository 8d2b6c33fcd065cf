"""Word count, three ways (chapter 3.1), and grep (the MapReduce paper, section 2.3)."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from mrlab.algorithms.common import Pairs, Tokenizer, add_up, choose, split_words
from mrlab.errors import JobError
from mrlab.job import Job

MOST_WORDS_HELD = 100_000


def word_count(
    *, method: str = "combiner", words: Tokenizer = split_words, partitions: int = 4
) -> Job:
    """Lines in, `(word, count)` out. `method` is "plain", "combiner" or "in-mapper".

    `words(line)` cuts a line into words; by default, `line.lower().split()`.

    >>> from mrlab import reference
    >>> reference.run(word_count(partitions=1), [(1, "the apple"), (2, "The orange")])
    [('apple', 1), ('orange', 1), ('the', 2)]
    """

    def mapper(key: Any, line: str) -> Pairs:
        for word in words(line):
            yield word, 1

    class TallyingMapper:
        """Combines as it goes. Unlike a combiner this is sure to run, and emits fewer pairs."""

        def __init__(self) -> None:
            self.tally = Counter[str]()

        def __call__(self, key: Any, line: str) -> Pairs:
            self.tally.update(words(line))
            if len(self.tally) > MOST_WORDS_HELD:  # the price is memory, so keep that bounded
                yield from self.close()

        def close(self) -> Pairs:
            yield from self.tally.items()
            self.tally.clear()

    plain = Job(mapper, add_up, partitions=partitions, name=f"word count ({method})")
    jobs = {
        "plain": plain,
        # Addition is associative and commutative, so the reducer can be the combiner too.
        "combiner": replace(plain, combiner=add_up),
        "in-mapper": replace(plain, mapper=TallyingMapper),
    }
    return choose(method, jobs)


def grep(pattern: str | re.Pattern[str]) -> Job:
    """The `(key, line)` records in which a regular expression is found. It is map-only."""
    try:
        search = re.compile(pattern).search
    except (re.error, TypeError) as error:
        raise JobError(
            f"{pattern!r} is not a regular expression: {error}. To look for the text itself, "
            "pass re.escape(text)."
        ) from None

    def mapper(key: Any, line: str) -> Pairs:
        if search(line):
            yield key, line

    return Job(mapper, name="grep")

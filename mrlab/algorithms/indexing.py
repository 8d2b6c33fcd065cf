"""Search: the inverted index, two ways (chapters 4.3 and 4.4), and tf-idf.

A document is a whole file if the key is `(file name, line number)`, and otherwise the record's
key. So one document may be spread over several records, and over several splits.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby
from typing import Any

from mrlab import keys
from mrlab.algorithms.chain import Chain, ChainDriver
from mrlab.algorithms.common import (
    Field,
    Pairs,
    Tokenizer,
    choose,
    first_part,
    getter,
    identity,
    on_first_part,
    split_words,
)
from mrlab.algorithms.compression import compress
from mrlab.counters import count
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.job import Job

MARK, POSTING = 0, 1


def file_or_key(key: Any, line: str) -> Any:
    return key[0] if isinstance(key, tuple) else key


def inverted_index(
    *,
    method: str = "baseline",
    documents: Iterable[Any] | None = None,
    document: Field = file_or_key,
    words: Tokenizer = split_words,
    partitions: int = 4,
) -> Job:
    """For each term, its postings: `(document, count)`, in order of document.

    The method "baseline" gives them as a list. "scalable" gives bytes for `decompress`, and needs
    the list of all `documents`, which it numbers from 1.

    >>> from mrlab import reference
    >>> fish = {1: "one fish two fish", 2: "red fish blue fish", 3: "one red bird"}
    >>> dict(reference.run(inverted_index(), fish))["fish"]
    [(1, 2), (2, 2)]
    """
    methods: dict[str, Callable[..., Job]] = {
        "baseline": _baseline,
        "scalable": partial(_scalable, documents),
    }
    return choose(method, methods)(getter(document), words, partitions)


def _baseline(document_of: Any, words: Tokenizer, partitions: int) -> Job:
    def mapper(key: Any, line: str) -> Pairs:
        for term, n in Counter(words(line)).items():
            yield term, (document_of(key, line), n)

    # Every posting of a term is held in memory to be sorted. That is the limit of this method.
    def reducer(term: str, postings: Iterable[tuple[Any, int]]) -> Pairs:
        counts = Counter[Any]()
        for document, n in postings:
            counts[document] += n
        yield term, sorted(counts.items(), key=keys.order)

    return Job(mapper, reducer, partitions=partitions, name="inverted index (baseline)")


def _scalable(documents: Any, document_of: Any, words: Tokenizer, partitions: int) -> Job:
    if documents is None or isinstance(documents, int | str):
        raise JobError(
            "The scalable index stores gaps between document numbers, so it needs the list of "
            "documents to number them by. Pass documents=sorted({key[0] for key, line in data}) "
            "for files, or the keys themselves for other data."
        )
    numbers = {name: number for number, name in enumerate(dict.fromkeys(documents), 1)}

    # The document moves into the key, so the shuffle sorts the postings. Each is announced by a
    # mark, and all of a term's marks come first: order inversion, to learn df ahead of time.
    def mapper(key: Any, line: str) -> Pairs:
        if (number := numbers.get(name := document_of(key, line))) is None:
            raise JobError(f"The document {short(name)} is not in documents=. List every one.")
        for term, n in Counter(words(line)).items():
            yield (term, MARK, number), (MARK, number, 0)
            yield (term, POSTING, number), (POSTING, number, n)

    def combiner(key: tuple[str, int, int], values: Iterable[tuple[int, int, int]]) -> Pairs:
        yield key, (key[1], key[2], sum(n for _, _, n in values))

    # Nothing is held but the compressed bytes.
    def reducer(key: tuple[str, int, int], values: Iterable[tuple[int, int, int]]) -> Pairs:
        df = 0
        for kind, run in groupby(values, first_part):
            by_document = groupby(run, lambda value: value[1])
            if kind == MARK:
                df = sum(1 for _ in by_document)
            else:
                postings = ((number, sum(n for _, _, n in own)) for number, own in by_document)
                yield key[0], compress(postings, df=df, documents=len(numbers))

    return Job(
        mapper,
        reducer,
        combiner=combiner,
        partitioner=on_first_part,
        group_key=first_part,
        partitions=partitions,
        name="inverted index (scalable)",
    )


def tf_idf(
    data: Any,
    *,
    document: Field = file_or_key,
    words: Tokenizer = split_words,
    partitions: int = 4,
    **options: Any,
) -> Chain:
    """`((term, document), weight)`, in two runs. `options` are passed to `mrlab.run`.

    The weight is the term's share of the document's words, times ln(N / df): N documents have
    any words, and df of them have the term.
    """
    driver = ChainDriver(options)
    shares = driver.run(term_frequencies(getter(document), words, partitions), data)
    # No task of the second job could count the documents, so a counter carries that across.
    documents = int(shares.counters["documents"])
    driver.run(weights(documents, partitions), shares, last=True)
    return driver.chain()


def term_frequencies(document_of: Any, words: Tokenizer, partitions: int) -> Job:
    def mapper(key: Any, line: str) -> Pairs:
        if terms := Counter(words(line)):
            yield document_of(key, line), dict(terms)

    def combiner(document: Any, tallies: Iterable[dict[str, int]]) -> Pairs:
        terms = Counter[str]()
        for tally in tallies:
            terms.update(tally)
        yield document, dict(terms)

    def reducer(document: Any, tallies: Iterable[dict[str, int]]) -> Pairs:
        count("documents")
        [(_, terms)] = combiner(document, tallies)
        length = sum(terms.values())
        for term in sorted(terms):
            yield term, (document, terms[term] / length)

    return Job(mapper, reducer, combiner=combiner, partitions=partitions, name="term frequencies")


def weights(documents: int, partitions: int) -> Job:
    def reducer(term: str, shares: Iterable[tuple[Any, float]]) -> Pairs:
        postings = sorted(shares, key=keys.order)
        for document, share in postings:
            yield (term, document), share * math.log(documents / len(postings))

    return Job(identity, reducer, partitions=partitions, name="tf-idf")

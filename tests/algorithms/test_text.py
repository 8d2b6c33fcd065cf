import math
import re
from collections import Counter, defaultdict

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrlab
from mrlab import algorithms, reference
from mrlab.algorithms import compression, counting
from tests.algorithms.helpers import FISH, speeches


def tokens():
    return [(name, word) for (name, _), line in speeches() for word in line.lower().split()]


def neighbours():
    lines = [line.lower().split() for _, line in speeches()]
    ahead = [pair for w in lines for gap in (1, 2) for pair in zip(w, w[gap:], strict=False)]
    return Counter(ahead) + Counter(pair[::-1] for pair in ahead)


def test_three_word_counts_agree_and_do_less_and_less_work():
    methods = ["plain", "combiner", "in-mapper"]
    runs = [mrlab.run(algorithms.word_count(method=method), speeches()) for method in methods]
    assert [run.to_dict() for run in runs] == [Counter(word for _, word in tokens())] * 3
    plain, combiner, in_mapper = (run.counters for run in runs)
    assert plain["reduce_input_records"] > 2 * combiner["reduce_input_records"]
    assert in_mapper["map_output_records"] == combiner["reduce_input_records"]


def test_in_mapper_combining_flushes_a_full_tally(monkeypatch):
    monkeypatch.setattr(counting, "MOST_WORDS_HELD", 50)
    job, expected = algorithms.word_count(method="in-mapper"), Counter(w for _, w in tokens())
    assert len(reference.map_task(job, speeches())) > len(expected)
    assert dict(reference.run(job, speeches())) == expected


def test_grep():
    found = reference.run(algorithms.grep(r"\bmilitia\b"), speeches(), splits=3)
    assert found == [pair for pair in speeches() if "militia" in re.split(r"\W", pair[1])] != []


def test_pairs_and_stripes():
    pairs = reference.run(algorithms.cooccurrence(), speeches(), splits=3)
    stripes = reference.run(algorithms.cooccurrence(method="stripes"), speeches(), splits=3)
    assert dict(pairs) == {(w, u): n for w, row in stripes for u, n in row.items()} == neighbours()


def test_relative_frequency():
    counts, totals = neighbours(), Counter()
    for (word, _), n in counts.items():
        totals[word] += n
    shares = mrlab.run(algorithms.relative_frequency(), speeches()).to_dict()
    assert shares == {pair: n / totals[pair[0]] for pair, n in counts.items()}


def test_order_inversion_on_the_books_figure():
    groups = [(("dog", None), [42_900, 8]), (("dog", "aardvark"), [2, 1])]
    output = reference.reduce_task(algorithms.relative_frequency(), groups)
    assert output == [(("dog", "aardvark"), 3 / 42_908)]


def scalable_index(data, documents):
    job = algorithms.inverted_index(method="scalable", documents=documents)
    return {term: algorithms.decompress(packed) for term, packed in mrlab.run(job, data)}


def test_both_indexes_on_the_books_documents():
    expected = {
        "bird": [(3, 1)],
        "blue": [(2, 1)],
        "fish": [(1, 2), (2, 2)],
        "one": [(1, 1), (3, 1)],
        "red": [(2, 1), (3, 1)],
        "two": [(1, 1)],
    }
    assert dict(reference.run(algorithms.inverted_index(), FISH, splits=2)) == expected
    assert scalable_index(FISH, FISH) == expected


def test_both_indexes_on_documents_that_span_splits():
    expected = defaultdict(list)
    for (name, word), n in sorted(Counter(tokens()).items()):
        expected[word].append((name, n))
    assert dict(reference.run(algorithms.inverted_index(), speeches(), splits=5)) == expected
    names = sorted({name for name, _ in tokens()})
    index = scalable_index(speeches(), names)
    assert {term: [(names[d - 1], n) for d, n in own] for term, own in index.items()} == expected


def test_tf_idf():
    frame = pandas.DataFrame(tokens(), columns=["document", "term"])
    share = frame.groupby("document").term.value_counts(normalize=True)
    df, n = frame.groupby("term").document.nunique().to_dict(), frame.document.nunique()
    expected = {(term, doc): tf * math.log(n / df[term]) for (doc, term), tf in share.items()}
    chain = algorithms.tf_idf(speeches(), splits=3)
    weights = chain.to_dict()
    assert weights.keys() == expected.keys()
    assert all(math.isclose(weights[key], expected[key]) for key in expected)
    assert [len(run.map.tasks) for run in chain.runs] == [3, 3]


def test_the_books_codes():
    assert compression.unary(4) == "1110"
    assert [compression.gamma(n) for n in (1, 2, 5, 10)] == ["0", "100", "11001", "1110010"]
    assert [compression.golomb(n, 5) for n in (1, 4, 6, 10)] == ["000", "0110", "1000", "10111"]
    assert [compression.golomb(n, 10) for n in (1, 6, 7, 10)] == ["0000", "0101", "01100", "01111"]
    assert [compression.golomb_parameter(1000, df) for df in (10, 1000)] == [69, 1]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.integers(1, 3000), st.integers(1, 10**6)))
def test_postings_survive_compression(counts):
    postings = sorted(counts.items())
    packed = algorithms.compress(iter(postings), df=len(postings), documents=3000)
    assert algorithms.decompress(packed) == postings
    with pytest.raises(mrlab.InputError, match="cut short"):
        algorithms.decompress(packed[:-1])


def test_a_term_in_every_document_takes_two_bits_for_each():
    packed = algorithms.compress([(n, 1) for n in range(1, 1001)], df=1000, documents=1000)
    assert len(packed) <= 2 * 1000 / 8 + 4


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: algorithms.word_count(method="inmapper"), "Did you mean 'in-mapper'"),
        (lambda: algorithms.grep("a("), "re.escape"),
        (lambda: algorithms.cooccurrence(window=0), "window must be"),
        (lambda: algorithms.inverted_index(method="scalable"), "Pass documents="),
        (lambda: algorithms.compress([(2, 1), (2, 1)], df=2, documents=5), "must rise"),
    ],
)
def test_slips_are_explained(slip, message):
    with pytest.raises(mrlab.MrlabError, match=message):
        slip()

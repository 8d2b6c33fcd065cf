from dataclasses import replace
from fractions import Fraction
from math import inf

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrlab import MrlabError
from mrlab.questions import draw, kinds

QUESTION = draw("pairs_shuffled", 0)
NOTHING = [None, ..., "", "  ", True, "7" * 5000, 10**5000]


@pytest.mark.parametrize(
    ("form", "answer", "right", "wrong", "unreadable"),
    [
        (
            "number",
            "14",
            [14, 14.0, numpy.int64(14), Fraction(14), " 14 s", "14 pairs.", "\uff11\uff14", "14,0"],
            [-14, 14.000000000001, "140", "1.4"],
            ["14 or 15", "not 14", "many", [14, 15], "14/0", float("nan"), "1e999999999"],
        ),
        (
            "numbers",
            "44, 210",
            [
                [44, 210],
                (44.0, 210),
                numpy.array([44, 210]),
                "44,210",
                "[44 210]",
                "44s and 210 s.",
            ],
            ["210, 44", "44, 210, 3"],
            [{44, 210}, "44 or 210", "a, b", {44: 210}, "44210", "1) 44 2) 210", "1. 44\n2. 210"],
        ),
        (
            "set",
            "map-1, reduce-0",
            [
                {"map-1", "reduce-0"},
                ["reduce-0", "map-1"],
                "Reduce 0 and MAP1",
                "map\u20131;reduce_0",
                "map task 1, reduce task 0",
            ],
            ["map-1", "none", set(), "map-1, map-10, reduce-0"],
            ["tasks map-1, reduce-0", "m1, r0"],
        ),
        ("set", "A, D", ["d a", "AD", "{'A', 'D'}", "A & D"], ["A", "ABD"], ["jobs A, D"]),
        ("list", "D, C, I", ["dci", "Defined, consistent, inconsistent"], ["C, D, I"], [{"D"}]),
        ("list", "9, inf", [[9, inf], [9.0, inf], "9, ∞", "9 Infinity"], ["9, 0", "inf, 9"], []),
        (
            "list",
            "bee, cat",
            ["\u201cBee\u201d, \u201ccat\u201d"],
            ["cat, bee"],
            ["beecat", "bee 1, cat 1", "bee -> cat", "bee then cat", "bee/cat", "bee, cta"],
        ),
        (
            "letters",
            "A00BB",
            [b"A\0\0BB", "A\0\0BB", "a 00 bb", "`A00BB`", "A··BB", "b'A00BB'"],
            ["A0BB", "ABB"],
            ["AOOBB", "A--BB"],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_typed_answer_is_judged_by_its_meaning(form, answer, right, wrong, unreadable):
    question = replace(QUESTION, form=form, answer=answer, _mistakes={})
    for answers, verdict in [
        (right, (True, True)),
        (wrong, (True, False)),
        (unreadable + NOTHING, (False, False)),
    ]:
        found = [(question.can_read(typed), question.is_right(typed)) for typed in answers]
        assert found == [verdict] * len(answers)


@given(st.text(), st.sampled_from(["number", "numbers", "list", "set", "letters"]))
def test_no_text_upsets_the_judge(typed, form):
    assert not replace(QUESTION, form=form, answer="31415").is_right(typed)


def test_a_mistake_is_known_even_if_it_is_not_a_choice():
    question = draw("calls_and_pairs", 0)
    _, pairs, keys = question.answer.split(", ")
    maps = question.text.split()[3]
    assert "not once for each map task" in question.mistake([maps, pairs, keys])
    assert question.mistake("1000, 1000, 1000") is None


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: draw("pair_shuffled", 1), "Did you mean 'pairs_shuffled'"),
        (lambda: draw(3, 1), r"kinds\(\) lists them"),
        (lambda: draw("regions", 1.5), "whole number or text"),
        (lambda: draw("regions", None), "whole number or text"),
        (lambda: kinds(13), "lessons 1 to 12"),
        (lambda: kinds("3"), "as a number"),
        (lambda: kinds([3, 4]), "as a number"),
    ],
)
def test_a_bad_request_is_explained(ask, words):
    with pytest.raises(MrlabError, match=words):
        ask()

"""A few seeds of each kind. `python benchmarks/questions.py` does the same for 200."""

import os
import re
import subprocess
import sys
import zlib
from functools import cache
from pathlib import Path

import pytest

from mrlab.questions import draw, kinds
from mrlab.questions.topics import combiners
from tests.questions import by_hand, guessing

ROOT = Path(__file__).parents[2]
SEEDS = [0, 1, 2, 3, "Zoë", 2**127]


@cache
def drawn(kind):
    return [draw(kind, seed) for seed in SEEDS]


def fingerprints(questions):
    asked = {q.kind: "|".join([q.text, q.answer, *q.choices]) for q in questions}
    return "".join(f"{kind} {zlib.crc32(text.encode()):08x}\n" for kind, text in asked.items())


@pytest.mark.parametrize("kind", kinds())
def test_the_answer_follows_from_the_text_alone(kind):
    for question in drawn(kind):
        worked_out = getattr(by_hand, kind)(question.text)
        assert question.is_right(worked_out), (question, worked_out)
        assert [c for c in question.choices if question.is_right(c)] == [question.answer]
        assert len(set(question.choices)) == 4
        assert question.can_read(question.answer)
        for wrong in set(question.choices) - {question.answer}:
            assert question.can_read(wrong)
            assert question.mistake(wrong) == question.why_not[wrong]
            assert question.why_not[wrong].endswith(".")
        assert question.mistake(question.answer) is None
    assert len({question.text for question in drawn(kind)}) == len(SEEDS)


def test_every_lesson_has_kinds_and_the_manual_lists_them():
    assert all(len(kinds(lesson)) >= 2 for lesson in range(1, 13))
    assert kinds(*range(1, 13)) == kinds()
    listed = re.findall(
        r"^\| (\d+) \| `(\w+)`", (ROOT / "docs/questions.md").read_text("utf-8"), re.M
    )
    assert listed == [(str(drawn(kind)[0].lesson), kind) for kind in kinds()]


def test_a_seed_gives_the_question_that_it_always_gave():
    """Homework is handed out by one copy of mrlab, and graded by another."""
    pinned = Path(__file__).with_name("seed-0.txt").read_text("utf-8")
    assert fingerprints(drawn(kind)[0] for kind in kinds()) == pinned


def test_drawing_needs_no_dask_and_does_not_follow_the_hash_seed():
    code = """
import sys
from mrlab.questions import draw, kinds
questions = [draw(kind, 0) for kind in kinds()]
told = [(q.text, q.choices, q.why_not, q.explanation) for q in questions]
print(ascii(told), "dask" in sys.modules)
"""
    here = [(q.text, q.choices, q.why_not, q.explanation) for q, *_ in map(drawn, kinds())]
    other = os.environ | {"PYTHONHASHSEED": "4321"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=other, text=True, cwd=ROOT)
    assert printed == f"{here!a} False\n"


def test_guessing_does_poorly():
    scores = guessing.scores([question for kind in kinds() for question in drawn(kind)])
    assert scores["answer"] < 0.05
    assert max(scores.values()) < 0.35


def test_guessing_would_be_found_out():
    class Careless:
        form, answer, choices = "number", "5", ("5", "4", "6", "50")

    assert set(guessing.scores([Careless()] * 8).values()) == {1}


def test_one_trial_finds_every_unsafe_combiner():
    for case in combiners.CASES:
        plain, combined = combiners._without_and_with(case)
        table = f"| Job | Combiner | Reducer |\n| A | {case.combiner} | {case.reducer} |"
        assert (plain.output == combined.output) == bool(by_hand.safe_combiner(table)), case

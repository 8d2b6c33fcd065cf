"""What a kind of question hands back, and how its wrong choices are made and picked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any

from mrlab.questions import answers
from mrlab.questions.dice import Dice
from mrlab.questions.question import AnswerSource

WRONG_CHOICES = 3

Mistake = tuple[Any, str]  # a wrong answer, and why it is wrong


@dataclass(frozen=True)
class Draft:
    text: list[str]  # paragraphs of Markdown, as is the explanation
    form: answers.Form
    answer: object
    explanation: list[str]
    mistakes: list[Mistake]
    source: AnswerSource
    caption: str = ""


# If each wrong choice had one mistake in it, the right one would be the one most like the others.
# So the next two functions mix mistakes, as students do.


def in_any_part(answer: Sequence[Any], *slips: list[Mistake]) -> list[Mistake]:
    """The wrong answers to a question in several parts, given the mistakes for each part."""
    options = [
        [(right, ""), *(slip for slip in mine if slip[0] != right)]
        for right, mine in zip(answer, slips, strict=True)
    ]
    return [
        ([value for value, _ in parts], " ".join(dict.fromkeys(why for _, why in parts if why)))
        for parts in product(*options)
    ]


def believing(work_out: Callable[..., object], beliefs: Mapping[str, str]) -> list[Mistake]:
    """What `work_out` gives under each set of false beliefs, which it takes as `name=True`."""
    return [
        (work_out(**dict.fromkeys(held, True)), " ".join(beliefs[name] for name in held))
        for count in (1, 2, 3)
        for held in combinations(beliefs, count)
    ]


def wrong_answers(draft: Draft) -> dict[str, str]:
    """Each different wrong answer, as text, with the first reason that is given for it."""
    distinct = {answers.read(draft.form, draft.answer): ("", "")}
    for value, why in draft.mistakes:
        if spelling := answers.read(draft.form, value):
            distinct.setdefault(spelling, (answers.written(value), why))
    return dict(list(distinct.values())[1:])


def wrong_choices(draft: Draft, place: int, dice: Dice) -> list[str]:
    """Three wrong answers, `place` of them smaller than the right one. Or none, if it has not."""
    pool, size = (
        dice.shuffled(wrong_answers(draft)),
        _size(draft.form, answers.written(draft.answer)),
    )
    smaller = [wrong for wrong in pool if _size(draft.form, wrong) < size]
    larger = [wrong for wrong in pool if wrong not in smaller]
    chosen = smaller[:place] + larger[: WRONG_CHOICES - place]
    return chosen if len(chosen) == WRONG_CHOICES else []


def _size(form: answers.Form, text: str) -> tuple[Fraction | int, str]:
    return Fraction(text) if form == "number" else len(text), text

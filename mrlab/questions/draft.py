"""What a kind of question hands back, and how four choices are made from that."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING

from mrlab.questions import answers
from mrlab.questions.dice import Dice
from mrlab.questions.question import JobAndInput
from mrlab.trace import Trace

if TYPE_CHECKING:
    from mrlab.gfs import FileSystem

WRONG_CHOICES = 3


@dataclass(frozen=True)
class Draft:
    text: list[str]  # paragraphs of Markdown, as is the explanation
    form: answers.Form
    answer: object
    explanation: list[str]
    mistakes: list[tuple[object, str]]  # what each would give, and why it is wrong
    source: "JobAndInput | Trace | FileSystem | None"


def wrong_choices(draft: Draft, dice: Dice) -> dict[str, str]:
    """Three wrong answers with their reasons, or none if the mistakes do not give three.

    If the right answer were always the middle number or the longest list, it could be guessed.
    So its place in that order is drawn first, and then the wrong answers that put it there.
    """
    answer = answers.written(draft.answer)
    distinct = {answers.read(draft.form, answer): (answer, "")}
    for value, why in draft.mistakes:
        wrong = answers.written(value)
        distinct.setdefault(answers.read(draft.form, wrong), (wrong, why))
    by_place: dict[int, list[dict[str, str]]] = {}
    for chosen in combinations(list(distinct.values())[1:], WRONG_CHOICES):
        place = sum(_size(draft.form, wrong) < _size(draft.form, answer) for wrong, _ in chosen)
        by_place.setdefault(place, []).append(dict(chosen))
    return dice.pick(by_place[dice.pick(sorted(by_place))]) if by_place else {}


def _size(form: answers.Form, text: str) -> tuple[Fraction | int, str]:
    return Fraction(text) if form == "number" else len(text), text

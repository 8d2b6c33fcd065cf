"""The list of kinds, and the drawing of one question."""

import numbers
from collections.abc import Callable
from typing import NamedTuple

from mrlab.display import short
from mrlab.errors import MrlabError, did_you_mean
from mrlab.questions.answers import written
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, wrong_choices
from mrlab.questions.topics import combiners, shuffle
from mrlab.questions.question import Question

MOST_TRIES = 200


class QuestionKind(NamedTuple):
    lesson: int
    title: str
    make: Callable[[Dice], Draft | None]  # None, if the dice gave a case that is not worth asking


_KINDS = {
    kind.make.__name__: kind
    for kind in [
        QuestionKind(3, "What is in a part file?", shuffle.part_file),
        QuestionKind(4, "How many pairs cross the shuffle?", combiners.pairs_shuffled),
    ]
}


def kinds(*lessons: int) -> list[str]:
    """The names of the kinds for these lessons, or of all kinds, in the order of the course.

    >>> "pairs_shuffled" in kinds(3, 4)
    True
    """
    for lesson in lessons:
        if isinstance(lesson, bool) or lesson not in range(1, 13):
            raise MrlabError(
                f"There are questions on lessons 1 to 12, and {short(lesson)} is not one of them. "
                "Give each lesson as a number, such as 3."
            )
    return [name for name, kind in _KINDS.items() if kind.lesson in lessons or not lessons]


def draw(kind: str, seed: int | str) -> Question:
    """One question of this kind. `seed` is a whole number or any text; 7 and "7" are one seed.

    >>> question = draw("pairs_shuffled", 1)
    >>> question.is_right(question.answer), len(question.choices)
    (True, 4)
    """
    if not isinstance(kind, str) or kind not in _KINDS:
        raise MrlabError(
            f"No kind of question is called {short(kind)}.{did_you_mean(kind, _KINDS)} "
            "mrlab.questions.kinds() lists them."
        )
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral | str):
        raise MrlabError(f"The seed must be a whole number or text, but it is {short(seed)}.")
    lesson, title, make = _KINDS[kind]
    dice = Dice(f"{kind} {seed}")
    for _ in range(MOST_TRIES):
        if (draft := make(dice)) and (why_not := wrong_choices(draft, dice)):
            return Question(
                kind=kind,
                seed=seed,
                lesson=lesson,
                title=title,
                text="\n\n".join(draft.text),
                answer=written(draft.answer),
                choices=tuple(dice.shuffled([written(draft.answer), *why_not])),
                explanation="\n\n".join(draft.explanation),
                why_not=why_not,
                form=draft.form,
                source=draft.source,
            )
    raise MrlabError(f"The seed {seed!r} gave no {kind} question. Use another seed.")

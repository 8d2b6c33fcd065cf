"""Chooses the kinds for a quiz, and draws each version of it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, cycle, islice, zip_longest
from string import ascii_uppercase

from mrlab.errors import InputError
from mrlab.questions import Question, draw
from mrlab.questions import kinds as kinds_of
from mrlab.questions.dice import Dice

MOST_QUESTIONS, MOST_VERSIONS = 100, len(ascii_uppercase)
_TRIES = 100


@dataclass(frozen=True)
class Quiz:
    title: str
    versions: dict[str, list[Question]]  # by letter. All have the same kinds, in the same order

    @property
    def rows(self) -> list[tuple[Question, ...]]:
        """For each number on the paper, that question in every version."""
        return list(zip(*self.versions.values(), strict=True))


def draw_quiz(title: str, kinds: list[str], count: int, versions: int, seed: str) -> Quiz:
    asked: set[str] = set()
    chosen = _spread(kinds, count, seed)
    papers = {
        letter: [_new(kind, f"{seed} {letter} {n}", asked) for n, kind in enumerate(chosen)]
        for letter in ascii_uppercase[:versions]
    }
    return Quiz(title, papers)


def _spread(kinds: list[str], count: int, seed: str) -> list[str]:
    """Every lesson has its turn before any has a second, and every kind before any comes again."""
    by_lesson = defaultdict(list)
    lesson_of = {kind: lesson for lesson in range(1, 13) for kind in kinds_of(lesson)}
    for kind in Dice(seed).shuffled(kinds):
        by_lesson[lesson_of[kind]].append(kind)
    in_turn = [kind for kind in chain(*zip_longest(*by_lesson.values())) if kind]
    return sorted(islice(cycle(in_turn), count), key=kinds.index)


def _new(kind: str, seed: str, asked: set[str]) -> Question:
    """A question that no version has yet."""
    for attempt in range(_TRIES):
        question = draw(kind, f"{seed} {attempt}")
        if question.text not in asked:
            asked.add(question.text)
            return question
    raise InputError(
        f"There are not enough different {kind} questions. Ask for fewer questions or versions."
    )

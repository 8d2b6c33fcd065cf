"""`Practice`: one question after another, each explained by its own run."""

import secrets
from collections.abc import Iterator
from html import escape
from itertools import count
from typing import Any, TypedDict

import traitlets
from markdown_it import MarkdownIt

from mrlab.display import short
from mrlab.drawing.palette import BLUE
from mrlab.errors import MrlabError
from mrlab.questions import Question, draw, kinds
from mrlab.questions.bank import checked_kind
from mrlab.questions.dice import Dice
from mrlab.widgets.base import SceneWidget
from mrlab.widgets.practice.animation import animation_of

_html = MarkdownIt("commonmark", {"html": False}).enable("table").render


class PracticeScene(TypedDict):
    number: int  # of the question. A message that has another number comes too late
    heading: str
    question: str
    text: str  # HTML
    choices: list[str]  # empty, if the answer is typed
    how_to_type: str
    origin: str


class Practice(SceneWidget):
    """Endless questions. After each answer come the working, and an animation of the real run.

    `topics` are lessons from 1 to 12, or names from `mrlab.questions.kinds()`. With none, the
    questions are on the whole course. With `typed=True` there are no choices, and the student
    types the answer. The questions are new each time, unless you give a `seed`.

    >>> Practice(3, 4)
    <Practice on lesson 3, lesson 4>
    """

    _script = "practice"
    _verdict = traitlets.Dict().tag(sync=True)  # empty until the student has answered
    _animation = traitlets.Dict().tag(sync=True)  # comes after the verdict, as workers may be slow

    def __init__(self, *topics: int | str, typed: bool = False, seed: int | None = None) -> None:
        if seed is not None and (isinstance(seed, bool) or not isinstance(seed, int)):
            raise MrlabError(f"The seed must be a whole number, but it is {short(seed)}.")
        names = [name for topic in topics for name in _kinds_of(topic)] or kinds()
        super().__init__(_kernel_is_for="to practise")
        self._topics, self._typed = topics, typed
        self._questions = _endless(names, secrets.randbelow(10**6) if seed is None else seed)
        self._marks: list[bool] = []
        self._ask()

    @property
    def question(self) -> Question:
        """The question that is on show."""
        return self._question

    def _ask(self) -> None:
        question = self._question = next(self._questions)
        with self.hold_sync():
            self._verdict, self._animation = {}, {}
            self._scene = PracticeScene(
                number=len(self._marks),
                heading=f"Practice · lesson {question.lesson}",
                question=question.title,
                text=_html(question.text),
                choices=[] if self._typed else list(question.choices),
                how_to_type=question.how_to_type,
                origin=f"{question.kind}, seed {question.seed}",
            )

    def _receive(self, message: dict[str, Any]) -> None:
        """A guess is the typed text, a list with the place of a choice, or None to give up."""
        if message.get("number") != self._scene["number"]:
            return
        answered = "answer" in self._verdict
        if message.get("again") and answered:
            self._ask()
        elif "guess" in message and not answered:
            self._judge(message["guess"])

    def _judge(self, guess: str | list[int] | None) -> None:
        question = self._question
        said = question.choices[guess[0]] if isinstance(guess, list) else guess
        if said is not None and not question.can_read(said):
            self._verdict = {"guess": guess, "unreadable": True}  # it does not count as wrong
            return
        self._marks.append(question.is_right(said))
        self._verdict = {
            "guess": guess,
            "correct": self._marks[-1],
            "right": [question.choices.index(question.answer)],
            "answer": question.answer,
            "mistake": _html(question.mistake(said) or ""),
            "explanation": _html(question.explanation),
            "score": f"{sum(self._marks)} of {len(self._marks)} right",
        }
        try:
            self._animation = {**animation_of(question.source), "caption": question.caption}
        except MrlabError as error:  # an exception here would be shown nowhere
            self._animation = {"error": f"There is no animation this time. {error}"}

    def _summary(self) -> str:
        topics = [topic if isinstance(topic, str) else f"lesson {topic}" for topic in self._topics]
        return f"Practice on {', '.join(topics) or 'lessons 1 to 12'}"

    def _still_note(self) -> str:
        return ""

    def _still_html(self) -> str:
        """For a viewer with no kernel: one question, with its answer behind a click."""
        question = self._question
        choices = "".join(f"<li>{escape(choice)}</li>" for choice in self._scene["choices"])
        return (
            f'<div style="border-left:4px solid {BLUE};padding:0.2em 1em">'
            f"<p><b>Practice.</b> {escape(question.title)}</p>{self._scene['text']}"
            + (f"<ul>{choices}</ul>" if choices else "")
            + "<details><summary>Run this cell to practise. Or decide, and open this.</summary>"
            f"<p><b>{escape(question.answer)}</b></p>{_html(question.explanation)}</details></div>"
        )


def _kinds_of(topic: Any) -> list[str]:
    is_name = isinstance(topic, str) and not topic.isdigit()
    return [checked_kind(topic)] if is_name else kinds(topic)


def _endless(names: list[str], seed: int) -> Iterator[Question]:
    """Every kind comes up once before any comes up again."""
    dice, seeds = Dice(f"practice {seed}"), count(seed)
    while True:
        for name in dice.shuffled(dict.fromkeys(names)):
            yield draw(name, next(seeds))

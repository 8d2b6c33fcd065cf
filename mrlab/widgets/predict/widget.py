"""`Predict`: a question that is asked before its answer is shown."""

import ast
import math
import numbers
import re
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any, Self, TypedDict

import traitlets

from mrlab.display import short
from mrlab.drawing.palette import BLUE
from mrlab.errors import MrlabError
from mrlab.questions.answers import number_in
from mrlab.widgets.base import SceneWidget
from mrlab.widgets.predict import questions
from mrlab.widgets.predict.questions import MOST_CHOICES

if TYPE_CHECKING:
    from mrlab.engine import Run
    from mrlab.gfs import FileSystem
    from mrlab.trace import Trace


class PredictScene(TypedDict):
    question: str
    given: str
    choices: list[str]  # empty, if the guess is typed
    several: bool  # whether more than one may be ticked


class Predict(SceneWidget):
    """Ask for a prediction, then show the answer and explain it.

    Let the notebook compute `answer`, so that it cannot drift from the code. It and
    `explanation` appear once the student has guessed, or pressed Show me. In the question and
    the explanation, text between backticks is shown as code.

    Without `choices` the student types a guess. Case, quotes, spacing and thousands' commas are
    ignored, as are words around a number, and a float need only be within 0.5%.
    With `choices` (up to 40), `answer` is one of
    them, or a set of them for the student to tick. True and False are shown as Yes and No.

    `Predict.reducer`, `Predict.reruns` and `Predict.replica` are ready questions, which take the
    answer and its reasons from a run or a file system. A viewer with no kernel shows the answer
    behind a click, so this is for learning, and not for an exam.

    >>> Predict("How many words?", len("to be or not".split()), choices=[3, 4])
    Predict: How many words? (3 / 4)
    """

    _script = "predict"
    _verdict = traitlets.Dict().tag(sync=True)  # empty, so the page has no answer, until a guess

    def __init__(
        self,
        question: str,
        answer: Any,
        *,
        choices: Iterable[Any] | None = None,
        explanation: str = "",
    ) -> None:
        if not isinstance(question, str) or not question.strip():
            raise MrlabError(
                f"Predict takes a question as text, then its answer, but got {short(question)}. "
                "To ask about a run, use Predict.reducer(run, key) or Predict.reruns(run)."
            )
        answer = _plain(answer)
        options = _checked_choices(choices)
        several = bool(options) and isinstance(answer, set | frozenset) and answer not in options
        right = _right_choices(answer if several else [answer], options) if options else []
        super().__init__(_kernel_is_for="to answer")
        self._answer, self._right, self._explanation = answer, right, str(explanation)
        labels = [_shown(option) for option in options]
        self._answer_text = ", ".join(labels[i] for i in right) or "None of them"
        if not options:
            self._answer_text = _shown(answer)
        self._scene = PredictScene(question=question, given="", choices=labels, several=several)

    @classmethod
    def reducer(cls, run: "Run", key: Any) -> Self:
        """Which reducer gets this key? With the default partitioner, its hash is given."""
        return cls._ready(questions.reducer(run, key))

    @classmethod
    def reruns(cls, run: "Run | Trace") -> Self:
        """Which tasks run again, after the faults of this run?

        The student is told what each lost worker had done. Past 40 tasks it asks how many.
        """
        return cls._ready(questions.reruns(run))

    @classmethod
    def replica(cls, fs: "FileSystem", path: str, replica: str | int, *, chunk: int = 0) -> Self:
        """What does a replica hold? Name its chunkserver, or number it from 0 as `read` does.

        The student is told the calls and the faults. `chunk` counts from 0, and the replica may
        hold up to 64 bytes.
        """
        return cls._ready(questions.replica(fs, path, replica, chunk))

    @classmethod
    def _ready(cls, ready: questions.ReadyQuestion) -> Self:
        widget = cls(ready.text, ready.answer, choices=ready.choices, explanation=ready.explanation)
        widget._scene = widget._scene | {"given": ready.given}
        return widget

    def _receive(self, message: dict[str, Any]) -> None:
        """A guess is the typed text, the places of the ticked choices, or None to give up."""
        if message.get("again"):
            self._verdict = {}
            return
        guess = message.get("guess")
        correct = _means(guess, self._answer) if isinstance(guess, str) else guess == self._right
        self._verdict = {"guess": guess, "correct": correct, **self._key()}

    def _key(self) -> dict[str, object]:
        return {"right": self._right, "answer": self._answer_text, "explanation": self._explanation}

    def _saved_state(self) -> dict[str, object]:
        return super()._saved_state() | {"key": self._key()}  # the course site has no kernel to ask

    def __repr__(self) -> str:
        choices = " / ".join(self._scene["choices"])
        return f"Predict: {self._scene['question']}" + (f" ({choices})" if choices else "")

    def _still_note(self) -> str:
        return ""

    def _still_html(self) -> str:
        """For a viewer with no kernel: the question, with its answer behind a click."""
        asked = self._scene
        given = f"<p>{_marked_up(asked['given'])}</p>" if asked["given"] else ""
        choices = "".join(f"<li>{escape(choice)}</li>" for choice in asked["choices"])
        return (
            '<div class="tex2jax_ignore mathjax_ignore" '
            f'style="border-left:4px solid {BLUE};padding:0.2em 1em">'
            f"<p><b>Predict.</b> {_marked_up(asked['question'])}</p>{given}"
            + (f"<ul>{choices}</ul>" if choices else "")
            + "<details><summary>Run this cell to answer. Or decide, and open this.</summary>"
            f"<p><b>{escape(self._answer_text)}</b></p><p>{_marked_up(self._explanation)}</p>"
            "</details></div>"
        )


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, whose repr is what a student would type."""
    return value.tolist() if hasattr(value, "tolist") else value


def _checked_choices(choices: Iterable[Any] | None) -> list[Any]:
    if choices is None:
        return []
    if isinstance(choices, str | bytes) or not isinstance(choices, Iterable):
        raise MrlabError(f"choices must be a list, such as [1, 2, 3], but it is {short(choices)}.")
    options: list[Any] = []
    for choice in sorted(choices, key=repr) if isinstance(choices, set | frozenset) else choices:
        if _plain(choice) not in options:  # computed choices may happen to be equal
            options.append(_plain(choice))
        if len(options) > MOST_CHOICES:
            raise MrlabError(
                f"There are more than {MOST_CHOICES} choices. Offer fewer, or leave them out so "
                "that the student types a guess."
            )
    return options


def _right_choices(answers: Iterable[Any], options: list[Any]) -> list[int]:
    for answer in answers:
        if answer not in options:
            raise MrlabError(
                f"The answer {short(answer)} is not among the choices {short(options)}. Add it "
                "to them. If several choices are right, give the answer as a set."
            )
    return sorted(options.index(answer) for answer in answers)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int):
        return f"{value:,}" if abs(value) > 9999 else str(value)
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, set | frozenset):  # in an order that no hash seed changes
        return ", ".join(sorted(map(_shown, value))) or "None"
    return value if isinstance(value, str) and value else short(value, 400)


def _means(typed: str, answer: Any) -> bool:
    """Whether typed text is the answer, ignoring case, quotes, spacing and thousands' commas."""
    typed = typed.strip()
    if _spelling(typed) in (_spelling(_shown(answer)), _spelling(repr(answer))):
        return True
    if isinstance(answer, numbers.Real) and not isinstance(answer, bool):
        return _is_the_number(number_in(typed), answer)
    if isinstance(answer, set | frozenset):
        items = typed.strip("{}[]").split(",")
        if set(map(_spelling, items)) == set(map(_spelling, _shown(answer).split(", "))):
            return True
    if isinstance(answer, bytes) and typed == repr(answer)[2:-1]:
        return True
    return _literal(typed) == answer


def _spelling(text: str) -> str:
    return " ".join(text.strip(" '\"").casefold().split())


def _is_the_number(typed: str, answer: numbers.Real) -> bool:
    if not isinstance(answer, float):
        guess = _literal(typed)
        return guess == answer and not isinstance(guess, bool)
    try:
        return math.isclose(float(typed), answer, rel_tol=0.005)  # three figures will do
    except ValueError:
        return False


def _literal(typed: str) -> Any:
    try:
        return ast.literal_eval(typed)
    except (ValueError, TypeError, SyntaxError):
        return typed


def _marked_up(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)).replace("\n", "<br>")

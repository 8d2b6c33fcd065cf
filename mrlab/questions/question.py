"""What a question is."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mrlab.contract import Pair
from mrlab.gfs import File, FileSystem
from mrlab.job import Job
from mrlab.questions import answers
from mrlab.trace import Trace


class JobAndInput(NamedTuple):
    """A job that ran in this process. To be drawn, it has to run again on workers."""

    job: Job
    data: list[Pair] | File
    splits: int | None
    labels: str = "mapreduce"


class GfsAndStart(NamedTuple):
    fs: FileSystem
    at: int  # the message at which the question's story begins


AnswerSource = JobAndInput | Trace | GfsAndStart


@dataclass(frozen=True, repr=False)
class Question:
    """One question, as `draw` makes it. The same `kind` and `seed` always give the same one.

    `text` and `explanation` are Markdown. `text` has all that a student needs, and is the same
    whether the answer is picked or typed. `answer` and the four `choices` are plain text.
    `why_not` has, for each wrong choice, the mistake that leads to it. `source` is the job, the
    trace or the file system that gave the answer, and `caption` may say how to read it.
    """

    kind: str
    seed: int | str
    lesson: int
    title: str
    text: str
    answer: str
    choices: tuple[str, ...]
    explanation: str
    why_not: dict[str, str] = field(hash=False)
    form: answers.Form
    source: AnswerSource = field(compare=False)
    caption: str
    _mistakes: dict[str, str] = field(hash=False)  # `why_not`, and those that are not choices

    @property
    def how_to_type(self) -> str:
        """A sentence to show after the text, if the choices are not shown."""
        return answers.HOW_TO_TYPE[self.form]

    def can_read(self, typed: object) -> bool:
        """Whether this has the form of an answer. It does not give the answer away."""
        return answers.is_clear(self.form, typed) or self.mistake(typed) is not None

    def is_right(self, typed: object) -> bool:
        """Judge typed text, or a Python number, list or set. Case, quotes and spacing are free."""
        return answers.read(self.form, typed) == answers.read(self.form, self.answer)

    def mistake(self, typed: object) -> str | None:
        """The mistake that leads to this wrong answer, if it is a known one."""
        reasons = {answers.read(self.form, wrong): why for wrong, why in self._mistakes.items()}
        return reasons.get(answers.read(self.form, typed))

    def __repr__(self) -> str:
        return f"<Question {self.kind!r}, seed {self.seed!r}, on lesson {self.lesson}>"

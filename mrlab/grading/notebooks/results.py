"""Plain data: a cell to run, what it did, and what a submission earned."""

import re
from dataclasses import dataclass, field

from mrlab.grading.assertions.verdicts import NOT_ANSWERED
from mrlab.grading.notebooks.assignment import total
from mrlab.grading.notebooks.notebook import Json
from mrlab.grading.notebooks.personal import Reply

PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"
TIMED_OUT, KERNEL_DIED = "timed out", "kernel died"
OUT_OF_MEMORY, TOO_MUCH_OUTPUT = "out of memory", "too much output"
ASKED_FOR_INPUT, CALLED_EXIT = "asked for input", "called exit"
GRADER_ERROR = "grader error"


@dataclass(frozen=True)
class CellStep:
    role: str  # "given", "answer", "added" or "test"
    label: str  # for the student: "your answer q1"
    code: str
    id: str = ""
    expected: list[Json] | None = None  # the outputs to compare with, if any
    raises: bool = False
    shown: int | None = None  # if a marker will see its outputs, which of the own cells it is


@dataclass(frozen=True)
class Outcome:
    state: str
    error: str = ""  # the exception's name
    message: str = ""
    where: str = ""  # the lines of the notebook that led there
    outputs: list[Json] = field(default_factory=list)  # of a test or shown step
    seconds: float = 0
    fatal: bool = False  # the kernel is of no further use

    @property
    def unanswered(self) -> bool:
        return self.error == "NotImplementedError"

    @property
    def explanation(self) -> str:
        if self.unanswered:
            return NOT_ANSWERED
        if self.error == "AssertionError":
            return self.message or "This assertion is false."
        return ": ".join(filter(None, [self.error, self.message]))

    @property
    def mistakes(self) -> list[str]:
        """What to count this under: the names that a test gave it, or else its kind."""
        if self.state == PASSED:
            return []
        if named := re.findall(r"(?m)^[ \t]*Mistake: *(\S.*?)\s*$", self.message):
            return list(dict.fromkeys(named))
        plain = {"AssertionError": "wrong answer", "NotImplementedError": "not answered"}
        if self.state == FAILED:
            return [plain.get(self.error, self.error or "wrong output")]
        return [self.state]


@dataclass(frozen=True)
class Note:
    status: str  # for the gradebook: "cell moved". With none, it is for the student alone
    message: str


@dataclass(frozen=True)
class Mark:
    points: float
    outcome: Outcome
    worked: str = ""  # a personal question that was answered wrongly, worked out in Markdown


@dataclass(frozen=True)
class OwnCell:
    """A cell that the student wrote or changed. It is kept for people to read."""

    kind: str
    text: str
    id: str = ""  # its grade_id, or "" if the student added it
    question: str = ""  # the written question that it helps to answer, if any
    # Outputs are kept only for written questions. Each maps a media type to its data.
    attachments: dict[str, Json] = field(default_factory=dict)
    outputs: list[Json] = field(default_factory=list)  # from the grader's run
    saved: list[Json] = field(default_factory=list)  # from the file, if the run lacks any
    error: str = ""
    nearby: list[str] = field(default_factory=list)  # written questions that it may be meant for


def answer_among(own: list[OwnCell], question: str) -> list[OwnCell]:
    """The cells for a marker to read. It gets 0 unread only if no cell could be meant for it."""
    near = [c for c in own if c.question == question or (question in c.nearby and not c.question)]
    return near or [
        c for c in own if question in c.nearby or not (c.kind == "code" or c.id or c.question)
    ]


@dataclass(frozen=True)
class Result:
    """What one notebook earned, before any adjustment."""

    marks: dict[str, Mark] = field(default_factory=dict)  # by test; empty if nothing could run
    errors: list[tuple[str, Outcome]] = field(default_factory=list)  # in cells other than tests
    written: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    own: list[OwnCell] = field(default_factory=list)
    replies: dict[str, Reply] = field(default_factory=dict)  # to the personal questions

    @property
    def score(self) -> float:
        return total(mark.points for mark in self.marks.values())

    @property
    def outcomes(self) -> list[Outcome]:
        return [o for _, o in self.errors] + [mark.outcome for mark in self.marks.values()]

    @property
    def statuses(self) -> list[str]:
        states = [o.state for o in self.outcomes if o.state not in (PASSED, FAILED, NOT_RUN)]
        return list(dict.fromkeys(states + [note.status for note in self.notes if note.status]))

    def answer(self, question: str) -> list[OwnCell]:
        return answer_among(self.own, question)

    @classmethod
    def from_json(cls, data: Json) -> "Result":
        return cls(
            {name: Mark(m["points"], Outcome(**m["outcome"])) for name, m in data["marks"].items()},
            [(label, Outcome(**outcome)) for label, outcome in data["errors"]],
            data["written"],
            [Note(**note) for note in data["notes"]],
            [OwnCell(**cell) for cell in data["own"]],
            {name: Reply(**reply) for name, reply in data["replies"].items()},
        )

"""`ask`: shows a student their own variant of a question. It knows no answers."""

import inspect
import linecache
from dataclasses import dataclass
from pathlib import Path

from mrlab.grading.gradebook.identity import plain_name, variant_number
from mrlab.grading.notebooks.personal import as_typed, replies_in
from mrlab.grading.notebooks.variants import as_asked, read_variant
from mrlab.grading.running.inside import is_being_tested
from mrlab.questions import answers, draw

_WHO = (
    'Type who you are between the quotes of `me=""`, and run this cell again to see your '
    "question. Use the name or login under which you hand in your work, and check its "
    "spelling: another name gives another question."
)


@dataclass(frozen=True, repr=False)
class Asked:
    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown


def ask(question: str, *, me: str = "", answer: object = "") -> Asked | None:
    """Ask a homework question that differs by student. It is marked after they hand it in.

    In your source, `question` is a kind, such as "pairs_shuffled", and an example is shown.
    `mrlab release` puts a file of variants in its place. The student then types their name as
    `me`, sees their variant, and types its `answer`. This never says whether that is right.
    """
    if is_being_tested():
        return None
    if not str(question).endswith(".json"):
        example = as_asked(draw(question, "example"))
        return Asked(f"**An example. Each student gets a variant.**\n\n{example}")
    me, path = as_typed(me), Path(question)
    if not plain_name(me):
        return Asked(_WHO)
    text, form = read_variant(path, variant_number(path.name, me))
    remark = _unclear_in_calling_cell() or _remark(form, as_typed(answer))
    return Asked(f"**The question for** {_quoted(me)}\n\n{text}\n\n> {remark}")


def _unclear_in_calling_cell() -> str:
    """The grader reads the cell's text. If that will not do, now is the time to say so."""
    code = "".join(linecache.getlines(inspect.stack(0)[2].filename))
    return next((f"**{reply.unclear}**" for reply in replies_in(code) if reply.unclear), "")


def _remark(form: answers.Form, answer: str) -> str:
    if not answer:
        return 'Type your answer between the quotes of `answer=""`, and run this cell again.'
    if not answers.is_clear(form, answer):
        return f"**The grader cannot read** {_quoted(answer)}. {answers.HOW_TO_TYPE[form]}"
    return f"Your answer is {_quoted(answer)}. It is marked after you hand in this notebook."


def _quoted(text: str) -> str:
    return f"`{text.replace('`', '')}`"

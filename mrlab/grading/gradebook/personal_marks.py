"""Marks the personal questions, by whose the hand-in is.

This comes after the cache of results: two students who hand in one file get different marks.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from mrlab.grading.gradebook.identity import is_among, plain_name, variant_number
from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.personal import Reply
from mrlab.grading.notebooks.results import FAILED, PASSED, Mark, Outcome, Result
from mrlab.grading.notebooks.variants import variant
from mrlab.grading.sheets import sheet
from mrlab.questions import Question

CLASSMATES_NAME, NAME_UNCLEAR = "classmate's name", "name unclear"
ANSWER_UNCLEAR, QUESTION_DIFFERS = "answer unclear", "question differs"
HELD = (NAME_UNCLEAR, ANSWER_UNCLEAR, QUESTION_DIFFERS)  # these have no mark until one is given


def with_personal_marks(
    assignment: Assignment, result: Result, own: Collection[str], everyone: Collection[str] = ()
) -> Result:
    """`own` has the plain names of whoever handed it in, and `everyone` those of the class."""
    marks = {
        cell.id: _mark(cell, result.replies[cell.id], own, everyone)
        for cell in assignment.personal
        if cell.id in result.replies
    }
    return replace(result, marks=result.marks | marks)


def _mark(cell: Cell, reply: Reply, own: Collection[str], everyone: Collection[str]) -> Mark:
    assert cell.personal
    if reply.unclear:
        return Mark(0, Outcome(ANSWER_UNCLEAR, message=reply.unclear))
    if not reply.answer:
        return Mark(0, Outcome(FAILED, message="There is no answer.\nMistake: not answered"))
    if reply.file != PurePosixPath(cell.personal.path).name:
        message = "Your copy of this question is not the one that the grader has."
        return Mark(0, Outcome(QUESTION_DIFFERS, message=message))
    if not is_among(reply.me, own):
        state = CLASSMATES_NAME if is_among(reply.me, everyone) else NAME_UNCLEAR
        message = f"The cell says me={reply.me!r}, and it was not handed in under that name."
        return Mark(0, Outcome(state, message=message))
    return _judged(cell, reply)


def _judged(cell: Cell, reply: Reply) -> Mark:
    """The mark for the variant that the student saw, whoever they are."""
    question = _seen(cell, reply)
    if question.is_right(reply.answer):
        return Mark(cell.worth, Outcome(PASSED))
    if not question.can_read(reply.answer):
        message = f"The answer {reply.answer!r} cannot be read. {question.how_to_type}"
        return Mark(0, Outcome(ANSWER_UNCLEAR, message=message))
    message = f"You answered {reply.answer}, and the right answer is {question.answer}."
    parts = [question.text, "---", question.mistake(reply.answer), question.explanation]
    return Mark(0, Outcome(FAILED, "AssertionError", message), "\n\n".join(filter(None, parts)))


def _seen(cell: Cell, reply: Reply) -> Question:
    assert cell.personal
    return variant(cell.personal.kind, cell.personal.seed, variant_number(reply.file, reply.me))


def to_review(
    assignment: Assignment, results: dict[str, Result], settled: Collection[tuple[str, str]] = ()
) -> Iterator[str]:
    """What the instructor must decide, except for the `settled` (student, question) pairs."""
    replies = [
        (student, cell, result.replies[cell.id], result.marks[cell.id].outcome.state)
        for student, result in results.items()
        for cell in assignment.personal
        if cell.id in result.replies and (student, cell.id) not in settled
    ]
    for state, advice in _ADVICE.items():
        if found := [entry[:3] for entry in replies if entry[3] == state]:
            describe = _rows if state in (CLASSMATES_NAME, NAME_UNCLEAR) else _lines
            yield "\n".join([advice, *describe(found, state)])


_TO_ACCEPT = "To accept a name, copy the heading and its rows into a file for --adjust."
_ADVICE = {
    CLASSMATES_NAME: f"These answers earn 0: they are to a classmate's question. {_TO_ACCEPT}",
    NAME_UNCLEAR: "These answers have no mark yet: the name in the cell is not that of the "
    f"hand-in. If students typed their logins, give --roster. {_TO_ACCEPT}",
    ANSWER_UNCLEAR: "These answers have no mark yet: they cannot be read. Mark them with --adjust.",
    QUESTION_DIFFERS: "These answers have no mark yet: they are to other questions than this "
    "source draws. Grade with the secret, the kinds and the mrlab that made the students' copy.",
}


def _rows(found: list[tuple[str, Cell, Reply]], state: str) -> Iterator[str]:
    """Adjustments that give what each answer earns under the name that was typed."""
    users: dict[str, set[str]] = {}
    rows: list[list[str | float | None]] = [["student", "question", "points", "reason"]]
    for student, cell, reply in found:
        users.setdefault(plain_name(reply.me), set()).add(student)
        mark = _judged(cell, reply)
        is_known = plain_name(reply.me) and mark.outcome.state not in HELD
        reason = f"Answered {reply.answer!r} under the name {reply.me!r}"
        rows.append([student, cell.id, mark.points if is_known else None, reason])
    yield from sheet(rows).splitlines()
    for name, students in users.items():
        if name and len(students) > 1:
            yield f"Note that {' and '.join(sorted(students))} typed the same name."


def _lines(found: list[tuple[str, Cell, Reply]], state: str) -> Iterator[str]:
    for student, cell, reply in found:
        line = f"  {student}, {cell.id}"
        if reply.unclear:
            line += f": see their notebook. {reply.unclear}"
        elif state == ANSWER_UNCLEAR:
            line += f": {reply.answer!r}, where the answer is {_seen(cell, reply).answer}."
        yield line

"""From what each cell did to a Result; and the same for the instructor's own solutions."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.notebook import Notebook, Unreadable, parse_notebook, plain_text
from mrlab.grading.notebooks.results import FAILED, NOT_RUN, PASSED, Mark, Note, Outcome, Result
from mrlab.grading.running.execution import NOT_REACHED, execute
from mrlab.grading.running.runners import Runners
from mrlab.grading.scoring import credit, raising
from mrlab.grading.scoring.own_cells import with_outputs
from mrlab.grading.scoring.rebuild import Rebuilt, rebuild

Progress = Callable[[Result], None]  # is given the result so far, after each test
_MOST_ERRORS = 20
# What pandas and NumPy show of a table or array that is too large to show whole.
_SHORTENED = re.compile(
    r"\[\d+ rows x \d+ columns]|Length: \d+, dtype"
    r"|[\d.e],? \.\.\.,? +-?[\dTF][^][]*]|],?\s+\.\.\.,?\s+\["
)


def score_file(
    assignment: Assignment,
    data: bytes,
    runners: Runners | None = None,
    progress: Progress | None = None,
) -> Result:
    """What a handed-in file earns. If it is no copy of the assignment, a note says so."""
    try:
        result = score(assignment, parse_notebook(data, "The file"), runners, progress)
    except Unreadable as error:
        return Result(notes=[Note(error.status, str(error))])
    marks = {k: replace(m, outcome=replace(m.outcome, outputs=[])) for k, m in result.marks.items()}
    return replace(result, marks=marks)


def score(
    assignment: Assignment,
    notebook: Notebook,
    runners: Runners | None = None,
    progress: Progress | None = None,
) -> Result:
    rebuilt = rebuild(assignment, notebook)
    outcomes: list[Outcome] = []

    def report(latest: list[Outcome]) -> None:
        if progress:
            waiting = [NOT_REACHED] * (len(rebuilt.steps) - len(outcomes) - len(latest))
            progress(_result(assignment, rebuilt, outcomes + latest + waiting))

    for steps in rebuilt.runs:
        outcomes += execute(replace(assignment, scripts=rebuilt.scripts), steps, runners, report)
    return _result(assignment, rebuilt, outcomes)


def _result(assignment: Assignment, rebuilt: Rebuilt, outcomes: list[Outcome]) -> Result:
    by_test, errors = defaultdict(list), []
    for step, outcome in zip(rebuilt.steps, outcomes, strict=True):
        if step.role == "test":
            by_test[step.id].append(outcome)
        elif outcome.state != PASSED:
            errors.append((step.label, outcome))
    marks = {test.id: _mark(test, by_test[test.id]) for test in assignment.tests}
    # Keep the list short, but never at the cost of a cell that broke a limit.
    errors = [e for n, e in enumerate(errors) if n < _MOST_ERRORS or e[1].state != FAILED]
    own = with_outputs(rebuilt.own, rebuilt.steps, outcomes)
    errors = errors[: 2 * _MOST_ERRORS]
    return Result(marks, errors, rebuilt.written, rebuilt.notes, own, rebuilt.replies)


def _mark(test: Cell, outcomes: list[Outcome]) -> Mark:
    if not outcomes:
        return Mark(0, Outcome(NOT_RUN, message=f"{test.notebook}.ipynb was not handed in."))
    outcome = raising.judge(test, *outcomes) if test.raises else outcomes[0]
    if outcome.state != PASSED:
        return Mark(0, outcome)
    worth, earned = test.worth, credit.earned(test, outcome)
    if earned == worth:
        return Mark(worth, outcome)
    message = f"The test gave {earned:g} of its {worth:g} points."
    return Mark(earned, Outcome(FAILED, "AssertionError", message))


def learn(assignment: Assignment, solved: Result) -> Assignment:
    """Fill in what only running the solutions can tell.

    That is the output to compare with, where the source has none saved; the exception that a test
    must raise; and which tests end in their points, and so give partial credit.
    """
    cells = [
        _learnt(cell, solved.marks[cell.id].outcome) if cell.role == "test" else cell
        for cell in assignment.cells
    ]
    return replace(assignment, cells=cells)


def _learnt(test: Cell, solved: Outcome) -> Cell:
    if raising.NOTHING in solved.mistakes:  # so the tag is wrong, and right answers raise nothing
        test, solved = replace(test, raises=False), replace(solved, state=PASSED)
    if solved.state != PASSED:
        if test.compare and test.expected is None:
            raise InputError(
                f"The solutions fail the test {test.id}, so there is no right output to compare "
                f"with. Fix this, and try again.\n\n{details(solved)}"
            )
        return replace(test, partial=not test.compare)
    if test.raises:
        test = replace(test, error=solved.error, error_line=solved.where)
    if test.compare:
        _refuse_shortened(test, solved)
        return replace(test, expected=solved.outputs) if test.expected is None else test
    best = credit.best_value(test, solved)
    return replace(test, partial=best is not None, best=best)


def _refuse_shortened(test: Cell, solved: Outcome) -> None:
    if any(_SHORTENED.search(plain_text(output)) for output in solved.outputs):
        raise InputError(
            f"The test {test.id} shows a table or array with ... in place of a part, so that part "
            "is not compared. Print it whole, with .to_string() or .tolist(), or use assert."
        )


def failures(result: Result) -> str:
    """Each cell that went wrong, as text for a terminal; or nothing."""
    tests = [(f"the test {name}", mark.outcome) for name, mark in result.marks.items()]
    return "\n\n".join(
        f"{label[0].upper()}{label[1:]}: {outcome.state}\n{textwrap.indent(details(outcome), '  ')}"
        for label, outcome in [*result.errors, *tests]
        if outcome.state != PASSED
    )


def details(outcome: Outcome) -> str:
    return "\n".join(filter(None, [outcome.explanation, outcome.where]))

"""From what each cell did to a Result; and the same for the instructor's own solutions."""

import textwrap
import threading
from dataclasses import replace

from mrlab.grading.assignment import Assignment, Cell
from mrlab.grading.execution import execute
from mrlab.grading.notebook import Notebook, Unreadable, parse_notebook
from mrlab.grading.own_cells import with_outputs
from mrlab.grading.rebuild import rebuild
from mrlab.grading.results import FAILED, PASSED, Mark, Note, Outcome, Result

_MOST_ERRORS = 20


def score_file(
    assignment: Assignment, data: bytes, cancel: threading.Event | None = None
) -> Result:
    """What a handed-in file earns. If it is no copy of the assignment, a note says so."""
    try:
        result = score(assignment, parse_notebook(data, "The file"), cancel)
    except Unreadable as error:
        return Result(notes=[Note(error.status, str(error))])
    marks = {k: replace(m, outcome=replace(m.outcome, outputs=[])) for k, m in result.marks.items()}
    return replace(result, marks=marks)


def score(
    assignment: Assignment, notebook: Notebook, cancel: threading.Event | None = None
) -> Result:
    rebuilt = rebuild(assignment, notebook)
    tests = {cell.id: cell for cell in assignment.tests}
    outcomes = execute(assignment, rebuilt.steps, cancel)
    marks, errors = {}, []
    for step, outcome in zip(rebuilt.steps, outcomes, strict=True):
        if step.role == "test":
            marks[step.id] = _mark(tests[step.id], outcome)
        elif outcome.state != PASSED:
            errors.append((step.label, outcome))
    # Keep the list short, but never at the cost of a cell that broke a limit.
    errors = [e for n, e in enumerate(errors) if n < _MOST_ERRORS or e[1].state != FAILED]
    own = with_outputs(rebuilt.own, rebuilt.steps, outcomes)
    return Result(marks, errors[: 2 * _MOST_ERRORS], rebuilt.written, rebuilt.notes, own)


def _mark(test: Cell, outcome: Outcome) -> Mark:
    worth = test.points or 0
    if outcome.state != PASSED:
        return Mark(0, outcome)
    if not test.partial or (value := _value(outcome)) == worth:
        return Mark(worth, outcome)
    earned = value if value is not None and 0 <= value <= worth else 0
    message = f"The test gave {earned:g} of its {worth:g} points."
    return Mark(earned, Outcome(FAILED, "AssertionError", message))


def _value(outcome: Outcome) -> float | None:
    """The number that a cell ended with, if it did."""
    for output in outcome.outputs:
        if output["output_type"] == "execute_result":
            text = output["data"].get("text/plain", "")
            try:
                return float(text.removeprefix("np.float64(").removeprefix("np.int64(").rstrip(")"))
            except ValueError:
                return None
    return None


def learn(assignment: Assignment, solved: Result) -> Assignment:
    """Fill in what only running the solutions can tell.

    That is the output to compare with, where the source has none saved, and which tests end in
    their points, and so give partial credit.
    """

    def complete(cell: Cell) -> Cell:
        if cell.role != "test":
            return cell
        outcome = solved.marks[cell.id].outcome
        if not cell.compare:
            return replace(cell, partial=_value(outcome) == cell.points)
        return replace(cell, expected=outcome.outputs) if cell.expected is None else cell

    return replace(assignment, cells=[complete(cell) for cell in assignment.cells])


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

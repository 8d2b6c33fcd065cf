"""Tests that must raise: the same kind of exception as the solutions do, from the same line."""

import json
import re
from dataclasses import replace

from mrlab.grading.notebooks.assignment import Cell
from mrlab.grading.notebooks.results import FAILED, PASSED, Outcome

# A reply names only the exception's own class. So the kernel is asked for more, in the next cell.
QUESTION = "__import__('mrlab.grading.running.inside').grading.running.inside.tell(get_ipython())"
NOTHING = "no exception raised"
_NOT_WRITTEN = {"NameError", "NotImplementedError", "SyntaxError"}
# Python's own TypeError for a call that does not fit, which is not one that the answer raises.
_BAD_CALL = "TypeError for the call itself"
_NOT_CALLED = re.compile(r"is not callable|\(\) (takes|missing|got) .*argument")


def judge(test: Cell, ran: Outcome, told: Outcome) -> Outcome:
    """The test's outcome, from that of its cell and that of the QUESTION after it.

    If it passed, `error` and `where` say what was raised, and by which line.
    """
    if ran.state != PASSED or told.state != PASSED:
        return ran if ran.state != PASSED else told
    try:
        raised = json.loads("".join(output.get("text", "") for output in told.outputs))
        kinds, message, line = list(raised["kinds"]), str(raised["message"]), str(raised["line"])
    except (ValueError, KeyError, TypeError):
        return Outcome(FAILED, message="The kernel would not say what the test raised.")
    wanted = f"{test.error_line or 'The test'} should raise {test.error or 'an exception'}"
    if not kinds:
        message = f"{wanted}, and it raised nothing.\nMistake: {NOTHING}"
        return Outcome(FAILED, "AssertionError", message, outputs=ran.outputs)
    # An answer that is missing or blank raises too, and that may be of the right kind by chance.
    # A test may ask for a NameError, though: it deletes a helper, to see that the answer uses it.
    on_purpose = raised.get("within") and kinds[0] == "NameError" and test.error in ("", kinds[0])
    if not on_purpose and not _NOT_WRITTEN.isdisjoint(kinds):
        return Outcome(FAILED, kinds[0], message, f"In the test {test.id}: {line}")
    if kinds[0] == "TypeError" and _NOT_CALLED.search(message):
        kinds = [_BAD_CALL]
    if test.error and (test.error not in kinds or line != test.error_line):
        instead = f"{'it' if line == test.error_line else line} raised {kinds[0]}: {message}"
        message = f"{wanted}, but {instead}\nMistake: another exception raised"
        return Outcome(FAILED, "AssertionError", message)
    return replace(ran, error=kinds[0], where=line)

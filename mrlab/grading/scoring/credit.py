"""Partial credit. As in nbgrader, a test that ends in a number earns that number."""

import math
import re
from fractions import Fraction

from mrlab.grading.notebooks.assignment import Cell
from mrlab.grading.notebooks.results import Outcome

_WRAPPED = re.compile(r"[\w.]+\('?(?P<number>[^,')]+)'?(?:, *(?P<below>\d+)|, *\w+=.*)?\)")
_TRUTH = {"True": True, "np.True_": True, "False": False, "np.False_": False}


def last_value(outcome: Outcome) -> float | bool | None:
    """The number or truth value that a cell ended with, if it did."""
    results = [out for out in outcome.outputs if out["output_type"] == "execute_result"]
    text = results[-1]["data"].get("text/plain", "") if results else ""
    # np.float32(0.5), Decimal('0.5'), Fraction(1, 2), array(0.5, dtype=float32) and so on
    wrapped = _WRAPPED.fullmatch(text)
    number, below = (wrapped["number"], wrapped["below"]) if wrapped else (text, None)
    if number in _TRUTH:
        return _TRUTH[number]
    try:
        return float(Fraction(int(number), int(below))) if below else float(number)
    except (ValueError, ArithmeticError):
        return None


def best_value(test: Cell, solved: Outcome) -> float | None:
    """What the solutions make the test end in, if that value is what the test is judged by."""
    value = last_value(solved)
    if value is None or not 0 <= value < math.inf:
        return None
    # Below `assert f(2) == 4`, a last line such as `seconds` is only there to be looked at.
    asserts = re.search(r"(?m)^(assert\b|\S*(expect|assert_)\w*\()", test.text)
    counts = re.search(r"\+=|-=|\bf?sum\(", test.text)
    if value is True or is_close(value, test.worth) or counts or not asserts:
        return value
    return None


def earned(test: Cell, outcome: Outcome) -> float:
    """The points for a test that raised nothing."""
    worth, value = test.worth, last_value(outcome)
    if not test.partial or not worth:
        return worth
    if test.best is None:  # the solutions did not get this far, so go by the value alone
        if isinstance(value, bool):
            return worth * value
        return worth if value is None or value > worth else _share(value, worth, worth)
    if test.best == 0:  # such as a count of errors
        return worth if value is not None and abs(value) < 1e-9 else 0
    if value is None or (test.best is True and value != 1):
        return 0
    too_much = test.best <= worth < value and not is_close(value, worth)
    return 0 if too_much else _share(value, min(test.best, worth), worth)


def _share(value: float, full: float, worth: float) -> float:
    if value > full or is_close(value, full):
        return worth
    return round(worth * value / full, 6) if value > 0 else 0


def is_close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-4)  # ten tenths are not 1, least of all in float32

"""Every error that a user is meant to read. A message names the cause, then the cure."""

import difflib
import numbers
import os
import traceback
from collections.abc import Iterable
from typing import NamedTuple


class MrlabError(Exception):
    """Something went wrong that you can put right. The message says what, and how."""

    def _render_traceback_(self) -> list[str]:
        # Jupyter shows these lines in place of a traceback, whose frames would all be mrlab's.
        return [f"\x1b[1;31m{type(self).__name__}\x1b[0m: {self}"]


class JobError(MrlabError):
    """A job is not well formed, or it failed while it ran."""


class InputError(MrlabError):
    """Data or a file cannot be read, or written, as it was given."""


def is_mrlabs(path: str) -> bool:
    """Whether a source file is mrlab's own, and so of no help in a message about a user's code."""
    return path.startswith(os.path.dirname(__file__) + os.sep)


class SourceLine(NamedTuple):
    file: str
    number: int
    function: str


def lines_outside_mrlab(error: BaseException) -> list[SourceLine]:
    """The lines that an error passed through, outermost first."""
    walk = traceback.walk_tb(error.__traceback__)
    lines = (SourceLine(frame.f_code.co_filename, n, frame.f_code.co_name) for frame, n in walk)
    return [line for line in lines if not is_mrlabs(line.file)]


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A sentence, with a space before it, naming the choice nearest to `word`; or nothing."""
    nearest = difflib.get_close_matches(str(word), list(choices), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def whole_number(
    name: str, value: object, *, least: int, error: type[MrlabError] = MrlabError
) -> int:
    """The value of the option `name`, which has to be a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise error(f"{name} must be a whole number, {least} or more, but it is {value!r}.")
    return int(value)

"""Try an answer on many inputs, and show the smallest on which it fails."""

import inspect
import math
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import islice
from numbers import Real
from typing import Any, TypeVar

from mrlab.checking.shrinking import fewest
from mrlab.display import clip, short
from mrlab.errors import MrlabError, whole_number
from mrlab.grading.assertions.verdicts import failure, stop_if_unanswered
from mrlab.machine.watchdog import Endless, Watchdog
from mrlab.tasks.printing import catching_prints

T = TypeVar("T")
Case = tuple[Any, ...]

_LARGEST_SIZE = 12
_FAILURES_TO_COMPARE = 60
_MOST_TRIES = 400  # while shrinking


def generated(
    make: Callable[[random.Random, int], T], count: int = 100, *, seed: int = 0
) -> Iterator[T]:
    """`count` inputs from `make(chance, size)`, which are the same on every run.

    `chance` is a seeded `random.Random`. `size` grows from 1 to 12, so small inputs come first.

    >>> [len(word) for word in generated(lambda chance, size: chance.choices("ab", k=size), 4)]
    [1, 4, 7, 10]
    """
    chance, count = random.Random(seed), whole_number("count", count, least=1)
    return (make(chance, 1 + n * _LARGEST_SIZE // count) for n in range(count))


def expect_all(test: Callable[..., object], cases: Iterable[Any], *, timeout: float = 2) -> None:
    """Call `test` on each case, and raise AssertionError, with the smallest one, if any fails.

    A case is a tuple of arguments, or else the only argument. It fails if `test` raises an
    exception, or takes over `timeout` seconds. It is then cut down: lists lose items, and text in
    a list loses words. If that can make an input unfair, have `test` return early on such a one.

    >>> def test(numbers):
    ...     assert max(numbers) == sorted(numbers)[-1], "That is not the largest."
    >>> expect_all(test, generated(lambda chance, size: chance.choices(range(9), k=size)))
    """
    with Watchdog(_checked(timeout)) as watchdog:
        search = _CaseSearch(test, watchdog)
        try:
            found = search.smallest(case if type(case) is tuple else (case,) for case in cases)
        except Endless as stop:  # each further try could take as long, so this case will do
            raise _endless(search.described(search.latest), timeout) from stop
    if found:
        case, error, printed = found
        print(printed, end="")
        stop_if_unanswered(error)
        said = str(error) or "An assertion in the test is false."
        if not isinstance(error, AssertionError | MrlabError):
            said = f"That raised {type(error).__name__}: {clip(str(error), 300)}"
        raise failure(f"{search.described(case)}{search.doubt}{said}", mistake=None) from error


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Stop the code in a `with` block, and raise AssertionError, if it takes over `seconds`.

    Those are real seconds, so allow for a slow and busy computer.

    >>> with time_limit(5):
    ...     total = sum(range(10))
    """
    with Watchdog(_checked(seconds)) as watchdog:
        try:
            try:
                watchdog.arm()
                yield
            finally:
                watchdog.disarm()
        except Endless as error:
            raise _endless("", seconds) from error


def _checked(seconds: float) -> float:
    if not (isinstance(seconds, Real) and 0 < seconds < math.inf):
        raise MrlabError(f"A time limit is a number of seconds above 0, not {short(seconds)}.")
    return seconds


def _endless(opening: str, seconds: float) -> AssertionError:
    text = f"It was still running after {seconds:g} s. Look for a loop that never ends."
    return failure(opening + text, mistake="it never ends")


Failed = tuple[Case, BaseException, str]  # what the test raised on a case, and what it printed


class _CaseSearch:
    def __init__(self, test: Callable[..., object], watchdog: Watchdog) -> None:
        self._test, self._watchdog = test, watchdog
        self._passed: list[Case] = []
        self.latest: Case = ()
        self.doubt = ""

    def smallest(self, cases: Iterable[Case]) -> Failed | None:
        failed = list(islice(filter(None, map(self._try, cases)), _FAILURES_TO_COMPARE))
        if not failed:
            if not self._passed:
                raise MrlabError(
                    "There are no cases, so nothing was tested. Is a generator used up?"
                )
            return None
        if again := next(filter(None, map(self._try, self._passed[:3])), None):
            self.doubt = (
                "The answer was right for this a moment ago. Does it keep something from one call "
                "to the next, or use chance?\n"
            )
            return again
        return self._shrunk(min(failed, key=lambda one: len(repr(one[0]))))

    def _try(self, case: Case) -> Failed | None:
        self.latest, arguments = case, deepcopy(case)  # an answer may change what it is given
        with catching_prints() as printed:
            try:
                try:
                    self._watchdog.arm()
                    self._test(*arguments)
                finally:
                    self._watchdog.disarm()
            except (Exception, SystemExit) as error:
                return case, error, printed.text()
        self._passed.append(case)
        return None

    def _shrunk(self, best: Failed) -> Failed:
        tries, kind = 0, type(best[1])

        def still(case: list[Any]) -> bool:
            nonlocal best, tries
            tries += 1
            failed = self._try(tuple(case)) if tries <= _MOST_TRIES else None
            if failed and type(failed[1]) is kind:  # or it is another fault, or an unfair input
                best = failed
            return best is failed

        before = None
        while before is not best:
            before = best
            _cut_within(list(best[0]), still, in_a_list=False)
        return best

    def described(self, case: Case) -> str:
        """A line that shows the case, under the names of the test's parameters."""
        shown = [clip(repr(value), 600) for value in case]
        parameters = inspect.signature(self._test).parameters.values()
        for n, parameter in enumerate(islice(parameters, len(case))):
            if parameter.kind != parameter.VAR_POSITIONAL:
                shown[n] = f"{parameter.name} = {shown[n]}"
        return f"Tried with `{'`, `'.join(shown)}`.\n" if shown else ""


def _cut_within(
    items: list[Any], still: Callable[[list[Any]], bool], *, in_a_list: bool
) -> list[Any]:
    """Cut down each of `items` in turn, while `still` holds for them all."""
    for i, item in enumerate(items):

        def having(part: Any, i: int = i) -> bool:
            return still([*items[:i], part, *items[i + 1 :]])

        if type(item) is list:
            items[i] = _cut_within(list(fewest(item, having)), having, in_a_list=True)
        elif type(item) is tuple and in_a_list:
            items[i] = tuple(
                _cut_within(list(item), lambda row: having(tuple(row)), in_a_list=True)
            )
        elif type(item) is str and in_a_list:
            items[i] = " ".join(fewest(item.split(" "), lambda words: having(" ".join(words))))
    return items

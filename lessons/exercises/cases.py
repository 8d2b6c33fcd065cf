"""Trying an answer on many inputs. `checker.py` shows how a check uses these."""

import builtins
import math
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from numbers import Number
from typing import Any
from unittest.mock import patch

from mrlab import Job, reference
from mrlab.display import short
from mrlab.grading import expect_all, generated
from mrlab.shipping import pack

from .checker import Wrong, expect, require, uses

Function = Callable[..., Any]

# What the checks below can find. These serve as the signs of mistakes.
GROWS = "what it keeps in memory grows with the input."
BY_CHANCE = "it gives other answers."
BY_ORDER = "in another order, it changes its answers. It must keep nothing between calls."
OTHER_HASH = "Each Python process has its own `hash` for text."


def for_all(cases: Iterable[Any], *, note: str = "", timeout: float = 0.5) -> Function:
    """Run the decorated test now, on each case, as `grading.expect_all` does.

    `note` is added to what is said of a failure.
    """

    def run(test: Function) -> None:
        symptoms = []  # every way in which it fails. They tell one mistake from another

        def watched(*case: Any) -> None:
            given = repr(case)
            try:
                test(*case)
            except Exception as error:
                symptoms.append(f"{given}: {error!r}")
                raise

        watched.__wrapped__ = test  # so that a message has the names of its parameters
        try:
            expect_all(watched, cases, timeout=timeout)
        except AssertionError as error:
            said = str(error).partition("\n\nMistake:")[0]
            wrong = Wrong(f"{said}\n{note}".strip())
            wrong.symptoms = symptoms
            raise wrong from error.__cause__

    return run


def near(got: Any, wanted: Any) -> Any:
    """`wanted`, if `got` is that number except for its last digits; or else `got`."""
    is_near = isinstance(got, Number) and math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-12)
    return wanted if is_near else got


def some(chance: random.Random, items: Sequence[Any], most: int, least: int = 1) -> list[Any]:
    """From `least` to `most` of the items, in any order and perhaps with repeats."""
    return chance.choices(items, k=chance.randint(least, max(least, most)))


def lines_from(words: Sequence[str]) -> Iterator[list[str]]:
    """Lists of lines, some of them empty."""

    def lines(chance: random.Random, size: int) -> list[str]:
        lengths = [size, *some(chance, [0, 2, 4], size // 3, least=0)]
        return [" ".join(some(chance, words, n + 1)) if n else "" for n in lengths]

    return generated(lines)


def totals_by(mapper: Function, records: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """The output of a job that has this mapper, and a reducer that adds up."""
    job = Job(mapper, lambda key, values: [(key, sum(values))], partitions=1)
    pairs = reference.map_task(job, records)
    for key, value in pairs:
        require(
            isinstance(value, Number),
            f"The mapper emits `{short((key, value))}`, and the reducer cannot add up that value.",
        )
    return dict(reference.reduce_task(job, reference.sort(job, reference.partition(job, pairs)[0])))


def require_streaming(totals: Function, record: Callable[[str, int], Any]) -> None:
    """Fail unless `totals` can add up a long stream of `record(word, n)` in little memory."""

    @for_all([(10_000, 1), (1, 10_000)], timeout=3)
    def _(different_words: int, times_each: int) -> None:
        objects = []

        def stream() -> Iterator[Any]:
            for n in range(different_words * times_each):
                if n in (100, different_words * times_each - 1):
                    objects.append(sys.getallocatedblocks())
                yield record(f"word{n // times_each:05}", 1_000 + n)

        expect("The number of totals", sum(1 for _ in totals(stream())), different_words)
        require(objects[-1] - objects[0] < 5_000, f"The totals are right, but {GROWS}")


def on_a_worker(function: Function) -> AbstractContextManager[Function]:
    """A fresh copy of the function and of the variables that it uses, for a `with` block."""
    return pack(function).opened()


def require_repeatable(function: Function, calls: Sequence[tuple[Any, ...]]) -> None:
    """Fail unless two workers, which get these calls in different orders, agree on each.

    Do this first, while the function has never been called, and so has nothing to remember.
    """

    def worker(order: Iterable[tuple[Any, ...]]) -> dict[Any, Any]:
        with on_a_worker(function) as copy:
            return {call: _gathered(copy(*call)) for call in order}

    require(callable(function), f"The answer should be a function, not `{short(function)}`.")
    for_all(calls[:2])(lambda *arguments: worker([arguments]))

    @for_all([()], timeout=3)
    def _() -> None:
        first = worker(calls)
        require(worker(calls) == first, f"Given the same calls again, {BY_CHANCE}")
        shuffled = random.Random(0).sample(calls, len(calls))
        require(worker(shuffled) == first, f"Given the same calls {BY_ORDER}")
        with _another_hash():
            agrees = worker(calls) == first and not uses(function, "__hash__")
        require(agrees, f"Two workers would disagree. {OTHER_HASH}")


def _gathered(result: Any) -> Any:
    return list(result) if isinstance(result, Iterator) else result


@contextmanager
def _another_hash() -> Iterator[None]:
    """Hash text as another process would. Starting a real one would take too long."""
    usual, thread = builtins.hash, threading.get_ident()

    def has_text(value: Any) -> bool:
        is_group = isinstance(value, tuple | frozenset)
        return any(map(has_text, value)) if is_group else isinstance(value, str | bytes)

    def salted(value: Any) -> int:
        is_ours = threading.get_ident() == thread and has_text(value)
        return usual((value, "salt") if is_ours else value)

    with patch("builtins.hash", salted):
        yield

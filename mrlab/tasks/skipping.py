"""Skip bad records (the paper's 4.6), so that none of what they emitted or counted is kept."""

from collections.abc import Callable, Iterable
from typing import Any

from mrlab.contract import Function, Pair, pairs_from
from mrlab.counters import count, counting
from mrlab.errors import JobError
from mrlab.tasks.context import AttemptContext
from mrlab.tasks.notes import VALUES_SHOWN, snapshot
from mrlab.tasks.orders import Order, Skipped


class Skipper:
    def __init__(self, order: Order, context: AttemptContext, where: Callable[[Any], str]) -> None:
        self._order, self._context, self._where = order, context, where
        self.skipped: list[Skipped] = []
        self.unreadable_records = 0

    def around(self, function: Function, role: str) -> Function:
        """The mapper or reducer, made to give all of a record's pairs or none of them."""
        if not self._order.may_skip:
            return function

        def call(key: Any, value: Any) -> list[Pair]:
            shown = value if role == "mapper" else self._context.record[1][:VALUES_SHOWN]
            return self._all_or_none((key, shown), lambda: pairs_from(function(key, value), role))

        if hasattr(function, "close"):
            call.close = function.close  # type: ignore[attr-defined]
        return call

    def unreadable(self, key: Any, text: Any, error: Exception) -> None:
        self._skip_or_raise((key, text), error)
        self.unreadable_records += 1

    def _all_or_none(self, record: Pair, call: Callable[[], Iterable[Pair]]) -> list[Pair]:
        if self._context.gasp[0] in self._order.skip:
            self._note(record, "it crashed the worker's process twice")
            return []
        try:
            with counting() as counts:
                pairs = list(call())
        except JobError:  # a mistake in the code, which every record would meet
            raise
        except Exception as error:
            self._skip_or_raise(record, error)
            return []
        for name, n in counts.items():
            count(name, n)
        return pairs

    def _skip_or_raise(self, record: Pair, error: Exception) -> None:
        if len(self.skipped) >= self._order.may_skip:
            raise error
        self._note(record, f"{type(error).__name__}: {error}")

    def _note(self, record: Pair, error: str) -> None:
        key, value = record[0], snapshot(record[1], keep=True)
        self.skipped.append(Skipped(self._order.task, key, value, error, self._where(key)))

"""Skip bad records (the paper's 4.6), so that none of what they emitted or counted is kept."""

from collections.abc import Callable, Iterable
from typing import Any

from mrlab.contract import Pair
from mrlab.counters import count, counting
from mrlab.errors import JobError
from mrlab.tasks.notes import snapshot
from mrlab.tasks.orders import Order, Skipped


class Skipper:
    def __init__(self, order: Order, where: Callable[[Any], str]) -> None:
        self._order, self._where = order, where
        self.skipped: list[Skipped] = []

    def attempt(self, number: int, record: Pair, call: Callable[[], Iterable[Pair]]) -> list[Pair]:
        """All the pairs from `call`, or none of them."""
        if number in self._order.skip:
            self._note(number, record, "it crashed the worker's process twice", crashed=True)
            return []
        try:
            with counting() as counts:
                pairs = list(call())
        except JobError:  # a mistake in the code, which every record would meet
            raise
        except Exception as error:
            self._skip_or_raise(number, record, error)
            return []
        for name, n in counts.items():
            count(name, n)
        return pairs

    def unreadable(self, key: Any, text: Any, error: Exception) -> None:
        self._skip_or_raise(-1, (key, text), error)

    def _skip_or_raise(self, number: int, record: Pair, error: Exception) -> None:
        if len(self.skipped) >= self._order.may_skip:
            raise error
        self._note(number, record, f"{type(error).__name__}: {error}")

    def _note(self, number: int, record: Pair, error: str, crashed: bool = False) -> None:
        key, value = record[0], snapshot(record[1], keep=True)
        where = self._where(key)
        self.skipped.append(Skipped(self._order.task, key, value, error, where, number, crashed))

"""Bring a job's output into this process, beginning while its last tasks still run.

`run` cannot know whether the output will be asked for. So what is collected early is only a copy:
it is kept small, and it is dropped when another job starts.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.engine.chaining import RunSource, output_bytes, part_starts
from mrlab.engine.execution import Execution
from mrlab.errors import MrlabError
from mrlab.machine import memories
from mrlab.tasks.orders import TaskReport
from mrlab.tasks.scratch import ScratchFolder

MOST_PAIRS_COLLECTED = 5_000_000
MOST_BYTES_COLLECTED = 250 * 10**6
EARLY_SHARE = 0.1  # of the memory that is left


@dataclass
class _Head:
    """The first parts of an output. It is a dict, as to fill one is half of `to_dict`'s work."""

    pairs: dict[Any, Any] = field(default_factory=dict)
    reports: list[TaskReport] = field(default_factory=list)  # of the tasks that wrote them
    size: int = 0  # on disk


# Whoever uses a head takes it out first, so no other thread or interrupt can find it half changed.
_heads: WeakKeyDictionary[Execution, _Head] = WeakKeyDictionary()


class EarlyCollector:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._is_worth_it = (
            not execution.keep  # a small run has nothing to gain
            and isinstance(execution.destination, ScratchFolder)  # not `output=`
            and not isinstance(execution.source, RunSource)  # a chain is likely to go on
        )

    def catch_up(self) -> None:
        """Take in the next part, if it is committed."""
        if not self._is_worth_it:
            return
        head = _take_head(self._execution)
        if report := self._execution.writers.get(len(head.reports)):
            self._is_worth_it = False
            with suppress(Exception):  # it will be raised again if the output is asked for
                self._is_worth_it = self._add(head, report)
        if self._is_worth_it:
            _heads[self._execution] = head

    def _add(self, head: _Head, report: TaskReport) -> bool:
        index, expected = len(head.reports), len(head.pairs) + report.outputs
        head.size += self._execution.destination.part(index).stat().st_size
        head.reports.append(report)
        to_whole = self._execution.parts / len(head.reports)  # if the rest are like these
        # To load the user's own classes is to run their code, which nobody has asked for.
        if report.uses or not _has_room(expected * to_whole, head.size * to_whole):
            return False
        with memories.not_collecting():
            head.pairs.update(self._execution.read(index))
        return len(head.pairs) == expected  # or a key came twice, and a pair is missing


def _has_room(pairs: float, size: float) -> bool:
    in_memory = 4 * size + 100 * pairs  # roughly
    return not _is_too_much(pairs, size) and in_memory <= EARLY_SHARE * memories.memory_left()


def drop_early_copies() -> None:
    _heads.clear()


def _take_head(execution: Execution) -> _Head:
    head = _heads.pop(execution, _Head())
    # A student's coordinator may commit a task twice, and the later file is the one that counts.
    is_current = all(execution.writers[i] is report for i, report in enumerate(head.reports))
    return head if is_current else _Head()


def as_list(execution: Execution) -> list[Pair]:
    head, rest = _head_and_rest(execution)
    with memories.not_collecting():
        return [*head.items(), *rest]


def as_dict(execution: Execution, collected: list[Pair] | None) -> dict[Any, Any]:
    result, rest = ({}, iter(collected)) if collected else _head_and_rest(execution)
    try:
        with memories.not_collecting():
            result.update(rest)
    except TypeError as error:
        raise MrlabError(
            f"An output key cannot be a dict's key ({error}). Use run.output."
        ) from None
    if len(result) < (len(collected) if collected else part_starts(execution)[-1]):
        keys = Counter(key for key, _ in collected or execution.output())
        [(key, times)] = keys.most_common(1)
        raise MrlabError(
            f"The key {short(key)} is in the output {times:,} times, and a dict would keep "
            "only one. Use run.output for all the pairs, or emit one pair for each key."
        )
    return result


def _head_and_rest(execution: Execution) -> tuple[dict[Any, Any], Iterator[Pair]]:
    head, total, size = _take_head(execution), part_starts(execution)[-1], output_bytes(execution)
    if _is_too_much(total, size):
        raise MrlabError(
            f"The output is {total:,} pairs in {size / 1e6:,.0f} MB, "
            "too much to hold in memory. Pass output='a-folder' to have it written to "
            "files, or take a pair at a time: `for key, value in run:`."
        )
    rest = map(execution.read, range(len(head.reports), execution.parts))
    return head.pairs, chain.from_iterable(rest)


def _is_too_much(pairs: float, size: float) -> bool:
    return pairs > MOST_PAIRS_COLLECTED or size > MOST_BYTES_COLLECTED

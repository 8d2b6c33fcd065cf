"""Bring a job's output into this process, beginning while its last tasks still run.

`run` cannot know whether the output will be asked for. So what is collected early is only a copy:
it is kept small, and given up at the first sign that it is not wanted.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import psutil

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.engine.chaining import RunSource, output_bytes, part_starts
from mrlab.engine.execution import Execution
from mrlab.errors import MrlabError
from mrlab.machine import memories
from mrlab.tasks.orders import TaskReport
from mrlab.tasks.scratch import ScratchFolder, blocks_in

MOST_PAIRS_COLLECTED = 5_000_000
MOST_BYTES_COLLECTED = 250 * 10**6
EARLY_SHARE = 0.1  # of the memory that is left


@dataclass
class _Head:
    """The first parts of an output. It is a dict, as to fill one is half of `to_dict`'s work."""

    pairs: dict[Any, Any] = field(default_factory=dict)
    reports: list[TaskReport] = field(default_factory=list)  # of the tasks that wrote them
    on_disk: int = 0
    in_memory: int = 0


# By run, and only for the latest. Whoever uses a head takes it out first, so that no other thread
# can find it half changed, and an interrupt loses it.
_heads: dict[str, _Head] = {}


def begin(execution: Execution) -> None:
    _heads.clear()
    if (
        not execution.keep  # a small run has nothing to gain
        and isinstance(execution.destination, ScratchFolder)  # not `output=`
        and not isinstance(execution.source, RunSource)  # a chain is likely to go on
    ):
        _heads[execution.id] = _Head()


def catch_up(execution: Execution) -> None:
    """Take in the next part, if it is committed. At any trouble, give up the copy."""
    if head := _heads.pop(execution.id, None):
        report = execution.writers.get(len(head.reports))
        with suppress(Exception):  # it will be raised again if the output is asked for
            if report is None or _add_part(execution, head, report):
                _heads[execution.id] = head


def give_up(execution: Execution) -> None:
    _heads.pop(execution.id, None)


def _add_part(execution: Execution, head: _Head, report: TaskReport) -> bool:
    index, expected = len(head.reports), len(head.pairs) + report.outputs
    path = execution.destination.part(index)
    head.on_disk += path.stat().st_size
    head.reports.append(report)
    to_whole = execution.parts / len(head.reports)  # if the other parts are like these
    # To load the user's own classes is to run their code, which nobody has asked for.
    if report.uses or _is_too_much(expected * to_whole, head.on_disk * to_whole):
        return False
    # Memory is measured, since an empty set takes two bytes on disk and over 200 once loaded.
    process, most = psutil.Process(), EARLY_SHARE * memories.memory_left()
    without_head = process.memory_info().rss - head.in_memory
    with memories.not_collecting():
        for block in blocks_in(path):
            head.pairs.update(block)
            head.in_memory = process.memory_info().rss - without_head
            if head.in_memory > most:
                return False
    return len(head.pairs) == expected  # or a key came twice, and a pair is missing


def _take_head(execution: Execution) -> _Head:
    head = _heads.pop(execution.id, _Head())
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
    if len(result) < part_starts(execution)[-1]:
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

"""A job's output beside the right one: how they differ, and the least input that shows it."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from mrlab.checking.answers import Verdict, compare, differing, freeze, show
from mrlab.checking.evening_out import agree
from mrlab.checking.rehearsal import output_of
from mrlab.checking.shrinking import shrink
from mrlab.contract import Pair
from mrlab.display import plural, short
from mrlab.errors import MrlabError
from mrlab.grading.assertions.tolerance import Near, has_inexact, is_approx, nearness, settled
from mrlab.grading.assertions.verdicts import listed
from mrlab.inputs.memory import MemorySource
from mrlab.job import Job
from mrlab.shipping import dumps, loads
from mrlab.tasks.printing import catching_prints

Frozen = list[tuple[Any, Any]]
_MOST_KEYS, _MOST_RECORDS = 4, 8
_LARGEST_TO_SHRINK = 50_000  # records


def frozen(pairs: Iterable[Pair]) -> Frozen:
    return [(freeze(key), freeze(value)) for key, value in pairs]


def side_by_side(
    output: list[Pair], answer: Any, records: Iterable[Pair], tolerance: float | None
) -> tuple[Frozen, Frozen]:
    """`output` and the right one, in which each pair that is near enough has been made equal.

    `answer` is a dict, some pairs, an approx of either, or a function from `records` to one.
    """
    if callable(answer):
        answer = answer(list(records))
    pairs = _pairs(answer.expected if is_approx(answer) else answer)
    got, wanted = frozen(output), frozen(pairs)
    if same(got, wanted):
        return got, wanted
    # There can be no approx unless pytest is loaded, and most answers need no second look.
    if tolerance or "pytest" in sys.modules or has_inexact([got, wanted]):
        wanted = frozen(settled(pairs, output, nearness(answer, tolerance)))
    return got, wanted


def _pairs(answer: Any) -> list[Pair]:
    if isinstance(answer, Mapping):
        return list(answer.items())
    if isinstance(answer, Iterable) and not isinstance(answer, str):
        pairs = list(answer)
        if all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            return [(key, value) for key, value in pairs]
    raise MrlabError(
        f"An answer must be a dict, a list of pairs or a function that returns one, "
        f"not {short(answer)}. Put pytest.approx around the whole dict, or around a value."
    )


def same(got: Frozen, wanted: Frozen) -> bool:
    return compare(got, wanted, exactly=True) is Verdict.SAME


def is_repeated(first: list[Pair], second: list[Pair], near: Near | None) -> bool:
    """Whether two runs of a job agree. Their last digits may differ, whatever the tolerance."""
    if agree(first, second):
        return True
    return near is not None and same(frozen(first), frozen(settled(second, first, near)))


def differences(got: Frozen, wanted: Frozen) -> str:
    """A line for each key that is wrong, missing or unwanted."""
    sides: dict[Any, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for side, pairs in enumerate([got, wanted]):
        for pair in pairs:
            sides[pair[0]][side].append(pair)
    keys = dict.fromkeys(key for pairs in reversed(differing(got, wanted)) for key, _ in pairs)
    wrong = [key for key in keys if not same(*sides[key])]
    # Unwanted keys tell as much as missing ones, so neither kind may crowd the other out.
    unwanted = [key for key in wrong if not sides[key][1]][: _MOST_KEYS // 2]
    shown = [key for key in wrong if key not in unwanted][: _MOST_KEYS - len(unwanted)] + unwanted
    lines = [
        f"{show(key)}: expected {_values(sides[key][1])}, got {_values(sides[key][0])}"
        for key in shown
    ]
    if more := len(wrong) - len(shown):
        lines.append(f"and {plural(more, 'more key')}")
    return listed(lines, len(lines))


def _values(pairs: Frozen) -> str:
    if len(pairs) < 2:
        return show(pairs[0][1], 160) if pairs else "no pair"
    values = ", ".join(show(value, 50) for _, value in pairs[:4])
    return f"{plural(len(pairs), 'pair')} ({values}{', ...' if len(pairs) > 4 else ''})"


def usual_mistake(got: Frozen, wanted: Frozen) -> str | None:
    """What can be named without knowing the question."""
    keys, wanted_keys = ({key for key, _ in pairs} for pairs in (got, wanted))
    if not got:
        return "no output"
    if compare(got, wanted) is Verdict.REORDERED:
        return "a value's items in the wrong order"
    if keys == wanted_keys and len(got) > len(keys) == len(wanted):
        return "several pairs for one key"
    return "the wrong keys" if wanted and keys.isdisjoint(wanted_keys) else None


def smallest_case(
    jobs: list[Job], records: list[Pair], oracle: Any, tolerance: float | None
) -> str:
    """The least input on which `jobs` and the function `oracle` disagree, or nothing."""

    def both(some: list[bytes]) -> tuple[Frozen, Frozen]:
        got = output_of(jobs, MemorySource([loads(record) for record in some]))
        return side_by_side(got, oracle, map(loads, some), tolerance)

    def disagree(some: list[bytes]) -> bool:
        try:
            return not same(*both(some))
        except Exception:
            return False  # a part of the input need not be a fair input

    with catching_prints():
        kept = [dumps(record) for record in records[:_LARGEST_TO_SHRINK]]
        if not disagree(kept):
            return ""
        few, _ = shrink(kept, disagree, trim=True)
        got, wanted = both(few)
    if same(got, wanted):  # the job is not deterministic
        return ""
    shown = shown_input([loads(record) for record in few])
    return f"Smallest input that shows it:\n{shown}\nOn that input:\n{differences(got, wanted)}"


def shown_input(records: list[Pair]) -> str:
    return listed([short(record, 200) for record in records], _MOST_RECORDS)

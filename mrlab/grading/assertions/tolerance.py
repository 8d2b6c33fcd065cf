"""Numbers that need only be near the right ones: `tolerance=`, and pytest.approx."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

from mrlab.checking.answers import Verdict, compare, freeze
from mrlab.contract import Pair

Near = Callable[[Any, Any], bool]  # whether a number is near enough to the right one
_MOST_TO_MATCH = 250_000  # comparisons for one key


def is_approx(value: Any) -> bool:
    return type(value).__module__.startswith("_pytest.") and hasattr(value, "expected")


def nearness(answer: Any, tolerance: float) -> Near:
    """The rule for the numbers within `answer`: its own if it is an approx, or else `tolerance`."""
    if not is_approx(answer):
        most = tolerance * (1 + 1e-9)  # 1.1 - 1 is a little over 0.1
        return lambda got, right: abs(float(got) - float(right)) < most
    approx = sys.modules["pytest"].approx
    options = {name: getattr(answer, name) for name in ("rel", "abs")}
    bounds = {name: float(bound) for name, bound in options.items() if bound is not None}
    return lambda got, right: float(got) == approx(float(right), **bounds)


def settled(wanted: list[Pair], got: list[Pair], near: Near) -> list[Pair]:
    """`wanted`, with one of `got` in place of each pair that it is near enough to.

    What is left to compare is then exact, so a message names only the pairs that are too far off.
    """
    plain = [(_plain(key), _plain(value)) for key, value in wanted]
    loose_keys = any(freeze(a[0]) != freeze(b[0]) for a, b in zip(wanted, plain, strict=True))
    groups: dict[Any, tuple[list[int], list[Pair]]] = defaultdict(lambda: ([], []))
    for index, (key, _) in enumerate(plain):
        groups[None if loose_keys else freeze(key)][0].append(index)
    for pair in got:
        groups[None if loose_keys else freeze(pair[0])][1].append(pair)

    def fits(index: int, pair: Pair) -> bool:
        key, value = wanted[index]
        return _agrees(pair[0], key, nearness(None, 0)) and _agrees(pair[1], value, near)

    for indexes, pairs in groups.values():
        indexes.sort(key=lambda index: _numbers(plain[index]))
        pairs.sort(key=_numbers)
        for index, pair in _matches(indexes, pairs, fits):
            plain[index] = pair
    return plain


def _matches(
    indexes: list[int], pairs: list[Pair], fits: Callable[[int, Pair], bool]
) -> list[tuple[int, Pair]]:
    """As many couples as can be made. A pair may be near two others, and must serve only one."""
    in_order = [(i, pair) for i, pair in zip(indexes, pairs, strict=False) if fits(i, pair)]
    is_full = len(in_order) == min(len(indexes), len(pairs))
    if is_full or not 1 < len(indexes) * len(pairs) <= _MOST_TO_MATCH:
        return in_order
    import networkx  # only now: it is slow to load

    graph = networkx.Graph()
    graph.add_nodes_from(indexes)
    # A pair's node is below 0, to keep it apart from the indexes.
    graph.add_edges_from((i, ~n) for i in indexes for n, pair in enumerate(pairs) if fits(i, pair))
    couples = networkx.bipartite.hopcroft_karp_matching(graph, top_nodes=indexes)
    return [(index, pairs[~couples[index]]) for index in indexes if index in couples]


def _agrees(got: Any, right: Any, near: Near, *, any_sequence: bool = False) -> bool:
    if is_approx(right):  # which takes a list for a tuple, too
        return _agrees(got, right.expected, nearness(right, 0), any_sequence=True)
    got, right = _unwrapped(got), _unwrapped(right)

    def agree(a: Any, b: Any) -> bool:
        return _agrees(a, b, near, any_sequence=any_sequence)

    if isinstance(right, Mapping) and isinstance(got, Mapping):
        return got.keys() == right.keys() and all(agree(got[key], right[key]) for key in right)
    if isinstance(right, list | tuple) and isinstance(got, list | tuple):
        alike = any_sequence or isinstance(got, tuple) == isinstance(right, tuple)
        return alike and len(got) == len(right) and all(map(agree, got, right))
    if is_dataclass(right) and type(got).__name__ == type(right).__name__:
        fields = right.__dataclass_fields__
        return all(agree(getattr(got, name, None), getattr(right, name)) for name in fields)
    if _is_number(got) and _is_number(right) and near(got, right):
        return True
    return compare([(0, freeze(got))], [(0, freeze(right))]) is Verdict.SAME


def _is_number(value: Any) -> bool:
    """One that a float can stand for. An integer with more digits is compared exactly."""
    if isinstance(value, int):
        return not isinstance(value, bool) and abs(value) <= 2**53
    return isinstance(value, Real | Decimal)


def _unwrapped(value: Any) -> Any:
    is_numpy = type(value).__module__ == "numpy" and hasattr(value, "tolist")
    return value.tolist() if is_numpy else value


def _plain(value: Any) -> Any:
    """`value` with each approx replaced by the value that it is about."""
    if is_approx(value):
        return _plain(value.expected)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    return value


def _numbers(value: Any) -> list[float]:
    if isinstance(value := _unwrapped(value), list | tuple):
        return [number for item in value for number in _numbers(item)]
    return [float(value)] if _is_number(value) else []

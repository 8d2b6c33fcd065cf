"""Numbers that need only be near the right ones: rounding, `tolerance=` and pytest.approx."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

from mrlab.checking.answers import freeze
from mrlab.contract import Pair

Near = Callable[[Any, Any], bool]  # whether a number is near enough to the right one
_MOST_TO_MATCH = 250_000  # comparisons for one key


def is_approx(value: Any) -> bool:
    return type(value).__module__.startswith("_pytest.") and hasattr(value, "expected")


def nearness(answer: Any, tolerance: float | None) -> Near:
    """The rule for the numbers within `answer`: its own if it is an approx, or else `tolerance`."""
    if is_approx(answer):
        approx = sys.modules["pytest"].approx
        options = {name: getattr(answer, name) for name in ("rel", "abs")}
        bounds = {name: float(bound) for name, bound in options.items() if bound is not None}
        return lambda got, right: float(got) == approx(float(right), **bounds)
    if tolerance is None:
        return _differ_by_rounding
    most = tolerance * (1 + 1e-9)  # 1.1 - 1 is a little over 0.1
    return lambda got, right: abs(Fraction(got) - Fraction(right)) <= most


def _differ_by_rounding(got: Any, right: Any) -> bool:
    """Floats that are added in another order give other last digits."""
    kinds = {type(got), type(right)}
    if kinds == {int, float} and abs(got - right) > max(0.25, 4 * math.ulp(right)):
        return False  # however large a count is, one more is another count
    if kinds not in ({float}, {int, float}, {Decimal}):
        return False
    # 0.1 + 0.2 - 0.3 leaves a few bits. A real small number, such as a probability, has many.
    is_zero = abs(right) < 1e-12 and (math.frexp(right)[0] * 2**8).is_integer()
    return math.isclose(got, right, rel_tol=1e-10, abs_tol=1e-10 if is_zero else 0)


def has_inexact(frozen: Any) -> bool:
    if isinstance(frozen, tuple | list):
        return any(map(has_inexact, frozen))
    return isinstance(frozen, float | Decimal)


def settled(wanted: list[Pair], got: list[Pair], near: Near) -> list[Pair]:
    """`wanted`, with one of `got` in place of each pair that it is near enough to.

    What is left to compare is then exact, so a message names only the pairs that are too far off.
    """
    plain = [(_plain(key), _plain(value)) for key, value in wanted]
    keys = [freeze(key) for key, _ in [*plain, *got]]
    if has_inexact(keys) or keys[: len(wanted)] != [freeze(key) for key, _ in wanted]:
        keys = list(map(_without_numbers, keys))  # near keys must meet, too
    groups: dict[Any, tuple[list[int], list[Pair]]] = defaultdict(lambda: ([], []))
    for index, key in enumerate(keys[: len(wanted)]):
        groups[key][0].append(index)
    for key, pair in zip(keys[len(wanted) :], got, strict=True):
        groups[key][1].append(pair)

    def fits(index: int, pair: Pair) -> bool:
        key, value = wanted[index]
        return _agrees(pair[0], key, _differ_by_rounding) and _agrees(pair[1], value, near)

    for indexes, pairs in groups.values():
        if len(indexes) * len(pairs) > 1:
            indexes.sort(key=lambda index: _rank(plain[index]))
            pairs.sort(key=_rank)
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
    return _agrees_frozen(freeze(got), freeze(right), near)


def _agrees_frozen(got: Any, right: Any, near: Near) -> bool:
    if got == right:
        return True
    if isinstance(got, tuple) and isinstance(right, tuple) and len(got) == len(right):
        return all(_agrees_frozen(a, b, near) for a, b in zip(got, right, strict=True))
    with suppress(ArithmeticError, ValueError):  # infinity, or an integer too large for a float
        return _is_number(got) and _is_number(right) and near(got, right)
    return False


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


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


def _without_numbers(frozen: Any) -> Any:
    if isinstance(frozen, tuple):
        return tuple(map(_without_numbers, frozen[1:]))
    return 0 if _is_number(frozen) else frozen


def _rank(pair: Pair) -> tuple[str, list[float], list[Any]]:
    """An order in which a pair and its near twin get the same place in their two lists."""
    frozen = freeze(pair)
    numbers = _numbers(frozen)
    rough = [float(f"{n:.7g}") if isinstance(n, float) else n for n in numbers]
    return repr(_without_numbers(frozen)), rough, numbers


def _numbers(frozen: Any) -> list[Any]:
    if isinstance(frozen, tuple):
        return [number for item in frozen for number in _numbers(item)]
    return [frozen] if _is_number(frozen) and frozen == frozen else []

"""Made-up census forms, for the clerks of the census analogy to count."""

import math
import random
from collections import defaultdict
from functools import cache
from numbers import Real

from mrlab.datasets.real import cities
from mrlab.display import plural
from mrlab.errors import InputError, whole_number
from mrlab.inputs import Source
from mrlab.inputs.memory import MemorySource

MOST_FORMS = 2_000_000
_HOUSEHOLD_WEIGHTS = {1: 28, 2: 35, 3: 15, 4: 13, 5: 6, 6: 2, 7: 1}  # made up, like the forms
_PEOPLE_IN_A_SQUARE_KM, _WIDEST_CITY = 2_000, 30  # and that is a radius, in km
_HAS_DISTRICTS = 50_000  # people
_ILLEGIBLE = ["", "?", "two", "3 or 4", "lots"]


def census_forms(n: int, seed: int = 0, bad: float = 0.0) -> Source:
    """`n` synthetic census forms, one to a household, in proportion to the people in `cities()`.

    The key is the form's number, from 1. Each form has `city`, `state` and `people` (int). On the
    fraction `bad` of them, `people` is text that `int()` refuses, such as "lots". The same seed
    gives the same forms, and `bad` only spoils some of them. Places that are very near to a larger
    one are left out, since Brooklyn's people are also New York City's.

    >>> forms = census_forms(200, seed=1, bad=0.05)
    >>> sum(isinstance(form["people"], str) for number, form in forms)
    10
    """
    n = whole_number("n", n, least=0, error=InputError)
    if n > MOST_FORMS:
        raise InputError(f"census_forms makes at most {MOST_FORMS:,} forms, but n is {n:,}.")
    if not isinstance(bad, Real) or not 0 <= bad <= 1:
        raise InputError(f"bad is a fraction from 0 to 1, such as 0.02 for 2%, but it is {bad!r}.")
    chance = random.Random(whole_number("seed", seed, least=0, error=InputError))

    homes = chance.choices(*_towns(), k=n)
    sizes = chance.choices(list(_HOUSEHOLD_WEIGHTS), list(_HOUSEHOLD_WEIGHTS.values()), k=n)
    forms = [
        {"city": city, "state": state, "people": people}
        for (city, state), people in zip(homes, sizes, strict=True)
    ]
    for form in chance.sample(forms, round(n * float(bad))):
        form["people"] = chance.choice(_ILLEGIBLE)
    return MemorySource(list(enumerate(forms, 1)), "form", plural(n, "synthetic census form"))


@cache  # a homework's tests ask for forms again and again
def _towns() -> tuple[list[tuple[str, str]], list[int]]:
    """Each city with its state, and its people."""
    # cities() lists districts beside their cities, with nothing to tell them apart but position.
    circles: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    rows = []
    for _, row in cities():  # the largest first
        x, y = row["longitude"], row["latitude"]
        squeeze = math.cos(math.radians(y))
        near = circles[row["state"]]
        is_district = row["name"] == "New South Memphis"  # which is listed as larger than Memphis
        if not is_district and not any(
            111 * math.hypot((x - a) * squeeze, y - b) < km for a, b, km in near
        ):
            area = row["population"] / _PEOPLE_IN_A_SQUARE_KM
            if row["population"] >= _HAS_DISTRICTS:
                near.append((x, y, min(math.sqrt(area / math.pi), _WIDEST_CITY)))
            rows.append(row)
    return [(row["name"], row["state"]) for row in rows], [row["population"] for row in rows]

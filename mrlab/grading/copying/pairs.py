"""Finds the pairs of students whose passages share what is rare in the class.

Evidence is counted as surprise: what one classmate in n has gives log(n). A short function's
statements follow from one design, so those that two functions share count as one thing, which is
as rare as they are *together*. Surprise from different functions adds up.

Some of a class's many pairs meet by chance. Such a pair is alike here and there, and a copy is
alike in whole answers. So a larger class, and each answer that differs, calls for more evidence.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from mrlab.grading.copying.passages import Passage

_COMMON = 0.1  # what more than this share of the class has counts for nothing
_SMALL_GROUP = 4  # but this many may have copied from each other, unless that is much of the class
_SMALL_CLASS = 40  # a smaller class needs as much evidence: it tells little about what is rare
# One design explains a few rare statements. Those beyond add to the evidence, as do runs of words.
_ONE_DESIGN, _PER_STATEMENT, _PER_RUN = 3, 0.4, 0.1
# These were chosen with benchmarks/copying.py.
_MARGIN, _PER_DIFFERENCE, _PER_FURTHER_DIFFERENCE, _ENOUGH_ANSWERS = 0.2, 1.5, 0.3, 5

Form = frozenset[str]  # a passage's parts


@dataclass(frozen=True)
class Match:
    passages: tuple[Passage, Passage]
    shared: Form
    holders: int  # how many students have all that is shared, these two included


@dataclass(frozen=True)
class AlikePair:
    students: tuple[str, str]
    matches: list[Match]
    strength: float  # the evidence, over what is needed


def alike_pairs(work: dict[str, list[Passage]], given: list[Passage]) -> list[AlikePair]:
    """The pairs worth a look, the strongest first. `given` is the starter code and solutions."""
    search = _Comparison(work, given)
    pairs = (search.weigh(students, matches) for students, matches in search.matches().items())
    listed = [pair for pair in pairs if pair.strength >= 1]
    return sorted(listed, key=lambda pair: (-pair.strength, pair.students))


class _Comparison:
    """The class's different passages, who wrote each, and how rare their parts are."""

    def __init__(self, work: dict[str, list[Passage]], given: list[Passage]) -> None:
        self._size = max(len(work), 10)
        self._most = max(_COMMON * len(work), min(_SMALL_GROUP, len(work) / 3), 2)
        self._given = [passage.parts for passage in given]
        self._given_parts = frozenset().union(*self._given)
        self._uses: dict[Form, list[tuple[str, Passage]]] = defaultdict(list)
        self._answers: dict[str, dict[str, set[str]]] = {student: {} for student in work}
        for student, passage in ((s, p) for s, passages in work.items() for p in passages):
            self._uses[passage.parts].append((student, passage))
            if passage.is_code and passage.cell.id:
                self._answers[student].setdefault(passage.cell.id, set()).update(passage.parts)
        self._forms_with: dict[str, set[Form]] = defaultdict(set)
        for form in self._uses:
            for part in form:
                self._forms_with[part].add(form)
        self._holders_of: dict[Form, int] = {}

    def matches(self) -> dict[tuple[str, str], list[Match]]:
        found = defaultdict(list)
        for one, other in self._overlapping_forms():
            holders = self._holders(shared := one & other)
            if 2 <= holders <= self._most and not any(map(shared.issubset, self._given)):
                for (a, ours), (b, theirs) in product(self._uses[one], self._uses[other]):
                    if a < b:
                        found[a, b].append(Match((ours, theirs), shared, holders))
        return found

    def _overlapping_forms(self) -> Iterator[tuple[Form, Form]]:
        for one in self._uses:
            overlaps = Counter(other for part in one for other in self._forms_with[part])
            for other, count in overlaps.items():
                if 2 * count > min(len(one), len(other)) or count > 5 * _ONE_DESIGN:
                    yield one, other

    def weigh(self, students: tuple[str, str], matches: list[Match]) -> AlikePair:
        """Each passage counts once. So does a habit, which shows in several functions."""
        kept: list[Match] = []
        evidence, counted = 0.0, Form()
        for match in sorted(matches, key=lambda match: -self._evidence(students, match, Form())):
            is_new = all(p not in earlier.passages for earlier in kept for p in match.passages)
            if is_new and (more := self._evidence(students, match, counted)) > 0:
                kept.append(match)
                evidence, counted = evidence + more, counted | match.shared
        return AlikePair(students, kept, evidence / self._needed(students))

    def _evidence(self, students: tuple[str, str], match: Match, counted: Form) -> float:
        alone = [Form([part]) for part in match.shared - self._given_parts - counted]
        rare = sorted(self._surprise(part) for part in alone if self._holders(part) <= self._most)
        if not match.passages[0].is_code:
            return _PER_RUN * sum(rare)
        design = self._surprise(match.shared) - self._surprise(match.shared & counted)
        for passage in match.passages:
            design *= len(match.shared) / len(passage.parts)
        design *= self._likeness(students, match.passages[0].cell.id) ** 4
        return design + _PER_STATEMENT * sum(rare[:-_ONE_DESIGN])

    def _likeness(self, students: tuple[str, str], answer: str) -> float:
        """How much of the shorter answer is in the longer: a disguise adds, but cannot remove."""
        ours, theirs = (self._answers[student].get(answer) for student in students)
        return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 1

    def _needed(self, students: tuple[str, str]) -> float:
        ours, theirs = (self._answers[student].keys() for student in students)
        same = sum(self._likeness(students, answer) == 1 for answer in ours & theirs)
        # With few answers it is easy to agree in all of them, so the missing ones count as unlike.
        unlike = max(len(ours | theirs), _ENOUGH_ANSWERS) - same
        first, further = min(unlike, 3), max(unlike - _ENOUGH_ANSWERS, 0)
        differences = _PER_DIFFERENCE * first + _PER_FURTHER_DIFFERENCE * further
        return math.log(max(self._size, _SMALL_CLASS)) + _MARGIN + differences

    def _holders(self, parts: Form) -> int:
        """How many students have all these parts in one passage."""
        if parts not in self._holders_of:
            forms = set.intersection(*sorted((self._forms_with[p] for p in parts), key=len))
            self._holders_of[parts] = len({name for form in forms for name, _ in self._uses[form]})
        return self._holders_of[parts]

    def _surprise(self, parts: Form) -> float:
        return math.log(self._size / (self._holders(parts) - 1)) if parts else 0

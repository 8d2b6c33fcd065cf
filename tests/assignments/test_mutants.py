"""A few of the homework's mutants. benchmarks/judges.py tries them all."""

import pytest

from tests.assignments.handing_in import NAMES
from tests.assignments.in_process import first_failure, mutants_by_cell
from tests.lessons.course import answers_in


@pytest.mark.parametrize(("number", "cell"), [(3, "search"), (4, "commit")])
def test_a_mutant_passes_only_if_it_is_known_to_be_right(number, cell):
    name, groups = NAMES[number - 1], answers_in("mutants")["passing"]
    listed = {
        m for group in groups if group["of"] == f"hw{number}-{cell}" for m in group["mutants"]
    }
    mutants = mutants_by_cell(name)[cell]
    assert listed <= mutants.keys()
    tried = [*list(mutants)[3::12], *sorted(listed)[:1]]
    passed = {mutant for mutant in tried if not first_failure(name, cell, mutants[mutant])}
    assert passed == listed.intersection(tried)

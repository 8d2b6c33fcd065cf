import pytest

from tests.grading.helpers import answered
from tests.grading.marking.classroom import Classroom


@pytest.fixture
def room(homework, tmp_path):
    """An empty class for the small assignment: 60 points of tests, and 40 for `why`."""
    return Classroom.of(homework.source, tmp_path)


@pytest.fixture
def three(room, homework):
    for name in ("ada", "alan", "grace"):
        room.hand_in(name, answered(homework.blank, why=f"Answer number {len(room.results)}."))
    return room

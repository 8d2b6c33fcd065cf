"""What Gradescope runs: grades one submission, within the time and memory that it is given.

Gradescope ends a container that goes over either, and gives no marks unless results.json is there.
So that file is written first of all, and again after each test.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from mrlab import machine
from mrlab.grading.gradebook.identity import plain_names
from mrlab.grading.gradebook.personal_marks import (
    HELD,
    NAME_UNCLEAR,
    to_review,
    with_personal_marks,
)
from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.limits import Deadline
from mrlab.grading.notebooks.notebook import Unreadable
from mrlab.grading.notebooks.results import PASSED, Result
from mrlab.grading.running.confinement import CannotConfine, Confinement, confine
from mrlab.grading.running.runners import Runners
from mrlab.grading.saving import save
from mrlab.grading.scoring.scores import details, score_file
from mrlab.grading.scoring.visible import summarise
from mrlab.grading.submissions.choosing import one_submission

OWN_MEMORY = 200  # MB for this process, the runner and Gradescope's own program
_LEAST_FOR_FEEDBACK = 10  # seconds
_UNFINISHED = (
    "Grading stopped before its end. These are the marks earned until then. "
    "Hand it in again, and tell your instructor if this happens twice."
)
_NO_FEEDBACK = (
    "Your work was graded, but it took so long that no time was left to write this report. "
    "Run grading.validate() in the notebook, and look for a loop that never ends."
)


class GradescopeTest(TypedDict):
    name: str
    score: float
    max_score: float | None
    status: str
    output: str
    output_format: str
    visibility: str


class GradescopeResults(TypedDict):
    output: str
    output_format: str
    tests: list[GradescopeTest]


@dataclass(frozen=True)
class GradescopeSettings:
    minutes: float  # the timeout that is chosen on Gradescope
    network: bool

    def deadline(self, assignment: Assignment) -> Deadline:
        # Gradescope's clock also runs while it starts the container and collects the results.
        return Deadline.after(0.9 * 60 * self.minutes, len(assignment.tests))


def autograde(source: Path, root: Path) -> None:
    """Grade `root`/submission with the unpacked zip `source`, and write `root`/results."""

    def write(report: GradescopeResults) -> None:
        save(root / "results" / "results.json", json.dumps(report, indent=1))

    settings = GradescopeSettings(**json.loads((source / "settings.json").read_bytes()))
    full, visible = (_assignment(source, name) for name in ("full", "visible"))
    deadline = settings.deadline(full)
    write(_report(full, Result(), Result(), _UNFINISHED))
    confinement = _confinement([source, root / "submission", root / "results"], settings, full)
    with Runners(confinement) as runners:
        runners.deadline = deadline
        # The JSON does not record that the visible one must go without hidden/.
        write(_grade(full, visible.visible(), root, runners, write))


def _assignment(source: Path, name: str) -> Assignment:
    path = source / f"{name}.json"
    assignment = Assignment.from_json(json.loads(path.read_bytes()), path)
    memory = min(assignment.limits.memory, machine.memory() // 2**20 - OWN_MEMORY)
    limits = replace(assignment.limits, memory=memory)
    return replace(assignment, folder=source / "assignment", limits=limits)


def _confinement(
    private: list[Path], settings: GradescopeSettings, full: Assignment
) -> Confinement | None:
    try:  # what this prints, Gradescope shows to the instructor alone
        confinement = confine(private=private, network=settings.network, scripts=bool(full.scripts))
    except CannotConfine:
        print("The notebook runs unconfined: this container does not let bubblewrap work.")
        return None
    print("The notebook runs confined.")
    return confinement


def _grade(
    full: Assignment,
    visible: Assignment,
    root: Path,
    runners: Runners,
    write: Callable[[GradescopeResults], None],
) -> GradescopeResults:
    try:
        submission = one_submission(root / "submission", full)
        data = submission.file.read()
    except Unreadable as error:
        return _report(full, Result(), Result(), str(error))

    names = _names(root / "submission_metadata.json")

    def marked(result: Result) -> Result:
        return with_personal_marks(full, result, plain_names(names))

    def write_so_far(result: Result) -> None:
        write(_report(full, marked(result), Result(), _UNFINISHED))

    result = seen = marked(score_file(full, data, runners, write_so_far))
    notes = [*(note.message for note in submission.notes), *_on_held(result, names)]
    for warning in to_review(full, {" / ".join(names): result}):
        print(warning)
    if not result.marks:
        return _report(full, result, result, *notes, *(note.message for note in result.notes))
    if full.hides_anything():
        # What students see at once comes from a second run, with nothing hidden in it to leak.
        write(report := _report(full, result, Result(), *notes, _NO_FEEDBACK))
        if runners.deadline.left < _LEAST_FOR_FEEDBACK:
            return report
        runners.deadline = Deadline.after(runners.deadline.left, len(visible.tests))
        seen = score_file(visible, data, runners)
    summary = repr(summarise(visible, seen, submission.file.path.name))
    return _report(full, result, seen, *notes, summary)


def _names(metadata: Path) -> list[str]:
    """Whose the submission is, as Gradescope says. A group's may be under any member's name."""
    users = json.loads(metadata.read_bytes()).get("users") if metadata.is_file() else []
    known = (user.get(field) for user in users or [] for field in ("name", "email", "sid"))
    return [str(name) for name in known if name]


def _on_held(result: Result, names: list[str]) -> Iterator[str]:
    """Said at once, while the student can still hand it in again. It gives no answer away."""
    for question, mark in result.marks.items():
        if mark.outcome.state in HELD:
            yield f"{question} earns no points as it is. {mark.outcome.message}"
    if NAME_UNCLEAR in result.statuses:
        yield (
            f"Gradescope knows this submission as from: {', '.join(names) or 'nobody'}. Type one "
            "of those as me, answer the question that you then get, and hand it in again. "
            "If you only mistyped your name, you can ask your instructor to accept it."
        )


def _report(full: Assignment, result: Result, seen: Result, *paragraphs: str) -> GradescopeResults:
    tests = [_test(test, result if _is_secret(test) else seen, result) for test in full.automatic]
    return {"output": "\n\n".join(paragraphs), "output_format": "text", "tests": tests}


def _is_secret(test: Cell) -> bool:
    """If a personal question's mark showed at once, a student could hand in guess after guess."""
    return test.has_hidden or test.personal is not None


def _test(test: Cell, shown: Result, counted: Result) -> GradescopeTest:
    mark, told = counted.marks.get(test.id), shown.marks.get(test.id)
    state = f"Result: {mark.outcome.state}." if mark else "It was not run."
    return {
        "name": test.id,
        "score": mark.points if mark else 0,
        "max_score": test.points,
        "status": "passed" if mark and mark.outcome.state == PASSED else "failed",
        "output": details(told.outcome) if told else state,
        "output_format": "text",
        "visibility": "after_published" if _is_secret(test) else "visible",
    }


if __name__ == "__main__":
    autograde(*map(Path, sys.argv[1:]))

"""Runs a rebuilt notebook to its end, whatever its cells do.

When a cell costs us the kernel, a new one starts in a fresh folder, runs the earlier cells
again without that one, and goes on. The first outcome of each cell is the one that counts.
"""

import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

from mrlab.errors import MrlabError
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.limits import Deadline
from mrlab.grading.notebooks.results import KERNEL_DIED, NOT_RUN, TIMED_OUT, CellStep, Outcome
from mrlab.grading.running.confinement import Confinement
from mrlab.grading.running.inside import GRADING_VARIABLE
from mrlab.grading.running.runners import Orders, Runner, Runners
from mrlab.grading.running.scratch import scratch_folder

_PATIENCE = 150  # seconds past a cell's limit, after which the runner itself counts as stuck
_LAST_CALL = 5  # seconds past the deadline, in which to hear that the last cell was stopped
_STARTS = 3  # a kernel can fail to start by chance, if another takes its port
_ADDED_CELLS_SHARE = 4  # added cells have, in all, this many times one cell's time limit
_MOST_LOST_TO_ADDED = 4  # and may cost this many kernels
_OVER_BUDGET = Outcome(NOT_RUN, message="It was not run: the cells that you added took too long.")
NOT_REACHED = Outcome(NOT_RUN, message="It was not run: grading ended before its turn.")
_VARIABLES = {
    GRADING_VARIABLE: "1",
    "PYTHONHASHSEED": "0",  # so that a regrade gives the same score
    "PIP_NO_INDEX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class GraderError(MrlabError):
    """No kernel would start. That is no fault of the notebook's."""


def execute(
    assignment: Assignment,
    steps: list[CellStep],
    runners: Runners | None = None,
    progress: Callable[[list[Outcome]], None] | None = None,
) -> list[Outcome]:
    """An outcome for each step. `progress` is given the outcomes so far, after each test."""
    if runners is None:
        with Runners() as unconfined:
            return execute(assignment, steps, unconfined, progress)
    outcomes: dict[int, Outcome] = {}
    dropped: set[int] = set()  # steps that a later kernel does not run again
    failed_starts, deadline = 0, runners.deadline

    def so_far() -> list[Outcome]:
        return [outcomes.get(index, NOT_REACHED) for index in range(len(steps))]

    while len(outcomes) < len(steps) and deadline.left > 0:
        plan = [index for index in range(len(steps)) if index not in dropped]
        try:
            with closing(_run(assignment, [steps[index] for index in plan], runners)) as run:
                for outcome, index in zip(run, plan, strict=False):
                    outcomes.setdefault(index, outcome)
                    is_test = steps[index].role == "test"
                    if is_test and progress:
                        progress(so_far())
                    if outcome.fatal or (is_test and outcome.state == TIMED_OUT):
                        dropped.add(index)
                    if spared := _added_past_budget(assignment, steps, outcomes, deadline):
                        outcomes |= dict.fromkeys(spared, _OVER_BUDGET)
                        dropped |= spared | {i for i in outcomes if outcomes[i].state == TIMED_OUT}
                        break
        except GraderError:
            failed_starts += 1
            if failed_starts == _STARTS:
                raise
    return so_far()


def _added_past_budget(
    assignment: Assignment,
    steps: list[CellStep],
    outcomes: dict[int, Outcome],
    deadline: Deadline,
) -> set[int]:
    """A student can add any number of cells, so those share a budget. The tests still run."""
    added = {index for index, step in enumerate(steps) if step.role == "added"}
    done = [outcomes[index] for index in added & outcomes.keys()]
    # Half of a deadline's time is set aside for the tests.
    budget = min(_ADDED_CELLS_SHARE * assignment.limits.timeout, deadline.seconds / 2)
    slow = sum(o.seconds for o in done) >= budget
    deadly = sum(o.fatal for o in done) >= _MOST_LOST_TO_ADDED
    return added - outcomes.keys() if slow or deadly else set()


def _run(
    assignment: Assignment, steps: list[CellStep], runners: Runners
) -> Generator[Outcome, None, None]:
    """The outcomes of `steps` in one kernel, up to the first that is fatal."""
    confinement, limits = runners.confinement, assignment.limits
    with scratch_folder() as scratch, runners.borrow() as runner:
        assignment.copy_files(scratch / "work")
        confining = confinement.command(scratch) if confinement else []
        variables, later = _variables(scratch, confinement), _later_tests(assignment, steps)
        runner.tell(Orders(steps, scratch, confining, variables, limits, runners.deadline, later))
        yield from _outcomes(runner, runners, limits.timeout + _PATIENCE)


def _later_tests(assignment: Assignment, steps: list[CellStep]) -> int:
    """How many tests follow these steps, in the assignment's other notebooks."""
    own = {step.id for step in steps if step.role == "test"}
    tests = reversed(assignment.tests)
    return next((count for count, test in enumerate(tests) if test.id in own), 0)


def _outcomes(runner: Runner, runners: Runners, patience: float) -> Iterator[Outcome]:
    def hear() -> Outcome | str | None:
        return runner.hear(min(patience, runners.deadline.left + _LAST_CALL), runners.cancelled)

    if not hear() and runners.deadline.left > 0:
        said = "\n".join(runner.log().strip().splitlines()[-6:])
        raise GraderError(f"No kernel would start. Check that ipykernel works.\n{said}")
    outcome = None
    while isinstance(event := hear(), Outcome):
        yield (outcome := event)
    if not event and not (outcome and outcome.fatal) and runners.deadline.left > 0:
        yield Outcome(
            KERNEL_DIED, message="It stopped the process that was grading it.", fatal=True
        )


def _variables(scratch: Path, confinement: Confinement | None) -> dict[str, str]:
    if confinement:
        return confinement.variables | _VARIABLES
    withheld = ("PYTEST_", "JPY_", "PWD", "OLDPWD")
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(withheld)}
    temporary = ["TMPDIR", "TEMP", "TMP", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "PIP_TARGET"]
    return {
        **inherited,
        **dict.fromkeys(temporary, str(scratch / "tmp")),
        # Scripts that a notebook starts should find the Python that it runs in.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        **_VARIABLES,
    }

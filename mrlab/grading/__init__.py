"""Graded homework: from an instructor's notebook to a class's grades, through nbval.

Students' kernels import this package, so it loads nothing heavy. The rest, in reading order:

    notebook, assignment    a notebook's cells; an nbgrader source without its solutions
      slips, beside           ... what a source must not have; the files that go along with it
    rebuild                 the instructor's cells, with one student's answers among them
    execution               runs those in a scratch folder, and starts afresh if the kernel is lost
      runners, runner         ... the nbval process, from outside and from within
      kernel, inside          ... the limits that it holds a kernel to; how that kernel starts
      confinement, view       ... bubblewrap around the kernel; which files it still sees
    scoring                 from what each cell did to points, a status and notes
      credit, raising         ... partial credit; tests that must raise an exception
    submissions             which of a student's files count
      handed, names, owners   ... the files; what their names say; whose each one is
    batch                   grades them several at once, with a cache
    gradebook, reports      the roster and adjustments applied; spreadsheets and pages
      marking/, copying/      ... marks by hand; signs of copying
      lateness, canvas        ... charges by the day; the file for Canvas to import
    starter, releasing      a source to start from; the students' copy
    visible, whereabouts    their own score on it; which notebook a kernel belongs to
    packing, autograder     Gradescope's zip; the same grading, as Gradescope runs it

And for test cells:

    jobs                    `expect`: a job's answer, its budgets, and its answer under faults
      rehearsal, expected     ... running it without workers; how its output is wrong
      tolerance, chains       ... numbers that are near enough; several jobs in a row
    stragglers, storage     the same for a backup policy, and for GFS
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mrlab.grading.validation import validate

if TYPE_CHECKING:
    from mrlab.grading.jobs import expect
    from mrlab.grading.storage import expect_anomaly, expect_exactly_once, expect_violation
    from mrlab.grading.stragglers import expect_backups

__all__ = [
    "expect",
    "expect_anomaly",
    "expect_backups",
    "expect_exactly_once",
    "expect_violation",
    "validate",
]

_HOMES = {
    "expect": "jobs",
    "expect_anomaly": "storage",
    "expect_backups": "stragglers",
    "expect_exactly_once": "storage",
    "expect_violation": "storage",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"mrlab.grading.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'mrlab.grading' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)

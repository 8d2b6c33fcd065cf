"""Graded homework: from an instructor's notebook to a class's grades, through nbval.

Students' kernels import this package, so it loads nothing heavy. Each part uses only those above:

    assertions/     for test cells: `expect` and the others
    notebooks/      a notebook's cells; an assignment without its solutions; results, as plain data
    running/        runs cells in a confined kernel, whatever they do
    scoring/        from a student's notebook to points; the students' copy
    submissions/    the files that were handed in: whose each is, and which counts
    gradebook/      the whole class, with marks by hand and late penalties
    copying/        signs of copying
    reports/        the grading folder's spreadsheets and pages
    gradescope/     the same grading, as Gradescope runs it
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mrlab.grading.validation import validate

if TYPE_CHECKING:
    from mrlab.grading.assertions.backups import expect_backups
    from mrlab.grading.assertions.jobs import expect
    from mrlab.grading.assertions.storage import (
        expect_anomaly,
        expect_exactly_once,
        expect_violation,
    )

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
    "expect_backups": "backups",
    "expect_exactly_once": "storage",
    "expect_violation": "storage",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"mrlab.grading.assertions.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'mrlab.grading' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)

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

from mrlab.lazy import loader

_HOMES = {
    "ask": "asking",
    "expect": "assertions.jobs",
    "expect_all": "assertions.cases",
    "expect_anomaly": "assertions.storage",
    "expect_backups": "assertions.backups",
    "expect_exactly_once": "assertions.storage",
    "expect_scripts": "assertions.scripts",
    "expect_violation": "assertions.storage",
    "generated": "assertions.cases",
    "time_limit": "assertions.cases",
    "validate": "validation",
}

__all__ = [*_HOMES]
__getattr__, __dir__ = loader(__name__, _HOMES), __all__.copy

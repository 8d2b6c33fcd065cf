"""Graded homework: from an instructor's notebook to a class's grades, through nbval.

Students' kernels import this package, so it loads nothing heavy. The rest, in reading order:

    notebook, assignment    a notebook's cells; an nbgrader source without its solutions
    rebuild                 the instructor's cells, with one student's answers among them
    execution               runs those in a scratch folder, and starts afresh if the kernel is lost
      runner, kernel          ... the nbval process, and the limits that it holds its kernel to
    scoring                 from what each cell did to points, a status and notes
    submissions, batch      a class's files; grading them several at once, with a cache
    gradebook, reports      the roster and adjustments applied; spreadsheets and pages
"""

from mrlab.grading.validation import validate

__all__ = ["validate"]

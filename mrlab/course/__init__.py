"""A student's own folder of lessons, and how far they have got.

`copies` keeps the folder up to date, and `passes` keeps track of the exercises.
"""

from mrlab.course.passes import Progress, progress

__all__ = ["Progress", "progress"]

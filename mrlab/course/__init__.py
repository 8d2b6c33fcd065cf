"""How the lessons reach students, and how far each student has got.

`copies` keeps a student's folder up to date, `passes` keeps track of the exercises, and `site`
writes the lessons as web pages.
"""

from mrlab.course.passes import Progress, progress

__all__ = ["Progress", "progress"]

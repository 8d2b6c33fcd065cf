"""Notebooks and results as plain data. Nothing here runs a cell.

notebook, markers   a file's cells; the comments in them that mean something
assignment, limits  an nbgrader source without its solutions; what a notebook may use
checks, beside      what a source must not have; the files that go with it
results             a cell to run, what it did, and what a submission earned
starter             the source that `mrlab new` writes
"""

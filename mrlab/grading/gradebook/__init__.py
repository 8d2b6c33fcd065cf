"""The grades of a whole class.

batch             runs the submissions, several at once, with a cache
adjustments       the files given with --adjust
entries, merging  the marks from written.html; all the files together, and what clashes
lateness          days late
grades, canvas    each student's grade; the file for Canvas to import
"""

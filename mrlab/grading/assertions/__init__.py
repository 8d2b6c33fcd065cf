"""Assertions for test cells. Each fails with a message that a student can act on.

jobs, backups, storage  `expect` for a job; the same for a backup policy, and for GFS
rehearsal, chains       running a job without workers; several jobs in a row
expected, tolerance     how an output is wrong; numbers that are near enough
verdicts                how an assertion fails
"""

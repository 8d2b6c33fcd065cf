"""The coordinator (the paper's "master"): who runs what, and what to do when they don't.

It is a pure state machine, with no clock, I/O or Dask inside, so the same object schedules real
workers and simulated machines. Read `state.py` first, then `coordinator.py`.
"""

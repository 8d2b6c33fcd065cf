"""`Gfs`. moments.py replays the trace, and chart.py and replicas.py draw each moment of it."""

"""The view from above, which no node has. Nothing here changes the file system.

witness.py and invariants.py judge it, by what is on its disks and its network.
overview.py reads its trace, for regions.py, anomalies.py and frames.py, which explain it.
"""

"""Write a coordinator or a replication protocol yourself, and let mrlab look for its bugs.

`check` plays many schedules of faults against your class, and tells the shortest story in which it
fails. To read how: lab.py says what a lab is, and search.py finds and shrinks a failure.
"""

from mrlab.labs.checking import check, replay
from mrlab.labs.report import LabReport
from mrlab.mapreduce.work import Work

__all__ = ["LabReport", "Work", "check", "replay"]

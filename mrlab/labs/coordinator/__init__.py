"""The coordinator lab: simulated workers, and a judge, around a student's coordinator."""

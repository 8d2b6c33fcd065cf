"""Notebooks, assignments and results, as plain data. Start at `assignment`."""

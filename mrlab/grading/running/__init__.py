"""Runs cells. `execution` gives them to a `runner` process, which drives a confined `kernel`."""

"""Experiments on a file system, and models of what came before and after GFS."""

"""The lessons' exercises: their checks, hints and solutions. Spoilers inside!

`checker.py` says how to write one.
"""

"""The kinds of question. Each takes dice, runs what they describe, and returns a `Draft`."""

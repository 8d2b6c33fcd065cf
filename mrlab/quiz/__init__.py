"""A quiz in several versions: `papers` draws it, `printing` and `qti` write it."""

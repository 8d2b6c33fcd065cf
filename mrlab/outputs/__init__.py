"""A job's output: pairs become lines, and lines become a folder of part files."""

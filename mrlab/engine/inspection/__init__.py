"""Opening a run: its stages, the lineage of a key, and what its reports add up to."""

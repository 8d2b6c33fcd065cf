"""A whole class: `batch` runs its notebooks, and `grades` adds what the instructor says."""

"""From one notebook to its points. Start at `scores`; `releasing` makes the students' copy."""

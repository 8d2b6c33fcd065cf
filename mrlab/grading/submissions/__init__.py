"""The files that a class handed in. Start at `choosing`, which finds those that count."""

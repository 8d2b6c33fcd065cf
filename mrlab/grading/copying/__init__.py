"""Signs of copying, for a person to judge. Start at `signs`. Nothing here changes a mark."""

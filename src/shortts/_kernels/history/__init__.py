"""Statistics of each series' events as of its cutoff."""

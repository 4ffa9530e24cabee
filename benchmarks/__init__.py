"""Speed and accuracy benchmarks. Run them from the top of the repository with `python -m`."""

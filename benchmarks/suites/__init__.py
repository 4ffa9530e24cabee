"""One module for each suite of `benchmarks.speed`. Its `run(rng, n_shapes)` yields results."""

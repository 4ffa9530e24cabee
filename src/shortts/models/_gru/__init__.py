"""Gated recurrent networks, as classifiers and regressors of series."""

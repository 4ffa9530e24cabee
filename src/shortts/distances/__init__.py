"""Distances between series."""

from shortts.distances._dtw import dtw, dtw_path, pairwise_dtw

__all__ = ["dtw", "dtw_path", "pairwise_dtw"]

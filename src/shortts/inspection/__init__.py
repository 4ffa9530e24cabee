"""Comparing, diagnosing and explaining."""

from shortts.inspection._compare import compare
from shortts.inspection._comparison import Comparison
from shortts.inspection._diagnose import Diagnosis, diagnose
from shortts.inspection._importance import Importance, importance
from shortts.inspection._inputs import series_of, target_for
from shortts.inspection._report import number_format
from shortts.inspection._shuffling import observed_events, span_edges

__all__ = [
    "Comparison",
    "Diagnosis",
    "Importance",
    "compare",
    "diagnose",
    "importance",
    "number_format",
    "observed_events",
    "series_of",
    "span_edges",
    "target_for",
]

"""Comparing, diagnosing and explaining."""

from shortts.inspection._candidates import BASELINE
from shortts.inspection._compare import compare
from shortts.inspection._comparison import Comparison
from shortts.inspection._diagnose import Diagnosis, diagnose
from shortts.inspection._explain import explain
from shortts.inspection._explanation import Explanation
from shortts.inspection._importance import Importance, importance
from shortts.inspection._inputs import series_of, target_for
from shortts.inspection._outputs import class_position
from shortts.inspection._report import number_format
from shortts.inspection._shuffling import observed_events, span_edges

__all__ = [
    "BASELINE",
    "Comparison",
    "Diagnosis",
    "Explanation",
    "Importance",
    "class_position",
    "compare",
    "diagnose",
    "explain",
    "importance",
    "number_format",
    "observed_events",
    "series_of",
    "span_edges",
    "target_for",
]

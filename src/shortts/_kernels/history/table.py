"""The scratch table of one list of events: a row for each cutoff, and these columns."""

STATISTICS = (
    *("count", "last", "first", "change", "since_last", "since_first"),
    *("sum", "mean", "std", "slope", "min", "max", "mean_abs_change", "changes"),
    *("prev", "quantile", "distinct", "decayed_count", "decayed_sum", "decayed_mean"),
)
(
    COUNT, LAST, FIRST, CHANGE, SINCE_LAST, SINCE_FIRST,
    SUM, MEAN, STD, SLOPE, MIN, MAX, MEAN_ABS_CHANGE, CHANGES,
    PREV, QUANTILE, DISTINCT, DECAYED_COUNT, DECAYED_SUM, DECAYED_MEAN,
) = range(len(STATISTICS))  # fmt: skip
# The rows of `bounds`. A cutoff's window is the events from FROM up to UNTIL. SPLIT lies between
# them, where the time is a multiple of the window's span.
FROM, SPLIT, UNTIL = range(3)

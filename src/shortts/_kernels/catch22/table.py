"""catch22's features, and where each lies in a table that holds one series in each lane."""

from shortts._kernels.simd import LANES64

FEATURES = (
    *("mode_5", "mode_10", "outlier_timing_pos", "outlier_timing_neg"),
    *("acf_timescale", "acf_first_min", "low_freq_power", "median_freq"),
    *("forecast_error", "whiten_timescale", "high_fluctuation", "stretch_high"),
    *("stretch_decreasing", "entropy_pairs", "ami2", "trev"),
    *("ami_timescale", "transition_variance", "periodicity", "embedding_dist"),
    *("rs_range", "dfa", "mean", "std"),
)
(
    MODE_5, MODE_10, OUTLIER_TIMING_POS, OUTLIER_TIMING_NEG,
    ACF_TIMESCALE, ACF_FIRST_MIN, LOW_FREQ_POWER, MEDIAN_FREQ,
    FORECAST_ERROR, WHITEN_TIMESCALE, HIGH_FLUCTUATION, STRETCH_HIGH,
    STRETCH_DECREASING, ENTROPY_PAIRS, AMI2, TREV,
    AMI_TIMESCALE, TRANSITION_VARIANCE, PERIODICITY, EMBEDDING_DIST,
    RS_RANGE, DFA, MEAN, STD,
    # What one step of the work leaves for a later one.
    UNIT, EMBEDDING_LAG, DECIMATION, TABLE_SIZE,
) = range(0, (len(FEATURES) + 4) * LANES64, LANES64)  # fmt: skip

# Counts and ratings give quantities that are exactly equal, or exactly zero. In a standardised
# series, a difference below this is rounding, which must not decide such a tie.
TIE = 1e-12

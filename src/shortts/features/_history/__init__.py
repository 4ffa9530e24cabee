"""HistoryFeatures."""

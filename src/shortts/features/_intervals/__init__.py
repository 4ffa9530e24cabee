"""Summaries of intervals."""

"""The most steps that a series has in each length regime but the last."""

VERY_SHORT, SHORT, MEDIUM = 10, 30, 200

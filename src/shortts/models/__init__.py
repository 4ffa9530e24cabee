"""Models for tables of features. Import them from `shortts`."""

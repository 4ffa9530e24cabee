"""Choosing a representation and a model. Import these from `shortts`."""

"""From raw tables of events to predictions: shortts against an hour of pandas, and others."""

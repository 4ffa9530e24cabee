"""The catch22 features."""

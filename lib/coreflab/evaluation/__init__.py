"""Splits, metrics, significance and error analysis."""

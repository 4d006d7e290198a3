"""Metrics and significance, the two protocols, and the scoring of response files."""

"""Vectors and word-level features of mentions, and their cache."""

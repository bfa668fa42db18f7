"""Ties chat turns to the commits that they led to."""

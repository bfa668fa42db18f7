"""Lessons, as a view shows them."""

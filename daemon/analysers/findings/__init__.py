"""Judges findings once they are found: their quality, their repeats, and what they belong with."""

"""Answers about code."""

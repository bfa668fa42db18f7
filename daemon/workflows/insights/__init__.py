"""Insight documents: their text, their diagrams and their files."""

"""Runs git, and reads what it says."""

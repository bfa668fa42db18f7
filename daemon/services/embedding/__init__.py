"""Turns text into vectors with a local model, in the background."""

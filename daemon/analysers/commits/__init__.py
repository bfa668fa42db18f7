"""Reads one commit, for both its lesson and its finding."""

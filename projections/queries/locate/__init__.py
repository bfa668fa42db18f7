"""The files and functions to open for a task."""

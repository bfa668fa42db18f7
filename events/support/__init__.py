"""Plumbing that knows nothing of events: errors, limits, paths, files, dates and wording."""

"""The append-only, hash-chained log, and what masks its text."""

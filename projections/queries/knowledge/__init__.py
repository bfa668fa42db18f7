"""Entities, as a view shows them, and the edits that a change to one needs."""

"""Moved to `candidates`."""

from loregraph.projections.queries.search.candidates import Candidate, recency_weight

__all__ = ["Candidate", "recency_weight"]

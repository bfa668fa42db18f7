"""What the queries do alike with hits: citing lines, and cutting lists to a limit."""

import itertools
from collections.abc import Sequence

from loregraph.events.replies import Hit, Results
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.values import Evidence


def at_lines(hit: Hit, first: int, last: int) -> Hit:
    """Makes these lines of its path its place, and all of its evidence."""
    hit.lines = (first, last)
    hit.evidence = [Evidence(path=hit.path, lines=hit.lines)]
    return hit


def first_results(hits: list[Hit], limit: int, notes: list[str]) -> Results:
    return Results(results=hits[:limit], truncated=len(hits) > limit, notes=notes)


def grouped_results(lists: Sequence[Sequence[Hit]], limit: int) -> Results:
    """The lists take turns, and then the hits of one group stand together."""
    found = first_results(in_turns(lists, limit + 1), limit, [])
    groups = grouped_by(found.results, lambda hit: hit.group)
    found.results = [hit for hits in groups.values() for hit in hits]
    return found


def in_turns(lists: Sequence[Sequence[Hit]], most: int) -> list[Hit]:
    """The best of each list, then the next best, so that a long list crowds out no other."""
    turns = itertools.chain.from_iterable(itertools.zip_longest(*lists))
    return list(itertools.islice(filter(None, turns), most))

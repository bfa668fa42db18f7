"""The rules that stand: those that users gave in chats, and those that somebody recorded."""

import itertools
import math
from collections.abc import Container

from loregraph.events.replies import Hit
from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.registers import key_of
from loregraph.projections.queries.knowledge.hits import entity_hit
from loregraph.projections.queries.knowledge.overviews import overviews
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import View

_RULE_TYPES = ("convention", "rule")
_HALF_LIFE_MS = 180 * DAY_MS


def standing_rules(view: View, limit: int, at_hand: Container[str] = ()) -> list[Hit]:
    """Recorded ones first, whatever their age; then by how often and how lately they were said.

    `at_hand` are the keys of the entities about the files being worked on. Past the first
    `limit`, rules are only there to be counted, and may be superseded.
    """
    recorded = [
        one for one in overviews(view) if one.source == "manual" and key_of(one.type) in _RULE_TYPES
    ]
    recorded.sort(
        key=lambda one: (
            bool(one.about) and one.key not in at_hand,
            -(one.significance or 5),
            -one.updated_ms,
            one.key,
        )
    )
    said = drawn(view, "rule")
    said.sort(key=lambda rule: -math.log2(rule.chats) - (rule.time_ms or 0) / _HALF_LIFE_MS)
    successors = Successors(view)
    hits = [successors.own_hit(entity_hit(view, view.knowledge.entity(o.key))) for o in recorded]
    once = {hit.id: hit for hit in [*hits, *(rule.hit() for rule in said)]}
    rest = iter(once.values())
    standing = (hit for hit in rest if not successors.of(hit.id))
    return [*itertools.islice(standing, limit), *rest]

"""What replaced a lesson, a rule or an entity: by somebody's word, or as far as we can tell."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loregraph.events.replies import Hit
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.merge import Entity, Stamped
from loregraph.projections.lessons.labelled import observations_in
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.lessons.drawn import adopted_by
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.overturned import Overturning
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_REPLACING = (registers.SUPERSEDES, "replaces")
_LOOK_AHEAD = 20
_TOLD_CHARS = 300


class Successor(NamedTuple):
    id: str
    name: str
    """As `superseded_by` has it."""
    words: str
    private: bool


def current_first(view: View, hits: Iterable[Hit], limit: int | None = None) -> list[Hit]:
    """Each hit says what superseded it, and comes after that. Otherwise the order stays.

    A lesson or rule and the entity that stands for it are one hit. Hits past `limit` are read
    only in search of a successor.
    """
    successors, rest = Successors(view), iter(hits)
    found: dict[str, Hit] = {}
    after: dict[str, str] = {}

    def take(most: int | None) -> None:
        for hit in map(successors.own_hit, itertools.islice(rest, most)):
            if found.setdefault(hit.id, hit) is hit and (successor := successors.of(hit.id)):
                after[hit.id] = successor.id
                _mark(hit, successor)

    take(limit)
    if not found.keys() >= set(after.values()):
        take(_LOOK_AHEAD)
    return list(_in_order(found, after))[:limit]


class Successors:
    """Keeps what the hits of one query share."""

    def __init__(self, view: View) -> None:
        self._view, self._overturning = view, Overturning(view)

    def of(self, hit_id: str) -> Successor | None:
        if (thing := self._with_id(hit_id)) is None:
            return None
        entity = self._entity_of(thing)
        if entity and (said := self._said_to_replace(entity)):
            source = self._view.knowledge.entity(said.edit.key)
            return self._successor(adopted_by(self._view, source) or source, said)
        later = (one for one in self._overturning.of(thing) if not self._are_related(entity, one))
        return self._successor(found) if (found := next(later, None)) else None

    def own_hit(self, hit: Hit) -> Hit:
        """Of an entity that stands for a lesson or a rule, the hit of that."""
        if hit.kind != "entity" or not isinstance(thing := self._with_id(hit.id), Lesson):
            return hit
        own = thing.hit()
        own.score, own.group = hit.score, hit.group
        return own

    def _with_id(self, hit_id: str) -> Lesson | Entity | None:
        kind, _, name = hit_id.partition(":")
        if kind == "entity" and (entity := self._view.knowledge.entity(name)).alive:
            return adopted_by(self._view, entity) or entity
        return self._overturning.drawn(hit_id) if kind in ("lesson", "rule") else None

    def _entity_of(self, thing: Lesson | Entity) -> Entity | None:
        return thing if isinstance(thing, Entity) else adopter(self._view, thing.id)

    def _said_to_replace(self, entity: Entity) -> Stamped | None:
        """Of two that are each said to replace the other, the later word holds."""
        merged = self._view.knowledge
        own = {r.target: r.stamp for r in merged.outgoing(entity.key) if _is_replacing(r)}
        standing = [
            found
            for found in merged.incoming(entity.key)
            if _is_replacing(found) and merged.entity(found.edit.key).alive
            if found.edit.key not in own or own[found.edit.key] < found.stamp
        ]
        return max(standing, key=lambda found: found.stamp, default=None)

    def _are_related(self, entity: Entity | None, thing: Lesson | Entity) -> bool:
        """Whoever related the two has seen both, and knows better."""
        if entity is None or (other := self._entity_of(thing)) is None:
            return False
        ties = (
            *self._view.knowledge.outgoing(entity.key),
            *self._view.knowledge.incoming(entity.key),
        )
        return any(
            t.edit.rank >= AUTHORED_RANK and other.key in (t.edit.key, t.target) for t in ties
        )

    def _successor(self, thing: Lesson | Entity, said: Stamped | None = None) -> Successor:
        is_private = self._view.knowledge.is_private
        if isinstance(thing, Lesson):
            private = thing.private or bool(said and is_private(said))
            return Successor(thing.id, thing.id, thing.fix or thing.title, private)
        quoted = [*thing.each(registers.NAME), *thing.each(registers.OBSERVATION)[:1], said]
        words = ": ".join([thing.name, *observations_in(thing)[:1]])
        private = any(map(is_private, filter(None, quoted)))
        return Successor(f"entity:{thing.key}", thing.name, words, private)


def _is_replacing(relation: Stamped) -> bool:
    return key_of(registers.relation_type(relation.write.value)) in _REPLACING


def _mark(hit: Hit, successor: Successor) -> None:
    """It tells what holds now, so that nobody needs a second call."""
    if hit.superseded_by is None:
        hit.superseded_by, hit.private = successor.name, hit.private or successor.private
        hit.related = [f"Now: {shorten(successor.words, _TOLD_CHARS)}", *hit.related]
        hit.snippet = f"Superseded: {hit.snippet}"


def _in_order(found: dict[str, Hit], after: dict[str, str]) -> Iterator[Hit]:
    """A successor takes the place of what it replaced, if that stood higher."""
    left = dict(found)
    for first in found:
        chain, hit_id = [], first
        while hit := left.pop(hit_id, None):
            chain.append(hit)
            hit_id = after.get(hit_id, "")
        for hit in reversed(chain):
            hit.score = chain[0].score
            yield hit

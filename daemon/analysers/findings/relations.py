"""Which entities a finding is related to, and how surely."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from loregraph.daemon.analysers.findings.comparable import Card, FindingCard
from loregraph.events.types.findings import RelationTo
from loregraph.events.types.registers import key_of

# What more entities have in common than this is a hub, and relates none of them.
_MOST_SHARERS = 6
_MOST_OF_A_KIND = 2
_SHARE_OF_FILES = 1 / 3
_ALIKE = 0.4

_Tie = tuple[str, Card, float]


class RelationFinder:
    def __init__(self, cards: Iterable[Card], reverts: Mapping[str, str]) -> None:
        """`reverts` has the commit that undid each."""
        self._undone = defaultdict(list)
        for sha, revert in reverts.items():
            self._undone[revert].append(sha)
        self._components: dict[str, list[Card]] = defaultdict(list)
        self._sharers: dict[str, list[Card]] = defaultdict(list)
        for card in sorted(cards, key=lambda card: card.age):
            if card.type == "Component":
                for path in card.paths:
                    self._components[path].append(card)
            elif card.is_event or card.is_written:
                for thing in {*card.commits, *card.about, *card.paths}:
                    self._sharers[thing].append(card)
            else:
                for place in card.about[:1]:
                    self._sharers[place].append(card)

    def links(self, card: FindingCard) -> list[tuple[RelationTo, float]]:
        """The strongest first, and none to what the finding is related to already."""
        seen = {card.key, *(key_of(link.target) for link in card.finding.relations)}
        kinds, links = Counter[str](), []
        ties = (*self._superseded(card), *self._affected(card), *self._related(card))
        for kind, other, confidence in ties if card.is_event else ():
            if other.key not in seen and kinds[kind] < _MOST_OF_A_KIND:
                seen.add(other.key)
                kinds[kind] += 1
                links.append((RelationTo(kind, other.name), confidence))
        return links

    def _sharing(self, card: Card, thing: str) -> list[Card]:
        return card.visible(self._sharers.get(thing, ()))

    def _superseded(self, card: Card) -> Iterator[_Tie]:
        for revert in sorted(card.commits):
            for sha in self._undone.get(revert, ()):
                for other in self._sharing(card, sha) if sha not in card.commits else ():
                    yield "supersedes", other, 1.0
        for path in sorted(card.paths) if card.claim.stances == {"against"} else ():
            for other in self._sharing(card, path):
                is_opposed = other.claim.subject == card.claim.subject and (
                    other.claim.stances <= {"deprecates"}
                )
                if is_opposed and other.is_event and other.time_ms < card.time_ms:
                    yield "supersedes", other, 0.8

    def _affected(self, card: Card) -> Iterator[_Tie]:
        """The innermost components that hold a good part of its files."""
        held = Counter[Card]()
        for path in sorted(card.paths):
            while path and not (owners := card.visible(self._components.get(path, ()))):
                path = posixpath.dirname(path.rstrip("/"))
            held.update(owners[:1] if path else ())
        main = {c: n for c, n in held.most_common() if n >= _SHARE_OF_FILES * len(card.paths)}
        for component, count in main.items():
            folders = tuple(f"{path}/" for path in component.paths)
            if not any(path.startswith(folders) for other in main for path in other.paths):
                yield "affects", component, 0.7 + 0.3 * count / len(card.paths)

    def _related(self, card: Card) -> Iterator[_Tie]:
        symbols = sorted(place for place in card.about if ":" in place)
        for things, confidence in ((sorted(card.commits), 0.9), (symbols, 0.8)):
            for thing in things:
                if len(sharers := self._sharing(card, thing)) <= _MOST_SHARERS:
                    yield from _backwards(card, sharers, confidence)
        for path in sorted(card.paths):
            sharers = self._sharing(card, path)
            alike = [other for other in sharers if card.claim.overlap(other.claim) >= _ALIKE]
            yield from _backwards(card, alike, 0.7)


def _backwards(card: Card, others: list[Card], confidence: float) -> Iterator[_Tie]:
    """From the newer to the older, so that a pair is related once."""
    for other in reversed(others):
        if not other.is_event and not other.is_written:
            yield "affects", other, confidence
        elif other.age < card.age or other.private != card.private:
            yield "related_to", other, confidence

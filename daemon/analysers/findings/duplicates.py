"""Merges findings that say the same, and tells apart those that only share a name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from loregraph.daemon.analysers.findings.comparable import EVENT_TYPES, Card, FindingCard, card_of
from loregraph.events.support.dates import iso
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.findings import Amendment, Finding
from loregraph.events.types.registers import hash_value, key_of
from loregraph.projections.text.words import stems

_LEAST_OVERLAP = 0.4
_SAME_BY_WORDS = 0.8
_SAME_OPENING = 0.3
_MOST_COMPARED = 5
_CHANGE_TYPES = EVENT_TYPES - {"Solution"}

Pair = tuple[FindingCard, Card]
"""A finding, and what it may repeat."""


class Duplicates:
    """Have the names of the `unsure` pairs compared by a model, and then `settle`."""

    def __init__(
        self, findings: Iterable[Finding], entities: list[Card], held: Mapping[str, str]
    ) -> None:
        """`held` has the key of the entity that each finding made before."""
        self._cards = sorted(map(card_of, findings), key=lambda card: card.age)
        self._held = dict(held)
        self._entities = self._without_own(entities)
        # Shared findings are settled first and alone, so that nothing private can change one.
        self._sides = [
            (
                [card for card in self._cards if card.private == private],
                [card for card in self._entities if card.private == private],
            )
            for private in (False, True)
        ]
        self._pairs = [pair for new, old in self._sides for pair in _pairs(new, old)]
        self._names: dict[Card, str] = {}
        self.unsure = [(a, b) for a, b in self._pairs if a.claim.subject != b.claim.subject]
        self.repeats: dict[Card, tuple[Card, float]] = {}
        """What each repeats, and how surely."""

    def settle(self, cosines: Mapping[Pair, float], similarity: float) -> list[Amendment]:
        """A pair that has no cosine is judged by its words."""
        for card, first in self._pairs:
            score, bar = card.claim.overlap(first.claim), _SAME_BY_WORDS
            if (card, first) in cosines:
                score, bar = cosines[card, first], similarity
            if card.key == first.key:
                score = 1.0
            if score >= bar and card not in self.repeats and first not in self.repeats:
                self.repeats[card] = (first, min(score, 1.0))
        taken: set[str] = set()
        for new, old in self._sides:
            taken |= {card.key for card in old}
            self._name([card for card in new if card not in self.repeats], taken)
        for repeat, (first, _) in self.repeats.items():
            self._names[repeat] = self._names.get(first, first.name)
        return list(self._amendments())

    @property
    def told_apart(self) -> int:
        return sum(c not in self.repeats and name != c.name for c, name in self._names.items())

    def _without_own(self, entities: list[Card]) -> list[Card]:
        """A teammate's analysis, or an LLM, may have made an entity of the very same finding."""
        by_key = {entity.key: entity for entity in entities if not entity.is_written}
        own = set()
        for card in self._cards if by_key else ():
            if card.finding.id not in self._held and not card.finding.is_repeat:
                namesakes = filter(None, (by_key.get(key_of(name)) for name in _spellings(card)))
                if entity := next((one for one in namesakes if _same_source(card, one)), None):
                    own.add(entity)
                    self._held[card.finding.id] = entity.key
        return [entity for entity in entities if entity not in own]

    def _name(self, cards: list[FindingCard], taken: set[str]) -> None:
        """A finding keeps the name that it had, whatever has turned up since."""
        for card in cards:
            if card.finding.is_repeat:
                self._names[card] = card.name
            elif (key := self._held.get(card.finding.id)) and key not in taken:
                for name in [name for name in _spellings(card) if key_of(name) == key][:1]:
                    self._names[card] = name
                    taken.add(key)
        for card in cards:
            if card not in self._names:
                free = (name for name in _spellings(card) if key_of(name) not in taken)
                self._names[card] = next(free, card.name)
                taken.add(key_of(self._names[card]))

    def _amendments(self) -> Iterator[Amendment]:
        bearers = grouped_by([*self._cards, *self._entities], lambda card: card.key)
        for card in self._cards:
            retargets = {}
            for link in card.finding.relations:
                visible = card.visible(bearers.get(key_of(link.target), ()))
                meant = max(visible, key=lambda other: _closeness(card, other), default=None)
                if meant and (name := self._names.get(meant, meant.name)) != meant.name:
                    retargets[link.target] = name
            first = self.repeats[card][0] if card in self.repeats else None
            if retargets or first or self._names[card] != card.name:
                yield Amendment(
                    id=card.finding.id,
                    name=self._names[card],
                    type=first.type if first else None,
                    is_repeat=True if first else None,
                    retargets=retargets,
                )


def _same_source(card: Card, entity: Card) -> bool:
    if (entity.type, entity.private) != (card.type, card.private):
        return False
    if card.is_event and card.commits:
        return bool(card.commits & entity.commits)
    is_placed = not card.is_event and bool(card.about)
    return card.opening == entity.opening or (is_placed and card.about[:1] == entity.about[:1])


def _pairs(new: list[FindingCard], old: list[Card]) -> Iterator[Pair]:
    """Only these are embedded. They come oldest first."""
    by_word: dict[str, list[Card]] = defaultdict(list)

    def enter(card: Card) -> None:
        for word in card.claim.subject or (card.key,):
            by_word[word].append(card)

    for entity in old if new else ():
        enter(entity)
    for card in new:
        if card.finding.is_repeat:
            continue
        words = card.claim.subject or (card.key,)
        common = Counter(other for word in words for other in by_word.get(word, ()))
        near = [o for o, count in common.items() if count >= _LEAST_OVERLAP * len(words)]
        alike = sorted((o for o in near if _may_repeat(card, o)), key=lambda other: other.age)
        yield from ((card, other) for other in alike[:_MOST_COMPARED])
        enter(card)


def _may_repeat(card: Card, other: Card) -> bool:
    if card.key != other.key and card.claim.overlap(other.claim) < _LEAST_OVERLAP:
        return False
    if not other.is_written:
        if card.type != other.type and not {card.type, other.type} <= _CHANGE_TYPES:
            return False
        if not card.is_event and set(card.about) != set(other.about):
            return False
    elif not card.is_event and card.key != other.key:
        return False
    if card.claim.conflicts(other.claim):
        return False
    if card.commits & other.commits:
        return True
    if card.paths and other.paths:
        return any(_within(a, b) or _within(b, a) for a in card.paths for b in other.paths)
    ours, theirs = set(stems(card.opening)), set(stems(other.opening))
    return other.is_written or len(ours & theirs) >= _SAME_OPENING * len(ours | theirs)


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _spellings(card: FindingCard) -> Iterator[str]:
    yield card.name
    if not card.is_event and card.about:
        yield f"{card.name} ({card.about[0].partition(':')[0]})"
    if card.time_ms:
        yield f"{card.name} ({iso(card.time_ms)[:10]})"
    yield f"{card.name} ({hash_value(card.finding.id)})"


def _closeness(card: Card, other: Card) -> tuple[int, int]:
    """Tells which of two with one name a relation means."""
    inside = sum(_within(path, place) for path in card.paths for place in other.paths)
    return (len(card.commits & other.commits), inside)

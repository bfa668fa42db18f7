"""Merges findings that say the same, and tells apart those that only share a name."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pydantic

from loregraph.daemon.workflows.cards import EVENT_TYPES, Card, card_of, existing
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.support.times import iso
from loregraph.events.types.findings import Amendment, Output
from loregraph.events.types.registers import hash_value, key_of
from loregraph.projections.text.claims import stems

_LEAST_OVERLAP = 0.4
_SAME_BY_WORDS = 0.8
_SAME_OPENING = 0.3
_MOST_COMPARED = 5
_CHANGE_TYPES = EVENT_TYPES - {"Solution"}

Pair = tuple[Card, Card]
"""A finding, and what it may repeat."""


class Parameters(AgentParameters):
    similarity: float = pydantic.Field(0.88, ge=0.5, le=1)
    """The cosine from which two names that do not conflict say the same."""


def run(task: Task[Parameters]) -> Output:
    known = existing(task)
    cards = sorted((card_of(f) for f in task.findings), key=lambda card: card.age)
    entities = _without_own(known.cards, cards, known.held)
    names: dict[Card, str] = {}
    repeats: dict[Card, tuple[Card, float]] = {}
    taken: set[str] = set()
    # Shared findings are settled first and alone, so that nothing private can change one.
    for private in (False, True):
        new = [card for card in cards if card.private == private]
        old = [card for card in entities if card.private == private]
        repeats |= _repeats(task, new, old, private=private)
        taken |= {card.key for card in old}
        names |= _names([card for card in new if card not in repeats], taken, known.held)
    names |= {card: names.get(first, first.name) for card, (first, _) in repeats.items()}
    apart = sum(card not in repeats and name != card.name for card, name in names.items())
    return Output(
        confidence=statistics.fmean([score for _, score in repeats.values()] or [task.confidence]),
        summary=f"Merged {len(repeats)} of {len(cards)} findings, and told {apart} apart by name.",
        amendments=tuple(_amendments(cards, entities, names, repeats)),
        counts={"candidates": len(cards), "merged": len(repeats), "renamed": apart},
    )


def _without_own(entities: list[Card], cards: list[Card], held: dict[str, str]) -> list[Card]:
    """A teammate's analysis, or an LLM, may have made an entity of the very same finding."""
    by_key = {entity.key: entity for entity in entities if not entity.is_written}
    own = set()
    for card in cards:
        assert card.finding
        if card.finding.id in held or card.finding.is_repeat or not by_key:
            continue
        for name in _spellings(card):
            entity = by_key.get(key_of(name))
            if entity and (entity.type, entity.private) == (card.type, card.private):
                is_event = card.type in EVENT_TYPES and card.commits
                if card.commits & entity.commits if is_event else _same_source(card, entity):
                    own.add(entity)
                    held[card.finding.id] = entity.key
                    break
    return [entity for entity in entities if entity not in own]


def _same_source(card: Card, entity: Card) -> bool:
    is_placed = card.type not in EVENT_TYPES and bool(card.about)
    return card.opening == entity.opening or (is_placed and card.about[:1] == entity.about[:1])


def _repeats(
    task: Task[Parameters], new: list[Card], old: list[Card], *, private: bool
) -> dict[Card, tuple[Card, float]]:
    pairs = list(_pairs(new, old))
    unsure = [pair for pair in pairs if pair[0].claim.subject != pair[1].claim.subject]
    cosines = _cosines(task, unsure, private=private)
    repeats: dict[Card, tuple[Card, float]] = {}
    for card, first in pairs:
        score, bar = card.claim.overlap(first.claim), _SAME_BY_WORDS
        if (card, first) in cosines:
            score, bar = cosines[card, first], task.parameters.similarity
        if card.key == first.key:
            score = 1.0
        if score >= bar and card not in repeats and first not in repeats:
            repeats[card] = (first, min(score, 1.0))
    return repeats


def _pairs(new: list[Card], old: list[Card]) -> Iterator[Pair]:
    """Only these are embedded. They come oldest first."""
    by_word: dict[str, list[Card]] = defaultdict(list)

    def enter(card: Card) -> None:
        for word in card.claim.subject or (card.key,):
            by_word[word].append(card)

    for card in old if new else ():
        enter(card)
    for card in new:
        if card.finding and card.finding.is_repeat:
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
        if card.type not in EVENT_TYPES and set(card.about) != set(other.about):
            return False
    elif card.type not in EVENT_TYPES and card.key != other.key:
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


def _cosines(task: Task[Parameters], pairs: Sequence[Pair], *, private: bool) -> dict[Pair, float]:
    """Empty if there is no model."""
    if not (texts := sorted({card.name for pair in pairs for card in pair})):
        return {}
    # Imported here because most runs have no two findings alike enough to compare.
    import numpy as np

    world = task.world
    if task.llm and not world.is_dry and (given := task.llm.embed(texts, private=private)):
        matrix = np.array(given, np.float32)
    elif packed := world.embedder.vectors(texts, keep=not world.is_dry):
        matrix = np.array([np.frombuffer(vector, np.int8) for vector in packed], np.float32)
    else:
        return {}
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-9)
    vectors = dict(zip(texts, matrix, strict=True))
    return {(a, b): round(float(vectors[a.name] @ vectors[b.name]), 3) for a, b in pairs}


def _names(cards: list[Card], taken: set[str], held: dict[str, str]) -> dict[Card, str]:
    """A finding keeps the name that it had, whatever has turned up since."""
    names = {}
    for card in cards:
        assert card.finding
        if card.finding.is_repeat:
            names[card] = card.name
            continue
        key = held.get(card.finding.id)
        if key and key not in taken:
            for name in (name for name in _spellings(card) if key_of(name) == key):
                names[card] = name
                taken.add(key)
                break
    for card in cards:
        if card not in names:
            names[card] = next((n for n in _spellings(card) if key_of(n) not in taken), card.name)
            taken.add(key_of(names[card]))
    return names


def _spellings(card: Card) -> Iterator[str]:
    assert card.finding
    yield card.name
    if card.type not in EVENT_TYPES and card.about:
        yield f"{card.name} ({card.about[0].partition(':')[0]})"
    if card.time_ms:
        yield f"{card.name} ({iso(card.time_ms)[:10]})"
    yield f"{card.name} ({hash_value(card.finding.id)})"


def _amendments(
    cards: list[Card],
    entities: list[Card],
    names: dict[Card, str],
    repeats: dict[Card, tuple[Card, float]],
) -> Iterator[Amendment]:
    bearers: dict[str, list[Card]] = defaultdict(list)
    for card in (*cards, *entities):
        bearers[card.key].append(card)
    for card in cards:
        assert card.finding
        retargets = {}
        for link in card.finding.relations:
            visible = [
                other
                for other in bearers.get(key_of(link.target), ())
                if other is not card and (card.private or not other.private)
            ]
            meant = max(visible, key=lambda other: _closeness(card, other), default=None)
            if meant and (name := names.get(meant, meant.name)) != meant.name:
                retargets[link.target] = name
        if retargets or card in repeats or names[card] != card.name:
            first = repeats[card][0] if card in repeats else None
            yield Amendment(
                id=card.finding.id,
                name=names[card],
                type=first.type if first else None,
                is_repeat=True if first else None,
                retargets=retargets,
            )


def _closeness(card: Card, other: Card) -> tuple[int, int]:
    """Tells which of two with one name a relation means."""
    inside = sum(_within(path, place) for path in card.paths for place in other.paths)
    return (len(card.commits & other.commits), inside)

"""Chooses which topics are read, ranks their passages, and says how far each is believed."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.projections.learned import roles
from loregraph.projections.learned.classifier import (
    Chances,
    Classifier,
    Features,
    chance,
    classifier,
)
from loregraph.projections.queries.recall import passages
from loregraph.projections.queries.recall.passages import ROLES, Line
from loregraph.projections.queries.recall.reading import Message, read
from loregraph.projections.queries.recall.topics import Topic
from loregraph.projections.queries.search.hit_candidates import HitCandidate
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.text.prose import Sentence
from loregraph.projections.view import View

Means = Literal["words", "meaning"]
"""What the candidates were found by. Each has weights of its own."""
Stage = Literal["topic", "line", "passage", "reranking", "belief"]
Rerank = Callable[[str, Sequence[str]], list[float] | None]

RERANKED = 4
_EXCHANGES_READ, _OTHERS_READ = 10, 8
_FEWEST_READ, _MOST_LINES_READ = 5, 400
_RERANKED_QUESTION_CHARS = 300
# In an index of fewer documents, a word is often unknown by chance, and a match seldom is one.
_WELL_READ = 3000


class Judges(msgspec.Struct, frozen=True):
    means: Means
    named: Callable[[str], Classifier] = classifier
    roles_of: Callable[[Sentence], Chances] = roles.roles_of

    def odds(self, stage: Stage, features: Features) -> float:
        """Their logarithm."""
        return self.named(f"recall_{stage}").odds(features, self.means)


class Passage(msgspec.Struct, eq=False):
    topic: Topic
    messages: list[Message]
    source: HitCandidate | None
    lines: list[Line]
    """Those that are shown."""
    likest: str
    """The stretch that is most like the question, which is what the reranker can tell."""
    fit: dict[str, float]
    """How well it matches, whatever else was found."""
    promise: dict[str, float]
    """How it stands among the rest, and how much it reads like an answer."""
    odds: float = 0.0
    reranked: float = 0.0

    @property
    def features(self) -> dict[str, float]:
        return self.fit | self.promise


def read_best(
    matcher: Matcher, log: LogReader, topics: Iterable[Topic], judges: Judges, spare: int = 0
) -> list[Passage]:
    """`spare`: so many more than usual are wanted."""
    rated = [(judges.odds("topic", topic.features), topic) for topic in topics]
    rated.sort(key=lambda pair: (not pair[1].is_same_error, not pair[1].phrase, -pair[0]))
    left = Counter({True: _EXCHANGES_READ + spare, False: _OTHERS_READ + spare})
    lines_left = _MOST_LINES_READ * (1 + spare / _EXCHANGES_READ)
    seen: set[Hashable] = set()
    found: list[Passage] = []
    for odds, topic in rated:
        is_chat = topic.exchange is not None
        is_spent = is_chat and lines_left <= 0 and len(found) >= _FEWEST_READ
        if (
            left[is_chat]
            and not is_spent
            and (outline := _outline(matcher.view, topic)) not in seen
        ):
            seen.add(outline)
            messages, source = read(matcher, log, topic)
            found += [_passage(matcher, topic, messages, source, judges, odds)] if messages else []
            left[is_chat] -= 1
            lines_left -= sum(len(message.sentences) for message in messages)
    return found


def _outline(view: View, topic: Topic) -> Hashable:
    """The same for two phrasings, and for a resumed chat that repeats turns under new times."""
    if topic.exchange is None:
        return topic.lesson.id if topic.lesson else topic.clues[0].match.key
    turns = map(view.state.sessions.turns.__getitem__, topic.exchange.turn_ids(view))
    return tuple((turn.opening, turn.chars) for turn in turns) or topic.exchange


def _passage(
    matcher: Matcher,
    topic: Topic,
    messages: list[Message],
    source: HitCandidate | None,
    judges: Judges,
    odds: float,
) -> Passage:
    question, overlap = topic.asked.question, topic.asked.overlap
    lines = passages.lines_of(topic, messages, judges.roles_of)
    for line in lines:
        line.chance = chance(judges.odds("line", line.features))
    shown = passages.best_of(lines)
    held = [message.held for message in messages]
    missing = overlap.missing(*held)
    small = max(1 - math.log(matcher.sizes.total + 1) / math.log(_WELL_READ), 0)
    mass = sum(line.chance for line in shown)
    fit = {
        "nearness": 4 * topic.nearness,
        "nearness shown": 4 * max([topic.asked.faintest, *(line.cosine for line in shown)]),
        "words shown": overlap.share(*(line.held for line in shown)),
        "words said": overlap.share(*(line.held for line in lines)),
        "words in a message": max(map(overlap.share, held)),
        "words asked": overlap.share(*(m.held for m in messages if m.by_person or source)),
        "missing": sum(missing) / 10,
        "rarest missing": max(missing, default=0) / 4,
        "words together": max((line.features["words around"] for line in lines), default=0.0),
        "same error": max(overlap.error_share(message.text) for message in messages),
        "terms": math.log(len(question.terms) + 1),
        "unknown": overlap.unknown * (1 - small),
        "unknown name": overlap.has_unknown_name,
        "small": 2 * small,
        f"{question.kind}:": 1.0,
    }
    promise = {
        "topic": odds / 2,
        "likeliest line": max((line.chance for line in shown), default=0.0),
        "mass": math.log(mass + 0.2),
        "share shown": mass / (sum(line.chance for line in lines) or 1),
        "followed": float(not topic.clues),
    }
    for role in ROLES:
        most = max((line.roles[role] for line in shown), default=0.0)
        promise[role] = promise[f"{question.kind}: {role}"] = most**0.5
    likest = passages.likest(lines) or messages[0].text
    return Passage(
        topic,
        messages,
        source,
        shown,
        " ".join([*(source.names if source else ()), likest]),
        fit,
        promise,
    )


def ranked(found: list[Passage], judges: Judges) -> list[Passage]:
    """The best first."""
    for passage in found:
        passage.odds = judges.odds("passage", passage.features)
    return sorted(found, key=lambda passage: -passage.odds)


def reranked(found: list[Passage], judges: Judges, rerank: Rerank) -> list[Passage]:
    """There is time only to reorder the first few."""
    best = found[:RERANKED]
    if add_reranking(best, rerank):
        places = [passage.odds for passage in best]
        anew = {one: judges.odds("reranking", reranking_features(one, best)) for one in best}
        best.sort(key=lambda passage: -anew[passage])
        for passage, odds in zip(best, places, strict=True):
            passage.odds = odds
    return best + found[RERANKED:]


def add_reranking(best: list[Passage], rerank: Rerank) -> bool:
    """False if there is no reranker."""
    for gist in dict.fromkeys(passage.topic.asked.question.gist for passage in best):
        its = [passage for passage in best if passage.topic.asked.question.gist == gist]
        scores = rerank(gist[:_RERANKED_QUESTION_CHARS], [passage.likest for passage in its])
        if scores is None:
            return False
        for passage, score in zip(its, scores, strict=True):
            passage.reranked = score
    return True


def reranking_features(passage: Passage, rivals: Sequence[Passage]) -> dict[str, float]:
    most = max(rival.reranked for rival in rivals)
    return {"odds": passage.odds, "reranker": (passage.reranked - most) / 4}

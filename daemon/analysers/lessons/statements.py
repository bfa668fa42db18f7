"""The rules that a person gave, and the decisions that were taken, with their reasons."""

import re
from collections.abc import Iterator

import msgspec

from loregraph.daemon.analysers.lessons import clues
from loregraph.daemon.analysers.lessons.clues import Clues
from loregraph.daemon.analysers.lessons.exchanges import Exchange, Spoken
from loregraph.daemon.analysers.lessons.lesson import (
    ANALYSER,
    MOST_FILES,
    Candidate,
    PlacedLesson,
    lesson_name,
)
from loregraph.daemon.analysers.lessons.quoting import joined, with_context, without_lead_in
from loregraph.daemon.analysers.lessons.reading import Reading
from loregraph.events.types.lessons import DrawnKind, LessonDrawn
from loregraph.projections.learned.features import word_features
from loregraph.projections.text.pronouns import points_elsewhere
from loregraph.projections.text.sentences import finished, leans_back
from loregraph.projections.text.shortening import cut

_TITLE_CHARS = 160
_LEAST_RULE, _MAY_BE_DECISION, _LEAST_REASON = 0.55, 0.12, 0.12
_REASON_WITHIN = 3
_FEWEST_NAMING_WORDS = 2
# Without it, "We will use Postgres" is the imperative that names a decision.
_INTENT = re.compile(r"^(?:let['’]?s|(?:we|I)(?:['’]ll| will| should| must)) ", re.I)


def rules_in(reading: Reading) -> Iterator[PlacedLesson]:
    """What a plan, a template or a quotation orders is not the person's own word."""
    exchange = reading.exchange
    for one in () if exchange.is_document else exchange.asked:
        is_rule = reading.chance(one, "rule") >= _LEAST_RULE and exchange.is_own_word(one)
        if is_rule and (said := _standing_alone(one, exchange)):
            yield _placed(_drawn("rule", one, joined(said), []), one)


def _standing_alone(rule: Spoken, exchange: Exchange) -> list[Spoken]:
    """With what it points at. Nothing if the person did not name that just before."""
    said = with_context(rule, exchange.asked)
    if not points_elsewhere(rule.text):
        return said
    number = exchange.asked.index(rule)
    before = exchange.asked[number - 1] if number else None
    if before and exchange.is_own_word(before) and len(before.topic) >= _FEWEST_NAMING_WORDS:
        return list(dict.fromkeys([before, *said]))
    return []


def decisions_in(reading: Reading, reply: Reading | None) -> Iterator[Candidate]:
    """The agent's choice needs a deed or a reply after it, and more to be kept than a person's."""
    exchange = reading.exchange
    for one, chances in reading.sentences.items():
        is_advice = one.step >= 0
        if chances["decision"] < _MAY_BE_DECISION or not exchange.is_own_word(one):
            continue
        if chances.get("rule", 0) >= _LEAST_RULE and not exchange.is_document:
            continue
        among = exchange.told if is_advice else exchange.asked
        reason = _reason(reading, one, among)
        if reason is None or (is_advice and not (exchange.edits or reply)):
            continue
        said = with_context(one, among)
        why = [other for other in with_context(reason, among) if other not in said]
        lesson = msgspec.structs.replace(
            _drawn("decision", one, joined(said), why),
            basis="the agent chose" if is_advice else "the user decided",
            written=exchange.written[:MOST_FILES],
        )
        found = _clues(reading, one) | word_features(reason.text, "reason")
        found |= clues.as_odds("reason", reading.sentences[reason]) | {
            "advice": float(is_advice),
            "one sentence": float(reason is one),
            "one line": float(reason.sentence.line == one.sentence.line),
            "its reason": 2 * clues.shared(one.topic, reason.topic),
        }
        if reply and is_advice and not exchange.edits:
            found |= word_features(reply.exchange.opening.text, "reply")
            found["then edited"] = float(bool(reply.exchange.edits))
        yield Candidate(_placed(lesson, one, reason), found, 0.6 if is_advice else 0.4)


def _reason(reading: Reading, choice: Spoken, among: list[Spoken]) -> Spoken | None:
    """The likeliest at or just after it."""
    number = among.index(choice)
    near = enumerate(among[number : number + _REASON_WITHIN + 1])
    rated = {s: reading.chance(s, "reason") * 0.7**n for n, s in near if s.said is choice.said}
    best = max(rated, key=rated.__getitem__)
    return best if rated[best] >= _LEAST_REASON else None


def _drawn(kind: DrawnKind, spoken: Spoken, words: str, reason: list[Spoken]) -> LessonDrawn:
    """The same words are one statement, in whichever chats they are said."""
    cited = dict.fromkeys(one.cited for one in (spoken, *reason))
    bare = _INTENT.sub("", without_lead_in(spoken.text)) if kind == "decision" else spoken.text
    needs_context = leans_back(spoken.text) or (kind == "rule" and points_elsewhere(spoken.text))
    told = words if needs_context else finished(without_lead_in(bare))
    return LessonDrawn(
        ANALYSER,
        lesson_name(f"{kind} {''.join(filter(str.isalnum, words.casefold()))}"),
        title=cut(told, _TITLE_CHARS).rstrip("."),
        problem=joined(reason),
        fix=words,
        cited=tuple(cited),
        kind=kind,
    )


def _placed(lesson: LessonDrawn, *spoken: Spoken) -> PlacedLesson:
    indexes = [one.where.index for one in spoken]
    return PlacedLesson(lesson, min(indexes), max(indexes))


def _clues(reading: Reading, spoken: Spoken) -> Clues:
    exchange = reading.exchange
    return {
        **clues.as_odds("it", reading.sentences[spoken]),
        **clues.as_odds("exchange", reading.chances),
        **clues.of_place(exchange, spoken, exchange.told if spoken.step >= 0 else exchange.asked),
        **word_features(spoken.text),
        "leans back": float(leans_back(spoken.text)),
    }

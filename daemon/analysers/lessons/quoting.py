"""Picks the sentences that tell one thing, and makes them read well alone."""

import re

import msgspec

from loregraph.daemon.analysers.lessons.clues import shared
from loregraph.daemon.analysers.lessons.exchanges import Spoken
from loregraph.daemon.analysers.lessons.reading import Reading
from loregraph.projections.text.fences import code_span
from loregraph.projections.text.sentences import finished, leans_back
from loregraph.projections.text.shortening import cut
from loregraph.projections.text.words import are_alike

_QUOTE_CHARS = 480
_MOST_SENTENCES = 3
_SHARE_OF_BEST = 0.45
_NEARBY = 6
_MOST_LISTED = 2
# "Hmm, ", "Found it: ", "Root cause: ": a word or two that a mark sets off from the statement.
_LEAD_IN = re.compile(
    r"(?:[A-Za-z']+[,.]|[A-Za-z']+(?: [A-Za-z']+){0,2}(?::|!| [—–-])|-+>) +(?=(?:\S+ ){3})"
)


class Quote(msgspec.Struct, frozen=True):
    text: str
    best: Spoken
    chance: float
    spoken: list[Spoken]


def quote(reading: Reading, label: str, cause: Quote | None = None) -> Quote | None:
    """The likeliest sentence with that role, and those near it that are almost as likely.

    One that has words of the cause goes with it, unless it is that very sentence.
    """
    rated = {one: p[label] for one, p in reading.sentences.items() if label in p}
    if cause:
        for one in rated:
            rated[one] *= (
                0.5 if one in cause.spoken else 1 + 2 * shared(one.topic, cause.best.topic)
            )
    if not rated:
        return None
    best, *others = sorted(rated, key=rated.__getitem__, reverse=True)
    among = reading.exchange.told if best.step >= 0 else reading.exchange.asked
    chosen = with_context(best, among)
    for one in others:
        is_near = one in among and abs(among.index(one) - among.index(best)) <= _NEARBY
        if not is_near or rated[one] < _SHARE_OF_BEST * rated[best]:
            continue
        more = [added for added in with_context(one, among) if added not in chosen]
        is_news = not any(are_alike(one.topic, told.topic) for told in chosen)
        has_room = sum(len(told.text) for told in chosen + more) <= _QUOTE_CHARS
        if is_news and has_room and len(chosen) < _MOST_SENTENCES:
            chosen += more
    chosen.sort(key=among.index)
    return Quote(joined(chosen), best, reading.chance(best, label), chosen)


def with_context(spoken: Spoken, among: list[Spoken]) -> list[Spoken]:
    """With the sentence that it leans on, and with the code or the items that it introduces."""
    number, found = among.index(spoken), [spoken]
    if number and (before := among[number - 1]).said is spoken.said:
        is_code = spoken.sentence.form == "code" and before.text.endswith(":")
        if is_code or (leans_back(spoken.text) and before.sentence.form != "heading"):
            found.insert(0, before)
    for after in among[number + 1 :][:_MOST_LISTED] if spoken.text.endswith(":") else ():
        if after.said is not spoken.said or after.sentence.form not in ("item", "code"):
            break
        found.append(after)
    return found


def joined(spoken: list[Spoken]) -> str:
    parts = []
    for one, after in zip(spoken, [*spoken[1:], None], strict=False):
        if one.sentence.form == "code":
            parts.append(code_span(one.text))
        elif one.text.endswith(":") and after and after.sentence.form in ("item", "code"):
            parts.append(f"{finished(one.text)[:-1]}:")
        else:
            parts.append(finished(one.text))
    return cut(" ".join(parts), _QUOTE_CHARS)


def without_lead_in(sentence: str) -> str:
    return sentence[found.end() :] if (found := _LEAD_IN.match(sentence)) else sentence

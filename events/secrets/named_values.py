"""Values that a telling name introduces, in a setting, markup, a call or a sentence.

Each link is a syntax that leads from the name to a value, with how much like a secret the value
must look there. In `<password>…</password>` any text will do; in a sentence few things will.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from loregraph.events.secrets import sentences
from loregraph.events.secrets.likeness import Likeness, judge
from loregraph.events.secrets.lookalikes import HASH
from loregraph.events.secrets.names import Name, name_of
from loregraph.events.secrets.spans import QUOTE, Span, preceding, regex
from loregraph.events.secrets.values import StatedValue, value_at
from loregraph.events.secrets.words import Word

_CLOSED = rf"{QUOTE}?\]?\*{{0,2}}"
_TYPE = r"(?:(?:: ?&?| )(?:str|string|secretstr|final)(?= ?=)|\[\d{0,4}\])"
_SIGN = (
    rf"{_CLOSED}{_TYPE}?(?P<sign>[ \t]{{0,24}}+(?::=|=>|\?=|=(?!=)|:-(?=\w)|:(?!:)|：))"
    rf"(?:{sentences.NEXT_LINE}|(?:(?:\*\*|__)(?= ))?(?P<gap>[ \t]{{0,24}}+){sentences.USER})"
)
_ELEMENT = (
    rf"{QUOTE}?(?: [\w:-]{{1,30}}={QUOTE}[^<>\"']{{0,60}}{QUOTE}){{0,3}}>\s{{0,40}}+"
    r"(?:<!\[cdata\[)?(?=[^\s<]{1,400}+\s{0,40}+</)"
)
# Line numbers, diff marks and escapes may stand between a name and its `value`.
_PAIR = (
    r"(?:\\[nrt]|</(?:name|key)>|[^a-z}]){1,60}?"
    rf"(?:(?:parameter)?value{QUOTE}?[ \t]{{0,24}}[:=][ \t]{{0,4}}|<(?:value|string)>)"
)
_PAIR_REVERSED = (
    rf"value{QUOTE}?[:=] ?(?=[^\s<>{{}}]+\s*+{QUOTE}?(?:name|key){QUOTE}?[:=] ?{QUOTE}?[\w.-]*\Z)"
)
_ARGUMENT = rf"(?:{QUOTE}(?:, ?|\)\.(?:fill|type|send_?keys)\()|\()(?=[bn]?{QUOTE})"
_CELL = rf"{_CLOSED} {{1,40}}+\| {{1,40}}+(?=\S{{6,200}}+ {{1,40}}+\|)"
_ADJACENT = r"(?:`|\*\*)?[ \t]{1,8}+(?!-)"
_IDENTIFIED = r"(?:\s{1,20}with \w{1,40})?\s{1,20}(?:by|as) "


class _Place(NamedTuple):
    """A name, the link after it, and the value that the link leads to."""

    name: Name
    before: bytes
    link: re.Match[bytes]
    value: StatedValue
    after: bytes


def named_values(data: bytes, folded: bytes, word: Word) -> Iterator[Span]:
    if not (name := name_of(data, word)):
        return
    before = preceding(folded, word.start, 100)
    for pattern, demand in _links_for(word, name):
        if link := regex(pattern).match(folded, name.end):
            value = value_at(data, link.end())
            end = value.start + len(value.text)
            place = _Place(name, before, link, value, folded[end : end + 8])
            may_be_code = demand is _assigned and _may_be_code(place)
            if (least := demand(place)) and _is_secret(name, value, least, may_be_code):
                yield value.start, value.end(data), name.kind
                return
            if demand is _assigned or value.text.startswith((b"[redacted", b"[erased")):
                return
    if link := _earlier_value(data, before, name):
        value = value_at(data, word.start - len(before) + link.end())
        if _is_secret(name, value, Likeness.CHOSEN, may_be_code=False):
            yield value.start, value.end(data), name.kind


def _links_for(word: Word, name: Name) -> "_Links":
    if word.sense == "identified":
        return ((_IDENTIFIED, _identifying),)
    return _WRITTEN_LINKS + _SPOKEN_LINKS if name.may_be_said else _WRITTEN_LINKS


def _earlier_value(data: bytes, before: bytes, name: Name) -> re.Match[bytes] | None:
    """A match in `before` that ends where a value stands ahead of its name."""
    if b"value" in before and (pair := regex(_PAIR_REVERSED).search(before)):
        return pair
    is_last = name.may_be_said and regex(sentences.CLAUSE_END).match(data, name.end)
    return regex(sentences.REVERSED).search(before) if is_last else None


def _is_variable_set(place: _Place) -> bool:
    """As in a `.env` file or on a command line, where a bare value is a literal."""
    return place.name.is_setting and place.link["sign"] == b"=" and not place.link["gap"]


def _stands_alone(place: _Place) -> bool:
    """After a colon and up to the line's end, it is YAML or a note. Code would go on."""
    is_last = regex(r"[ \t]*(?:[\r\n]|\\n|\Z)|，|。").match(place.after)
    return bool(is_last) and b"=" not in place.link["sign"]


def _may_be_code(place: _Place) -> bool:
    is_noted = place.name.is_label and _stands_alone(place)
    return not (place.value.is_quoted or is_noted or _is_variable_set(place))


def _is_secret(name: Name, value: StatedValue, least: Likeness, may_be_code: bool) -> bool:
    if name.other_values and regex(name.other_values).fullmatch(value.text):
        return False
    return judge(value.text, may_be_code=may_be_code) >= max(least, name.least)


def _assigned(place: _Place) -> Likeness:
    if place.link["next_line"]:
        return Likeness.CHOSEN if b":" in place.link["sign"] else Likeness.MIXED
    if place.name.kind != "password":
        return Likeness.CHOSEN
    if _is_variable_set(place):
        return Likeness.TEXT
    return Likeness.WORD if place.value.is_quoted or _stands_alone(place) else Likeness.PHRASE


def _enclosed(place: _Place) -> Likeness:
    is_tag = regex(r"<[\w:.-]*\Z|<[^<>]*(?:name|key)=\S*\Z").search(place.before)
    return Likeness.TEXT if is_tag else Likeness.NONE


def _paired(place: _Place) -> Likeness:
    is_named = regex(r"(?:name|key|type)\W{1,30}[\w.:/-]*\Z").search(place.before)
    return Likeness.WORD if is_named else Likeness.NONE


def _passed(place: _Place) -> Likeness:
    """A list of names looks just like a name and its value."""
    if place.link[0].endswith(b"("):
        return Likeness.CHOSEN if place.name.kind == "password" else Likeness.RANDOM
    return Likeness.CHOSEN if place.name.is_setting else Likeness.MIXED


def _adjacent(place: _Place) -> Likeness:
    name, before, _, value, after = place
    is_netrc = regex(r"\b(?:machine\s+\S+|default)\s+login\s+\S+\s+\Z").search(before)
    if is_netrc or (name.is_setting and after.startswith(b"'") and value.is_quoted):
        return Likeness.TEXT
    if name.is_flag or (value.is_quoted and after.startswith(b"'")):
        return Likeness.WORD
    if regex(r"\b(?:with|and|using)(?: the)? \Z").search(before):
        return Likeness.PHRASE
    return Likeness.CHOSEN if name.kind == "password" or name.is_setting else Likeness.MIXED


def _said(place: _Place) -> Likeness:
    _, before, link, value, _ = place
    parts = link.groupdict()
    aside = parts.get("aside") or b""
    # The sentence may have gone on to something else, such as a commit.
    if_unrelated = Likeness.NONE if regex(HASH).fullmatch(value.text) else Likeness.MIXED
    if parts.get("to"):
        if not regex(sentences.CHANGE).search(before[-40:] + link[0]):
            return if_unrelated
        aside = regex(rf"(?: (?:was|is|has|been|\S*{sentences.CHANGE}\S*))+\Z").sub(b"", aside)
    if aside and not regex(rf" {sentences.WHOSE}(?: |\Z)").match(aside):
        is_heading = link[0].startswith(b":", link.end("aside") - link.start())
        return Likeness.RANDOM if is_heading and if_unrelated else if_unrelated
    if aside or parts["next_line"]:
        return Likeness.CHOSEN
    return Likeness.WORD if value.is_quoted else Likeness.PHRASE


def _identifying(place: _Place) -> Likeness:
    if place.name.is_setting or regex(r"(?:create|alter) user |grant ").search(place.before):
        return Likeness.TEXT if place.value.is_quoted else Likeness.WORD
    return Likeness.NONE


_Links = tuple[tuple[str, Callable[[_Place], Likeness]], ...]
_WRITTEN_LINKS: _Links = ((_SIGN, _assigned), (_ELEMENT, _enclosed), (_PAIR, _paired))
_SPOKEN_LINKS: _Links = (
    (_ARGUMENT, _passed),
    (_CELL, lambda _: Likeness.CHOSEN),
    (_ADJACENT, _adjacent),
    (sentences.SPACED, _said),
    (sentences.UNSPACED, _said),
)

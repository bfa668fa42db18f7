"""Reads the value that stands at a place: quoted, emphasised or bare."""

from typing import NamedTuple

from loregraph.events.secrets.likeness import JUDGED_BYTES
from loregraph.events.secrets.spans import regex

_PAIRS = {"“": "”", "‘": "’", "„": "“", "«": "»", "「": "」", "『": "』"}
_CLOSERS = {opener.encode(): closer.encode() for opener, closer in _PAIRS.items()}
_OPENER = (
    r"""(?:\*{1,3}|_{1,2})??(?:[bruNE$@](?=["']))?"""
    rf"""(?P<quote>\\{{0,3}}["'`]|{"|".join(_PAIRS)})(?:(?<=«)(?: |\xc2\xa0))?"""
)
_EMPHASIS = rf"(\*{{1,3}}|_{{1,2}})([^\s*_]\S{{3,{JUDGED_BYTES}}}?)\1(?![\w*])"
# Accented and Cyrillic letters belong to a value. Chinese, arrows and typographic marks end it.
_LETTER = r"[\xc3-\xd4][\x80-\xbf]|£|§|€"
# A separator ends a value only where another setting, a tag or a command follows.
_CHARACTER = (
    r"""[^\x00-\x20\x7f-\xff"'`\\,;&<|]|[,;&](?![\w.-]{1,40}[=:]|&|amp;|quot;)|<(?![/!]|br)"""
    rf"|\|(?=\w)|\\(?![nrt\\\"'`\s]|u00)|{_LETTER}"
)
_BRACKETS = {ord(")"): b"(", ord("]"): b"[", ord("}"): b"{", ord(">"): b"<"}


class StatedValue(NamedTuple):
    start: int
    text: bytes
    is_quoted: bool = False
    rest: str = ""
    """If the text was cut short, a pattern for what remains."""

    def end(self, data: bytes) -> int:
        end = self.start + len(self.text)
        rest = regex(self.rest).match(data, end) if self.rest else None
        return rest.end() if rest else end


def value_at(data: bytes, start: int) -> StatedValue:
    if opener := regex(_OPENER).match(data, start):
        start, quote = opener.end(), opener["quote"]
        closer = _CLOSERS.get(quote, quote)
        text, closed, _ = data[start : start + JUDGED_BYTES].partition(closer)
        if closed and b"\n" not in text:
            text = text if closer is quote else text.removesuffix(b"\xc2\xa0").rstrip()
            return StatedValue(start, text, is_quoted=True)
    elif emphasised := regex(_EMPHASIS).match(data, start):
        return StatedValue(emphasised.start(2), emphasised[2])
    found = regex(rf"(?:{_CHARACTER}){{0,{JUDGED_BYTES}}}+").match(data, start)
    text = found[0] if found else b""
    if len(text) >= JUDGED_BYTES:
        return StatedValue(start, text, opener is not None, rest=rf"(?:{_CHARACTER})*+")
    return StatedValue(start, _without_closing_marks(text))


def _without_closing_marks(text: bytes) -> bytes:
    """Leave out what ends the sentence or the call that the value stands in."""
    while text := text.rstrip(b".,;:"):
        opener = _BRACKETS.get(text[-1])
        if text.endswith(b"**"):
            text = text[:-2]
        elif opener and text.count(opener) < text.count(text[-1]):
            text = text[:-1]
        else:
            break
    return text

"""Finds and masks erased text by rules that do not hold it.

A rule has the text's length and keyed hash. Hashing every window of every event would be too
slow, so it also has a sketch: one keyed bit for each of the first few bytes. `bytes.find` looks
for the sketch, and only those windows are hashed.

A loose rule is of the text's words with one space between them, and is tried on the same form of
each string. So it finds a name that is wrapped over two lines, or is spelled with hyphens.
"""

import bisect
import hashlib
import hmac
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from loregraph.events.secrets.spans import Span, spliced
from loregraph.events.support.ordering import ordered_json
from loregraph.events.types.authored import ErasureRule
from loregraph.events.types.fields import mask_fields
from loregraph.events.types.registers import key_of

ERASED = "[erased"
_SKETCH_BYTES = 12
# Shorter words would be found by chance once their spaces are taken out.
_FEWEST_JOINED_BYTES = 7
# Also as escapes and URLs spell a space, and Unicode's spaces and dashes.
_GAP = re.compile(rb"(?:\\[nrt]|%20|\xc2\xa0|\xe2\x80[\x80-\x95\xaf]|[^a-z0-9\x80-\xff])+")


def rules_for(
    text: str, earlier: Sequence[ErasureRule] = (), seen: Iterable[str] = ()
) -> tuple[ErasureRule, ...]:
    """Rules for the text in any ASCII case, as it was `seen`, and as the log may yet spell it."""
    number = len({rule.mask for rule in earlier}) + 1
    mask = f"{ERASED}]" if number == 1 else f"{ERASED} {number}]"
    forms = {text, text.lower(), text.upper(), text.title(), text.capitalize(), key_of(text)}
    forms |= {text.replace("\r\n", "\n"), *seen}
    forms |= {unicodedata.normalize(form, text) for form in ("NFC", "NFD")}
    exact = {form.encode().lower() for form in forms}
    words = (_GAP.sub(b" ", form.encode().lower()).strip() for form in forms | _slugs(text))
    loose = {form for form in words if b" " in form}
    exact |= {j for form in loose if len(j := form.replace(b" ", b"")) >= _FEWEST_JOINED_BYTES}
    return (
        *(_rule(form, mask, loose=False) for form in exact),
        *(_rule(form, mask, loose=True) for form in loose),
    )


def _slugs(text: str) -> set[str]:
    """As a file's name may spell accented letters: without their accents, or not at all."""
    apart = unicodedata.normalize("NFD", text)
    if not (plain := "".join(c for c in apart if not unicodedata.combining(c))).isascii():
        return set()
    return {plain, "".join(c if c.isascii() else " " for c in unicodedata.normalize("NFC", text))}


def _rule(spelled: bytes, mask: str, *, loose: bool) -> ErasureRule:
    salt = os.urandom(16)
    sketch = spelled[:_SKETCH_BYTES].translate(_bits(salt)).decode()
    return ErasureRule(salt.hex(), len(spelled), sketch, _keyed(salt, spelled), mask, loose)


def _bits(salt: bytes) -> bytes:
    noise = hashlib.shake_128(salt).digest(256)
    return bytes(b"01"[byte & 1] for byte in noise)


def _keyed(salt: bytes, window: bytes) -> str:
    return hmac.digest(salt, window, "sha256").hex()


def with_masks(raw: bytes, spans: Iterable[Span]) -> str:
    return spliced(raw, sorted(spans)).decode(errors="surrogatepass")


class Eraser:
    def __init__(self, rules: Sequence[ErasureRule]) -> None:
        salts = [bytes.fromhex(rule.salt) for rule in rules]
        self._rules = [(rule, salt, _bits(salt)) for rule, salt in zip(rules, salts, strict=True)]
        self._has_loose = any(rule.loose for rule in rules)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def mask_text(self, text: str) -> str:
        if not self._rules:
            return text
        raw = text.encode(errors="surrogatepass")
        return with_masks(raw, spans) if (spans := self.spans(raw)) else text

    def mask_body(self, body: bytes, event: msgspec.Struct | None) -> bytes:
        """`event` is the decoded body, or None if a newer release wrote it."""
        value: Any = msgspec.json.decode(body) if event is None else event
        masked = mask_fields(value, self.mask_text)
        return body if masked == value else ordered_json(masked)

    def spans(self, raw: bytes) -> list[Span]:
        lowered = raw.lower()
        spans = list(self._found(lowered, loose=False))
        words = _GAP.sub(b" ", lowered) if self._has_loose else b""
        whole_words = [
            (start, end, mask)
            for start, end, mask in self._found(words, loose=True)
            if not (words[start - 1 : start].isalnum() or words[end : end + 1].isalnum())
        ]
        return [*spans, *_with_gaps(lowered, whole_words)] if whole_words else spans

    def _found(self, lowered: bytes, *, loose: bool) -> Iterator[Span]:
        for rule, salt, table in self._rules:
            if rule.loose != loose or len(lowered) < rule.length:
                continue
            bits, sketch = lowered.translate(table), rule.sketch.encode()
            start = bits.find(sketch)
            while start >= 0:
                if _keyed(salt, lowered[start : start + rule.length]) == rule.hash:
                    yield start, start + rule.length, rule.mask
                start = bits.find(sketch, start + 1)


def _with_gaps(lowered: bytes, spans: list[Span]) -> Iterator[Span]:
    """Where spans of the form with single spaces lie in the text itself."""
    places, shifts = [], [0]
    for gap in _GAP.finditer(lowered):
        places.append(gap.start() - shifts[-1])
        shifts.append(shifts[-1] + len(gap[0]) - 1)
    for start, end, mask in spans:
        before, within = (bisect.bisect_left(places, offset) for offset in (start, end))
        yield start + shifts[before], end + shifts[within], mask

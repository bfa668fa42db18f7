"""Masks the parts of an erased text that were left where a copy of it was cut short.

This needs the text itself, so it is done only while it is erased. A later copy is made from what
is masked already.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from loregraph.events.log.erasure import Eraser, with_masks
from loregraph.events.secrets.spans import Span
from loregraph.events.support.sequences import common_start
from loregraph.events.support.spelling import ALPHANUMERIC
from loregraph.events.types.authored import ErasureRule
from loregraph.events.types.base import Event
from loregraph.events.types.fields import mask_fields

_FEWEST_BYTES = 4
# So much of the text is no coincidence, whatever stands around it.
_TELLING_BYTES = 16
_TELLING_WORDS = 3
_MOST_WORDS = 2000
# Letters beyond ASCII, but for those that begin as Unicode's punctuation does.
_WORD = re.compile(rb"(?:[a-z0-9]|(?!\xe2\x80)[\xc2-\xf4][\x80-\xbf]+)+")
_ELLIPSIS = re.compile(rb"[ `]?(?:\xe2\x80\xa6|\.\.\.)")
_NAME_ENDINGS = ("...", "…", ".md", ".markdown")
_CUT = re.compile(rb"[.`]*(?:\Z|[\n\"')\]]|\xe2\x80\x9d)")


class FragmentEraser:
    """Give it the log's events in order, as it learns which words the text comes after."""

    def __init__(self, text: str, rules: Sequence[ErasureRule]) -> None:
        self._eraser, self._mask = Eraser(rules), rules[0].mask
        self._text = b" ".join(text.lower().encode().split())
        words = _words(self._text)[:_MOST_WORDS]
        self._runs = {
            tuple(word[0] for word in run)
            for run in _runs_of(words)
            if run[-1].end() - run[0].start() >= _TELLING_BYTES
        }
        self._leads: set[bytes] = set()

    def mask(self, value: Any) -> Any:
        """An event, or the body of one from a newer release, without the text or its parts."""
        in_copy = functools.partial(self._masked, is_copy=True)
        if isinstance(value, Event) and value.quotes():
            return mask_fields(value, in_copy)
        return mask_fields(value, functools.partial(self._masked, is_copy=False), quoted=in_copy)

    def _masked(self, text: str, *, is_copy: bool) -> str:
        raw = text.encode(errors="surrogatepass")
        lowered, spans = raw.lower(), self._eraser.spans(raw)
        self._leads.update(_word_before(lowered, start) for start, _, _ in spans)
        spans += self._heads(lowered, is_copy=is_copy)
        spans += self._tails(lowered)
        spans += self._middles(lowered) if is_copy and self._runs else ()
        return with_masks(raw, spans) if spans else text

    def _heads(self, lowered: bytes, *, is_copy: bool) -> Iterator[Span]:
        for start in _starts(self._text[:_FEWEST_BYTES], lowered):
            same = _common(self._text, lowered[start : start + len(self._text)])
            end = start + len(lowered[start : start + same].rstrip())
            is_telling = end - start >= _TELLING_BYTES
            is_cut = _ELLIPSIS.match(lowered, end) or (
                _CUT.match(lowered, end) if is_copy else is_telling and end == len(lowered)
            )
            if is_cut and (is_telling or _word_before(lowered, start) in self._leads):
                yield start, end, self._mask

    def _tails(self, lowered: bytes) -> Iterator[Span]:
        mark = "…".encode()
        for start in _starts(mark, lowered):
            after = start + len(mark)
            rest = lowered[after : after + min(len(self._text), 200)]
            sizes = range(len(rest), 2 * _FEWEST_BYTES - 1, -1)
            if size := next((n for n in sizes if self._text.endswith(rest[:n])), 0):
                yield after, after + size, self._mask

    def _middles(self, lowered: bytes) -> Iterator[Span]:
        for run in _runs_of(_words(lowered)):
            if tuple(word[0] for word in run) in self._runs:
                yield run[0].start(), run[-1].end(), self._mask


def cut_ending(name: str, text: str) -> str | None:
    """The end of a title or a file's name, if that is the start of the text and shows its cut."""
    whole = " ".join(ALPHANUMERIC.findall(text.lower()))
    stem = next((name[: -len(end)] for end in _NAME_ENDINGS if name.lower().endswith(end)), name)
    words = list(ALPHANUMERIC.finditer(stem))
    for first, word in enumerate(words):
        part = " ".join(later[0] for later in words[first:]).lower()
        # One word with no ending after it would be found wherever it stands.
        is_telling = len(part) >= _FEWEST_BYTES and (" " in part or stem != name)
        if is_telling and whole.startswith(part) and part != whole:
            return name[word.start() :]
    return None


def _starts(part: bytes, text: bytes) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + max(len(part), 1))


def _words(lowered: bytes) -> list[re.Match[bytes]]:
    return list(_WORD.finditer(lowered))


def _runs_of(words: list[re.Match[bytes]]) -> Iterator[tuple[re.Match[bytes], ...]]:
    return zip(*(words[n:] for n in range(_TELLING_WORDS)), strict=False)


def _word_before(lowered: bytes, offset: int) -> bytes:
    words = _words(lowered[max(offset - 80, 0) : offset])
    return words[-1][0] if words else b""


def _common(first: bytes, second: bytes) -> int:
    """The length of their common start, in whole characters."""
    return len(first[: common_start(first, second)].decode(errors="ignore").encode())

"""The multilingual model's tokenizer. That of `tokenizers` takes 300 MB for its vocabulary."""

import array
import itertools
import math
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import msgspec

_START, _END, _UNKNOWN = 0, 2, 3
_UNKNOWN_SCORE = -30.0
_LONGEST_PIECE = 16
_WORD_START = "▁"


class _Vocabulary(msgspec.Struct):
    vocab: list[msgspec.Raw]


class _File(msgspec.Struct):
    model: _Vocabulary


class Unigram:
    def __init__(self, path: Path) -> None:
        self._ids: dict[str, int] = {}
        self._scores = array.array("d")
        entry = msgspec.json.Decoder(tuple[str, float])
        entries = msgspec.json.decode(path.read_bytes(), type=_File).model.vocab
        for number, (piece, score) in enumerate(map(entry.decode, entries)):
            self._ids[piece] = number
            self._scores.append(score)

    def ids(self, text: str, most: int) -> list[int]:
        printed = "".join(one if one.isprintable() else " " for one in text)
        words = unicodedata.normalize("NFKC", printed).split()
        found = (piece for word in words for piece in self._likeliest(_WORD_START + word))
        return [_START, *itertools.islice(found, most - 2), _END]

    def _likeliest(self, word: str) -> Iterator[int]:
        """Viterbi's method, backwards: the best score, piece and its end at each place."""
        best = [(-math.inf, _UNKNOWN, 0)] * len(word) + [(0.0, _UNKNOWN, 0)]
        for start in reversed(range(len(word))):
            best[start] = (best[start + 1][0] + _UNKNOWN_SCORE, _UNKNOWN, start + 1)
            for end in range(start + 1, min(start + _LONGEST_PIECE, len(word)) + 1):
                if (piece := self._ids.get(word[start:end], 0)) > _UNKNOWN:
                    best[start] = max(best[start], (best[end][0] + self._scores[piece], piece, end))
        at, before = 0, None
        while at < len(word):
            _, piece, at = best[at]
            if not piece == before == _UNKNOWN:
                yield piece
            before = piece

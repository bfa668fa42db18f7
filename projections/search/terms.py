"""How text becomes index words, and a query becomes FTS5 terms.

FTS5's tokenizer splits at punctuation and underscores. What it cannot do is added to the text
before indexing: the parts of `camelCase`, `snake_case` kept whole, `C++` and `C#` kept apart
from `C`, and a space around each CJK character, so that any run of them is a phrase.
"""

import functools
import re
from collections.abc import Iterable

import msgspec

from loregraph.events.support.spelling import ALPHANUMERIC
from loregraph.projections.support.memo import Memo
from loregraph.projections.text.words import STOP_WORDS, name_parts, split_humps, stem, word_list

WORD_START, WORD_END = "(?:(?<![A-Za-z0-9])|(?=[A-Z])(?<![A-Z]))", "(?![a-z0-9])"
_MOST_TERMS = 32
_SHORTEST_STEM = 4
_LONGEST_ENDING = 2

_CJK = "\u1100-\u11ff\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_CJK_RUN = functools.cache(lambda: re.compile(f"([{_CJK}]+)"))
_NAME = re.compile(r"\w+(?:\+\+|#(?!\w))?")
# Letters, so that the tokenizer keeps them, and ones that no code is written with.
_SPELLED = str.maketrans({"_": "ǂ", "+": "ǁ", "#": "ǃ"})
_SPELLING, _UNQUOTABLE = re.compile(r'"([^"]*)"(\*?)'), re.compile(r'["*\0]')
_LONGEST_NAME = 100
_LONGEST_WORD = 2000
_ASCII = bytes(range(128))
# These turn all that is no part of a name into spaces.
_ASCII_NAMES = re.sub(rb"[^\w+#]", b" ", bytes(range(256)))
_NAMES = _ASCII_NAMES[:128] + bytes(range(128, 256))
_MAY_HAVE_EXTRAS = re.compile(r"_|\w[A-Z+#]")
_ASKING_WORD = re.compile(
    "(?:about|add|again|ago|any|been|before|chang|cho+s|decid|decision|delet|discuss|dropp?|ever|fix"
    "|get|got|happen|introduc|know|last|made|mak|need|now|our|reason|remov|rid|said|say|seen?|should"
    "|still|stopp?|switch|talk|tell|time|tri|try|us|want|work|would)(?:e|e?[ds]|ing)?"
)
_STOP_WORDS = STOP_WORDS | word_list(
    "but can did do does had has have how i if their then there were what where which who why will"
    " you"
)


def index_text(text: str) -> str:
    data = text.encode(errors="surrogatepass")
    beyond = "" if text.isascii() else data.translate(None, _ASCII).decode(errors="surrogatepass")
    if beyond and _CJK_RUN().search(beyond):
        text = _spaced(text)
        data = text.encode(errors="surrogatepass")
    if _may_have_long_word(data):
        short = (word for word in text.split() if len(word) <= _LONGEST_WORD)
        data = " ".join(short).encode(errors="surrogatepass")
    # Without the signs round them, far more names have been seen before.
    names = data.translate(_NAMES if _NAME.search(beyond) else _ASCII_NAMES).split()
    return f"{text} {''.join(map(_EXTRAS.__getitem__, names))}"


def _spaced(text: str) -> str:
    return text if text.isascii() else _CJK_RUN().sub(lambda run: f" {' '.join(run[0])} ", text)


def _may_have_long_word(data: bytes) -> bool:
    half = _LONGEST_WORD // 2
    return len(data) > _LONGEST_WORD and any(
        data.find(b" ", start, start + half) < 0 for start in range(0, len(data) - half + 1, half)
    )


def _extra_words(encoded: bytes) -> str:
    if not _MAY_HAVE_EXTRAS.search(word := encoded.decode(errors="surrogatepass")):
        return ""
    extras = []
    for name in _NAME.findall(word):
        if len(name) > _LONGEST_NAME:
            continue
        if not name.isalnum():
            extras.append(name.translate(_SPELLED))
        if (parts := split_humps(name)) != name:
            extras.append(parts)
    return " ".join(extras) + " " if extras else ""


_EXTRAS = Memo(_extra_words)


class Term(msgspec.Struct, frozen=True):
    """One word of a query, as typed."""

    text: str
    expression: str
    """Its FTS5 expression, in which all text is quoted."""
    words: tuple[str, ...]

    @classmethod
    def of(cls, spellings: Iterable[str]) -> "Term":
        """Only good for matching. They may come from anybody."""
        quoted = (f'"{_UNQUOTABLE.sub(" ", one)}"' + "*" * one.endswith("*") for one in spellings)
        return cls("", f"({' OR '.join(quoted)})", ())

    @property
    def spellings(self) -> list[str]:
        """A text holds it if it has one of them. One that ends in a star is a word's start."""
        return ["".join(found) for found in _SPELLING.findall(self.expression)]

    @property
    def is_asking_word(self) -> bool:
        """It says what is asked, such as "decide", and need not be in the answer."""
        return len(self.words) == 1 and bool(_ASKING_WORD.fullmatch(self.words[0]))

    @property
    def is_pair(self) -> bool:
        """Of characters, in a script that marks no word ends."""
        return " " in self.text and len(self.text) == 3 and not self.text.isascii()

    def with_any_ending(self) -> "Term":
        """For a word that is not English, whose other forms the index's stemmer does not know."""
        word = self.words[0]
        if len(self.words) > 1 or len(word) <= _SHORTEST_STEM or not word.isalpha():
            return self
        start = word[: max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)]
        return Term(self.text, f'({self.expression} OR "{start}"*)', (start,))

    def pattern(self, *, stemmed: bool) -> re.Pattern[str]:
        """Finds the term in plain text, however its parts are joined."""
        words = [stem(word) if stemmed else word for word in self.words]
        body = (r"[a-z]{0,7}?[\W_]{0,3}" if stemmed else r"[\W_]{0,3}").join(map(re.escape, words))
        if not words[0].isascii():
            return re.compile(body, re.IGNORECASE)
        return re.compile(f"{WORD_START}(?i:{body}){'' if stemmed else WORD_END}")


def parse_query(query: str) -> list[Term]:
    """The terms that say something; all of them if none does."""
    terms: dict[str, Term] = {}
    for chunk in query.split():
        for piece in _pieces(chunk[:400]):
            if term := _term(piece):
                terms.setdefault(term.expression, term)
        if len(terms) >= 4 * _MOST_TERMS:
            break
    telling = [term for term in terms.values() if not _is_stop_word(term.text)]
    return (telling or list(terms.values()))[:_MOST_TERMS]


def telling_terms(word: str) -> list[Term]:
    """None for a stop word, and several in a script that marks no word ends."""
    terms = map(_term, _pieces(word[:400]))
    return [term for term in terms if term and not _is_stop_word(term.text)]


def phrases_of(text: str) -> list[Term]:
    """Its words in their order, and then less those at either end that only make it a question."""
    chunks = text.split()
    telling = [
        number
        for number, chunk in enumerate(chunks)
        if (term := _term(chunk)) and not (term.is_asking_word or _is_stop_word(chunk))
    ]
    if not telling or len(chunks) > _MOST_TERMS:
        return []
    return list(dict.fromkeys(map(_phrase, (chunks, chunks[telling[0] : telling[-1] + 1]))))


def _phrase(chunks: list[str]) -> Term:
    typed = " ".join(chunks).strip("?.,!\"'")
    words = tuple(word.lower() for word in ALPHANUMERIC.findall(_spaced(typed)))
    return Term(typed, f'("{" ".join(words)}")', words)


def exact_name(name: str) -> str:
    """The expression for an identifier as it is spelled, and not for its parts."""
    return '"' + name.translate(_SPELLED).replace('"', "") + '"'


def _is_stop_word(text: str) -> bool:
    return text.strip("?.,!").lower() in _STOP_WORDS and not (len(text) > 1 and text.isupper())


def _pieces(chunk: str) -> list[str]:
    if chunk.isascii():
        return [chunk]
    pieces = []
    for number, piece in enumerate(_CJK_RUN().split(chunk)):
        if number % 2 == 0:
            pieces.append(piece)
        else:
            # These scripts mark no word ends, so a long run is asked for as overlapping pairs.
            pieces += [" ".join(piece[i : i + 2]) for i in range(max(len(piece) - 1, 1))]
    return pieces


def _term(text: str) -> Term | None:
    plain = ALPHANUMERIC.findall(text)
    if not plain:
        return None
    parts = name_parts(text)
    spellings = [" ".join(plain), " ".join(parts)]
    if len(names := _NAME.findall(text)) == 1 and not names[0].isalnum():
        exact = names[0].translate(_SPELLED)
        spellings = [exact] if names[0][-1] in "+#" else [exact, *spellings]
    quoted = " OR ".join(dict.fromkeys(f'"{spelling.lower()}"' for spelling in spellings))
    return Term(text, f"({quoted})", tuple(part.lower() for part in parts))

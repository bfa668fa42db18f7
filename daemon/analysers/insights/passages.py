"""Chooses what is most telling in a commit, a chat or a document, within a budget."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from loregraph.daemon.analysers.findings.quality import specific_words
from loregraph.events.run_replies import Excerpt
from loregraph.events.support.wording import flat
from loregraph.events.types.values import Evidence
from loregraph.projections.learned.roles import roles_of
from loregraph.projections.text.prose import sentences_in
from loregraph.projections.text.shortening import cut

_PIECE_CHARS = 420
_MESSAGE_CHARS = 900
_FEWEST_PROSE_WORDS = 6
_LABEL_BYTES = 20
_REPEATED_SHARE = 0.85
_COMMENT_MARKS = ("//", "# ", "/*", "* ", '"""', "-- ")
_MOST_SENTENCES = 80
_TELLING = ("problem", "cause", "fix", "decision", "reason")
_GAP = " […] "


class Piece(NamedTuple):
    """Part of an excerpt. Of a finding's pieces, those that are worth most are shown."""

    source: str
    evidence: Evidence
    text: str
    worth: float
    follows: bool = True
    """Nothing stands between it and the piece before."""


def of_message(message: str, evidence: Evidence) -> Iterator[Piece]:
    """Without trailers. Its start comes before any diff, and the rest competes with that."""
    *body, last = message.strip().split("\n\n")
    is_trailers = body and all(line.partition(" ")[0].endswith(":") for line in last.split("\n"))
    chars = 0
    for paragraph in body if is_trailers else [*body, last]:
        for text in _parts(paragraph):
            worth = 100 if chars < _MESSAGE_CHARS else 3
            yield Piece(
                f"commit {(evidence.commit or '')[:8]}", evidence, text, worth - chars / 1000
            )
            chars += len(text)


def of_change(
    source: str, lines: Sequence[str], evidence: Evidence, topic: set[str], *, is_prose: bool
) -> Iterator[Piece]:
    """Comments and documentation say why. Code is of use only where it speaks of the topic."""
    stripped = (line.strip() for line in lines if any(map(str.isalnum, line)))
    for is_comment, run in itertools.groupby(stripped, lambda s: s.startswith(_COMMENT_MARKS)):
        text = flat(" ".join(line.lstrip('/#*"- ') if is_comment else line for line in run))
        if "copyright" in text.lower():
            continue
        for number, part in enumerate(_parts(text) if is_comment or is_prose else [text]):
            words = specific_words(part := cut(part, _PIECE_CHARS))
            common = len(words & topic)
            if (is_comment or is_prose) and len(words) >= _FEWEST_PROSE_WORDS:
                worth = 1 + min(common, 8) / 2
            else:
                worth = 3 * common / (len(words) + 6) if common > 1 else 0
            yield Piece(source, evidence, part, worth, follows=number > 0)


def of_speech(
    role: str, said: str, evidence: Evidence, topic: set[str], cited: range
) -> Iterator[Piece]:
    """`cited` are the lines of `said` that a finding points at. People say little that is idle."""
    is_cited = False
    for number, sentence in enumerate(itertools.islice(sentences_in(said), _MOST_SENTENCES)):
        # A list goes with the sentence that leads into it.
        is_cited = sentence.line in cited or (is_cited and sentence.form == "item")
        words = specific_words(text := cut(sentence.text, _PIECE_CHARS))
        chances = roles_of(sentence)
        worth = 4 * len(words & topic) / (len(words) + 6) + 3 * max(
            map(chances.__getitem__, _TELLING)
        )
        worth += is_cited + 1.5 * (role == "user" and number < 4)
        is_prose = sentence.form != "code" and _is_wordy(text)
        yield Piece(role, evidence, text, worth if is_prose else worth / 2)


def of_document(text: str, evidence: Evidence, topic: set[str]) -> Iterator[Piece]:
    for part in _parts(text):
        common = len(specific_words(part) & topic)
        yield Piece(f"file {evidence.path}", evidence, part, min(common, 8) / 2)


def chosen(pieces: Iterable[Piece], most_bytes: int) -> list[Excerpt]:
    """In their order, with a mark where something is left out."""
    every, kept, sources, said = list(pieces), set[int](), set[object](), list[set[str]]()
    for number, piece in sorted(enumerate(every), key=lambda pair: -pair[1].worth):
        label = 0 if piece[:2] in sources else len(piece.source) + _LABEL_BYTES
        cost = len(piece.text.encode()) + len(_GAP) + label
        if piece.worth < 1 or cost > most_bytes:
            continue
        # Logs and diffs repeat themselves.
        words = {word for word in specific_words(piece.text) if not word[0].isdigit()}
        if not any(len(words & other) >= _REPEATED_SHARE * len(words) for other in said):
            kept.add(number)
            sources.add(piece[:2])
            said.append(words)
            most_bytes -= cost
    texts: dict[tuple[str, Evidence], str] = {}
    for number in sorted(kept):
        piece = every[number]
        before = texts.get(place := (piece.source, piece.evidence))
        gap = " " if piece.follows and number - 1 in kept else _GAP
        texts[place] = f"{before}{gap}{piece.text}" if before else piece.text
    return [Excerpt(source, text, evidence) for (source, evidence), text in texts.items()]


def _is_wordy(text: str) -> bool:
    """As against a line of a log."""
    return sum(char.isalpha() or char == " " for char in text) >= 0.85 * len(text)


def _parts(text: str) -> Iterator[str]:
    """Cut after sentences where it can be, and with nothing lost."""
    rest = flat(text)
    while rest:
        head = rest[: _PIECE_CHARS + 1]
        ends = (head.rfind(". ") + 1, head.rfind(" ") + 1, _PIECE_CHARS)
        end = len(rest) if len(rest) <= _PIECE_CHARS else next(filter(None, ends))
        yield rest[:end].strip()
        rest = rest[end:].lstrip()

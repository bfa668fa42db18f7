"""What a short title asserts: enough to tell it from one that only sounds like it."""

import re
from dataclasses import dataclass

from loregraph.events.support.spelling import words_in
from loregraph.projections.text.words import stem, stems, word_list

_NUMBER = re.compile(r"(?<![#\d])\d+(?:\.\d+)*")
_IDENTIFIER = re.compile(r"`([^`]+)`|(\b[A-Za-z_]\w*(?:_|[a-z][A-Z]|[./][A-Za-z])\w*)")
_REFERENCE = re.compile(r"\(?#\d+\)?")
_DIRECTIONS = word_list("after before by from instead into over than to with")
_STANCES = {
    stem(word): stance
    for stance, words in {
        "for": "add adopt allow enable introduce use uses used using",
        "against": "avoid delete disable disallow don drop dropped dropping never no not remove "
        "stop stopped without",
        "deprecates": "deprecate deprecated",
        "reverts": "revert undo",
        "restores": "reapply restore",
        "more": "increase raise longer maximum max",
        "less": "decrease lower reduce shorter minimum min",
        "before": "before",
        "after": "after",
    }.items()
    for word in words.split()
}


@dataclass(frozen=True)
class TitleClaim:
    words: tuple[str, ...]
    """The stems of its subject, in order."""
    subject: frozenset[str]
    stances: frozenset[str]
    """Empty if it is simply in favour."""
    numbers: frozenset[str]
    identifiers: frozenset[str]
    is_directed: bool
    """The order of its words matters, as in "from this to that"."""

    def overlap(self, other: "TitleClaim") -> float:
        return len(self.subject & other.subject) / max(len(self.subject | other.subject), 1)

    def conflicts(self, other: "TitleClaim") -> bool:
        """Embeddings hardly see a version, a negation, or which of two replaced the other."""
        if self.numbers != other.numbers or self.stances != other.stances:
            return True
        if self.identifiers - other.subject or other.identifiers - self.subject:
            return True
        ours = [word for word in self.words if word in other.subject]
        theirs = [word for word in other.words if word in self.subject]
        return self.is_directed and other.is_directed and ours != theirs


def claim_of(title: str) -> TitleClaim:
    title = _REFERENCE.sub("", title[:300])
    found = stems(title)
    named = frozenset(stems(" ".join(map("".join, _IDENTIFIER.findall(title)))))
    words = tuple(dict.fromkeys(w for w in found if w not in _STANCES or w in named))
    stances = frozenset(_STANCES[w] for w in found if w in _STANCES and w not in named) - {"for"}
    numbers = frozenset(_NUMBER.findall(title))
    has_arrow = "->" in title or "→" in title
    is_directed = has_arrow or not _DIRECTIONS.isdisjoint(words_in(title.lower()))
    return TitleClaim(words, frozenset(words), stances, numbers, named, is_directed)

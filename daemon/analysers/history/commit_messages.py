"""Reads a commit's message: what sort of change it announces, and the author's reasons."""

import itertools
import re
from typing import Literal

import msgspec

from loregraph.daemon.analysers.history.naming import SENTENCE_CHARS, without_tickets
from loregraph.projections.text.fences import without_fences
from loregraph.projections.text.sentences import finished, plain, split_sentences
from loregraph.projections.text.words import topic_of

Move = Literal["revert", "support", "swap", "reshape", "retire", "adopt", "introduce", "alter"]

_READ_CHARS = 4000
_MOST_SENTENCES = 4
_FEWEST_WORDS = 4

_PREFIX = re.compile(r"^(?:\[[^\]]{1,30}\] *|[\w./+-]{1,20}(?:\([^)]*\))?!?: +|[A-Z]{2,}-\d+:? +)+")
_SCOPE = re.compile(r"\w+\(([\w ./-]+)\)!?: |([\w./+-]+): |\[([\w .+-]+)\] ")
_KINDS_OF_COMMIT = re.compile(
    r"feat\w*|fix\w*|refactor\w*|chore|perf|build|breaking|bug\w*|clos\w+|[A-Z]+-\d+|\d.*", re.I
)
_CHORE = re.compile(
    r"^\W*(?:docs?|tests?|style|lint|wip|fixup|squash|release|bump)\b|\(deps|\b(?:typos?|changelog"
    r"|readme|docstrings?|comments?|whitespace|unused|flake8|mypy|lint(?:ing)?|pep ?8|wording"
    r"|leftovers?|from docs|cherry.?pick|links? (?:to|in)|impossible|svnmerge|merged? revisions?"
    r"|type (?:hints?|annotations?)|review|nits?|testcases?|deprecated code|wip"
    r"|by (?:accident|mistake)|redundant|unnecessary|useless|unneeded|dead code|typing"
    r"|typevars?)\b",
    re.I,
)
_MOVES: tuple[tuple[Move, str], ...] = (
    ("revert", r"revert(?:ed)?\b"),
    (
        "support",
        r"(?:drop(?:ped|s)?|remove[ds]?|end) (?:support (?:for|of) \S|(?:\S+ ){1,4}support\b"
        r"|(?:python|py|node|java|ruby|php|go)[ -]?\d)",
    ),
    (
        "swap",
        r"(?:replac(?:e[ds]?|ing) .+ (?:with|by)|(?:switch(?:ed|es|ing)?|migrat(?:e[ds]?|ing)"
        r"|port(?:ed)?) (?:.+ )?to|mov(?:e[ds]?|ing) (?:away )?from|(?:use[ds]?|using|prefer) .+ "
        r"(?:instead of|rather than|in place of)|.+ in favou?r of) \S",
    ),
    (
        "reshape",
        r"(?:mov(?:e[ds]?|ing)|split(?:ting)?|extract(?:ed)?|merged?(?! (?:pull|branch|remote|tag"
        r"|with|in|from)\b)|re-?(?:writ(?:e|ten)|wrote|structur\w+|organi[sz]\w+|design\w*|work\w*"
        r"|factor\w*|implement\w*|named?)|separated?|unif(?:y|ied)|consolidated?|decoupled?"
        r"|factor(?:ed)? out|convert(?:ed)?|centrali[sz]ed?) \S",
    ),
    ("retire", r"(?:remov(?:e[ds]?|ing)|drop(?:ped|s)?|deprecate[ds]?|stop \w+ing|disabled?) \S"),
    (
        "adopt",
        r"(?:use[ds]?|adopt(?:ed)?|require|prefer|vendor|store|cache|keep|always|never|don't|do not"
        r"|default to|pin|choose) \S",
    ),
    ("introduce", r"(?:add(?:ed|s|ing)?|introduc(?:e[ds]?|ing)|implement(?:ed)?|create[ds]?) \S"),
    (
        "alter",
        r"(?:ma[kd]es?|enforce|limit|retry|throttle|batch|encrypt|isolate|defer|reject|forbid"
        r"|restrict|seriali[sz]e|lock)(?! sure) \S",
    ),
)
_MOVE = re.compile("|".join(f"(?P<{move}>{pattern})" for move, pattern in _MOVES), re.I)
_REASON = re.compile(
    r"\b(?:because|since(?! \d| v\d)|so that|so (?:we|it|the|they|a|an|users?)|in order to|due to"
    r"|otherwise|to (?:avoid|prevent|allow|support|reduce|enable|keep|make|ensure|simplify)"
    r"|(?:this|which|it|that) (?:\w+ )?(?:allows|avoids|prevents|enables|makes|lets|means|reduces"
    r"|simplifies|ensures|caused?s?|breaks|broke)|no longer|as (?:it|they|this|we)|too \w+"
    r"|(?:is|are|was|were) (?:\w+ )?(?:deprecated|unmaintained|slow|faster|better|simpler|unsafe"
    r"|insecure|confusing|disruptive|obsolete)|not (?:maintained|supported|needed|safe))\b"
    r"|, which (?!is|was|are)\w+ed\b|^(?:avoids?|enables|allows|prevents|reduces)\b",
    re.I,
)
_PURPOSE = re.compile(r"\b(?:to|with) \S.* for \w\S* \w", re.I)
_NO_PROSE = re.compile(
    r"[\w-]+-(?:by|id|session):|🤖|\(cherry picked|This reverts commit|--HG--|(?:branch|rename"
    r"|extra) :|Conflicts:|https?://\S+$|(?:refs?|see|thanks|closes|fixes):? \S+$|[#|$>]",
    re.I,
)
_ITEM = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)]) |[\w-]+-[Bb]y:)")
_ANOTHER_CHANGE = re.compile(
    r"(?:also,? )?(?:fix|update|add|bump|remove|rename|clean|tidy|tweak|improve)(?:e?[sd])? ", re.I
)
_ASIDE = re.compile(r"(?:also|while (?:at it|here)|unrelated|drive-by)\b", re.I)
_RUNS_ON = re.compile(
    r"(?:[,(]|\b(?:an?|the|of|to|in|on|for|with|and|or|that|is|are|as|by|from|because))$", re.I
)
_NARROWEST_WRAP = 50


class CommitMessage(msgspec.Struct, frozen=True):
    subject: str
    area: str
    """The part of the project that the subject's prefix names."""
    move: Move | None
    sentences: tuple[str, ...]
    """The most telling of the body, in their order."""
    has_reason: bool


def bare_subject(subject: str) -> str:
    return _PREFIX.sub("", without_tickets(subject) if "#" in subject else subject).strip()


def is_chore(subject: str) -> bool:
    return bool(_CHORE.search(subject))


def move_of(subject: str) -> Move | None:
    found = _MOVE.match(bare_subject(subject))
    if found is None or is_chore(subject):
        return None
    return next(move for move, _ in _MOVES if found[move])


def read_commit_message(message: str) -> CommitMessage:
    first, _, body = message[:_READ_CHARS].replace("\r", "").strip().partition("\n")
    wrapped = body.partition("\n\n")[0]
    if len(first) > 55 and not first.endswith(".") and wrapped[:1].islower():
        first, body = f"{first} {' '.join(wrapped.split())}", body[len(wrapped) :]
    subject, *rest = split_sentences(bare_subject(first)) or [""]
    said = [*rest, *_sentences(body)]
    said = [s for s in said if s.count(" ") + 1 >= _FEWEST_WORDS and len(s) <= SENTENCE_CHARS]
    said = [sentence for sentence in said if not _is_another_change(sentence, subject)]
    reasons = [n for n, sentence in enumerate(said) if _REASON.search(sentence)]
    # A reason often leans on the sentence before it.
    wanted = [0, *(m for n in reasons for m in (max(n - 1, 0), n)), 1, 2]
    kept = sorted([n for n in dict.fromkeys(wanted) if n < len(said)][:_MOST_SENTENCES])
    move, scope = move_of(first), _SCOPE.match(first)
    area = next(filter(None, scope.groups())) if scope else ""
    in_subject = _REASON.search(subject, 10) or (move == "swap" and _PURPOSE.search(subject))
    return CommitMessage(
        subject.rstrip("."),
        "" if _KINDS_OF_COMMIT.fullmatch(area) else area,
        move,
        tuple(finished(said[n]) for n in kept),
        bool(reasons or in_subject),
    )


def _sentences(body: str) -> list[str]:
    found = []
    for item in _ITEM.split(without_fences(body)):
        lines = [line.strip() for line in item.split("\n") if line.strip()]
        lines = [line for line in lines if not _NO_PROSE.match(line)]
        if not item.lstrip("\n").startswith(("    ", "\t")):
            for text in _unwrapped(lines):
                found += [s.strip() for s in split_sentences(plain(text)) if s[-1] != ":"]
    return found


def _unwrapped(lines: list[str]) -> list[str]:
    """A line ends its sentence if the next word would have fitted, or if it is one of a list."""
    is_list = all(line.islower() and len(line) < 72 and "." not in line for line in lines)
    texts = lines[:1]
    for last, line in itertools.pairwise(lines):
        had_room = len(last) + len(line.partition(" ")[0]) < _NARROWEST_WRAP
        if (is_list or had_room) and not _RUNS_ON.search(last):
            texts.append(line)
        else:
            texts[-1] += f" {line}"
    return texts


def _is_another_change(sentence: str, subject: str) -> bool:
    if not (verb := _ANOTHER_CHANGE.match(sentence) or _ASIDE.match(sentence)):
        return False
    is_related = topic_of(sentence[verb.end() :]) & topic_of(subject)
    return is_chore(sentence) or not (is_related or _REASON.search(sentence))

"""The decisions and rules that speak of the changed code, or against what the change adds."""

import re
from collections.abc import Iterator, Mapping, Sequence

from loregraph.events.code_replies import AtRisk
from loregraph.events.replies import Hit
from loregraph.events.types.registers import key_of
from loregraph.projections.chats.edits import bare, file_name
from loregraph.projections.code.patches import FileChange
from loregraph.projections.code.roles import is_distinctive
from loregraph.projections.lessons.labelled import observations_in, split_label
from loregraph.projections.queries.knowledge.hits import entities_about, entity_hit
from loregraph.projections.queries.knowledge.overviews import overviews
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.recorded import recorded_about
from loregraph.projections.queries.review.hits import at_risk
from loregraph.projections.text.stances import Stance, stances_in, stem_of
from loregraph.projections.view import View

_STATED_TYPES = ("decision", "convention", "rule", "constraint")
_NAME = re.compile(r"[\w@-]+(?:[./][\w-]+)*")
_MOST_REJECTED_WORDS = 2
_POINTERS = frozenset(map(stem_of, ("here", "there", "directly")))

Changed = Mapping[str, Sequence[str] | None]


def concerned(view: View, changed: Changed) -> Iterator[AtRisk]:
    """What people recorded about a changed place, and the rules that name one."""
    rules = [(rule, set(_NAME.findall(rule.fix))) for rule in drawn(view, "rule")]
    for path, qualnames in changed.items():
        symbols = None if qualnames is None else {n for q in qualnames for n in _names_for(q)}
        for hit in recorded_about(view, path, symbols):
            yield at_risk(hit, "concerns", "It changes the code that this is about", path)
        names = {path, file_name(path), *filter(is_distinctive, symbols or ())}
        for rule, words in rules:
            if named := names & words:
                yield at_risk(rule.hit(), "concerns", f"It changes {min(named)}", path)


def contradicted(view: View, changes: Sequence[FileChange]) -> Iterator[AtRisk]:
    """As by `import requests`, where somebody said "use httpx, not requests"."""
    bans = [(hit, key, banned) for hit, key, text in _stated(view) for banned in _bans_in(text)]
    for change in changes if bans else ():
        added = [
            (hunk.line + offset, _words_in(line))
            for hunk in change.hunks
            for offset, line in enumerate(hunk.added)
            if bare(line) in change.new
        ]
        removed = [_words_in(line) for hunk in change.hunks for line in hunk.removed]
        near = entities_about(view, {change.path, change.old_path})
        for hit, key, banned in bans:
            lines = [(number, words) for number, words in added if banned <= words.keys()]
            is_more = len(lines) > sum(banned <= words.keys() for words in removed)
            if is_more and (key is None or key in near):
                number, words = lines[0]
                named = " and ".join(sorted(words[word] for word in banned))
                reason = f"It adds {named}, which this speaks against"
                yield at_risk(hit, "contradicts", reason, change.path, number)


def _stated(view: View) -> Iterator[tuple[Hit, str | None, str]]:
    """Each text with its hit, and its entity's key if that holds only for some places."""
    for rule in drawn(view, "rule"):
        yield rule.hit(), None, rule.fix
    for one in overviews(view):
        if one.source == "manual" and key_of(one.type).endswith(_STATED_TYPES):
            entity = view.knowledge.entity(one.key)
            hit = entity_hit(view, entity)
            for text in (entity.name, *observations_in(entity)):
                yield hit, one.key if one.about else None, split_label(text)[1]


def _bans_in(text: str) -> Iterator[frozenset[str]]:
    """Only a thing to use is a name in code. In "do not commit", the word is not."""
    quoted = _words_in(" ".join(text.split("`")[1::2])).keys()

    def names_code(stance: Stance) -> bool:
        is_spelled_so = any(not word.isalpha() or word in quoted for word in stance.rejected)
        return (stance.is_choice or is_spelled_so) and len(stance.rejected) <= _MOST_REJECTED_WORDS

    stances = (one._replace(rejected=one.rejected - _POINTERS) for one in stances_in(text))
    return (one.rejected for one in stances if one.rejected and names_code(one))


def _words_in(line: str) -> dict[str, str]:
    """By stem. `a.b.c` is also `a.b` and each of its parts."""
    words = (word for name in _NAME.findall(line) for word in _names_for(name))
    return {stem_of(word.lower()): word for word in words}


def _names_for(qualname: str) -> list[str]:
    """What is said of a class holds for its methods, and a method may go by its own name."""
    parts = qualname.split(".")
    return [*parts, *(".".join(parts[:end]) for end in range(2, len(parts) + 1))]
